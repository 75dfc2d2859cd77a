"""One small executor for each kind of tool. Each gives the fields of the call's result."""

import asyncio
import contextlib
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextvars import Context
from typing import TypeVar

from ..thread.base import JsonObject
from ..thread.messages import ToolKind
from ..tools import results
from ..tools.tool import Tool
from .body import Body, Outcome
from .execution import Execution

T = TypeVar("T")

_GRACE = 0.05
"""Seconds that an async tool gets to meet its cancellation at an await."""
_POLICY_PATIENCE = 0.3
"""Seconds for which an async policy may hold up the other calls of its step."""


async def perform(executions: Sequence[Execution]) -> None:
    """Take the calls of one step to their ends."""
    preparations = {execution: execution.spawn(execution.prepare()) for execution in executions}
    # All policies answer first, so that sync tools start in the model's order.
    for execution, preparation in preparations.items():
        if not inspect.iscoroutinefunction(execution.tool.needs_approval):
            await _finished([preparation])
    await _finished(preparations.values(), _POLICY_PATIENCE)
    await _finished([e.spawn(_perform(e, prepared)) for e, prepared in preparations.items() if not e.closed])


async def _finished(tasks: Iterable[asyncio.Task[None]], timeout: float | None = None) -> None:
    if unfinished := [task for task in tasks if not task.done()]:
        await asyncio.wait(unfinished, timeout=timeout)


async def _perform(execution: Execution, prepared: Awaitable[None]) -> None:
    try:
        await prepared
        await execution.gate.wait()
        if not execution.closed:
            execution.settle(await _EXECUTORS[execution.tool.kind](execution))
    except (Exception, SystemExit) as error:
        execution.settle(results.failure(error))
    except asyncio.CancelledError:
        execution.end("cancelled")


async def _once_allowed(execution: Execution, attempt: Callable[[], Awaitable[T | None]]) -> T:
    """A tool doesn't start while a message is queued. It goes on if that message is taken back."""
    while (outcome := await attempt()) is None:
        await execution.session.until(lambda: not execution.session.queue)
    return outcome


async def _begin(execution: Execution) -> None:
    await execution.session.until(execution.begin)


async def _convert(execution: Execution, outcome: Outcome) -> JsonObject:
    execution.stop_clock()
    where = execution.session.home.call if execution.tool.to_model_output else asyncio.to_thread
    return await where(lambda: outcome.fields(execution))


async def _frontend(execution: Execution) -> JsonObject:
    body = Body(execution, at_home=True)

    async def job() -> JsonObject | None:
        outcome = await body.attempt()
        return None if outcome is None or execution.closed else outcome.fields(execution)

    is_async = body.function.is_async
    async with contextlib.nullcontext() if is_async else execution.session.sync_turn:
        try:
            return await _once_allowed(execution, lambda: execution.at_home(job))
        except asyncio.CancelledError:
            asyncio.get_running_loop().call_later(_GRACE if is_async else 0, body.guard.break_in)
            raise


async def _backend(execution: Execution) -> JsonObject:
    if execution.tool.leaves_process:
        return await _in_another_process(execution)
    body = Body(execution)
    cancel: Callable[[], object] | None = None

    async def attempt() -> Outcome | None:
        nonlocal cancel
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        cancel = lambda: loop.call_soon_threadsafe(task.cancel)  # noqa: E731
        return await body.attempt()

    def job() -> Outcome | None:
        if body.function.is_async:
            return asyncio.run(attempt())
        # With no loop in this thread, so that the tool is free to start one.
        try:
            body.attempt().send(None)
        except StopIteration as stop:
            outcome: Outcome | None = stop.value
            return outcome
        raise TypeError("The tool returned a coroutine. Declare it with `async def`.")

    executor = execution.tool.executor
    submit = executor.submit if isinstance(executor, Executor) else _in_new_thread
    try:
        # In a context of its own, so that a pool's thread keeps nothing of this call.
        outcome = await _once_allowed(
            execution, lambda: asyncio.wrap_future(submit(lambda: Context().run(job)))
        )
    except asyncio.CancelledError:
        with contextlib.suppress(RuntimeError):  # Its loop has already closed.
            if cancel is not None:
                cancel()
        raise
    return await _convert(execution, outcome)


def _in_new_thread(job: Callable[[], T]) -> Future[T]:
    """A daemon, unlike a pool's, so that a tool which never returns can't keep the kernel from ending."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, name="cellside-tool", daemon=True).start()
    return future


async def _in_another_process(execution: Execution) -> JsonObject:
    from . import remote

    function, executor = execution.tool.function, execution.tool.executor
    assert function is not None and isinstance(executor, Executor)
    parcel = await asyncio.to_thread(remote.pack, function.bind(execution.values), executor)
    await _begin(execution)
    return await _convert(execution, await remote.run_packed(parcel, executor, execution.handle.canvas))


async def _human(execution: Execution) -> JsonObject:
    shape = execution.tool.answer
    assert shape is not None
    return await _convert(execution, Outcome(await execution.asker.for_result(shape)))


async def _on_engine(execution: Execution) -> JsonObject:
    return await _convert(execution, await _once_allowed(execution, Body(execution).attempt))


async def _external(execution: Execution) -> JsonObject:
    return results.success(
        execution.call, results.ToolResult(None, model_content="This tool runs elsewhere.")
    )


async def _agent(execution: Execution) -> JsonObject:
    from .subagent import run_subagent

    await _begin(execution)
    return await run_subagent(execution)


_EXECUTORS: dict[ToolKind, Callable[[Execution], Awaitable[JsonObject]]] = {
    "frontend": _frontend,
    "backend": _backend,
    "human": _human,
    "mcp": _on_engine,
    "external": _external,
    "agent": _agent,
}


def unavailable(name: str, tool: Tool | None, tools: Mapping[str, Tool]) -> str | None:
    """Why a call can't run, in words that help the model choose again."""
    if tool is None:
        cause = f"There is no tool named {name[:80]!r}."
    elif not tool.enabled:
        cause = f"The tool {name!r} is disabled."
    elif tool.kind not in _EXECUTORS:
        cause = f"The tool {name!r} has no body that can run here."
    else:
        return None
    offered = [tool.name for tool in tools.values() if tool.is_offered and tool.kind in _EXECUTORS]
    return f"{cause} Available tools: {', '.join(offered) or 'none'}."
