"""What a model is: it takes a request and yields events."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

FinishReason = Literal["stop", "length", "content-filter", "pause"]
ErrorKind = Literal["auth", "model", "connection", "context", "rate-limit", "stream", "request", "other"]


@dataclass(frozen=True)
class Request:
    """One step's input. The lists are built for this request, so a model may change them."""

    messages: list[dict[str, Any]]
    """The history in OpenAI form. Call ids are cellside's own, and unique."""
    tools: list[dict[str, Any]] = field(default_factory=list)
    """Function tools in OpenAI form, sorted by name, then provider tools as the user wrote them."""
    replay: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)
    """The `Replay.state` of each earlier step, by the index of its assistant message."""
    nested: bool = False
    """Whether a sub-agent asks."""


@dataclass(frozen=True, slots=True)
class TextDelta:
    """A piece of the answer. Yielding a plain string means the same."""

    text: str


@dataclass(frozen=True, slots=True)
class ReasoningDelta:
    """A piece of the model's reasoning."""

    text: str


@dataclass(frozen=True, slots=True)
class ToolCallDelta:
    """A piece of a tool call. Pieces with the same `index` belong to one call; the first names the tool."""

    index: int
    name: str = ""
    args_text: str = ""
    metadata: Mapping[str, Any] | None = None
    """Merged into the call's `provider_metadata`."""


@dataclass(frozen=True, slots=True)
class ExternalCall:
    """A call that ran elsewhere, such as a provider's web search. It is drawn, never executed.

    Yield it again with the same `id` to add the result.
    """

    id: str
    name: str
    args: Mapping[str, Any] = field(default_factory=dict)
    result: Any = None
    done: bool = True
    is_error: bool = False


@dataclass(frozen=True, slots=True)
class Source:
    """A page that the answer cites."""

    url: str
    title: str = ""


@dataclass(frozen=True, slots=True)
class Data:
    """A named value for the view. The model never reads it."""

    name: str
    data: Any


@dataclass(frozen=True, slots=True)
class Progress:
    """What the model is busy with before it answers: a download, a retry. The next event clears it."""

    text: str
    done: float | None = None
    total: float | None = None


@dataclass(frozen=True, slots=True)
class TokenUsage:
    """What the step used. `input_tokens` includes cached ones; `cost` is in US dollars, None if unknown."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    cost: float | None = None


@dataclass(frozen=True, slots=True)
class Replay:
    """JSON that the model needs back with this step's message, such as reasoning signatures."""

    state: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Finish:
    """Why the step ended. Without one it is "stop". After "pause" the model is asked to go on."""

    reason: FinishReason


Event = (
    TextDelta
    | ReasoningDelta
    | ToolCallDelta
    | ExternalCall
    | Source
    | Data
    | Progress
    | TokenUsage
    | Replay
    | Finish
)


class ModelError(Exception):
    """The model failed. The message says what happened and what to do, and holds no key."""

    def __init__(self, message: str, kind: ErrorKind = "other") -> None:
        super().__init__(message)
        self.kind: ErrorKind = kind


class Model(ABC):
    """The base of every model."""

    name: str
    """Shown in the chat's header."""
    label: str = ""
    """A word beside the name, such as "scripted" or "local"."""
    questions: tuple[str, ...] = ()
    """What a recording was asked, in order. The view offers the next one."""

    @abstractmethod
    def stream(self, request: Request) -> AsyncGenerator[Event | str, None]:
        """Answer one step, on the engine's loop. Cancelling the task must release the connection."""

    def warm(self) -> None:  # noqa: B027
        """Start slow local set-up in the background, and return at once. Sends and downloads nothing."""

    def accepts(self, media_type: str) -> bool:
        """Whether the model reads this kind of attachment. May be slow: never called on the engine's loop."""
        return True
