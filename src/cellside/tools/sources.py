"""Tools that come and go with something outside the kernel, such as an MCP server."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal

from ..thread.base import Record
from .tool import Tool


class SourceStatus(Record):
    name: str
    state: Literal["idle", "connecting", "ready", "failed"]
    detail: str = ""


class ToolSource(ABC):
    """Call `changes.announce()` whenever `tools` or `status` would give something new."""

    @abstractmethod
    def tools(self) -> Sequence[Tool]:
        """The tools known now. Quick, and safe from any thread."""

    @abstractmethod
    def status(self) -> SourceStatus: ...

    @abstractmethod
    async def refresh(self) -> None:
        """Get ready for a step or a call by hand, on the engine's loop. A failure goes into `status`."""

    @abstractmethod
    def acquire(self) -> None:
        """A chat now holds it. Called on the engine's loop."""

    @abstractmethod
    def release(self) -> None:
        """That chat dropped it, was closed or was collected. Called on the engine's loop."""
