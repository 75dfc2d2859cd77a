"""Cells as plain Python objects, whichever library they came from, and what kind they are."""

import re
import struct
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import filterfalse
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import narwhals as nw

Kind = Literal["number", "time", "duration", "boolean", "text"]

_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T].+)?)?")


def is_missing(cell: object) -> bool:
    """Whether a plain cell is None or NaN."""
    return cell is None or (isinstance(cell, float | Decimal) and cell != cell)


def is_period(kind: type) -> bool:
    """Whether it is pandas' Period, which counts as the time at which it starts."""
    return kind.__name__ == "Period" and kind.__module__.startswith("pandas")


def looks_like_date(cell: object) -> bool:
    """Whether it is text in the shape of an ISO month, day or time."""
    return isinstance(cell, str) and _ISO_DATE.fullmatch(cell) is not None


def moment_of(cell: Any) -> datetime:
    """When a time, a date, a period or such ISO text starts. Raises ValueError for anything else."""
    if isinstance(cell, date):
        return cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    if is_period(type(cell)):
        return moment_of(cell.start_time)
    text = str(cell)
    return datetime.fromisoformat(f"{text}-01" if len(text) == 7 and looks_like_date(text) else text)


def group_key(cell: Any) -> object:
    """What a cell is grouped by: None if it is missing, and its text if it can't be hashed."""
    if is_missing(cell):
        return None
    return cell if cell.__hash__ else str(cell)


def kind_of(cells: Sequence[object]) -> Kind:
    """What a column of plain cells holds. A mixed or empty one is text."""
    kinds = set(map(_kind_of_type, set(map(type, cells)) - {type(None)}))
    if len(kinds) > 1:  # NaN may stand for the gaps among other things.
        kinds = set(map(_kind_of_type, set(map(type, filterfalse(is_missing, cells)))))
    return kinds.pop() if len(kinds) == 1 else "text"


def _kind_of_type(kind: type) -> Kind:
    if issubclass(kind, date) or is_period(kind):
        return "time"
    if issubclass(kind, timedelta):
        return "duration"
    return "boolean" if kind is bool else "number" if issubclass(kind, Real | Decimal) else "text"


def plain(cells: list[Any]) -> list[Any]:
    """Without NumPy's scalars, whose sums wrap around, and with None for pandas' NA and NaT."""
    odd = {kind for kind in set(map(type, cells)) if kind.__module__ == "numpy" or _is_gap(kind)}
    return [_plain(cell) if type(cell) in odd else cell for cell in cells] if odd else cells


def _is_gap(kind: type) -> bool:
    return kind.__name__ in ("NAType", "NaTType")


def _plain(cell: Any) -> Any:
    if _is_gap(type(cell)):
        return None
    if not hasattr(cell, "dtype") or cell.ndim:
        return cell
    if cell.dtype.kind in "mM":  # As nanoseconds, NumPy would give an integer.
        return cell.astype(f"{cell.dtype.kind}8[us]").item()
    return _narrow(cell.item()) if cell.dtype == "float32" else cell.item()


def values_of(series: "nw.Series[Any]") -> list[Any]:
    """A series as plain cells, with None for each library's missing value."""
    import narwhals as nw

    values = series.to_list()
    if series.null_count():
        values = [None if gap else value for value, gap in zip(values, series.is_null(), strict=True)]
    if series.dtype == nw.Float32:  # Widened, 0.1 would read 0.10000000149.
        return [None if value is None else _narrow(value) for value in values]
    return plain(values)


def _narrow(value: float) -> float:
    bits = struct.pack("f", value)
    for digits in (6, 7, 8):
        short = float(f"{value:.{digits}g}")
        if abs(short) < 3.4e38 and struct.pack("f", short) == bits:
            return short
    return float(f"{value:.9g}")
