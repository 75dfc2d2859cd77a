"""What runs in another process. It travels by value and imports nothing of ours, which may not be there."""

import asyncio
import contextlib
import inspect
import pickle
import sys
import threading
import traceback
from collections import deque
from collections.abc import Iterator
from typing import Any

import cloudpickle

_MOST_WRITES = 200_000
"""A card shows only the end anyway."""


def run(payload: bytes, dask_ticket: str | None) -> bytes:
    """The tool is unpickled in here, where failing breaks no pool. Gives its value, failure and output."""
    if dask_ticket:
        _claim(dask_ticket)
    printed: deque[str] = deque(maxlen=_MOST_WRITES)
    try:
        with _catching("stdout", printed), _catching("stderr", printed):
            value = pickle.loads(payload)()
            value = asyncio.run(value) if inspect.iscoroutine(value) else value
        return bytes(cloudpickle.dumps((value, None, "".join(printed))))
    except BaseException as error:
        # Sent as a result: an exception that the other side can't rebuild would break a whole pool.
        summary = "".join(traceback.format_exception_only(error)).strip()
        frames = error.__traceback__ and error.__traceback__.tb_next
        lines = traceback.format_exception(type(error), error, frames)
        return pickle.dumps((None, (summary, "".join(lines)), "".join(printed)))


def _claim(ticket: str) -> None:
    """Dask runs a task again when its worker dies, but a call executes at most once."""
    from distributed import Event

    started: Any = Event(ticket)  # type: ignore[no-untyped-call]
    if started.is_set():
        raise RuntimeError("The worker died while it ran this tool. Some of its work may have been done.")
    started.set()


class _Caught:
    def __init__(self, name: str, printed: deque[str]) -> None:
        self._name, self._printed = name, printed
        self.original, self.is_over = getattr(sys, name), False

    def write(self, text: str) -> int:
        # A logging handler holds on to the stream of an earlier call.
        if self.is_over and (now := getattr(sys, self._name)) is not self:
            return int(now.write(text))
        self._printed.append(text)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)


@contextlib.contextmanager
def _catching(name: str, printed: deque[str]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield  # As in Dask, where other tasks share the streams.
        return
    setattr(sys, name, caught := _Caught(name, printed))
    try:
        yield
    finally:
        setattr(sys, name, caught.original)
        caught.is_over = True
