"""Render functions that a chat knows by name."""

from collections.abc import Callable
from typing import Any

from ..thread.messages import ToolCall
from ..thread.parts import DataPart
from . import changes
from .changes import Undo
from .tool import Renderer, Tool


class Renderers:
    """The name "*" is the fallback. Of several under one name the earliest wins, until it is undone."""

    def __init__(self) -> None:
        self._entries: dict[object, tuple[str, str, Renderer]] = {}

    def tool(
        self, name: str, function: Callable[[ToolCall], Any], *, failures: bool = False, controls: bool = True
    ) -> Undo:
        """Draw the calls of the tool `name`, in place of any render function of its own."""
        return self._register("tool", name, Renderer(function, failures, controls))

    def data(self, name: str, function: Callable[[DataPart], Any]) -> Undo:
        """Draw the data parts called `name`. The function gets the part, with its `name` and `data`."""
        return self._register("data", name, Renderer(function))

    def find(self, part: ToolCall | DataPart, tool: Tool | None) -> Renderer | None:
        kind = "data" if part.type == "data" else "tool"
        return self._named(kind, part.name) or (tool and tool.look.renderer) or self._named(kind, "*")

    def _named(self, kind: str, name: str) -> Renderer | None:
        return next((entry[2] for entry in self._entries.values() if entry[:2] == (kind, name)), None)

    def _register(self, kind: str, name: str, renderer: Renderer) -> Undo:
        if not isinstance(name, str):
            raise TypeError(f"A renderer is registered under a name, not under {name!r}.")
        key = object()
        self._entries = {**self._entries, key: (kind, name, renderer)}
        changes.announce()

        def undo() -> None:
            self._entries = {other: entry for other, entry in self._entries.items() if other is not key}

        return Undo(undo)
