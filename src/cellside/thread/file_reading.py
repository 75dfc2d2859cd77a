"""Reading a thread file. It may come from a stranger, so nothing in it gets to be live."""

import codecs
import gc
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jiter
from pydantic import ValidationError

from .base import JsonObject, Record, Timing
from .file_writing import FORMAT, HEADER, VERSION
from .messages import Message, ToolCall
from .parts import Card, DataPart

LIVE_NODES = ("Widget", "App")
_MAY_HAVE_RUN = "The saved thread ends before this call has a result. The tool may or may not have run."
_UNSAVED = {
    cls: {name for name, info in cls.model_fields.items() if info.exclude}
    for cls in (Message, ToolCall, DataPart, Card)
}


class ThreadFileError(ValueError):
    """A thread file can't be used. It is left as it was."""


@dataclass
class SavedThread:
    messages: dict[str, Message] = field(default_factory=dict)
    """Parents first, and all settled."""
    head: str | None = None
    sound: int = 0
    """How many bytes count. Any after them are a torn line."""


def read_thread(path: str | os.PathLike[str]) -> SavedThread:
    path = Path(path).expanduser()
    return decode_thread(path.read_bytes(), str(path))


def decode_thread(data: bytes, name: str) -> SavedThread:
    # Nothing made here is a cycle, and looking for one again and again is much of a long file's time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _decode(data, name)
    finally:
        if collecting:
            gc.enable()


def _decode(data: bytes, name: str) -> SavedThread:
    lines = data.splitlines(keepends=True)
    while lines and not lines[-1].strip():
        lines.pop()
    # The header is written in one piece, but a full disk can cut even that.
    if not lines or (
        len(lines) == 1 and HEADER[:-2].startswith(lines[0].removeprefix(codecs.BOM_UTF8).strip())
    ):
        return SavedThread()
    start = next(
        (number for number, line in enumerate(lines, 1) if line.removeprefix(codecs.BOM_UTF8).strip())
    )
    check_header(lines[start - 1], name)
    reader, sound = _Reader(), len(data)
    for number, line in enumerate(lines[start:], start + 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line.decode())
        except (ValueError, RecursionError) as error:
            if number == len(lines) and _is_torn(line):
                sound = sum(map(len, lines[:-1]))
                break
            cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else "it is not valid JSON"
            raise _damaged(name, number, cause) from None
        try:
            reader.take(record, number)
        except _FAULTS as error:
            raise _damaged(name, number, _cause(error)) from None
    messages = {}
    for id_, raw in reader.messages.items():
        number, seen = reader.seen[id_]
        try:
            message = Message.model_validate(reader.complete(raw))
            if message.id != id_ or not (message.parent_id is None or message.parent_id in messages):
                raise ValueError(
                    f"message {id_} follows {message.parent_id!r}, which is not an earlier message"
                )
            messages[id_] = _settled(message, seen)
        except _FAULTS as error:
            raise _damaged(name, number, _cause(error)) from None
    return SavedThread(messages, reader.head, sound)


def check_header(line: bytes, name: str) -> None:
    try:
        header = json.loads(line.decode("utf-8-sig"))
    except UnicodeError:
        raise ThreadFileError(
            f"{name} is not UTF-8 text. Save it as UTF-8 if it is a thread file, or choose another path."
        ) from None
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ThreadFileError(
            f"{name} is not a cellside thread file: it doesn't start with {HEADER.decode().strip()}. "
            "Choose another path."
        )
    if type(version := header.get("version")) is not int or version < 1:
        raise _damaged(name, 1, f"its version is {version!r:.40}")
    if version > VERSION:
        raise ThreadFileError(
            f"{name} was written by a newer cellside, in format version {version}. This one reads up to "
            f"version {VERSION}. Upgrade cellside to open it."
        )


def _is_torn(line: bytes) -> bool:
    """Whether it is sound as far as it goes. A power cut can also leave zeros behind it."""
    text = line.decode(errors="ignore").rstrip("\0\r\n").lstrip()
    try:
        jiter.from_json(text.encode())
    except ValueError as error:
        return text[:1] in "{" and str(error).startswith(("EOF", "recursion"))
    return line.rstrip().endswith(b"\0")


_FAULTS = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return f"{'.'.join(map(str, fault['loc'])):.200}: {fault['msg']}"
    if isinstance(error, KeyError):
        return f"{error!s:.80} is missing"
    return str(error) if type(error) is ValueError else "its record has the wrong shape"


def _damaged(name: str, number: int, cause: str) -> ThreadFileError:
    return ThreadFileError(
        f"{name} is damaged at line {number}: {cause}. Repair that line, restore the file from a backup, "
        "or choose another path."
    )


class _Reader:
    def __init__(self) -> None:
        self.messages: dict[str, JsonObject] = {}
        self.seen: dict[str, tuple[int, float]] = {}
        """For each message, its last line and that line's time."""
        self.head: str | None = None
        self._setups: dict[str, JsonObject] = {}

    def take(self, record: Any, number: int) -> None:
        match record["type"]:
            case "message":
                self.head = id_ = record["message"]["id"]
                self.messages[id_] = record["message"]
            case "change":
                id_ = self._known(record["id"])
                for edit in record["edits"]:
                    _apply(self.messages[id_], *edit)
            case "head":
                self.head = None if record["id"] is None else self._known(record["id"])
                return
            case "setup":
                self._setups[record["id"]] = {"system": record["system"], "tools": tuple(record["tools"])}
                return
            case other:
                raise ValueError(f"there is no record of type {other!r:.40}")
        self.seen[id_] = number, float(record.get("time", 0))

    def complete(self, message: JsonObject) -> JsonObject:
        """With its setups filled in, and with nothing that would pass for part of this process."""
        _refuse_unsaved(message, Message)
        for step in message.get("steps", ()):
            if (setup := step.pop("setup", None)) is not None:
                step.update(self._setups[setup])
        for part in message.get("parts", ()):
            if part.get("step", 0) < 0:
                raise ValueError("a part has a negative step")
            if part["type"] in ("tool-call", "data"):
                _refuse_unsaved(part, ToolCall if part["type"] == "tool-call" else DataPart)
                if card := part.get("card"):
                    _refuse_unsaved(card, Card)
                    _disarm(card.get("nodes", ()))
                _disarm(part.get("output", {}).values())
                for nested in part.get("messages", ()):
                    self.complete(nested)
            elif not (part.get("thumbnail") or "data:image/").startswith("data:image/"):
                del part["thumbnail"]  # A remote one would load without a click.
        return message

    def _known(self, id_: str) -> str:
        if id_ not in self.messages:
            raise ValueError(f"no earlier line holds the message {id_!r:.40}")
        return id_


def _apply(target: Any, verb: str, path: list[Any], value: Any = None) -> None:
    *parents, last = path
    for key in parents:
        target = target[key]
    if verb == "set" and isinstance(target, list) and last == len(target):
        target.append(value)
    elif verb == "set":
        target[last] = value
    elif verb == "append":
        target[last] += value
    elif verb == "remove":
        del target[last]
    else:
        raise ValueError(f"there is no edit named {verb!r:.40}")


def _refuse_unsaved(raw: JsonObject, cls: type[Record]) -> None:
    if not _UNSAVED[cls].isdisjoint(raw):  # type: ignore[index]
        raise ValueError(f"the field {min(_UNSAVED[cls] & raw.keys())!r} has no place in a file")  # type: ignore[index]


def _disarm(nodes: Any) -> None:
    """An app would run its script, and a widget's id could point at one of this kernel's."""
    for node in nodes:
        if node["$type"] in LIVE_NODES:
            node.clear()
            node.update({"$type": "Placeholder", "text": "Live content can't be restored from a file."})
        _disarm(node.get("children", ()))


def _settled(message: Message, seen: float) -> Message:
    """Closed where the file ends. A tool can start just after a line is written, hence "may have run"."""

    def stopped(timing: Timing) -> Timing:
        return timing if timing.ended else timing.but(ended=max(timing.started, seen))

    for index, part in enumerate(message.parts):
        if part.type == "tool-call" and (part.messages or not part.settled):
            part = part.but(messages=tuple(_settled(nested, seen) for nested in part.messages))
            if not part.settled:
                part = part.but(timing=part.timing and stopped(part.timing)).ended("other", _MAY_HAVE_RUN)
            message = message.with_part(index, part)
    if message.settled:
        return message
    steps = tuple(step.but(timing=stopped(step.timing)) for step in message.steps)
    return message.but(steps=steps).ended("other")
