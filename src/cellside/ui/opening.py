"""From what a user or a model gives as data to a `Source`."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cellside.ui.frames import as_frame, distinct
from cellside.ui.list_source import ListSource
from cellside.ui.sources import Source
from cellside.ui.values import kind_of, plain, values_of

_MOST_QUANTITIES = 400
"""More unordered whole numbers than this are names, such as postcodes."""


def open_source(data: object, header: Sequence[str] | None = None) -> Source:
    """Reads a frame, a dict, or a list of dicts, rows or numbers. `header` names bare rows."""
    data = _aligned(data) if isinstance(data, Mapping) else data
    if (frame := as_frame(data)) is not None:
        from cellside.ui.frame_source import FrameSource

        return FrameSource(_decoded(frame) if frame.implementation.is_pandas() else frame)
    names, columns = _from_dict(data, header) if isinstance(data, Mapping) else _from_rows(data, header)
    return ListSource(dict(zip(distinct(names), map(plain, columns), strict=True)))


def _aligned(data: Mapping[Any, Any]) -> object:
    """Where pandas Series differ in their labels, those say which values share a row."""
    pandas = sys.modules.get("pandas")
    indexes = [column.index for column in data.values() if pandas and isinstance(column, pandas.Series)]
    if pandas is None or all(index.equals(indexes[0]) for index in indexes):
        return data
    if not all(index.is_unique for index in indexes):
        raise ValueError("the Series have different labels, and some repeat, so their rows can't be paired")
    return pandas.DataFrame(data)


def _decoded(frame: Any) -> Any:
    """pandas' categories as the numbers or times that they are, or else as text, like other libraries'."""
    import narwhals as nw

    native = frame.to_native()  # Our own copy.
    for name, dtype in native.dtypes.items():
        if dtype.name != "category":
            continue
        levels, column = dtype.categories, native[name]
        are_ids = levels.dtype.kind in "iu" and len(levels) > _MOST_QUANTITIES and not dtype.ordered
        is_shuffled = dtype.ordered and not levels.is_monotonic_increasing
        if are_ids or is_shuffled or kind_of(levels.tolist()) == "text":
            native[name] = column.cat.rename_categories(distinct(map(str, levels)))
        else:
            native[name] = column.astype(
                object if column.hasnans and levels.dtype.kind in "iub" else levels.dtype
            )
    return nw.from_native(native)


def _from_dict(data: Mapping[Any, Any], header: Sequence[str] | None) -> tuple[list[Any], list[list[Any]]]:
    """Columns as lists or, like `df.to_dict()`, by row label. Or a label for each value, like a Counter."""
    if data and not any(map(_is_several, data.values())):
        return _from_rows(data.items(), header or ["label", "value"])
    if data and all(isinstance(column, Mapping) for column in data.values()):
        labels = list(dict.fromkeys(label for column in data.values() for label in column))
        columns = [[column.get(label) for label in labels] for column in data.values()]
        if labels == list(range(len(labels))):
            return list(data), columns
        *names, index = distinct([*data, "index"])
        return [index, *names], [labels, *columns]
    for name, column in data.items():
        if isinstance(column, Mapping) or not _is_several(column):
            raise ValueError(f"the column {name!r} is a {type(column).__name__}, where others are lists")
    columns = [_listed(column) for column in data.values()]
    if len({len(column) for column in columns}) > 1:
        raise ValueError("the columns differ in length")
    return list(data), columns


def _from_rows(data: object, header: Sequence[str] | None) -> tuple[list[Any], list[list[Any]]]:
    rows = [_record(row) for row in _listed(data)]
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return keys, [[row.get(key) for row in rows] for key in keys]
    rows = [row if isinstance(row, list | tuple) else [row] for row in rows]
    width = len(rows[0]) if rows else 0
    names = list(header or (["value"] if width == 1 else range(1, width + 1)))
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise ValueError(f"row {number} has {len(row)} cells, but there are {len(names)} columns")
    return names, [[row[at] for row in rows] for at in range(len(names))]


def _is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _listed(data: Any) -> list[Any]:
    if not _is_several(data):
        raise ValueError(
            f"expected a DataFrame, a list of rows or a dict of lists, not {type(data).__name__}"
        )
    if (frame := as_frame(data)) is not None:
        return values_of(frame[frame.columns[-1]])
    if getattr(getattr(data, "dtype", None), "kind", "") in ("m", "M"):
        return list(data)  # As nanoseconds, NumPy would list integers.
    return data.tolist() if hasattr(data, "tolist") else list(data)


def _record(row: Any) -> Any:
    if hasattr(row, "_asdict"):
        return row._asdict()
    if hasattr(type(row), "model_fields") or (hasattr(row, "keys") and not isinstance(row, Mapping)):
        return dict(row)  # A pydantic model, a database's row or a pandas Series.
    if hasattr(row, "__dataclass_fields__"):
        return {name: getattr(row, name) for name in row.__dataclass_fields__}
    return _listed(row) if getattr(row, "ndim", 0) == 1 else row
