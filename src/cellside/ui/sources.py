"""Tabular data behind one interface: a DataFrame of any library, or plain lists, which need none."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, Self

from cellside.ui.cells import is_number
from cellside.ui.frames import as_frame, distinct

if TYPE_CHECKING:
    import narwhals as nw

Kind = Literal["number", "time", "boolean", "text"]
Aggregate = Literal["sum", "mean", "median", "min", "max", "count"]
Operator = Literal["==", "!=", "<", "<=", ">", ">=", "in"]
Period = Literal["day", "week", "month", "quarter", "year"]
Measure = tuple[str | None, Aggregate]
"""A column and what to compute of it. Without a column, rows are counted."""

COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge,
}  # fmt: skip


class Source(ABC):
    """Immutable columns. NaN counts as missing wherever rows are compared, sorted or aggregated."""

    names: list[str]
    height: int

    def require(self, names: Iterable[str]) -> None:
        """Refuses names that are no column."""
        for name in names:
            if name not in self.names:
                known = ", ".join(self.names[:40]) + (", …" if len(self.names) > 40 else "")
                raise ValueError(f"there is no column {name!r}. The columns are: {known}")

    @abstractmethod
    def kind(self, name: str) -> Kind:
        """What the column holds."""

    @abstractmethod
    def values(self, name: str) -> list[Any]:
        """The column as Python objects, with None for missing ones."""

    @abstractmethod
    def numbers(self, name: str) -> list[float]:
        """The column as floats, with NaN for missing ones. Times are milliseconds on their own wall clock."""

    @abstractmethod
    def zone(self, name: str) -> str:
        """The time zone of a column of times, or ""."""

    @abstractmethod
    def select(self, names: Sequence[str]) -> Self:
        """Only these columns."""

    @abstractmethod
    def take(self, rows: Sequence[int]) -> Self:
        """Only these rows, in this order."""

    @abstractmethod
    def order(self, name: str, descending: bool = False) -> Sequence[int]:
        """Row numbers sorted by a column. Ties keep their order, and missing values come last."""

    @abstractmethod
    def where(self, name: str, op: Operator, value: Any) -> Self:
        """The rows that pass. Missing values pass only `== None`."""

    @abstractmethod
    def group(self, keys: Sequence[str], measures: Mapping[str, Measure]) -> Self:
        """A row per group, in order of first appearance. A group with no values gives None, never 0."""

    @abstractmethod
    def as_times(self, name: str, period: Period | None = None) -> Self:
        """With the column read as times (from ISO text if need be), rounded down to the period."""

    def sort(self, name: str) -> Self:
        """The rows in ascending `order`."""
        return self.take(self.order(name))

    def rows_of(self, name: str, key: Any) -> Sequence[int]:
        """The numbers of the rows that `group` puts under this key."""
        wanted = group_key(key)
        return [row for row, cell in enumerate(self.values(name)) if group_key(cell) == wanted]

    def is_ranked(self, name: str) -> bool:
        """Whether the column's values have an order of their own."""
        return self.kind(name) != "text"


def open_source(data: object, header: Sequence[str] | None = None) -> Source:
    """Reads a frame, a dict of columns, or a list of dicts, rows or numbers. `header` names bare rows."""
    from cellside.ui.list_source import ListSource

    if (frame := as_frame(data)) is not None:
        from cellside.ui.frame_source import FrameSource

        return FrameSource(frame)
    if isinstance(data, Mapping):
        columns = [_listed(column) for column in data.values()]
        if len({len(column) for column in columns}) > 1:
            raise ValueError("the columns differ in length")
        return ListSource(dict(zip(distinct(data), columns, strict=True)))
    rows = [_record(row) for row in _listed(data)]
    if not rows:
        return ListSource({name: [] for name in distinct(header or ())})
    if all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        columns = [[row.get(key) for row in rows] for key in keys]
        return ListSource(dict(zip(distinct(keys), columns, strict=True)))
    rows = [row if isinstance(row, list | tuple) else [row] for row in rows]
    names = distinct(header or (["value"] if len(rows[0]) == 1 else range(1, len(rows[0]) + 1)))
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise ValueError(f"row {number} has {len(row)} cells, but there are {len(names)} columns")
    return ListSource({name: [row[at] for row in rows] for at, name in enumerate(names)})


def _listed(data: Any) -> list[Any]:
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise ValueError(
            f"expected a DataFrame, a list of rows or a dict of lists, not {type(data).__name__}"
        )
    if (frame := as_frame(data)) is not None:
        return values_of(frame[frame.columns[-1]])
    if getattr(getattr(data, "dtype", None), "kind", "") == "M":  # As nanoseconds, NumPy would list integers.
        data = data.astype("datetime64[us]")  # type: ignore[attr-defined]
    return data.tolist() if hasattr(data, "tolist") else list(data)


def _record(row: Any) -> Any:
    if hasattr(row, "_asdict"):
        return row._asdict()
    if hasattr(type(row), "model_fields"):
        return dict(row)
    if hasattr(row, "__dataclass_fields__"):
        return {name: getattr(row, name) for name in row.__dataclass_fields__}
    return row


def values_of(series: "nw.Series[Any]") -> list[Any]:
    """A series as Python objects, with None for each library's missing value."""
    import narwhals as nw

    values = [None if gap else value for value, gap in zip(series.to_list(), series.is_null(), strict=True)]
    if series.dtype == nw.Float32:  # Widened, 0.1 would read 0.10000000149.
        return [None if value is None else _narrow(value) for value in values]
    return values


def _narrow(value: float) -> float:
    import struct

    bits = struct.pack("f", value)
    for digits in (6, 7, 8):
        short = float(f"{value:.{digits}g}")
        if abs(short) < 3.4e38 and struct.pack("f", short) == bits:
            return short
    return float(f"{value:.9g}")


def group_key(cell: Any) -> object:
    """What a cell is grouped by: None if it is missing, and its text if it can't be hashed."""
    if cell is None or (isinstance(cell, float) and cell != cell):
        return None
    return cell if cell.__hash__ else str(cell)


def kind_of(values: Iterable[object]) -> Kind:
    """What a column of Python objects holds."""
    present = [value for value in values if value is not None]
    if present and all(isinstance(value, date) for value in present):
        return "time"
    if present and all(isinstance(value, bool) for value in present):
        return "boolean"
    return "number" if present and all(map(is_number, present)) else "text"


def comparable(value: Any, name: str, kind: Kind, sample: object) -> Any:
    """A filter's value in the type of the column, of which `sample` is one value."""
    try:
        if kind == "number":
            if isinstance(value, str):
                value = int(value) if value.lstrip("-").isdigit() else float(value)
            if is_number(value):
                return Decimal(str(value)) if isinstance(sample, Decimal) else value
        elif kind == "time":
            moment = datetime.fromisoformat(str(value))
            if not isinstance(sample, datetime):
                return moment.date()
            if moment.tzinfo and sample.tzinfo:
                return moment.astimezone(sample.tzinfo)
            if not moment.tzinfo:
                localize = getattr(sample.tzinfo, "localize", None)  # A pytz zone is wrong if just attached.
                return localize(moment) if localize else moment.replace(tzinfo=sample.tzinfo)
        elif kind == "boolean":
            return {"true": True, "false": False}[str(value).lower()]
        else:
            return str(value)
    except (ValueError, KeyError):
        pass
    raise ValueError(f"{value!r} cannot be compared with the {kind} column {name!r}")
