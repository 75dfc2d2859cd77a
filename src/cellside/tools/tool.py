"""A declared tool."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from types import MethodType
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from ..thread.approval import Approval
from ..thread.base import JsonObject
from ..thread.messages import ToolCall, ToolKind
from . import changes
from .functions import Function
from .parameters import Parameters
from .shapes import Shape

if TYPE_CHECKING:
    from ..models import Model
    from .toolkit import Toolkit

F = TypeVar("F", bound=Callable[..., Any])
Gate = bool | Approval | Callable[[dict[str, Any]], Any]
Caption = str | Callable[[ToolCall], str]
Display = Literal["inline", "standalone"]

_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}")


@dataclass(frozen=True)
class Renderer:
    function: Callable[[Any], Any]
    failures: bool = False
    controls: bool = True

    def __post_init__(self) -> None:
        if not callable(self.function) or inspect.iscoroutinefunction(self.function):
            raise TypeError(f"A render function is a plain `def` that takes the call, not {self.function!r}.")


@dataclass(eq=False)
class Look:
    """How a tool's calls are drawn. Prefixed and overridden copies share it, so it also identifies them."""

    renderer: Renderer | None = None
    captions: tuple[Caption, Caption] | None = None
    display: Display | None = None


@dataclass(frozen=True)
class SubAgent:
    model: "Model | None"
    tools: "Toolkit"
    system: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Tool:
    """Made by `tool` and its relatives. Calling it calls the function that it was made from."""

    name: str
    kind: ToolKind
    parameters: Parameters
    description: str = ""
    function: Function | None = None
    needs_approval: Gate = False
    executor: Literal["thread"] | Executor | None = None
    timeout: float | None = None
    to_model_output: Callable[[ToolCall], Any] | None = None
    provider_options: Mapping[str, Any] = field(default_factory=dict)
    look: Look = field(default_factory=Look)
    enabled: bool = True
    answer: Shape | None = None
    """What a human tool's answer must look like."""
    agent: SubAgent | None = None
    mcp: JsonObject | None = None
    """Which server it comes from, and that server's hints. Copied to each call."""
    context: Callable[[], str] | None = None
    """State that the model gets with the next message, unless it is what the model last read of this tool."""

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise ValueError(
                f"Providers would refuse the tool name {self.name!r}. A name has up to 64 ASCII letters, "
                "digits, '_' or '-', and starts with a letter or '_'. Pass another as name=."
            )
        if self.function is None:
            return
        if self.leaves_process and (self.function.context or self.function.is_generator):
            what = "takes a ToolContext" if self.function.context else "is a generator"
            raise TypeError(
                f"Tool {self.name!r} {what}, which can't work from another process. Use executor='thread'."
            )
        # What `help()` and `inspect` look for.
        self.__dict__.update(__name__=self.name, __doc__=self.function.doc, __wrapped__=self.function.call)

    @property
    def leaves_process(self) -> bool:
        return isinstance(self.executor, Executor) and not isinstance(self.executor, ThreadPoolExecutor)

    @property
    def is_offered(self) -> bool:
        return self.enabled and self.kind not in ("stub", "external")

    def spec(self) -> JsonObject:
        """The tool as a model gets it."""
        if self.kind == "provider":
            return dict(self.provider_options)
        function = {"name": self.name, "description": self.description, "parameters": self.parameters.schema}
        return {"type": "function", "function": function, **self.provider_options}

    @overload
    def render(self, function: F, /) -> F: ...
    @overload
    def render(self, /, *, failures: bool = False, controls: bool = True) -> Callable[[F], F]: ...
    def render(self, function: Any = None, /, *, failures: bool = False, controls: bool = True) -> Any:
        """Decorate the function that draws this tool's calls. Those already shown are drawn again.

        With `failures` it also draws failed, denied and cancelled calls. Without `controls`, it is
        the only way to answer a call that waits.
        """

        def register(function: F) -> F:
            self.look.renderer = Renderer(function, failures, controls)
            changes.announce()
            return function

        return register if function is None else register(function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.kind == "stub":
            raise RuntimeError(
                f"{self.name!r} is a stub. Bind it with chat.tools.override({self.name!r}, fn)."
            )
        if self.function is None or self.kind == "human":
            raise TypeError(f"{self.name!r} has no body to run. Try `await chat.call({self.name!r}, args)`.")
        return self.function.call(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> "Tool":
        """A decorated method binds like any other. So does its render function, if it takes `self`."""
        if instance is None or self.function is None or not self.function.takes_self:
            return self
        look = replace(self.look)
        if look.renderer and Function(look.renderer.function).takes_self:
            look.renderer = replace(look.renderer, function=MethodType(look.renderer.function, instance))
        method = Function(MethodType(self.function.call, instance)).taking(self.function.whole)
        bound = replace(self, function=method, look=look)
        if hasattr(instance, "__dict__") and "_attribute" in self.__dict__:
            vars(instance)[self.__dict__["_attribute"]] = bound
        return bound

    def __set_name__(self, owner: type, name: str) -> None:
        self.__dict__["_attribute"] = name

    def __reduce__(self) -> tuple[Any, ...]:
        # A tool that travels inside another needs only its body; its executor can't be pickled.
        if self.function is None:
            raise TypeError(f"Tool {self.name!r} has no body to send to another process.")
        return functools.partial, (self.function.call,)

    def __repr__(self) -> str:
        return f"<{self.kind} tool {self.name}({', '.join(self.parameters.schema.get('properties', ()))})>"
