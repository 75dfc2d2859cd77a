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
from . import abroad
from .body import Outcome
from .canvas import Canvas

cloudpickle.register_pickle_by_value(abroad)


class _Parcel:
    """A function that even plain pickle can carry, to a process that need not have cellside."""

    def __init__(self, function: Callable[[], bytes]) -> None:
        self._data = cloudpickle.dumps(function)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._data,)

    def __call__(self) -> Any:
        return pickle.loads(self._data)()


def pack(call: Callable[[], Any], executor: Executor) -> Callable[[], bytes]:
    try:
        payload = cloudpickle.dumps(call)
    except Exception as error:
        raise TypeError(
            f"The tool can't be sent to another process: {error}. Try executor='thread'."
        ) from None
    # The ticket also keeps Dask from answering with an earlier call's result.
    on_dask = type(executor).__module__.startswith("distributed.")
    return _Parcel(functools.partial(abroad.run, payload, f"cellside-{new_id()}" if on_dask else None))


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
