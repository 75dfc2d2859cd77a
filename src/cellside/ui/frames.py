"""Recognising any library's DataFrame."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import narwhals as nw

_PANDAS_LIKE = {"pandas", "modin", "cudf"}
_LIBRARIES = _PANDAS_LIKE | {
    "_duckdb", "dask", "dask_expr", "duckdb", "ibis", "narwhals", "polars", "pyarrow", "pyspark", "sqlframe",
}  # fmt: skip
_HOOKS = ("__narwhals_dataframe__", "__narwhals_lazyframe__", "__narwhals_series__")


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
    if not isinstance(frame, nw.DataFrame):
        return None
    return frame.clone() if frame.implementation.is_polars() else frame  # Or later edits would show.


def is_lazy(table: object) -> bool:
    """Whether a frame would have to be computed just to be counted."""
    kind = type(table)
    return not hasattr(kind, "__len__") or hasattr(kind, "compute") or "duckdb" in str(kind.__module__)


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
    # Only pandas' own row numbers go. Other integers may be years, ids or classes, even if they are 0, 1, 2.
    is_range = type(index).__name__ == "RangeIndex" and index.equals(type(index)(len(index)))
    numbered = index.nlevels == 1 and index.name is None and (is_range or len(index) == 0)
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
