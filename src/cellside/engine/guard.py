"""Breaking into a tool that blocks the main thread, without ever hitting a user's cell."""

import asyncio
import signal
import threading
import time
import types
from collections.abc import Callable, Coroutine, Generator
from typing import Any, TypeVar

T = TypeVar("T")


class Stopped(asyncio.CancelledError):
    """Raised inside a tool. `except Exception` lets it pass."""


class Guard:
    """Owns SIGINT only while the tool's own code runs, and until any signal of ours has arrived."""

    def __init__(self) -> None:
        self.interrupted = False
        """Whether the person used Jupyter's Interrupt, or Ctrl+C."""
        self._lock = threading.Lock()
        self._previous: Any = None
        self._inside = self._armed = self._in_flight = self._wanted = self._told = False

    def break_in(self) -> None:
        """From the engine. Does nothing to a tool that is already cleaning up after a cancellation."""
        with self._lock:
            self._wanted = True
            if self._inside and not self._told:
                self._in_flight = True
                if hasattr(signal, "pthread_kill"):
                    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
                else:  # Windows, where this wakes a sleeping main thread.
                    signal.raise_signal(signal.SIGINT)

    def run(self, step: Callable[[], T], *, cancelling: bool = False) -> T:
        self._told |= cancelling
        if (
            threading.current_thread() is not threading.main_thread()
            or signal.getsignal(signal.SIGINT) is None
        ):
            return step()
        self._previous = signal.signal(signal.SIGINT, self._on_signal)
        try:
            with self._lock:
                self._inside = True
            try:
                self._armed = True
                if self._wanted and not self._told:
                    self._told = True
                    raise Stopped
                return step()
            finally:
                self._armed = False
        finally:
            self._armed = False
            with self._lock:
                self._inside = False
            deadline = time.monotonic() + 1  # In case the tool put in a handler of its own.
            while self._in_flight and time.monotonic() < deadline:
                time.sleep(0.001)
            signal.signal(signal.SIGINT, self._previous)

    def _on_signal(self, number: int, frame: types.FrameType | None) -> None:
        if self._in_flight:
            self._in_flight = False
        else:
            self.interrupted = True
            # A cell or script that awaits the chat is interrupted too.
            if callable(self._previous) and self._previous is not signal.default_int_handler:
                self._previous(number, frame)
        if self._armed:
            self._told = True
            raise Stopped


@types.coroutine
def stepwise(
    work: Coroutine[Any, Any, T], around: Callable[[Callable[[], Any], bool], Any]
) -> Generator[Any, Any, T]:
    """Await `work`, passing each stretch between two awaits through `around(step, cancelling)`."""
    error: BaseException | None = None
    try:
        while True:
            step = (lambda: work.send(None)) if error is None else (lambda error=error: work.throw(error))  # type: ignore[misc]
            try:
                awaited = around(step, isinstance(error, asyncio.CancelledError) and _is_cancelling())
            except StopIteration as stop:
                return stop.value  # type: ignore[no-any-return]
            error = None
            try:
                yield awaited
            except BaseException as thrown:
                error = thrown
    finally:
        work.close()


def _is_cancelling() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
