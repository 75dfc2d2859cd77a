"""A model that plays back a script, for lessons and tests."""

import asyncio
import json
import math
import os
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from .protocol import Event, Model, ModelError, ReasoningDelta, Request, TextDelta, ToolCallDelta

TurnItem = str | Mapping[str, Any] | Event
Turn = TurnItem | Sequence[TurnItem]

PIECE_CHARS = 8
MAX_PIECES = 500


class ScriptedModel(Model):
    """Answers each step with the next turn, streamed in small pieces.

    A turn is a string, a `{"tool": name, "args": {...}}` dict, an event, or a list of those.
    `args` may be a string, which is streamed as it is. `delay` is the seconds between pieces.
    """

    name = "script"
    label = "scripted"

    def __init__(self, turns: Iterable[Turn], *, delay: float = 0.0) -> None:
        if isinstance(turns, str | bytes | Mapping) or not isinstance(turns, Iterable):
            raise TypeError(
                f"ScriptedModel takes a list of turns, not a {type(turns).__name__}. "
                'Write ScriptedModel(["Hello"]).'
            )
        if not isinstance(delay, int | float) or not 0 <= delay < math.inf:
            raise ValueError(f"delay is the seconds between pieces, zero or more, not {delay!r}.")
        self._turns = [_compile(turn, number) for number, turn in enumerate(turns, 1)]
        self.delay = delay
        self.requests: list[Request] = []
        """Every request so far, oldest first."""
        self._played = 0
        self._first_turns: dict[int, int] = {}
        """The turn that starts the answer to each of the person's messages, which count from 1."""

    @classmethod
    def from_thread(cls, path: str | os.PathLike[str], *, delay: float = 0.0) -> Self:
        """Replays what the model wrote on a saved thread's shown branch. The tools run for real."""
        from ..keeping.replay import recording_in

        turns, questions = recording_in(path)
        model = cls(turns, delay=delay)
        model.questions = tuple(text for text, _ in questions)
        model._first_turns = {number: turn for number, (_, turn) in enumerate(questions, 1)}
        return model

    def __repr__(self) -> str:
        return f"<ScriptedModel, {self._played} of {len(self._turns)} turns played>"

    async def stream(self, request: Request) -> AsyncGenerator[Event | str, None]:
        self.requests.append(request)
        self._seek(request)
        if self._played == len(self._turns):
            raise ModelError(
                f"The script has no turn left (it had {len(self._turns)}). Add one to ScriptedModel([...]): "
                "each reply takes a turn, and so does the answer after a tool call.",
                "model",
            )
        turn = self._turns[self._played]
        self._played += 1
        for event in turn:
            yield event
            await asyncio.sleep(self.delay)

    def _seek(self, request: Request) -> None:
        """A recording follows the conversation wherever it goes. So does a script, once it has run out."""
        if request.nested or not request.messages or request.messages[-1]["role"] != "user":
            return
        question = sum(message["role"] == "user" for message in request.messages)
        if self.questions or self._played == len(self._turns):
            self._played = self._first_turns.get(question, self._played)
        self._first_turns.setdefault(question, self._played)


def _compile(turn: Turn, number: int) -> list[Event]:
    items: Sequence[object] = turn if isinstance(turn, list | tuple) else [turn]
    # Dict calls are numbered after any that the turn spells out as events.
    index = max((item.index + 1 for item in items if isinstance(item, ToolCallDelta)), default=0)
    events: list[Event] = []
    for item in items:
        if isinstance(item, str):
            events.extend(map(TextDelta, _pieces(item)))
        elif isinstance(item, ReasoningDelta):
            events.extend(map(ReasoningDelta, _pieces(item.text)))
        elif isinstance(item, Event):
            events.append(item)
        elif isinstance(item, Mapping):
            name, args_text = _read_call(item, number)
            events.append(ToolCallDelta(index, name))
            events.extend(ToolCallDelta(index, args_text=piece) for piece in _pieces(args_text))
            index += 1
        else:
            raise TypeError(
                f"Turn {number} of the script holds a {type(item).__name__}. "
                'A turn is a string, a {"tool": name, "args": {...}} dict, or a list of those.'
            )
    return events


def _read_call(call: Mapping[str, Any], number: int) -> tuple[str, str]:
    where = f"The call in turn {number} of the script"
    if unknown := [key for key in call if key not in ("tool", "args")]:
        raise ValueError(f'{where} has the key {unknown[0]!r}. A call has only "tool" and "args".')
    name, args = call.get("tool"), call.get("args", {})
    if not isinstance(name, str) or not name:
        raise ValueError(f'{where} needs the name of a tool, as a string: {{"tool": "get_weather"}}.')
    if isinstance(args, str):
        return name, args
    if not isinstance(args, Mapping):
        raise TypeError(f'{where} has a {type(args).__name__} as "args". Give a dict of arguments by name.')
    try:
        return name, json.dumps(dict(args), ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f'{where} has "args" that are not JSON: {error}.') from None


def _pieces(text: str) -> Iterator[str]:
    # Long texts get larger pieces, so that a script with a delay still ends soon.
    size = max(PIECE_CHARS, math.ceil(len(text) / MAX_PIECES))
    return (text[start : start + size] for start in range(0, len(text), size))
