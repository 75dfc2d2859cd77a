"""The notebook's thread, where the user's code runs whenever its loop is free."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, InvalidStateError
from contextvars import Context
from typing import Any, TypeVar

from .loop import log

T = TypeVar("T")


class Home:
    """Safe from any thread. Jobs wait here, not in a loop, so they outlast one `asyncio.run`."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.cell_runs: Callable[[], bool] = lambda: True
        """Whether a job that waits is waiting for the user's own code, and not for a tool or a renderer."""
        self._jobs: deque[Callable[[], object]] = deque()
        self._parked: list[Callable[[], object]] = []
        """Jobs that need a loop, and came up between two."""
        self._tasks: set[asyncio.Task[None]] = set()

    def adopt(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop = loop
        while self._parked:
            self._jobs.appendleft(self._parked.pop())
        if self._jobs:
            self._wake()

    def post(self, job: Callable[[], object]) -> None:
        self._jobs.append(job)
        self._wake()

    async def run(self, job: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Await a job from the engine. Cancelling this cancels it, or keeps it from starting."""
        outcome: Future[T] = Future()

        async def work() -> None:
            with contextlib.suppress(InvalidStateError):
                try:
                    outcome.set_result(await job())
                except asyncio.CancelledError:
                    outcome.cancel()
                except Exception as error:
                    outcome.set_exception(error)
                except BaseException as error:  # Such as sys.exit(), which would end the kernel.
                    outcome.set_exception(RuntimeError(repr(error)))

        def start() -> None:
            if self.loop is None or not self.loop.is_running():
                self._parked.append(start)
            elif not outcome.cancelled():
                task = self.loop.create_task(work(), context=Context())
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
                task.add_done_callback(lambda _: outcome.cancel())  # If its loop ended before it began.
                outcome.add_done_callback(lambda _: self.post(task.cancel) if outcome.cancelled() else None)

        self.post(start)
        return await asyncio.wrap_future(outcome)

    async def call(self, job: Callable[[], T]) -> T:
        async def work() -> T:
            return job()

        return await self.run(work)

    def drain(self) -> None:
        """On the notebook's thread: run what waits. Anywhere else, leave it for that thread."""
        with contextlib.suppress(RuntimeError):
            if asyncio.get_running_loop() is self.loop:
                return self._drain()
        if self.loop is None or not self.loop.is_running():
            self._drain()
        return None

    def _drain(self) -> None:
        while self._jobs:
            try:
                self._jobs.popleft()()
            except Exception:
                log.exception("A job on the notebook's thread failed")

    def _wake(self) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed. The next one takes over.
            if self.loop is not None:
                self.loop.call_soon_threadsafe(self.drain, context=Context())
