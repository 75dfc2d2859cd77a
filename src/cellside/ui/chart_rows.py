"""Which columns and rows a chart shows: filtered, aggregated and ranked."""

from contextlib import suppress
from typing import TYPE_CHECKING

from cellside.ui.queries import aggregated, filtered, in_key_order, ranked
from cellside.ui.sources import Aggregate, Measure, Source
from cellside.ui.values import group_key

if TYPE_CHECKING:
    from cellside.ui.data import Chart

MAX_SERIES = 10
_ROWS: dict[str, Measure] = {"\0": (None, "count")}  # Under a name that no column has.


def groups_of(source: Source, *names: str) -> Source:
    """A row for each different value."""
    return source.group(names, _ROWS)


def axes(chart: "Chart", source: Source) -> tuple[str | None, list[str]]:
    """The columns for x and y, which data of one or two columns need not name."""
    x, ys = chart.x, list(dict.fromkeys(chart.y))
    names = [name for name in source.names if name != chart.color]
    # What is left of pandas' row numbers after sorting or filtering.
    numbered = names[:1] == ["index"] and source.kind("index") == "number"
    if chart.kind == "histogram":
        named = {x, *ys} - {None}
        if chart.aggregate not in (None, "count") or len(named) > 1:
            raise ValueError("a histogram counts the values of one column: give x, and no y or aggregate")
        if not named and len(names) != 1 and not (numbered and len(names) == 2):
            raise ValueError("a histogram needs x, the column to count")
        return named.pop() if named else names[-1], []
    if x is None and not ys:
        if numbered and len(names) == 3 and _is_meant_as_x(chart, source, names[1]):
            del names[0]
        if not 1 <= len(names) <= 2:
            raise ValueError(f"name the columns to draw as x and y. The columns are: {', '.join(names[:40])}")
        return (names[0] if len(names) == 2 else None), names[-1:]
    if not ys and chart.kind == "scatter":
        raise ValueError("a scatter chart needs y")
    if len(ys) > MAX_SERIES:
        raise ValueError(f"y names {len(ys)} columns, and the limit is {MAX_SERIES}")
    return x, ys


def _is_meant_as_x(chart: "Chart", source: Source, x: str) -> bool:
    """Whether `x` is surely meant for that axis, and not the index, which may be years."""
    is_plain = chart.kind == "scatter" or source.kind(x) != "number"
    return is_plain or source.values("index") == list(range(source.height))


def matching(chart: "Chart", source: Source, x: str | None, ys: list[str]) -> Source:
    """The rows that pass `where`, with only the columns that the chart uses."""
    sort_by = chart.sort_by if chart.sort_by in source.names else None
    return filtered(
        source, chart.where, [name for name in (x, *ys, chart.color, sort_by) if name is not None]
    )


def summarised(chart: "Chart", source: Source, x: str | None, ys: list[str]) -> tuple[Source, list[str]]:
    """The rows to draw, and the names that the y columns have in them."""
    if x is None:
        if chart.aggregate:
            raise ValueError("aggregate needs x, the column to group by")
        return ranked(source, chart.sort_by, chart.descending, chart.limit, None), ys
    if chart.period:
        source = source.as_times(x, chart.period)
    elif chart.kind != "bar" and source.holds_iso_text(x) and len(source.first(x)) > len("2024-01"):
        with suppress(ValueError):  # Months stay text, since 2011-12 may be a season.
            source = source.as_times(x)
    keys = [x] if chart.color in (None, x) else [x, str(chart.color)]
    how = chart.aggregate or (None if ys else "count")
    if how is None and (chart.period or chart.kind == "bar"):
        how = "sum" if groups_of(source, *keys).height < source.height else None
    rows, measured = source, ys
    if how:
        rows = aggregated(source, keys, ys, how)
        measured = rows.names[len(keys) :]
    elif chart.period or (chart.kind == "bar" and len(keys) > 1):
        rows = in_key_order(source, [x])
    if len(keys) == 1 or chart.kind == "scatter" or (chart.sort_by is None and chart.limit is None):
        return ranked(rows, chart.sort_by, chart.descending, chart.limit, how), measured
    return _ranked_whole(chart, source, rows, x, ys, how), measured


def _ranked_whole(
    chart: "Chart", source: Source, rows: Source, x: str, ys: list[str], how: Aggregate | None
) -> Source:
    """With series, `sort_by` and `limit` are about values of x. A bar keeps all of its segments."""
    if chart.sort_by in ys or (chart.sort_by is not None and chart.sort_by not in source.names):
        how = how or "sum"
        ranking = ranked(aggregated(source, [x], ys, how), chart.sort_by, chart.descending, None, how)
    elif chart.sort_by not in (None, x, chart.color) and source.kind(str(chart.sort_by)) == "number":
        means = aggregated(source, [x], [str(chart.sort_by)], "mean")  # It isn't drawn, so has no height.
        ranking = ranked(means, chart.sort_by, chart.descending, None, "mean")
    else:
        ranking = ranked(rows, chart.sort_by, chart.descending, None, how)
    chosen = list(dict.fromkeys(map(group_key, ranking.values(x))))[: chart.limit]
    members: dict[object, list[int]] = {key: [] for key in chosen}
    for row, key in enumerate(map(group_key, rows.values(x))):
        if key in members:
            members[key].append(row)
    return rows.take([row for group in members.values() for row in group])
