"""What a running tool can do besides return."""

from collections.abc import Awaitable
from typing import Any, Protocol

from ..thread.approval import Approval
from ..thread.base import Progress
from .shapes import Shape


class CallLink(Protocol):
    """The engine's side of a running call. Every member is safe from any thread."""

    @property
    def approval(self) -> Approval | None: ...
    @property
    def cancelled(self) -> bool: ...
    def ask(self, payload: Any, shape: Shape | None) -> Awaitable[Any]: ...
    def report(self, progress: Progress) -> None: ...
    def emit(self, name: str, data: Any) -> None: ...


class ToolContext:
    """Annotate a tool's parameter with this class to get one. The model never sees that parameter."""

    def __init__(self, link: CallLink, *, can_await: bool) -> None:
        self._link = link
        self._can_await = can_await

    @property
    def approval(self) -> Approval | None:
        """How the call's gate was answered, with any text or answers. None if it had no gate."""
        return self._link.approval

    @property
    def cancelled(self) -> bool:
        """True after Stop or a time-out. A tool in a thread can't be broken into, so it should check."""
        return self._link.cancelled

    def human(self, payload: Any, schema: Any = None) -> Awaitable[Any]:
        """Pause until a person answers. `schema` is a type or a JSON Schema; the default is yes or no."""
        if not self._can_await:
            raise RuntimeError("ctx.human() must be awaited, so declare this tool with `async def`.")
        return _Question(self._link, payload, None if schema is None else Shape(schema))

    def progress(self, done: float | None = None, total: float | None = None, text: str = "") -> None:
        """Show a progress bar in the call's card."""
        self._link.report(Progress(done=done, total=total, text=text))

    def emit(self, name: str, data: Any) -> None:
        """Add a data part to the message. The person sees it; the model doesn't."""
        self._link.emit(name, data)


class _Question:
    """Unlike a coroutine it has no truth value, so a forgotten `await` can't pass for a yes."""

    def __init__(self, link: CallLink, payload: Any, shape: Shape | None) -> None:
        self._link, self._payload, self._shape = link, payload, shape

    def __await__(self) -> Any:
        return self._link.ask(self._payload, self._shape).__await__()

    def __bool__(self) -> bool:
        raise RuntimeError("ctx.human() was not awaited. Write `await ctx.human(...)`.")
