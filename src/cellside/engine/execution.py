"""The life of one call, from finished arguments to its one result."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from ..thread.approval import Approval
from ..thread.arguments import parse_strictly
from ..thread.base import JsonObject, Progress, Timing, new_id
from ..thread.messages import NEVER_RAN, Interrupt, Reason, ToolCall
from ..tools import results
from ..tools.shapes import Shape, as_json
from ..tools.tool import Tool
from .gate import Gate, note_for_model
from .handle import CallHandle
from .loop import Throttle, engine

if TYPE_CHECKING:
    from .run import Run

T = TypeVar("T")

_MAY_STILL_RUN = "It may still be running."
_PATIENCE = 0.3


class Execution:
    """Also the call's `CallLink`. Once it has closed, whatever the tool still sends is dropped."""

    def __init__(self, run: "Run", handle: CallHandle, tool: Tool) -> None:
        self.run, self.session, self.handle, self.tool = run, run.session, handle, tool
        self.gate = Gate(self)
        self.raw_args: JsonObject = {}
        self.closed = False
        self.executing = False
        """Whether the tool's code is under way, so that only Stop may end it."""
        self.nested: Run | None = None
        self.task: asyncio.Task[None] | None = None
        self._answer: asyncio.Future[Any] | None = None
        self._shape: Shape | None = None
        self._asking = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._progress: Progress | None = None
        self._show_progress = Throttle(self._apply_progress)
        handle.execution = self

    @property
    def call(self) -> ToolCall:
        call: ToolCall = self.handle.part
        return call

    @property
    def waits(self) -> bool:
        """Whether only a person can move it on."""
        return self.nested.waits if self.nested else self.call.status == "requires-action"

    def update(self, **changes: Any) -> None:
        if not self.closed:
            self.handle.update(**changes)
            if "status" in changes:
                self.run.refresh()

    async def prepare(self) -> None:
        """Validate the arguments and consult the gate."""
        try:
            self.raw_args = parse_strictly(self.call.args_text)
        except ValueError as error:
            cause = f"The arguments are not a valid JSON object ({error}). Send the call again."
            return self.settle(results.refusal(cause))
        try:
            arguments = self.tool.parameters.validate(self.raw_args)
        except Exception as error:
            cause = f"Invalid arguments for {self.tool.name}: {error}. Correct them and call it again."
            return self.settle({**results.refusal(cause), "input": self.raw_args})
        self.update(values=arguments.values, input=arguments.json)
        return await self.gate.consult()

    async def at_home(self, job: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Run a job on the notebook's thread, and say so if a cell keeps it waiting."""
        loop, started = asyncio.get_running_loop(), False
        timer: asyncio.TimerHandle

        async def work() -> T:
            nonlocal started
            started = True
            return await job()

        def check() -> None:
            nonlocal timer
            waits = not started and not any(
                e.executing and e.tool.kind == "frontend" for e in self.session.executions
            )
            self._quietly(waits_for_cell=waits)
            if not started:
                timer = loop.call_later(_PATIENCE, check)

        timer = loop.call_later(_PATIENCE, check)
        try:
            return await self.session.home.run(work)
        finally:
            timer.cancel()
            self._quietly(waits_for_cell=False)

    def begin(self) -> bool:
        """Claim the one start that a call gets. Refused after its end, and while a message is queued."""
        if self.closed or self.session.queue:
            return False
        self.update(timing=Timing.start(), waits_for_cell=False)
        if self.tool.kind != "agent":
            self._work(self.tool.timeout)
        return True

    def settle(self, fields: JsonObject) -> None:
        """End with a result, even an error."""
        call = self.call
        if note := note_for_model(call.approval, call.input):
            fields = {**fields, "model_content": results.with_note(fields["model_content"], note)}
        cleared = dict.fromkeys(["reason", "progress", "interrupt", "form"])
        self._close(
            lambda call: call.but(
                status="complete",
                timing=call.timing and call.timing.end(),
                waits_for_cell=False,
                **cleared,
                **fields,
            )
        )

    def end(self, reason: Reason, never_ran: str = NEVER_RAN) -> None:
        """End without a result."""

        def ended(call: ToolCall) -> ToolCall:
            call = call.ended(reason, never_ran)
            text = f"{call.preview} {_MAY_STILL_RUN}"
            return call.but(preview=text, model_content=text) if lingers else call

        lingers = self.executing and self.tool.kind == "backend"
        self._close(ended)

    def _close(self, final: Callable[[ToolCall], ToolCall]) -> None:
        if self.closed:
            return
        self.closed, self.executing = True, False
        if self.nested:
            self.nested.end("cancelled")
        for pending in (self._timer, self._answer, self._show_progress):
            if pending is not None:
                pending.cancel()
        if self.task is not None and self.task is not asyncio.current_task():
            self.task.cancel()
        self.handle.execution = None
        self.handle.pull_output()
        self.handle.place.set(final(self.call))
        self.handle.touch()
        self.run.forget(self)

    def _work(self, seconds_left: float | None) -> None:
        self.executing = True
        if seconds_left is not None:
            self._timer = asyncio.get_running_loop().call_later(seconds_left, self._time_out)

    def _rest(self) -> float | None:
        """Stop the clock while a person thinks. Returns the time that the tool has left."""
        self.executing = False
        self.session.advance_soon()
        if self._timer is None:
            return None
        self._timer.cancel()
        return self._timer.when() - asyncio.get_running_loop().time()

    def _time_out(self) -> None:
        fate = _MAY_STILL_RUN if self.tool.kind == "backend" else "It was interrupted part-way."
        self.settle(
            results.refusal(f"TimeoutError: {self.tool.name} took over {self.tool.timeout:g} s. {fate}")
        )

    def _quietly(self, **changes: Any) -> None:
        """Change what only the view shows, so that no render function runs for it."""
        call = self.call
        if not self.closed and any(getattr(call, name) != value for name, value in changes.items()):
            self.handle.place.set(call.but(**changes))

    # Waiting for a person.

    async def wait_for_answer(self, shape: Shape, **changes: Any) -> Any:
        self._shape, self._answer = shape, asyncio.get_running_loop().create_future()
        self.update(status="requires-action", **changes)
        return await self._answer

    def give_result(self, value: Any) -> None:
        self._accept(value, form=None)

    def decline(self, reason: str | None) -> None:
        self.settle(
            results.refusal("The user declined to answer." + (f" Reason: {reason}" if reason else ""))
        )

    def resume(self, value: Any) -> None:
        call = self.call
        assert call.interrupt is not None
        question = call.interrupt.payload
        answer = self._accept(value, interrupt=None)
        with contextlib.suppress(ValueError):  # Too long for the log. The tool has it all the same.
            call.record_interaction("human-response", {"question": question, "answer": answer})

    def _accept(self, value: Any, **changes: Any) -> Any:
        assert self._shape is not None and self._answer is not None
        if wrapped := isinstance(value, results.ToolResult):
            answer = value.value if value.is_error else self._shape.validate(value.value)
        else:
            answer = self._shape.validate(value)
        self.update(status="running", reason=None, **changes)
        self._answer.set_result(results.ToolResult(**{**vars(value), "value": answer}) if wrapped else answer)
        return answer

    async def _interrupt(self, payload: Any, shape: Shape | None) -> Any:
        async with self._asking:
            if self.closed:
                raise asyncio.CancelledError
            interrupt = Interrupt(id=new_id(), payload=payload, form=shape.schema if shape else None)
            seconds_left = self._rest()
            try:
                return await self.wait_for_answer(
                    shape or Shape(bool), reason="interrupt", interrupt=interrupt
                )
            finally:
                if not self.closed:  # Also when the tool gave up waiting.
                    self._work(seconds_left)
                    if self.call.interrupt:
                        self.update(status="running", reason=None, interrupt=None)

    # What a ToolContext calls, from any thread.

    @property
    def approval(self) -> Approval | None:
        return self.call.approval

    @property
    def cancelled(self) -> bool:
        return self.closed

    async def ask(self, payload: Any, shape: Shape | None) -> Any:
        return await engine().run(self._interrupt(as_json(payload), shape))

    def report(self, progress: Progress) -> None:
        waiting, self._progress = self._progress, progress
        if waiting is None:
            engine().post(self._show_progress)

    def emit(self, name: str, data: Any) -> None:
        part = self.run.data_part(name, data)
        engine().post(lambda: None if self.closed else self.run.add_data(part))

    def _apply_progress(self) -> None:
        progress, self._progress = self._progress, None
        self._quietly(progress=progress)
