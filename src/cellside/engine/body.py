"""Calling a tool's function, on whichever thread its kind chose."""

import asyncio
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from ..thread.base import JsonObject
from ..tools import results
from ..tools.context import ToolContext
from ..tools.results import Captured
from .context_link import ContextLink
from .execution import Execution
from .guard import Guard, stepwise
from .loop import engine

running_tool: ContextVar[Execution | None] = ContextVar("cellside_running_tool", default=None)


@dataclass(frozen=True)
class Outcome:
    returned: Any = None
    error: BaseException | None = None
    captured: Captured = results.NOTHING_CAPTURED

    def fields(self, execution: Execution) -> JsonObject:
        """May run the user's converter, and may be slow: never on the engine's loop."""
        if self.error is not None:
            return results.failure(self.error, self.captured)
        if (converter := execution.tool.to_model_output) is None:
            return results.success(execution.call, self.returned, self.captured)
        with execution.handle.canvas.capture(figures=False):
            return results.success(execution.call, self.returned, self.captured, converter)


class Body:
    def __init__(self, execution: Execution, *, at_home: bool = False) -> None:
        assert execution.tool.function is not None
        self.function = execution.tool.function
        self.guard = Guard()
        self._execution = execution
        self._at_home = at_home

    async def attempt(self) -> Outcome | None:
        """Run it, or return None if it may not start yet. Only an async tool or one at home suspends."""
        execution = self._execution
        if not engine().call(execution.begin):
            return None
        execution.session.before_tool()
        if self._at_home:
            execution.handle.paint()
        running_tool.set(execution)
        with execution.handle.canvas.capture(figures=self._at_home) as capture:

            def around(step: Callable[[], Any], cancelling: bool) -> Any:
                return capture.step(lambda: self.guard.run(step, cancelling=cancelling))

            try:
                returned = await stepwise(self._drive(), around)
            except BaseException as error:
                outcome = Outcome(error=_as_raised(error), captured=capture.finish())
            else:
                shown = (
                    [returned.value, returned.artifact]
                    if isinstance(returned, results.ToolResult)
                    else [returned]
                )
                outcome = Outcome(returned, captured=capture.finish(*shown))
        if not execution.closed and self._was_interrupted(outcome.error):
            engine().call(execution.session.stop)
        return outcome

    def _was_interrupted(self, error: BaseException | None) -> bool:
        if self.guard.interrupted or isinstance(error, KeyboardInterrupt):
            return True
        # Or the loop itself is shutting down, as at the end of `asyncio.run`.
        task = asyncio.current_task() if self._at_home else None
        return isinstance(error, asyncio.CancelledError) and task is not None and task.cancelling() > 0

    async def _drive(self) -> Any:
        context = ToolContext(ContextLink(self._execution), can_await=self.function.is_async)
        value = self.function.bind(self._execution.values, context)()
        if inspect.isasyncgen(value):
            return await self._drive_async_generator(value)
        if self.function.is_generator and inspect.isgenerator(value):
            return await self._drive_generator(value)
        if inspect.isawaitable(value) and (self.function.is_async or inspect.iscoroutine(value)):
            context._can_await = True
            return await value
        return value

    async def _drive_generator(self, generator: Any) -> Any:
        last = None
        try:
            while not self._execution.closed:
                try:
                    last = next(generator)
                except StopIteration as stop:
                    return last if stop.value is None else stop.value
                await self._show(last)
        finally:
            generator.close()

    async def _drive_async_generator(self, generator: Any) -> Any:
        last = None
        try:
            async for last in generator:
                await self._show(last)
        finally:
            await generator.aclose()
        return last

    async def _show(self, value: Any) -> None:
        engine().call(self._execution.update, **results.preliminary(value))
        if self._at_home:
            self._execution.handle.paint()
            await asyncio.sleep(0)


def _as_raised(error: BaseException) -> BaseException:
    """A coroutine turns StopIteration into a RuntimeError that would only mislead."""
    return (
        error.__cause__
        if isinstance(error, RuntimeError) and isinstance(error.__cause__, StopIteration)
        else error
    )
