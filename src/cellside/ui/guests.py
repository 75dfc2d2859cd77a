"""Adjustments that other libraries' widgets need to lay out inside a tree."""

import sys
from typing import Any


def prepare(guest: Any) -> None:
    """Lets a plotly FigureWidget, even one inside a box, take its container's width instead of 700 px."""
    figure_widget = getattr(sys.modules.get("plotly.basewidget"), "BaseFigureWidget", None)
    if figure_widget is None:
        return
    if isinstance(guest, sys.modules["ipywidgets"].Box):
        for child in guest.children:
            prepare(child)
    elif isinstance(guest, figure_widget) and "responsive" not in getattr(
        guest, "_config", {"responsive": 0}
    ):
        guest._config = {**guest._config, "responsive": True}
        guest._repr_mimebundle_()  # Only displaying it syncs the traces that were added after it was made.
