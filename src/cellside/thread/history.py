"""A branch as a model reads it, in OpenAI form."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, count, groupby
from operator import is_not, ne

from .arguments import parse_strictly
from .base import JsonObject, encodable, unshared
from .messages import NEVER_RAN, Message, ModelContent, Part, ToolCall
from .parts import FilePart

_OPENING = 1000
"""Characters that are sent of an attachment that is too long: enough to tell what it is."""


@dataclass
class History:
    messages: list[JsonObject] = field(default_factory=list)
    replay: dict[int, JsonObject] = field(default_factory=dict)


def count_turns(branch: Sequence[Message]) -> int:
    return sum(message.role == "user" for message in branch)


def without_turns(branch: Sequence[Message], omitted: int) -> Iterator[Message]:
    """What the model reads of a branch: no calls made by hand, and not the `omitted` oldest turns."""
    turn = 0
    for message in branch:
        turn += message.role == "user"
        if message.role == "system" or (not message.by_hand and (turn > omitted or not omitted)):
            yield message


def long_texts(messages: Iterable[Message]) -> Iterator[tuple[str, FilePart]]:
    """The attachments that are worth cutting, each with the key by which a step names it."""
    for message in messages:
        for at, part in enumerate(message.parts):
            if part.type == "file" and part.is_text and len(part.content) >= 2 * _OPENING:
                yield _key(message, at), part


def _key(message: Message, part: int) -> str:
    return f"{message.id}:{part}"


def to_history(
    branch: Sequence[Message], system: str | None = None, omitted: int = 0, cut: Collection[str] = ()
) -> History:
    """Whatever happened, every call has valid JSON arguments and exactly one result."""
    return Historian(cut).write(branch, system, omitted)


class Historian:
    """`to_history` for one branch as it grows: a message is worked out again only if it has changed."""

    def __init__(self, cut: Collection[str] = ()) -> None:
        self.cut = cut
        self._read: list[Message] = []
        self._starts = [0]
        """Where each message that was read starts in `_known`, and then where the last one ends."""
        self._known = History()
        self._lent: list[JsonObject] = []
        """Copies of the known entries. Checking them is far cheaper than making them all again."""

    def write(self, branch: Sequence[Message], system: str | None, omitted: int) -> History:
        """What the caller changes in the result reaches neither the thread nor the next history."""
        known, read = self._known, list(without_turns(branch, omitted))
        same = next(compress(count(), map(is_not, self._read, read)), min(len(self._read), len(read)))
        del self._starts[same + 1 :], known.messages[self._starts[same] :]
        known.replay = {at: state for at, state in known.replay.items() if at < len(known.messages)}
        for message in read[same:]:
            _add_message(known, message, self.cut)
            self._starts.append(len(known.messages))
        self._read = read
        lent = self._lent
        del lent[len(known.messages) :]
        for at in list(compress(count(), map(ne, known.messages, lent))):
            lent[at] = unshared(known.messages[at])
        lent += map(unshared, known.messages[len(lent) :])
        first = [{"role": "system", "content": encodable(system)}] if system else []
        replay = {at + len(first): state for at, state in known.replay.items()}
        return History([*first, *lent], replay)


def _add_message(history: History, message: Message, cut: Collection[str]) -> None:
    if message.role != "assistant":
        history.messages.append({"role": message.role, "content": _content(message, cut)})
        return
    for step, parts in groupby(sorted(message.parts, key=_step), _step):
        replay = message.steps[step].replay if step < len(message.steps) else None
        _add_step(history, list(parts), replay)


def _step(part: Part) -> int:
    return part.step


def _add_step(history: History, parts: list[Part], replay: JsonObject | None) -> None:
    text = encodable("".join(part.text for part in parts if part.type == "text"))
    calls = [part for part in parts if part.type == "tool-call" and part.kind != "provider"]
    # A step with nothing to read is left out, because some providers refuse an empty message.
    ran_elsewhere = replay and any(part.type == "tool-call" for part in parts)
    if not (text.strip() or calls or ran_elsewhere):
        return
    if replay:
        history.replay[len(history.messages)] = replay
    entry: JsonObject = {"role": "assistant", "content": text if text.strip() else None}
    history.messages.append({**entry, "tool_calls": [_call(call) for call in calls]} if calls else entry)
    history.messages += [
        {"role": "tool", "tool_call_id": call.id, "content": _result(call)} for call in calls
    ]


def _call(call: ToolCall) -> JsonObject:
    try:
        arguments = encodable(call.args_text) if parse_strictly(call.args_text) else "{}"
    except ValueError:
        arguments = "{}"
    function = {"name": portable_name(call.name), "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def portable_name(name: str) -> str:
    """A model can invent a tool name that its own provider then refuses in the history."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64] or "unnamed"


def _result(call: ToolCall) -> ModelContent:
    return NEVER_RAN if call.model_content is None else call.model_content


def _content(message: Message, cut: Collection[str]) -> ModelContent:
    pieces: list[JsonObject] = []
    for at, part in enumerate(message.parts):
        if part.type == "text":
            pieces.append(text_piece(part.text))
        elif part.type == "context":
            pieces.append(text_piece(f'<context tool="{part.name}">\n{part.text}\n</context>'))
        elif part.type == "file":
            pieces.append(_file_piece(part, _key(message, at) in cut))
    return joined(pieces)


def _file_piece(file: FilePart, is_cut: bool) -> JsonObject:
    if file.is_text:
        text = file.content
        if is_cut:
            text = (
                f"{text[:_OPENING]}\n[Cut: these are the first {_OPENING:,} of {len(text):,} characters. "
                "The rest doesn't fit. Tell the user if an answer needs it.]"
            )
        return text_piece(f"<attachment name={file.name!r}>\n{text}\n</attachment>")
    if file.media_type.startswith("image/"):
        return image_piece(file.media_type, file.content)
    url = f"data:{file.media_type};base64,{file.content}"
    return {"type": "file", "file": {"filename": file.name, "file_data": url}}


def text_piece(text: str) -> JsonObject:
    return {"type": "text", "text": encodable(text)}


def image_piece(media_type: str, base64: str) -> JsonObject:
    return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{base64}"}}


def joined(pieces: list[JsonObject]) -> ModelContent:
    """Plain text where that is all there is, since some servers take nothing else."""
    if all(piece["type"] == "text" for piece in pieces):
        return "\n\n".join(piece["text"] for piece in pieces)
    return pieces
