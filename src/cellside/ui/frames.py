"""Recognising any library's DataFrame, and describing one to a model."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from cellside.ui.cells import format_column

if TYPE_CHECKING:
    import narwhals as nw

_PANDAS_LIKE = {"pandas", "modin", "cudf"}
_LIBRARIES = _PANDAS_LIKE | {
    "_duckdb", "dask", "dask_expr", "duckdb", "ibis", "narwhals", "polars", "pyarrow", "pyspark", "sqlframe",
}  # fmt: skip
_HOOKS = ("__narwhals_dataframe__", "__narwhals_lazyframe__", "__narwhals_series__")
_SUMMARY_COLUMNS = 60
_SUMMARY_CHARACTERS = 8000
_SHORT_TABLE, _LEADING_ROWS = 60, 10


def as_frame(obj: object) -> "nw.DataFrame[Any] | None":
    """`obj` as a narwhals DataFrame with distinct string column names, or None if it is no frame or series.

    A lazy frame is collected.
    """
    kind = type(obj)
    libraries = {str(base.__module__).partition(".")[0] for base in kind.__mro__}
    if not libraries & _LIBRARIES and not any(hasattr(kind, hook) for hook in _HOOKS):
        return None
    import narwhals as nw

    native: Any = nw.to_native(obj, pass_through=True)
    if nw.dependencies.is_pandas_like_series(native):
        native = native.to_frame("value" if native.name is None else native.name)
    if nw.dependencies.is_pandas_like_dataframe(native):
        native = _plain_pandas(native)
    elif nw.dependencies.is_pyarrow_table(native):
        native = native.rename_columns(distinct(native.column_names))
    frame = nw.from_native(native, pass_through=True, allow_series=True)
    if isinstance(frame, nw.Series):
        return frame.alias(frame.name or "value").to_frame()
    if isinstance(frame, nw.LazyFrame):
        return as_frame(frame.collect())
    return frame if isinstance(frame, nw.DataFrame) else None


def distinct(names: Iterable[object]) -> list[str]:
    """Column names as strings, with repeats numbered."""
    texts = [
        " / ".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)
        for name in names
    ]
    given = set(texts)
    result: dict[str, None] = {}
    for text in texts:
        name, number = text, 1
        while name in result or (number > 1 and name in given):
            number += 1
            name = f"{text} ({number})"
        result[name] = None
    return list(result)


def _plain_pandas(frame: Any) -> Any:
    index = frame.index
    # Unnamed integers count as row numbers only while they are 0, 1, 2...: any others may be years or ids.
    numbered = index.nlevels == 1 and index.name is None and (
        len(index) == 0
        or (index.dtype.kind in "iu" and index.is_monotonic_increasing and index.is_unique
            and index[0] == 0 and index[-1] == len(index) - 1)
    )  # fmt: skip
    levels = [] if numbered else ["index" if name is None else name for name in index.names]
    names = distinct([*frame.columns, *levels])
    # Before version 3 a shallow copy shares its values, so a table would show later edits.
    plain = frame.copy(deep=sys.modules["pandas"].__version__.startswith(("1.", "2.")))
    plain.columns = names[: frame.shape[1]]
    if levels:
        plain.index = index.set_names(names[frame.shape[1] :])
        return plain.reset_index()
    plain.index = range(len(index))
    return plain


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
    from cellside.ui.sources import values_of

    table = as_frame(frame)
    if table is None:
        raise TypeError(f"summarize needs a DataFrame, not {type(frame).__name__}.")
    height, width = table.shape
    heading = f"A table of {height:,} rows and {width:,} columns.\nColumns: {column_types(table)}"
    if rows is None:
        rows = height if height <= _SHORT_TABLE else _LEADING_ROWS
    names, head = table.columns[:_SUMMARY_COLUMNS], table.head(rows)
    columns = [format_column(values_of(head[name]), width=80, exact=True) for name in names]
    lines: list[str] = []
    room = _SUMMARY_CHARACTERS
    for row in zip(*columns, strict=True):
        line = _line(row)
        room -= len(line)
        if room < 0 and lines:
            break
        lines.append(line)
    if not lines:
        return heading
    which = "Rows" if len(lines) == height else f"First {len(lines)} rows"
    return "\n".join([heading, f"{which}:", _line(name[:80] for name in names), *lines])


def _line(cells: Iterable[str | None]) -> str:
    return " | ".join("null" if c is None else c.replace("|", "\\|").replace("\n", "\\n") for c in cells)
