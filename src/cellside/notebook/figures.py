"""pyplot keeps one list of open figures. This gives each piece of code a list of its own."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def _open_figures() -> Any:
    # ipympl's figures are widgets that outlive a cell, and a tool may mean to draw on one.
    helpers = None if "ipympl" in sys.modules else sys.modules.get("matplotlib._pylab_helpers")
    return helpers.Gcf.figs if helpers else None


class OwnFigures:
    def __init__(self) -> None:
        self._managers: dict[int, Any] = {}

    def step(self, function: Callable[[], T]) -> T:
        others = self._swap(self._managers)
        try:
            return function()
        finally:
            self._managers = self._swap(others)
            # The inline backend shows a cell's figures only if this is set, and `interactive` resets it.
            if others and (inline := sys.modules.get("matplotlib_inline.backend_inline")):
                inline.show._draw_called = True

    @property
    def any_open(self) -> bool:
        return bool(self._managers)

    def take(self) -> list[Any]:
        """The figures still open. They count as closed from here on."""
        figures = [manager.canvas.figure for manager in self._managers.values()]
        if figures:
            self.step(sys.modules["matplotlib._pylab_helpers"].Gcf.destroy_all)
        return figures

    @staticmethod
    def _swap(managers: dict[int, Any]) -> dict[int, Any]:
        if (figures := _open_figures()) is None:
            return {}
        before = dict(figures)
        figures.clear()
        figures.update(managers)
        return before
