"""A thread as lines of JSON. The format is described in docs/thread-format.md."""

import hashlib
import json
import math
import time
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import compress, count
from operator import is_not
from typing import Any

from .base import JsonObject, Record, is_default
from .messages import Message, Step

FORMAT = "cellside-thread"
VERSION = 1

Path = tuple[str | int, ...]

_ALWAYS = object()
_SETUP_FIELDS = ("system", "tools")


def _line(record: JsonObject) -> bytes:
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"), default=repr)
    return text.encode(errors="replace") + b"\n"


HEADER = _line({"format": FORMAT, "version": VERSION})


@cache
def saved_fields(cls: type[Record]) -> dict[str, Any]:
    """Each field that a file holds, with the default that is left out."""
    cls.model_rebuild()
    return {
        name: _ALWAYS
        if name in ("type", "id") or field.is_required()
        else field.get_default(call_default_factory=True)
        for name, field in cls.model_fields.items()
        if not field.exclude and not (cls is Step and name in _SETUP_FIELDS)
    }


def _same(old: Any, new: Any) -> bool:
    """Unlike ==, this tells 1 from True at any depth."""
    if old is new or type(old) is not type(new):
        return old is new
    if isinstance(new, dict):
        return list(old) == list(new) and all(_same(old[key], new[key]) for key in new)
    if isinstance(new, list | tuple):
        return len(old) == len(new) and all(map(_same, old, new))
    return bool(old == new)


class Encoder:
    """Remembers what it has written, so that a change costs what changed and no more."""

    def __init__(self, head: str | None = None) -> None:
        self.head = head
        """The message that a reader of the lines so far would show last."""
        self._written: dict[str, Message] = {}
        self._setups: set[str] = set()
        self._last_setup: tuple[tuple[object, ...], str] | None = None
        self._lines: list[bytes] = []

    def encode(self, messages: Iterable[Message], head: str | None) -> bytes:
        """The lines that bring a file up to date with these messages, which come parents first."""
        self._lines = []
        for message in messages:
            if (old := self._written.get(message.id)) is None:
                self._lines.append(
                    _line({"type": "message", **_now(message), "message": self._plain(message)})
                )
                self.head = message.id
            elif edits := list(self._edits(old, message, ())):
                self._lines.append(
                    _line({"type": "change", "id": message.id, **_now(message), "edits": edits})
                )
            self._written[message.id] = message
        if head != self.head:
            self._lines.append(_line({"type": "head", "id": head}))
            self.head = head
        lines, self._lines = self._lines, []
        return b"".join(lines)

    def _plain(self, value: Any) -> Any:
        if isinstance(value, str):
            return value
        if isinstance(value, Record):
            fields = value.__dict__
            plain = {
                name: self._plain(fields[name])
                for name, default in saved_fields(type(value)).items()
                if not is_default(fields[name], default)
            }
            return {**plain, "setup": self._setup(value)} if isinstance(value, Step) else plain
        if isinstance(value, dict):
            return {str(key): self._plain(item) for key, item in value.items()}
        if isinstance(value, tuple | list):
            return [self._plain(item) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            return json.dumps(value)
        return value

    def _setup(self, step: Step) -> str:
        """Most steps have the same system prompt and tools, so these get a line of their own."""
        setup = (step.system, step.tools)
        if self._last_setup is None or not _same(self._last_setup[0], setup):
            fields = {"system": step.system, "tools": self._plain(step.tools)}
            name = hashlib.blake2b(_line(fields), digest_size=8).hexdigest()
            if name not in self._setups:
                self._setups.add(name)
                self._lines.append(_line({"type": "setup", "id": name, **fields}))
            self._last_setup = setup, name
        return self._last_setup[1]

    def _edits(self, old: Any, new: Any, path: Path) -> Iterator[list[Any]]:
        if old is new:
            return
        if type(old) is not type(new):
            yield ["set", path, self._plain(new)]
        elif isinstance(new, Record):
            yield from self._record_edits(old, new, path)
        elif isinstance(new, tuple) and len(new) >= len(old):
            for index in compress(count(), map(is_not, old, new)):
                yield from self._edits(old[index], new[index], (*path, index))
            for index in range(len(old), len(new)):
                yield ["set", (*path, index), self._plain(new[index])]
        elif isinstance(new, dict) and _only_grows(old, new):
            yield from (["remove", (*path, key)] for key in old if key not in new)
            for key, item in new.items():
                if key in old:
                    yield from self._edits(old[key], item, (*path, key))
                else:
                    yield ["set", (*path, key), self._plain(item)]
        elif isinstance(new, str) and old and len(new) > len(old) and new.startswith(old):
            yield ["append", path, new[len(old) :]]
        elif not _same(old, new):
            yield ["set", path, self._plain(new)]

    def _record_edits(self, old: Record, new: Record, path: Path) -> Iterator[list[Any]]:
        for name, default in saved_fields(type(new)).items():
            before, after = old.__dict__[name], new.__dict__[name]
            if before is after:
                continue
            was_written, is_written = not is_default(before, default), not is_default(after, default)
            if was_written and is_written:
                yield from self._edits(before, after, (*path, name))
            elif is_written:
                yield ["set", (*path, name), self._plain(after)]
            elif was_written:
                yield ["remove", (*path, name)]
        if isinstance(old, Step) and isinstance(new, Step) and self._setup(old) != self._setup(new):
            yield ["set", (*path, "setup"), self._setup(new)]


def _only_grows(old: dict[Any, Any], new: dict[Any, Any]) -> bool:
    """Whether edits by key keep the order, which for captured output is the order that it came in."""
    kept = [key for key in old if key in new]
    return kept == list(new)[: len(kept)] and all(isinstance(key, str) for key in (*old, *new))


def _now(message: Message) -> JsonObject:
    """An unfinished message says when it was last seen, so that a reader can end its clocks there."""
    return {} if message.settled else {"time": round(time.time(), 3)}


def encode_thread(messages: Iterable[Message], head: str | None) -> bytes:
    """A whole file."""
    return HEADER + Encoder().encode(messages, head)
