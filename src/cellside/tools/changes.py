"""Tells chats that a tool, toolkit or renderer changed, since any of them may share it."""

import itertools
import threading
import weakref
from collections.abc import Callable
from typing import Protocol, Self


class Listener(Protocol):
    def tools_changed(self) -> None: ...


_listeners: weakref.WeakSet[Listener] = weakref.WeakSet()
_lock = threading.Lock()
_versions = itertools.count(1)
version = 0


def listen(listener: Listener) -> None:
    with _lock:
        _listeners.add(listener)


def announce() -> None:
    """Safe from any thread."""
    global version
    with _lock:
        version = next(_versions)
        listeners = list(_listeners)
    for listener in listeners:
        listener.tools_changed()


class Undo:
    """Undoes a change when called, or at the end of a `with` block."""

    def __init__(self, undo: Callable[[], None]) -> None:
        self._undo = undo

    def undo(self) -> None:
        self._undo()
        announce()

    __call__ = undo

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()

    def __repr__(self) -> str:
        return "<Undo: call it to take the change back>"
