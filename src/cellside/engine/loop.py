"""The one thread, and its one event loop, that owns every chat's state."""

import asyncio
import contextlib
import logging
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import Context
from functools import cache
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("cellside")
log.addHandler(logging.NullHandler())  # Otherwise a record would be printed in whichever cell ran last.


class Engine:
    """Every method is safe from any thread. Work starts in an empty context, never its sender's."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_exception_handler(
            lambda loop, context: log.error(context["message"], exc_info=context.get("exception"))
        )
        self._thread = threading.Thread(target=self._run, name="cellside", daemon=True)
        self._thread.start()

    @property
    def is_current(self) -> bool:
        return threading.current_thread() is self._thread

    def post(self, function: Callable[..., object], *args: object) -> None:
        self.loop.call_soon_threadsafe(function, *args, context=Context())

    def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run something quick on the loop, and wait for what it returns or raises."""
        if self.is_current:
            return function(*args, **kwargs)
        # A bare lock, because Stop can break into this wait, and could leave a Future's own lock held.
        done, outcome = threading.Lock(), Future[T]()
        done.acquire()

        def run() -> None:
            try:
                outcome.set_result(function(*args, **kwargs))
            except BaseException as error:
                outcome.set_exception(error)
            done.release()

        self.post(run)
        done.acquire()
        return outcome.result()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return Context().run(asyncio.run_coroutine_threadsafe, work, self.loop)

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Await `work` from another loop. Cancelling this cancels it."""
        return await asyncio.wrap_future(self.submit(work))

    def _run(self) -> None:
        while True:
            # asyncio lets these two out of a task, and one chat's model must not end every chat.
            with contextlib.suppress(SystemExit, KeyboardInterrupt):
                self.loop.run_forever()


_starting = threading.Lock()


@cache
def _engine_of(process: int) -> Engine:
    return Engine()


def engine() -> Engine:
    with _starting:
        return _engine_of(os.getpid())


class Throttle:
    """Runs `action` soon after it is asked for, but at most once in each `interval`."""

    def __init__(self, action: Callable[[], object], interval: float = 0.05) -> None:
        self.interval = interval
        self._action = action
        self._timer: asyncio.TimerHandle | None = None
        self._last = float("-inf")

    def __call__(self) -> None:
        if self._timer is None:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_at(max(loop.time(), self._last + self.interval), self.now)

    def now(self) -> None:
        self.cancel()
        self._last = asyncio.get_running_loop().time()
        self._action()

    def cancel(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
