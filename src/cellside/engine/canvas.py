"""What the engine needs from whoever draws. `cellside.notebook` provides it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

from ..thread.base import JsonObject
from ..thread.messages import ToolCall
from ..thread.parts import Card, DataPart
from ..tools.results import Captured
from ..tools.tool import Look, Renderer

T = TypeVar("T")


class Capture(Protocol):
    """Collects what one piece of the user's code prints and draws."""

    def step(self, function: Callable[[], T]) -> T:
        """Run a stretch of that code, with pyplot's figures kept apart from everyone else's."""

    def finish(self, *results: object) -> Captured:
        """Show the figures still open, but for those that `results` stand for."""


class Canvas(Protocol):
    """The widgets, callbacks and output of one call or data part."""

    def capture(self, *, figures: bool = True) -> AbstractContextManager[Capture]:
        """From any thread. pyplot isn't thread-safe, so `figures` is for the notebook's own."""

    def output(self) -> tuple[dict[str, JsonObject], int]:
        """From any thread: the output to show, and how many characters went before it."""

    def draw(self, part: ToolCall | DataPart, renderer: Renderer | None, look: Look) -> Card | None:
        """On the notebook's thread, like all below."""

    def keep(self, key: object, factory: Callable[[], T]) -> T: ...
    async def invoke(self, ref: str, payload: Any) -> Any: ...
    def close(self) -> None: ...


CanvasFactory = Callable[[Callable[[], None]], Canvas]
"""Takes what to call, from any thread, when there is new output."""
