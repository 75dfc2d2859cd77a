"""Computes what a chart draws: a few thousand points at most, and a note on whatever was left out."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from cellside.ui.cells import format_column
from cellside.ui.frames import distinct
from cellside.ui.queries import aggregated, filtered, ranked
from cellside.ui.sources import Measure, Period, Source
from cellside.ui.thinning import bin_counts, bin_edges, finite, thin_cloud, thin_line

if TYPE_CHECKING:
    from cellside.ui.data import Chart

MAX_POINTS = 3000
MAX_SERIES = 10
MAX_NAMED_BARS = 40
MAX_CATEGORIES = 400
MISSING = "(missing)"
_ROWS: dict[str, Measure] = {"\0": (None, "count")}  # Under a name that no column has.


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
    x, ys = _axes(chart, source)
    source = filtered(source, chart.where, [n for n in (x, *ys, chart.color) if n] + _sort_key(chart, source))
    if not source.height:
        return result
    if chart.kind == "histogram":
        _histogram(result, source, x or "", chart)
        return result

    keys = list(dict.fromkeys(name for name in (x, chart.color) if name))
    if x and (chart.period or (chart.kind != "bar" and _looks_like_dates(source, x))):
        with suppress(*(() if chart.period else (ValueError,))):
            source = source.as_times(x, chart.period)
    how = chart.aggregate or (None if ys else "count")
    if how is None and x and (chart.period or chart.kind == "bar"):
        repeats = source.group(keys, _ROWS).height < source.height
        how = "sum" if repeats else None
    if how:
        if not x:
            raise ValueError("aggregate needs x, the column to group by")
        source = aggregated(source, keys, ys, how)
        ys = source.names[len(keys) :]
    source = ranked(source, chart.sort_by, chart.descending, chart.limit, how)
    for name in ys:
        _require_numbers(source, name, "y")

    if x and chart.kind not in ("bar", "scatter") and source.kind(x) in ("number", "time"):
        source = source.sort(x)  # The frame's library is several times quicker at this than `sorted`.

    result.y_label = ys[0] if len(ys) == 1 else ""
    result.x_label = x or ""
    xs = _positions(result, source, x, ys, chart)
    parts = _split(source, chart.color, len(ys))
    budget = (400 if chart.kind == "sparkline" else MAX_POINTS) // (len(parts) * len(ys))
    total = shown = gaps = 0
    for name in ys:
        values = source.numbers(name)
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
                if across != sorted(across):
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


def _axes(chart: "Chart", source: Source) -> tuple[str | None, list[str]]:
    x, ys = chart.x, list(dict.fromkeys(chart.y))
    if chart.kind == "histogram":
        if chart.aggregate not in (None, "count") or len({x, *ys} - {None}) > 1:
            raise ValueError("a histogram counts the values of one column: give x, and no y or aggregate")
        x = x or (ys[0] if ys else source.names[0] if len(source.names) == 1 else None)
        if x is None:
            raise ValueError("a histogram needs x, the column to count")
        return x, []
    if x is None and not ys:
        names = [name for name in source.names if name != chart.color]
        if not 1 <= len(names) <= 2:
            raise ValueError(f"name the columns to draw as x and y. The columns are: {', '.join(names[:40])}")
        return (names[0] if len(names) == 2 else None), names[-1:]
    if not ys and chart.kind == "scatter":
        raise ValueError("a scatter chart needs y")
    if len(ys) > MAX_SERIES:
        raise ValueError(f"y names {len(ys)} columns, and the limit is {MAX_SERIES}")
    return x, ys


def _sort_key(chart: "Chart", source: Source) -> list[str]:
    return [chart.sort_by] if chart.sort_by in source.names else []


def _looks_like_dates(source: Source, name: str) -> bool:
    first = source.take(range(1)).values(name)[0]
    return isinstance(first, str) and bool(re.match(r"\d{4}-\d\d-\d\d", first))


def _require_numbers(source: Source, name: str, prop: str) -> None:
    kind = source.kind(name)
    if kind not in ("number", "boolean") and any(value is not None for value in source.values(name)):
        raise ValueError(
            f"{prop} must be numbers, but {name!r} is a {kind} column. "
            "To count its values, draw a bar chart with it as x and no y"
        )


def _labels(source: Source, name: str, period: Period | None = None) -> list[str]:
    """A label per row. Different values never share one."""
    values = [None if value != value else value for value in source.values(name)]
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
    if x is not None and chart.kind != "bar" and source.kind(x) in ("number", "time"):
        if source.kind(x) == "time":
            result.x_type = "time"
            result.x_label += f" ({zone})" if (zone := source.zone(x)) else ""
        return source.numbers(x)
    if x is None and chart.kind != "bar":
        return list(map(float, range(source.height)))
    named = x is not None and not source.is_ranked(x) and chart.kind == "bar"
    count = source.height if x is None else source.group([x], _ROWS).height
    if count > MAX_CATEGORIES and not named:
        raise ValueError(
            f"x has {count:,} different values, and the limit is {MAX_CATEGORIES}. "
            "Use a line chart or a histogram, or set period or limit"
        )
    labels = _labels(source, x, chart.period) if x else [str(row + 1) for row in range(source.height)]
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
    places = {label: float(at) for at, label in enumerate(categories)}
    return [places.get(label, -1.0) for label in labels]


def _split(source: Source, color: str | None, measures: int) -> dict[str, Sequence[int]]:
    """The rows of each series."""
    if color is None:
        return {"": range(source.height)}
    groups, room = source.group([color], _ROWS), max(MAX_SERIES // measures, 1)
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
    values = source.numbers(x)
    present = finite(values)
    _note_gaps(result, len(values) - len(present))
    result.x_label, result.y_label = x, "count"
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
