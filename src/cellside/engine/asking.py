"""A call that waits for a person's answer: a human tool's result, or a reply to `ctx.human()`."""

import asyncio
import contextlib
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..thread.base import new_id
from ..thread.messages import Interrupt
from ..tools import results
from ..tools.shapes import Shape

if TYPE_CHECKING:
    from .execution import Execution


class Asker:
    def __init__(self, execution: "Execution") -> None:
        self._execution = execution
        self._open: tuple[Shape, asyncio.Future[Any]] | None = None
        self._one_at_a_time = asyncio.Lock()

    async def for_result(self, shape: Shape) -> Any:
        return await self._wait(shape, reason="tool-calls", form=shape.schema)

    async def interrupt(self, payload: Any, shape: Shape | None) -> Any:
        execution = self._execution
        async with self._one_at_a_time:
            if execution.closed:
                raise asyncio.CancelledError
            interrupt = Interrupt(id=new_id(), payload=payload, form=shape.schema if shape else None)
            seconds_left = execution.rest()
            try:
                return await self._wait(shape or Shape(bool), reason="interrupt", interrupt=interrupt)
            finally:
                if not execution.closed:  # Also when the tool gave up waiting.
                    execution.work(seconds_left)
                    if execution.call.interrupt:
                        execution.update(status="running", reason=None, interrupt=None)

    def give_result(self, value: Any) -> None:
        self._accept(value, form=None)

    def decline(self, reason: str | None) -> None:
        text = "The user declined to answer." + (f" Reason: {reason}" if reason else "")
        self._execution.settle({**results.refusal(text), "is_declined": True})

    def resume(self, value: Any) -> None:
        call = self._execution.call
        assert call.interrupt is not None
        answer = self._accept(value, interrupt=None)
        with contextlib.suppress(ValueError):  # Too long for the log. The tool has it all the same.
            call.record_interaction("human-response", {"question": call.interrupt.payload, "answer": answer})

    def cancel(self) -> None:
        if self._open:
            self._open[1].cancel()

    async def _wait(self, shape: Shape, **changes: Any) -> Any:
        self._open = shape, (answered := asyncio.get_running_loop().create_future())
        self._execution.update(status="requires-action", **changes)
        return await answered

    def _accept(self, value: Any, **changes: Any) -> Any:
        assert self._open is not None
        shape, answered = self._open
        if answered.done():
            raise ValueError("The tool no longer waits for this answer.")
        if not isinstance(value, results.ToolResult):
            value = shape.validate(value)
        elif not value.is_error:
            value = replace(value, value=shape.validate(value.value))
        self._execution.executing = True  # So that a message right behind the answer doesn't drop it.
        self._execution.update(status="running", reason=None, **changes)
        answered.set_result(value)
        return value
