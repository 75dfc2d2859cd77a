"""Sending a tool to another process: a process pool or a cluster."""

import asyncio
import functools
import pickle
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import cloudpickle

from ..thread.base import new_id
from ..tools.results import RemoteError
from .body import Outcome
from .canvas import Canvas


class _Parcel:
    """A function that even plain pickle can carry, to a process that need not have cellside."""

    def __init__(self, function: Callable[[], bytes]) -> None:
        self._data = cloudpickle.dumps(function)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._data,)

    def __call__(self) -> Any:
        return pickle.loads(self._data)()


def pack(call: Callable[[], Any], executor: Executor) -> Callable[[], bytes]:
    on_dask = type(executor).__module__.startswith("distributed.")

    # Nested, so that it travels by value. The tool is unpickled inside it, where failing breaks no pool.
    def run(payload: bytes, ticket: str) -> bytes:
        import asyncio
        import contextlib
        import inspect
        import io
        import pickle
        import threading
        import traceback

        import cloudpickle

        if on_dask:
            from distributed import Event

            # Dask runs a task again when its worker dies, but a call executes at most once.
            started: Any = Event(ticket)  # type: ignore[no-untyped-call]
            if started.is_set():
                raise RuntimeError(
                    "The worker died while it ran this tool. Some of its work may have been done."
                )
            started.set()
        printed = io.StringIO()
        try:
            with contextlib.ExitStack() as stack:
                # Elsewhere, as in Dask, other tasks share the streams.
                if threading.current_thread() is threading.main_thread():
                    stack.enter_context(contextlib.redirect_stdout(printed))
                    stack.enter_context(contextlib.redirect_stderr(printed))
                value = pickle.loads(payload)()
                value = asyncio.run(value) if inspect.iscoroutine(value) else value
            return bytes(cloudpickle.dumps((value, None, printed.getvalue())))
        except BaseException as error:
            # Sent as a result: an exception that the other side can't rebuild would break a whole pool.
            summary = "".join(traceback.format_exception_only(error)).strip()
            frames = error.__traceback__ and error.__traceback__.tb_next
            lines = traceback.format_exception(type(error), error, frames)
            return pickle.dumps((None, (summary, "".join(lines)), printed.getvalue()))

    try:
        payload = cloudpickle.dumps(call)
    except Exception as error:
        raise TypeError(
            f"The tool can't be sent to another process: {error}. Try executor='thread'."
        ) from None
    # The ticket also keeps Dask from answering with an earlier call's result.
    return _Parcel(functools.partial(run, payload, f"cellside-{new_id()}"))


async def run_packed(parcel: Callable[[], bytes], executor: Executor, canvas: Canvas) -> Outcome:
    future = await asyncio.to_thread(executor.submit, parcel)
    loop, over = asyncio.get_running_loop(), asyncio.Event()
    future.add_done_callback(lambda _: loop.call_soon_threadsafe(over.set))
    try:
        await over.wait()
    except asyncio.CancelledError:
        loop.run_in_executor(None, future.cancel)  # Dask's blocks on the scheduler.
        raise
    if future.cancelled():
        raise RuntimeError("The executor cancelled the call.")
    return await asyncio.to_thread(_unpack, future.result(), canvas)


def _unpack(answer: bytes, canvas: Canvas) -> Outcome:
    value, failure, printed = pickle.loads(answer)
    with canvas.capture(figures=False) as capture:
        print(printed, end="")
        return Outcome(value, failure and RemoteError(*failure), capture.finish())
