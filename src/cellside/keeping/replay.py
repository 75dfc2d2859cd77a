"""A saved thread as a script: one turn for each request that its model answered."""

import os
from collections.abc import Iterator

from .. import models
from ..models.scripted import TurnItem
from ..thread.file_reading import ThreadFileError, read_thread
from ..thread.messages import Message, Part
from ..thread.tree import Thread

_CUT_SHORT = "(The saved answer stops here.)"


def recording_in(path: str | os.PathLike[str]) -> tuple[list[list[TurnItem]], list[tuple[str, int]]]:
    """The model's turns, and the person's messages, each with the turn that follows it."""
    saved = read_thread(path)
    # After clear() nothing is shown, and the conversation that was meant is the last one.
    branch = Thread(saved.messages.values(), saved.head or next(reversed(saved.messages), None)).branch
    turns: list[list[TurnItem]] = []
    questions = []
    for message in branch:
        if message.role == "user":
            questions.append((message.text, len(turns)))
        elif message.role == "assistant" and not message.by_hand:
            turns += (turn for _, turn in _turns(message))
    if not turns:
        raise ThreadFileError(f"{path} holds no answer to replay. Chat with Chat(path=...) first.")
    return turns, questions


def _turns(message: Message) -> Iterator[tuple[float, list[TurnItem]]]:
    """With their times. The last has no calls, or the replay would go on into the next message's turns."""
    goes_on, started = True, 0.0
    for index in sorted({*range(len(message.steps)), *(part.step for part in message.parts)}):
        step = message.steps[index] if index < len(message.steps) else None
        parts = [part for part in message.parts if part.step == index]
        calls = [p for p in parts if p.type == "tool-call" and p.kind != "provider" and p.args_done]
        # Data beside a call came from its tool, which will emit it again.
        turn = [item for part in parts if not (calls and part.type == "data") for item in _items(part)]
        finish, started = (step.finish, step.timing.started) if step else (None, 0.0)
        if finish in ("length", "content-filter", "pause"):
            turn.append(models.Finish(finish))  # type: ignore[arg-type]
        if not turn and finish is None:
            continue
        yield started, turn
        goes_on = bool(calls) or finish == "pause"
        # A sub-agent with no model of its own asks this one, and several of them ask at once.
        nested = [
            timed
            for call in calls
            for reply in call.messages[1:]
            if step and reply.steps and reply.steps[0].model == step.model
            for timed in _turns(reply)
        ]
        yield from sorted(nested, key=lambda timed: timed[0])
    if goes_on and message.reason != "tool-calls":
        yield started, [_CUT_SHORT]


def _items(part: Part) -> Iterator[TurnItem]:
    if part.type == "text":
        yield part.text
    elif part.type == "reasoning":
        yield models.ReasoningDelta(part.text)
    elif part.type == "source":
        yield models.Source(part.url, part.title)
    elif part.type == "data":
        yield models.Data(part.name, part.data)
    elif part.type == "tool-call" and part.kind == "provider":
        yield models.ExternalCall(part.id, part.name, part.args, part.result, is_error=part.is_error)
    elif part.type == "tool-call" and part.args_done:
        yield {"tool": part.name or "unnamed", "args": part.args_text}
