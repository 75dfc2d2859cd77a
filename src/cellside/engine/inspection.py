"""What each step of a message sent and got back, rebuilt from the thread."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..thread.base import JsonObject, Record, Usage
from ..thread.history import to_history
from ..thread.messages import Message

_LONGEST_DATA_URL = 120


class RawCall(Record):
    name: str
    arguments: str


class StepReport(Record):
    agent: str = ""
    """The chain of sub-agents that made the step, if any."""
    model: str
    messages: list[JsonObject]
    tools: list[JsonObject]
    text: str
    calls: list[RawCall]
    finish: str | None = None
    usage: Usage | None = None
    seconds: float


def inspect_message(branch: Sequence[Message]) -> list[StepReport]:
    """The steps of the branch's last message, its sub-agents' included."""
    return list(_reports(branch, ""))


def _reports(branch: Sequence[Message], agent: str) -> Iterator[StepReport]:
    *earlier, message = branch
    for index, step in enumerate(message.steps):
        so_far = message.but(parts=tuple(part for part in message.parts if part.step < index))
        parts = [part for part in message.parts if part.step == index]
        calls = [part for part in parts if part.type == "tool-call"]
        history = to_history([*earlier, so_far], step.system, step.omitted, step.cut)
        yield StepReport(
            agent=agent,
            model=step.model,
            messages=_brief(history.messages),
            tools=list(step.tools),
            text="".join(part.text for part in parts if part.type == "text"),
            calls=[RawCall(name=call.name, arguments=call.args_text) for call in calls],
            finish=step.finish,
            usage=step.usage,
            seconds=step.timing.elapsed,
        )
        for call in calls:
            if call.messages:
                yield from _reports(call.messages, f"{agent} › {call.name}" if agent else call.name)


def _brief(value: Any, key: str = "") -> Any:
    """With each file's bytes cut short. Nobody reads them, and they can be megabytes."""
    if isinstance(value, dict):
        return {key: _brief(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_brief(item) for item in value]
    if key in ("url", "file_data") and len(value) > _LONGEST_DATA_URL:
        return f"{value[:_LONGEST_DATA_URL]}… ({len(value):,} characters)"
    return value
