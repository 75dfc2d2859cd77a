"""The engine's side of a `ToolContext`. Every member is safe from any thread."""

from typing import Any

from ..thread.approval import Approval
from ..thread.base import Progress
from ..tools.shapes import Shape, as_json
from .execution import Execution
from .loop import Throttle, engine


class ContextLink:
    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._progress: Progress | None = None
        self._posted = False
        self._show_progress = Throttle(self._apply_progress)

    @property
    def approval(self) -> Approval | None:
        return self._execution.call.approval

    @property
    def cancelled(self) -> bool:
        return self._execution.closed

    async def ask(self, payload: Any, shape: Shape | None) -> Any:
        return await engine().run(self._execution.asker.interrupt(as_json(payload), shape))

    def report(self, progress: Progress) -> None:
        self._progress = progress
        if not self._posted:  # A tight loop may report millions of times.
            self._posted = True
            engine().post(self._show_progress)

    def emit(self, name: str, data: Any) -> None:
        execution = self._execution
        part = execution.run.data_part(name, data)
        engine().post(lambda: None if execution.closed else execution.run.add_data(part))

    def _apply_progress(self) -> None:
        self._posted = False
        self._execution.update_quietly(progress=self._progress)
