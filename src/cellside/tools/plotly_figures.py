"""A plotly figure in words. Its repr is mostly styling, with the numbers in base64."""

from collections.abc import Callable
from typing import Any

_MOST_TRACES, _MOST_POINTS = 20, 60
_SERIES = ("x", "y", "z", "labels", "values", "locations", "lat", "lon", "r", "theta", "open", "close")


def outline(figure: Any, write: Callable[[Any], str]) -> str:
    """Its titles, and each trace's leading points."""
    layout = figure.layout
    titles = {"Title": layout.title, "x axis": layout.xaxis.title, "y axis": layout.yaxis.title}
    lines = [f"{name}: {title.text}" for name, title in titles.items() if title.text]
    traces = [trace for trace in figure.data if trace.visible is not False]
    lines.append(f"Traces: {len(traces):,}")
    for trace in traces[:_MOST_TRACES]:
        lines.append(f"{trace.type} {trace.name or ''}".rstrip())
        for name in _SERIES:
            points: Any = trace[name] if name in trace else None  # noqa: SIM401  A trace has no `get`.
            if isinstance(points, tuple) or hasattr(points, "shape"):
                part = f" (first {_MOST_POINTS} of {len(points):,})" if len(points) > _MOST_POINTS else ""
                lines.append(f"  {name}{part}: {write(points[:_MOST_POINTS])}")
    return "\n".join(lines)
