"""Messages and tool calls. Each holds the other: a sub-agent's call has messages of its own."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, Protocol, Self, TypeVar

from pydantic import Field

from .approval import Answer, Approval, ApprovalError
from .arguments import ArgumentStatus, closed_values, parse_partly
from .base import Hidden, JsonObject, Live, Progress, Record, Timing, Usage, new_id
from .parts import Card, ContextPart, DataPart, FilePart, ReasoningPart, SourcePart, TextPart

T = TypeVar("T")

Status = Literal["running", "requires-action", "complete", "incomplete"]
Reason = Literal["tool-calls", "interrupt", "cancelled", "length", "content-filter", "error", "other"]
ToolKind = Literal["frontend", "backend", "human", "stub", "provider", "external", "mcp", "agent"]
ModelContent = str | list[JsonObject]

NEVER_RAN = "This call was cancelled before the tool ran. Nothing was done."
INTERRUPTED = "The tool was interrupted part-way, and gave no result. Some of its work may have been done."


class Interrupt(Record):
    """A question from `ctx.human()`. Without a `form`, the answer is yes or no."""

    id: str
    payload: Any = None
    form: JsonObject | None = Field(default=None, repr=False)


class Interaction(Record):
    type: Literal["action", "human-response"]
    payload: Any = None
    time: float


class CallActions(Protocol):
    """How a call reaches the chat that runs it. Each takes the snapshot that its caller saw."""

    def add_result(self, call: "ToolCall", value: Any) -> None: ...
    def decline(self, call: "ToolCall", reason: str | None) -> None: ...
    def resume(self, call: "ToolCall", value: Any) -> None: ...
    def respond(self, call: "ToolCall", **response: Any) -> None: ...
    def record(self, call: "ToolCall", type: str, payload: Any) -> None: ...
    def keep(self, call: "ToolCall", key: object, factory: Callable[[], T]) -> T: ...


class ToolCall(Record):
    """One call of a tool, as it stood at one moment. Its actions always reach the call as it is now."""

    type: Literal["tool-call"] = "tool-call"
    id: str
    name: str
    status: Status
    reason: Reason | None = None
    kind: ToolKind = Field(default="frontend", repr=False)
    parent_id: Hidden[str | None] = None
    provider_metadata: Hidden[JsonObject | None] = None
    mcp: JsonObject | None = Field(default=None, repr=False)
    step: Hidden[int] = 0

    args_text: str = ""
    args_done: bool = Field(default=False, repr=False)
    input: JsonObject | None = Field(default=None, repr=False)
    """The validated arguments as JSON: exactly what runs."""
    values: Live[Any] = None

    timing: Timing | None = Field(default=None, repr=False)
    """Unset until the tool starts."""
    progress: Progress | None = Field(default=None, repr=False)
    waits_for_cell: bool = Field(default=False, exclude=True, repr=False)
    output: dict[str, JsonObject] = Field(default_factory=dict, repr=False)
    """Captured output as wire nodes, keyed by a running number so that old ones can go cheaply."""
    output_dropped: int = Field(default=0, repr=False)

    has_result: bool = Field(default=False, repr=False)
    is_error: bool = False
    is_declined: bool = Field(default=False, repr=False)
    """Whether the error is a person's choice not to answer."""
    is_preliminary: bool = Field(default=False, repr=False)
    value: Live[Any] = None
    stored: Hidden[Any] = None
    artifact: Live[Any] = None
    model_content: Hidden[ModelContent | None] = None
    preview: str = Field(default="", repr=False)
    traceback: str | None = Field(default=None, repr=False)
    card: Card | None = Field(default=None, repr=False)

    approval: Approval | None = Field(default=None, repr=False)
    interrupt: Interrupt | None = Field(default=None, repr=False)
    form: JsonObject | None = Field(default=None, repr=False)
    """The schema of a human tool's answer, while it waits for one."""
    messages: tuple["Message", ...] = Field(default=(), repr=False)
    interactions: tuple[Interaction, ...] = Field(default=(), repr=False)
    interactions_dropped: Hidden[int] = 0
    actions: Live[Any] = None

    @property
    def args(self) -> JsonObject:
        """Partial while streaming; validated, and with defaults, after."""
        if self.values is not None:
            return dict(self.values)
        return parse_partly(self.args_text) if self.input is None else dict(self.input)

    @property
    def args_status(self) -> dict[str, ArgumentStatus]:
        if self.args_done:
            return dict.fromkeys(self.args, "complete")
        closed = closed_values(self.args_text)
        return {key: "complete" if i < closed else "streaming" for i, key in enumerate(self.args)}

    @property
    def result(self) -> Any:
        """The Python object itself or, once restored from a file, its JSON form where it has one."""
        return self.stored if self.value is None else self.value

    @property
    def done(self) -> bool:
        """Whether there is a final result that is no error."""
        return self.status == "complete" and not self.is_error

    @property
    def settled(self) -> bool:
        return self.status in ("complete", "incomplete")

    @property
    def elapsed(self) -> float | None:
        return self.timing.elapsed if self.timing else None

    @property
    def can_answer(self) -> bool:
        return self.status == "requires-action" and self.actions is not None

    def add_result(self, value: Any) -> None:
        """Answer a human tool."""
        self._actions().add_result(self, value)

    def decline(self, reason: str | None = None) -> None:
        """Tell the model that the person won't answer a human tool."""
        self._actions().decline(self, reason)

    def resume(self, value: Any) -> None:
        """Answer the question that the tool asked with `ctx.human()`."""
        self._actions().resume(self, value)

    def respond_to_approval(
        self,
        approved: bool | None = None,
        *,
        option_id: str | None = None,
        text: str | None = None,
        answers: Mapping[str, Answer | Mapping[str, Any]] | None = None,
        reason: str | None = None,
        args: Mapping[str, Any] | None = None,
    ) -> None:
        """Answer the gate. `args` holds the arguments to change."""
        self._actions(ApprovalError).respond(
            self, approved=approved, option_id=option_id, text=text, answers=answers, reason=reason, args=args
        )

    def record_interaction(self, type: Literal["action", "human-response"], payload: Any = None) -> None:
        """Add to the call's log, which is saved but hidden from the model."""
        self._actions().record(self, type, payload)

    def keep(self, key: object, factory: Callable[[], T]) -> T:
        """Make an object once, and get the same one in each later render of this call."""
        return self._actions().keep(self, key, factory)

    def _actions(self, error: Callable[[str], Exception] = ValueError) -> CallActions:
        if self.actions is None:
            raise error(f"This call of {self.name!r} comes from an earlier thread, and takes no answers.")
        actions: CallActions = self.actions
        return actions

    def ended(self, reason: Reason, never_ran: str = NEVER_RAN) -> Self:
        """This call, closed without a result. The stand-in says truthfully how far the tool got."""
        if self.settled:
            return self
        approval = self.approval
        if approval and approval.is_open:
            approval = approval.but(resolution="cancelled", args_form=None)
        stand_in = INTERRUPTED if self.timing else never_ran
        return self.but(
            status="incomplete",
            reason=reason,
            timing=self.timing and self.timing.end(),
            model_content=stand_in,
            preview=stand_in,
            approval=approval,
            messages=tuple(message.ended(reason) for message in self.messages),
            has_result=False,
            is_preliminary=False,
            value=None,
            stored=None,
            interrupt=None,
            form=None,
            progress=None,
            waits_for_cell=False,
        )


Part = Annotated[
    TextPart | ReasoningPart | ToolCall | SourcePart | DataPart | FilePart | ContextPart,
    Field(discriminator="type"),
]


class Step(Record):
    """One request to the model. With the messages before it, this is enough to rebuild that request."""

    id: str = Field(default_factory=new_id)
    model: str
    timing: Timing
    system: str | None = None
    tools: tuple[JsonObject, ...] = ()
    omitted: int = 0
    """How many of the oldest turns were left out, to fit the context window."""
    cut: tuple[str, ...] = ()
    """The attachments of which only the opening was sent, each as "message id:part index"."""
    usage: Usage | None = None
    finish: str | None = None
    replay: JsonObject | None = None


class Fault(Record):
    """Why the model failed."""

    message: str
    kind: str


class Message(Record):
    id: str = Field(default_factory=new_id, repr=False)
    role: Literal["user", "assistant", "system"]
    parts: tuple[Part, ...] = ()
    status: Status = "complete"
    reason: Reason | None = None
    error: Fault | None = Field(default=None, repr=False)
    progress: Progress | None = Field(default=None, exclude=True, repr=False)
    by_hand: bool = Field(default=False, repr=False)
    """Whether it holds a call that a person made. It stays out of the model's history."""
    omitted: int = Field(default=0, repr=False)
    cut_files: tuple[str, ...] = Field(default=(), repr=False)
    """The names of the attachments of which the model got only the opening."""
    parent_id: Hidden[str | None] = None
    steps: Hidden[tuple[Step, ...]] = ()
    tree: Live[Any] = None

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts if part.type == "text")

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return tuple(part for part in self.parts if part.type == "tool-call")

    @property
    def usage(self) -> Usage:
        """Every step of this message, sub-agents' included."""
        return total_usage([self])

    @property
    def siblings(self) -> tuple["Message", ...]:
        """Every version of this message, itself included, oldest first."""
        return self.tree.siblings(self) if self.tree else (self,)

    @property
    def settled(self) -> bool:
        return self.status in ("complete", "incomplete")

    def with_part(self, index: int, part: Part) -> Self:
        """Replace the part at `index`, or append one at the end."""
        return self.but(parts=(*self.parts[:index], part, *self.parts[index + 1 :]))

    def ended(self, reason: Reason) -> Self:
        """This message, closed early along with its open calls."""
        if self.settled:
            return self
        parts = tuple(part.ended(reason) if part.type == "tool-call" else part for part in self.parts)
        steps = tuple(step.but(timing=step.timing.end()) for step in self.steps)
        return self.but(status="incomplete", reason=reason, parts=parts, steps=steps, progress=None)


def walk(messages: Iterable[Message]) -> Iterator[Message]:
    """The messages, each followed by those of its sub-agents."""
    for message in messages:
        yield message
        for call in message.tool_calls:
            yield from walk(call.messages)


def total_usage(messages: Iterable[Message]) -> Usage:
    # A retried message shares its finished steps with the failed one, so count each step once.
    steps = {step.id: step for message in walk(messages) for step in message.steps}
    return sum((step.usage for step in steps.values() if step.usage), Usage())
