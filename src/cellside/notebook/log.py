"""Output in the order that it came, within limits. Safe from any thread."""

import itertools
import re
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..thread.base import JsonObject
from .displays import release, stream_node

MOST_CHARACTERS = 1024 * 1024
MOST_DISPLAYS = 100
_MOST_ENTRIES = 2_000
"""Each switch between stdout and stderr starts one, and each is an element in the page."""
_CHUNK = 16 * 1024
_ANSI = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")
_OVERWRITTEN = re.compile(r"^[^\n]*\r(?=[^\n])", re.MULTILINE)


def as_seen(text: str) -> str:
    """Without colour codes, and without what a carriage return wrote over."""
    text = _ANSI.sub("", text) if "\x1b" in text else text
    return _OVERWRITTEN.sub("", text) if "\r" in text else text


@dataclass
class Entry:
    """A stretch of one stream, or one display. `item` is what it looks like, once worked out."""

    name: str | None = None
    pieces: list[str] = field(default_factory=list)
    size: int = 0
    item: Any = None
    display_id: str | None = None


class OutputLog:
    """Text is kept in chunks, so that new output and the loss of old output are both small changes."""

    def __init__(
        self,
        on_change: Callable[[], object] = lambda: None,
        text_item: Callable[[str, str], Any] = stream_node,
    ) -> None:
        self.dropped = 0
        self._on_change, self._text_item = on_change, text_item
        self._entries: OrderedDict[int, Entry] = OrderedDict()
        self._numbers = itertools.count()
        self._last: Entry | None = None
        self._size = 0
        self.clear_is_due = self._unread = False
        self._lock = threading.RLock()

    def write(self, name: str, text: str) -> None:
        with self._lock:
            self._clear_if_due()
            self.dropped += (skipped := max(0, len(text) - MOST_CHARACTERS))
            for start in range(skipped, len(text), _CHUNK):
                entry = self._last
                if entry is None or entry.name != name or entry.size >= _CHUNK:
                    entry = self._add(Entry(name))
                entry.pieces.append(piece := text[start : start + _CHUNK])
                entry.size += len(piece)
                entry.item = None
                self._size += len(piece)
            while self._size > MOST_CHARACTERS or len(self._entries) > _MOST_ENTRIES:
                oldest = self._entries.pop(next(key for key, entry in self._entries.items() if entry.name))
                self._size -= oldest.size
                self.dropped += oldest.size
            self._changed()

    def show(self, item: JsonObject, display_id: str | None = None, update: bool = False) -> None:
        with self._lock:
            if update:
                entries = [entry for entry in self._entries.values() if entry.display_id == display_id]
                for old in [entry.item for entry in entries] or [item]:
                    release(old)
                for entry in entries:
                    entry.item = item
            else:
                self._clear_if_due()
                self._add(Entry(item=item, display_id=display_id))
                displays = [key for key, entry in self._entries.items() if not entry.name]
                if len(displays) > MOST_DISPLAYS:
                    release(self._entries.pop(displays[0]).item)
                    self.dropped += 1
            self._changed()

    def withdraw(self, content: str) -> None:
        """Remove the displays of this picture."""
        with self._lock:
            for key, entry in [*self._entries.items()]:
                if not entry.name and entry.item.get("content") == content:
                    del self._entries[key]
                    self._changed()

    def clear(self, wait: bool = False) -> None:
        with self._lock:
            self.clear_is_due = True
            if not wait:
                self._clear_if_due()
                self._changed()

    def read(self) -> dict[str, Any]:
        with self._lock:
            self._unread = False
            for entry in self._entries.values():
                if entry.item is None and entry.name:
                    entry.pieces = ["".join(entry.pieces)]
                    entry.item = self._text_item(entry.name, as_seen(entry.pieces[0]))
            return {str(key): entry.item for key, entry in self._entries.items()}

    def _add(self, entry: Entry) -> Entry:
        self._entries[next(self._numbers)] = self._last = entry
        return entry

    def _clear_if_due(self) -> None:
        if self.clear_is_due:
            for entry in self._entries.values():
                if not entry.name:
                    release(entry.item)
            self._entries.clear()
            self._last, self._size, self.dropped, self.clear_is_due = None, 0, 0, False

    def _changed(self) -> None:
        if not self._unread:
            self._unread = True
            self._on_change()
