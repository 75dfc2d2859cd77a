"""The life of one call, from finished arguments to its one result."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from ..thread.arguments import parse_strictly
from ..thread.base import JsonObject, Timing, unshared
from ..thread.messages import NEVER_RAN, Reason, ToolCall
from ..tools import results
from ..tools.parameters import Arguments
from ..tools.tool import Tool
from .asking import Asker
from .gate import Gate, note_for_model
from .handle import CallHandle

if TYPE_CHECKING:
    from .run import Run

T = TypeVar("T")

_MAY_STILL_RUN = "It may still be running."
_PATIENCE = 0.3


class Execution:
    """Once it has closed, whatever the tool still sends is dropped."""

    def __init__(self, run: "Run", handle: CallHandle, tool: Tool) -> None:
        self.run, self.session, self.handle, self.tool = run, run.session, handle, tool
        self.gate = Gate(self)
        self.asker = Asker(self)
        self.raw_args: JsonObject = {}
        self.values: dict[str, Any] = {}
        """What the tool is called with."""
        self.closed = False
        self.executing = False
        """Whether the tool's code is under way, so that only Stop may end it."""
        self.nested: Run | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._timer: asyncio.TimerHandle | None = None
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

    def update_quietly(self, **changes: Any) -> None:
        """Change what only the view shows, so that no render function runs for it."""
        call = self.call
        if not self.closed and any(getattr(call, name) != value for name, value in changes.items()):
            self.handle.place.set(call.but(**changes))

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Start a task that is cancelled when the call closes."""
        self._tasks.append(task := asyncio.create_task(work))
        return task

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
        self.take(self.raw_args, arguments)
        return await self.gate.consult()

    def take(self, raw: JsonObject, arguments: Arguments) -> None:
        self.raw_args, self.values = raw, arguments.values
        if self.tool.needs_approval is not False:
            # A policy or a render function that changes a list must not change what the gate showed.
            self.values = {k: _own_copy(v, raw[k]) if k in raw else v for k, v in arguments.values.items()}
        self.update(values=arguments.values, input=arguments.json)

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
            self.update_quietly(waits_for_cell=not started and self.session.home.cell_runs())
            if not started:
                timer = loop.call_later(_PATIENCE, check)

        timer = loop.call_later(_PATIENCE, check)
        try:
            return await self.session.home.run(work)
        finally:
            timer.cancel()
            self.update_quietly(waits_for_cell=False)

    def begin(self) -> bool:
        """Claim the one start that a call gets. Refused after its end, and while a message is queued."""
        # A call by hand may be what the tool that holds up the queue is waiting for.
        if self.closed or (self.session.queue and not self.run.by_hand):
            return False
        self.update(timing=Timing.start(), waits_for_cell=False)
        if self.tool.kind != "agent":
            self.work(self.tool.timeout)
        return True

    def work(self, seconds_left: float | None) -> None:
        self.executing = True
        if seconds_left is not None:
            self._timer = asyncio.get_running_loop().call_later(seconds_left, self._time_out)

    def rest(self) -> float | None:
        """Pause while a person thinks. Returns the time that the tool has left."""
        self.executing = False
        self.session.advance_soon()
        return self.stop_clock()

    def stop_clock(self) -> float | None:
        timer, self._timer = self._timer, None
        if timer is None:
            return None
        timer.cancel()
        return timer.when() - asyncio.get_running_loop().time()

    def settle(self, fields: JsonObject) -> None:
        """End with a result, even an error."""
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
        self.stop_clock()
        self.asker.cancel()
        for task in self._tasks:
            if task is not asyncio.current_task():
                task.cancel()
        self.handle.execution = None
        self.handle.pull_output()
        call = final(self.call)
        if (note := note_for_model(call.approval, call.input)) and call.model_content is not None:
            call = call.but(model_content=results.with_note(call.model_content, note))
        self.handle.place.set(call)
        self.handle.touch()
        self.run.forget(self)

    def _time_out(self) -> None:
        fate = _MAY_STILL_RUN if self.tool.kind == "backend" else "It was interrupted part-way."
        self.settle(
            results.refusal(f"TimeoutError: {self.tool.name} took over {self.tool.timeout:g} s. {fate}")
        )


def _own_copy(value: Any, written: Any) -> Any:
    """With its pydantic models, unless a validator looked them up: the tool may mean to change those."""
    if isinstance(value, BaseModel) and isinstance(written, dict):
        value = value.model_copy()
        value.__dict__.update(_own_copy(value.__dict__, written))
        return value
    if type(value) is dict and isinstance(written, dict):
        return {key: _own_copy(item, written.get(key)) for key, item in value.items()}
    if type(value) is list and isinstance(written, list) and len(value) == len(written):
        return list(map(_own_copy, value, written))
    return unshared(value)
