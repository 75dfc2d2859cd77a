"""What both kinds of export say about a thread."""

import json
import re
from collections.abc import Iterable, Sequence

from ...thread.base import JsonObject
from ...thread.messages import Message, ToolCall, total_usage

_ENDINGS = {
    "cancelled": "Stopped.",
    "length": "Cut off at the model's length limit.",
    "content-filter": "Ended by the provider's content filter.",
    "tool-calls": "Stopped after using up its steps.",
}
_LONGEST_SUMMARY = 90
CONTROLS = ("Input", "Select", "RadioGroup", "Checkbox", "DatePicker", "Slider")


def spoken(messages: Iterable[Message]) -> list[Message]:
    """System prompts stay out of a document that is meant for sharing."""
    return [message for message in messages if message.role != "system"]


def speaker(message: Message, nested: bool = False) -> str:
    if nested:
        return "Task" if message.role == "user" else "Sub-agent"
    return "Run by hand" if message.by_hand else "User" if message.role == "user" else "Assistant"


def ending(message: Message) -> str:
    if message.error:
        return message.error.message
    if message.status == "incomplete":
        return _ENDINGS.get(message.reason or "", "Interrupted.")
    return "Still running when this was written." if message.status == "running" else ""


def unsent(message: Message) -> str:
    """What the model didn't read, which a reader needs to judge its answer."""
    turns = "turn" if message.omitted == 1 else f"{message.omitted:,} turns"
    gaps = [f"the oldest {turns} went unsent"] * bool(message.omitted)
    gaps += [f"only the opening of {', '.join(message.cut_files)} was sent"] * bool(message.cut_files)
    return f"To fit the context window, {' and '.join(gaps)}." if gaps else ""


def overview(messages: Sequence[Message]) -> str:
    models = dict.fromkeys(step.model for message in messages for step in message.steps)
    usage = total_usage(messages)
    facts = [", ".join(models), f"{len(messages):,} message{'' if len(messages) == 1 else 's'}"]
    if usage.total_tokens:
        facts += [
            f"{usage.total_tokens:,} tokens",
            "cost unknown" if usage.cost is None else f"${usage.cost:.4f}",
        ]
    return " · ".join(filter(None, facts))


def state(call: ToolCall) -> str:
    if call.approval and call.approval.approved is False:
        return "denied"
    if call.is_declined:
        return "declined"
    if call.status == "complete":
        return "failed" if call.is_error else "done"
    if call.status == "incomplete":
        return "stopped" if call.reason == "cancelled" else "interrupted"
    return "running" if call.status == "running" else "waiting"


def duration(call: ToolCall) -> str:
    if not (call.timing and call.timing.ended):
        return ""
    seconds = call.timing.elapsed
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def _arguments(call: ToolCall) -> JsonObject:
    """As JSON, never the live values, whose repr could tell more than the view does."""
    return call.but(values=None).args


def arguments(call: ToolCall) -> str:
    found = _arguments(call)
    return json.dumps(found, ensure_ascii=False, indent=2) if found else ""


def answer(call: ToolCall) -> str:
    """What the person filled in."""
    if not isinstance(call.stored, dict):
        return call.preview
    return "; ".join(f"{key}: {_brief(value, None)}" for key, value in call.stored.items())


def summary(call: ToolCall) -> str:
    line = ", ".join(f"{key}: {_brief(value)}" for key, value in _arguments(call).items())
    return line if len(line) <= _LONGEST_SUMMARY else f"{line[: _LONGEST_SUMMARY - 1]}…"


def _brief(value: object, most: int | None = 2 * _LONGEST_SUMMARY) -> str:
    written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return re.sub(r"\s+", " ", written[:most])


def decision(call: ToolCall) -> str:
    """What came of the call's gate, if it had one."""
    if (gate := call.approval) is None:
        return ""
    if gate.approved is None:
        outcome = {"expired": "Not answered in time.", "cancelled": "Not answered."}.get(
            gate.resolution or ""
        )
        return f"{gate.prompt} {outcome or 'Waiting for approval.'}".strip()
    option = gate.option(gate.option_id)
    verdict = "Allowed" if gate.approved else "Denied"
    verdict += " automatically." if gate.is_automatic else " with edited arguments." if gate.edited else "."
    answers = [
        f"{question.prompt} {', '.join(filter(None, [*given.option_ids, given.text]))}"
        for question in gate.questions
        if (given := (gate.answers or {}).get(question.id))
    ]
    says_more = option and (gate.display != "decision" or not option.kind.endswith("-once"))
    chosen = f"Chosen: {option.label or option.id}." if option and says_more else ""
    notes = [gate.prompt, verdict, chosen, gate.reason, gate.text, *answers]
    return " ".join(note for note in notes if note)


def size(count: int) -> str:
    return (
        f"{count / 2**20:.1f} MB"
        if count >= 2**20
        else f"{count / 1024:.0f} KB"
        if count >= 1024
        else f"{count} B"
    )


def control_value(node: JsonObject) -> str:
    value = node.get("value")
    if node["$type"] == "Checkbox":
        return "yes" if value else "no"
    if value is None or value == "":
        return str(node.get("placeholder") or "–")
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def progress(node: JsonObject) -> str:
    value = node.get("value")
    return "in progress" if value is None else f"{value / (node.get('max') or 1):.0%}"


def table_note(node: JsonObject) -> str:
    shown, total = len(node["rows"]), int(node["total"])
    return f"{f'First {shown:,} of {total:,} rows.' if total > shown else ''} {node.get('note', '')}".strip()
