"""A DataFrame as a model reads it."""

from bisect import bisect
from collections.abc import Iterable
from typing import Any

from cellside.ui.cells import format_column
from cellside.ui.frames import as_frame
from cellside.ui.values import values_of

_SUMMARY_COLUMNS = 60
_SUMMARY_CHARACTERS = 8000
_WIDTHS = range(80, _SUMMARY_CHARACTERS, 40)
_SHORT_TABLE, _LEADING_ROWS = 60, 10


def column_types(table: Any, limit: int = _SUMMARY_COLUMNS) -> str:
    """Column names and types, and no values: an Enum's categories are left out. Collects nothing."""
    import narwhals as nw

    frame = nw.from_native(table)
    schema = frame.collect_schema() if isinstance(frame, nw.LazyFrame) else frame[:, :limit].schema

    def name_of(dtype: Any) -> str:
        zone = dtype.time_zone if isinstance(dtype, nw.Datetime) else None
        return type(dtype).__name__ + (f" {zone}" if zone else "")

    shown = [f"{name[:200]} ({name_of(dtype)})" for name, dtype in list(schema.items())[:limit]]
    hidden = len(schema if isinstance(frame, nw.LazyFrame) else frame.columns) - len(shown)
    return ", ".join(shown) + (f", and {hidden:,} more" if hidden else "")


def summarize(frame: Any, rows: int | None = None) -> str:
    """Shape, column types and leading rows, in a few thousand characters at most.

    By default a short table, such as totals by month, is given whole.
    """
    table = as_frame(frame)
    if table is None:
        raise TypeError(f"summarize needs a DataFrame, not {type(frame).__name__}.")
    height, width = table.shape
    heading = f"A table of {height:,} rows and {width:,} columns.\nColumns: {column_types(table)}"
    if rows is None:
        rows = height if height <= _SHORT_TABLE else _LEADING_ROWS
    names, head = table.columns[:_SUMMARY_COLUMNS], table.head(rows)
    lines: list[str] = []
    room = _SUMMARY_CHARACTERS
    for line in _widest([values_of(head[name]) for name in names]):
        room -= len(line)
        if room < 0 and lines:
            break
        lines.append(line)
    if not lines:
        return heading
    which = "Rows" if len(lines) == height else f"First {len(lines)} rows"
    return "\n".join([heading, f"{which}:", _line(name[:80] for name in names), *lines])


def _widest(columns: list[list[Any]]) -> list[str]:
    """The rows, with long cells given whatever room the rest leave."""

    def lines(width: int) -> list[str]:
        cells = [format_column(column, width=width, exact=True) for column in columns]
        return [*map(_line, zip(*cells, strict=True))]

    def size(width: int) -> int:
        return sum(map(len, lines(width)))

    narrow = lines(_WIDTHS[0])
    if not any("…" in line for line in narrow):
        return narrow
    return lines(_WIDTHS[bisect(_WIDTHS, _SUMMARY_CHARACTERS, lo=1, key=size) - 1])


def _line(cells: Iterable[str | None]) -> str:
    return " | ".join("null" if c is None else c.replace("|", "\\|").replace("\n", "\\n") for c in cells)
