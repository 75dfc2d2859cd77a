"""A run: the model and its tools take turns, filling one assistant message."""

import asyncio
import copy
import traceback
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..models import Model, ModelError, Request
from ..models.secrets import scrub
from ..thread.base import Timing, Usage, new_id
from ..thread.messages import Fault, Message, Part, Reason, Step, ToolCall
from ..thread.parts import DataPart
from ..tools import results
from ..tools.reading import cut, read
from ..tools.tool import Tool
from ..tools.toolkit import Toolkit
from .execution import Execution
from .executors import perform, unavailable
from .handle import CallHandle
from .painter import Drawable
from .places import MessagePlace, PartPlace
from .reader import StepReader
from .window import Window

if TYPE_CHECKING:
    from .session import Session

_under_way: set[asyncio.Task[None]] = set()
"""asyncio holds tasks weakly, so a run that waits for a person could be collected half-way."""


@dataclass(frozen=True)
class Agent:
    """Who answers, and with what."""

    model: Model | None
    tools: Toolkit
    system: str | None
    max_steps: int


class Run:
    def __init__(
        self,
        session: "Session",
        place: MessagePlace,
        agent: Callable[[], Agent],
        branch: Callable[[], Sequence[Message]],
        parent: Execution | None = None,
    ) -> None:
        """`agent` and `branch` are read at each step. The branch ends with this run's own message."""
        self.session, self.place, self.agent, self.parent = session, place, agent, parent
        self.ended = asyncio.Event()
        self.error: ModelError | None = None
        self._branch = branch
        self._open: dict[Execution, None] = {}
        self._reader: StepReader | None = None
        self._task: asyncio.Task[None] | None = None

    @property
    def message(self) -> Message:
        return self.place.get()

    @property
    def waits(self) -> bool:
        """Whether only a person can move it on."""
        return bool(self._open) and all(execution.waits for execution in self._open)

    @property
    def by_hand(self) -> bool:
        return self.parent.run.by_hand if self.parent else self.message.by_hand

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        self._task = asyncio.create_task(self._supervise(work))
        _under_way.add(self._task)
        self._task.add_done_callback(_under_way.discard)
        self._task.add_done_callback(lambda _: work.close())

    async def converse(self) -> None:
        for _ in range(self.agent().max_steps):
            agent = self.agent()
            tools = await self.session.ready_tools(agent.tools)
            reader = await self._ask_model(agent, tools)
            if reader.finish in ("length", "content-filter"):
                return self.end(reader.finish)
            if not reader.calls and reader.finish != "pause":
                return self.end(None)
            await self.execute(list(reader.calls.values()), tools, reader.refusal)
        return self.end("tool-calls")

    async def execute(
        self,
        calls: list[CallHandle],
        tools: Mapping[str, Tool],
        refusal: Callable[[CallHandle], str | None] = lambda handle: None,
    ) -> None:
        """Settle every call of a step."""
        for handle in calls:
            handle.update(args_done=True)
            if cause := refusal(handle) or unavailable(handle.part.name, handle.tool, tools):
                # A provider's own calls stay out of the history, but the model must read this refusal.
                kind = "external" if handle.part.kind == "provider" else handle.part.kind
                handle.update(status="complete", kind=kind, **results.refusal(cause))
                self.refresh()
            else:
                assert handle.tool is not None
                execution = Execution(self, handle, handle.tool)
                self._open[execution] = self.session.executions[execution] = None
        await perform(list(self._open))
        # Let a queued message take over before the model is asked again.
        self.session.advance()
        await asyncio.sleep(0)

    def end(self, reason: Reason | None) -> None:
        """Close the message at once: complete, or else incomplete for `reason`."""
        if self.ended.is_set():
            return
        if self._reader:
            self._reader.flush()
        self.ended.set()
        for execution in list(self._open):
            execution.end(reason or "other")
        unsettled = [call for call in self.message.tool_calls if not call.settled]
        message = self.message.ended(reason or "other")
        if reason is None:
            message = message.but(status="complete", reason=None)
        self.place.set(message.but(error=self.error and Fault(message=str(self.error), kind=self.error.kind)))
        for call in unsettled:
            call.actions.touch()
        if self._task:
            self._task.cancel()
        self._reader = None
        self.session.runs.pop(self, None)
        self.session.publish()

    def refresh(self) -> None:
        """A call's status changed, so the message's may have."""
        if not self.ended.is_set():
            status = "requires-action" if self.waits else "running"
            if status != self.message.status:
                asked = any(execution.call.interrupt for execution in self._open)
                self.update(
                    status=status, reason=("interrupt" if asked else "tool-calls") if self.waits else None
                )
        if self.parent:
            self.parent.run.refresh()
        else:
            self.session.publish()

    def forget(self, execution: Execution) -> None:
        del self._open[execution], self.session.executions[execution]
        self.session.advance_soon()
        self.refresh()

    def update(self, **changes: Any) -> None:
        self._set(self.message.but(**changes))

    def update_step(self, **changes: Any) -> None:
        *earlier, step = self.message.steps
        self.update(steps=(*earlier, step.but(**changes)))

    def add_usage(self, usage: Usage) -> None:
        earlier = self.message.steps[-1].usage
        self.update_step(usage=earlier + usage if earlier else usage)
        self.session.usage += usage

    def add_part(self, part: Part) -> PartPlace:
        message = self.message
        self._set(message.with_part(len(message.parts), part.but(step=max(0, len(message.steps) - 1))))
        return PartPlace(self.place, len(message.parts))

    def add_call(self, name: str, tool: Tool | None, args_text: str = "") -> CallHandle:
        handle = CallHandle(self.session, PartPlace(self.place, len(self.message.parts)), tool)
        call = ToolCall(
            id=f"call_{new_id()}",
            name=name,
            status="running",
            kind=tool.kind if tool else "frontend",
            mcp=tool.mcp if tool else None,
            parent_id=self.parent.call.id if self.parent else None,
            args_text=args_text,
            actions=handle,
        )
        self.add_part(call)
        self.session.drawables[call.id] = handle
        handle.touch()
        return handle

    @staticmethod
    def data_part(name: str, data: Any) -> DataPart:
        """From any thread."""
        reading = read(data)
        return DataPart(id=new_id(), name=name, value=data, stored=reading.stored, preview=cut(reading.text))

    def add_data(self, part: DataPart) -> None:
        self.session.drawables[part.id] = drawable = Drawable(self.session, self.add_part(part))
        drawable.touch()

    def _set(self, message: Message) -> None:
        self.place.set(message)
        if self.parent:
            self.parent.handle.touch()

    async def _supervise(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except asyncio.CancelledError:
            self.end("cancelled")
        except GeneratorExit:  # The interpreter is exiting.
            raise
        except BaseException as error:
            if not self.ended.is_set():
                self.error = _as_model_error(error)
                self.end("error")

    async def _ask_model(self, agent: Agent, tools: Mapping[str, Tool]) -> StepReader:
        if agent.model is None:
            raise ModelError("No model is chosen. Pick one in the chat's header, or set chat.model.", "model")
        offered = sorted(
            (tool for tool in tools.values() if tool.is_offered), key=lambda t: t.kind == "provider"
        )
        branch, window = self._branch(), Window() if self.parent else self.session.window
        omitted = window.omitted(branch)
        step = Step(model=agent.model.name, timing=Timing.start(), system=agent.system, omitted=omitted)
        step = step.but(tools=tuple(tool.spec() for tool in offered), cut=tuple(window.historian.cut))
        history = window.historian.write(branch, agent.system, omitted)
        self.update(steps=(*self.message.steps, step), omitted=omitted, cut_files=window.cut_files(branch))
        self._reader = reader = StepReader(self, tools)
        try:
            specs = copy.deepcopy([*step.tools])
            await reader.read(
                agent.model.stream(Request(history.messages, specs, history.replay, bool(self.parent)))
            )
        except ModelError as error:
            if error.kind == "context" and not self.parent:
                raise ModelError(f"{error} {window.shrink(branch)}", "context") from None
            raise
        self.update_step(timing=step.timing.end(), finish=reader.finish)
        return reader


def _as_model_error(error: BaseException) -> ModelError:
    """Its text goes to the view, the file and a sub-agent's parent, and its traceback to a cell."""
    if isinstance(error, ModelError):
        failure = error
    else:
        failure = ModelError(f"The model raised {type(error).__name__}: {error}")
        failure.__cause__ = error
    printed = "".join(traceback.format_exception(failure))
    return failure if scrub(printed) == printed else ModelError(scrub(str(failure)), failure.kind)
