"""Computes what a chart draws: a few thousand points at most, and a note on whatever was left out."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from cellside.ui.cells import format_column, unit_for
from cellside.ui.chart_rows import MAX_SERIES, axes, groups_of, matching, summarised
from cellside.ui.frames import distinct
from cellside.ui.list_source import ListSource
from cellside.ui.queries import no_match, ranked
from cellside.ui.sources import Period, Source
from cellside.ui.thinning import bin_counts, bin_edges, finite, thin_cloud, thin_line
from cellside.ui.values import is_missing

if TYPE_CHECKING:
    from cellside.ui.data import Chart

MAX_POINTS = 3000
MAX_NAMED_BARS = 40
MAX_CATEGORIES = 400
MISSING = "(missing)"
_ROW = "\0row"  # A name that no column has.
_CONTINUOUS = ("number", "time", "duration")


class Series(BaseModel):
    """Points of one colour. On a category axis, x indexes the categories."""

    model_config = ConfigDict(defer_build=True, extra="forbid")
    name: str
    x: list[float]
    y: list[float | None]


class Plot(BaseModel):
    """A chart as the view gets it. Times are milliseconds on the data's own clock, to be shown as UTC."""

    model_config = ConfigDict(defer_build=True, extra="forbid")
    kind: Literal["bar", "line", "area", "sparkline", "scatter", "histogram"]
    series: list[Series]
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    x_type: Literal["number", "time", "category"] = "number"
    categories: list[str] = []
    edges: list[float] = []
    stacked: bool = False
    horizontal: bool = False
    height: int | None = None
    note: str = ""


def plot(chart: "Chart", source: Source) -> Plot:
    """Raises ValueError, naming the prop to change, for a chart that cannot be drawn truthfully."""
    result = Plot(kind=chart.kind, series=[], title=chart.title, height=chart.height)
    result.stacked, result.horizontal = chart.stacked, chart.horizontal
    if chart.kind != "bar" and (chart.stacked or chart.horizontal):
        raise ValueError("stacked and horizontal are for bar charts")
    if not source.names:
        return result
    x, ys = axes(chart, source)
    if x is None and chart.period:
        raise ValueError("period needs x, the column of dates")
    source = matching(chart, source, x, ys)
    if not source.height:
        result.note = no_match(chart.where)
        return result
    if chart.kind == "histogram":
        _histogram(result, source, x or "", chart)
        return result

    if x is None and chart.kind == "bar" and not chart.aggregate:  # Before ranking moves the rows.
        source, x = _numbered(source), _ROW
    source, ys = summarised(chart, source, x, ys)
    for name in ys:
        _require_numbers(source, name, "y")
    if x is not None and _follows_x(chart, source, x):
        source = source.sort(x)

    heights_of = _in_units(source, ys)
    result.y_label = next(iter(heights_of)) if len(ys) == 1 else ""
    result.x_label = "" if x in (None, _ROW) else str(x)
    xs = _positions(result, source, x, ys, chart)
    parts = _split(source, chart.color, len(ys))
    budget = (400 if chart.kind == "sparkline" else MAX_POINTS) // (len(parts) * len(ys))
    total = shown = gaps = 0
    for name, values in heights_of.items():
        for part, rows in parts.items():
            if result.categories:
                rows = [row for row in rows if xs[row] >= 0]
            across, up = _pick(xs, rows), _pick(values, rows)
            usable = _usable(across, up) if chart.kind == "scatter" else _usable(across)
            gaps += len(across) - len(usable)
            across, up = _pick(across, usable), _pick(up, usable)
            gaps += len(up) - len(finite(up))
            kept: Sequence[int] = range(len(across))
            if chart.kind == "scatter":
                kept = thin_cloud(across, up, budget)
            elif chart.kind != "bar":
                if result.categories:  # Others are sorted, though a clock that is put back repeats an hour.
                    order = sorted(kept, key=across.__getitem__)
                    across, up = _pick(across, order), _pick(up, order)
                kept = thin_line(across, up, budget)
            total, shown = total + len(across), shown + len(kept)
            label = name if chart.color is None else part if len(ys) == 1 else f"{part}, {name}"
            heights = [value if math.isfinite(value) else None for value in _pick(up, kept)]
            result.series.append(Series(name=label, x=_pick(across, kept), y=heights))
    if shown < total:
        _note(result, f"{shown:,} of {total:,} points drawn, extremes kept.")
    _note_gaps(result, gaps)
    return result


def _follows_x(chart: "Chart", source: Source, x: str) -> bool:
    """Whether it is a line, and x has an order that `sort_by` doesn't replace."""
    is_ordered = source.kind(x) in _CONTINUOUS or (chart.sort_by is None and source.is_ranked(x))
    return is_ordered and chart.kind not in ("bar", "scatter")


def _numbered(source: Source) -> Source:
    columns = {name: source.values(name) for name in source.names}
    return ListSource(columns | {_ROW: list(range(source.height))})


def _in_units(source: Source, names: list[str]) -> dict[str, list[float]]:
    """Each column by its label. Durations share a unit."""
    columns = {name: source.numbers(name) for name in names}
    timed = [name for name in names if source.kind(name) == "duration"]
    longest = max((abs(value) for name in timed for value in finite(columns[name])), default=0)
    unit, length = unit_for(longest)
    return dict(
        (f"{name} ({unit})", [value / length for value in values]) if name in timed else (name, values)
        for name, values in columns.items()
    )


def _require_numbers(source: Source, name: str, prop: str) -> None:
    kind = source.kind(name)
    if kind not in ("number", "boolean", "duration") and source.first(name) is not None:
        raise ValueError(
            f"{prop} must be numbers, but {name!r} is a {kind} column. "
            "To count its values, draw a bar chart with it as x and no y"
        )


def _labels(source: Source, name: str, period: Period | None = None) -> list[str]:
    """A label per row. Different values never share one."""
    values = [None if is_missing(value) else value for value in source.values(name)]
    try:
        unique = list(dict.fromkeys(values))
    except TypeError:
        values = [None if value is None else str(value) for value in values]
        unique = list(dict.fromkeys(values))
    texts = format_column(unique, width=120)
    if period in ("month", "quarter", "year"):
        forms = {"month": "{0:%Y-%m}", "quarter": "{0:%Y} Q{1}", "year": "{0:%Y}"}
        texts = [day and forms[period].format(day, (day.month + 2) // 3) for day in unique]
    lookup = dict(zip(unique, distinct(MISSING if text is None else text for text in texts), strict=True))
    return list(map(lookup.__getitem__, values))


def _positions(result: Plot, source: Source, x: str | None, ys: list[str], chart: "Chart") -> list[float]:
    """Where each row lies along x. On a category axis, -1 marks a row that is left out."""
    if x is None:
        return list(map(float, range(source.height)))
    if chart.kind != "bar" and source.kind(x) in _CONTINUOUS:
        ((result.x_label, places),) = _in_units(source, [x]).items()
        if source.kind(x) == "time":
            result.x_type = "time"
            result.x_label += f" ({zone})" if (zone := source.zone(x)) else ""
        return places
    named = not source.is_ranked(x) and chart.kind == "bar"
    count = groups_of(source, x).height
    if count > MAX_CATEGORIES and not named:
        raise ValueError(
            f"x has {count:,} different values, and the limit is {MAX_CATEGORIES}. "
            "Use a line chart or a histogram, or set period or limit"
        )
    labels = _labels(source, x, chart.period)
    categories = list(dict.fromkeys(labels))
    if named and count > (MAX_CATEGORIES if chart.limit else MAX_NAMED_BARS):
        if chart.sort_by:
            categories, which = categories[:MAX_NAMED_BARS], "first"
        else:
            size = dict.fromkeys(categories, 0.0)
            for name in ys:
                for label, value in zip(labels, source.numbers(name), strict=True):
                    size[label] += abs(value) if math.isfinite(value) else 0
            categories, which = sorted(size, key=size.__getitem__, reverse=True)[:MAX_NAMED_BARS], "largest"
        _note(result, f"The {which} {MAX_NAMED_BARS} of {count:,} values of {x}.")
    result.x_type, result.categories = "category", categories
    place_of = {label: float(at) for at, label in enumerate(categories)}
    return [place_of.get(label, -1.0) for label in labels]


def _split(source: Source, color: str | None, measures: int) -> dict[str, Sequence[int]]:
    """The rows of each series."""
    if color is None:
        return {"": range(source.height)}
    groups, room = groups_of(source, color), max(MAX_SERIES // measures, 1)
    if groups.height > room:
        raise ValueError(
            f"color {color!r} has {groups.height:,} different values, and {room} can be told apart. "
            "Narrow them with where, or use that column as x"
        )
    groups = groups.sort(color)
    return {
        label: source.rows_of(color, value)
        for label, value in zip(_labels(groups, color), groups.values(color), strict=True)
    }


def _pick(values: list[float], rows: Sequence[int]) -> list[float]:
    if isinstance(rows, range):
        return values if len(rows) == len(values) else values[rows.start : rows.stop]
    return list(map(values.__getitem__, rows))


def _usable(*columns: list[float]) -> Sequence[int]:
    rows = range(len(columns[0]))
    if all(math.isfinite(sum(column)) for column in columns):
        return rows
    return list(compress(rows, map(all, zip(*(map(math.isfinite, c) for c in columns), strict=True))))


def _histogram(result: Plot, source: Source, x: str, chart: "Chart") -> None:
    _require_numbers(source, x, "a histogram's x")
    source = ranked(source, chart.sort_by, chart.descending, chart.limit, None)
    ((label, values),) = _in_units(source, [x]).items()
    present = finite(values)
    _note_gaps(result, len(values) - len(present))
    result.x_label, result.y_label = label, "count"
    if present:
        result.edges = bin_edges(min(present), max(present), chart.bins, all(map(float.is_integer, present)))
        for part, rows in _split(source, chart.color, 1).items():
            counts = bin_counts(finite(_pick(values, rows)), result.edges)
            result.series.append(Series(name=part or "count", x=result.edges[:-1], y=[*counts]))


def _note(result: Plot, text: str) -> None:
    result.note = f"{result.note} {text}".strip()


def _note_gaps(result: Plot, count: int) -> None:
    if count:
        _note(
            result, f"{count:,} missing or infinite {'value is' if count == 1 else 'values are'} not drawn."
        )
