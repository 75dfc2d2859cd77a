"""Writes values out in the kernel. A browser would round big integers and move times to its own zone."""

import math
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from decimal import Decimal
from numbers import Real

CELL_WIDTH = 400
_UNITS = {"days": 86_400_000, "hours": 3_600_000, "minutes": 60_000, "seconds": 1000, "ms": 1}


def is_number(value: object) -> bool:
    """Whether the value is a quantity. True and False are not."""
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def format_column(
    values: Sequence[object], *, decimals: int | None = None, width: int = CELL_WIDTH, exact: bool = False
) -> list[str | None]:
    """The cells of one column. Floats share their decimals, so that they line up, unless `exact`."""
    places = decimals
    if places is None:
        floats = [value for value in values if isinstance(value, float) and _is_plain(value)]
        places = max((len(f"{value:.6f}".rstrip("0").partition(".")[2]) for value in floats), default=0)
    days_only = all(_is_day(value) for value in values if isinstance(value, datetime))

    def write(value: object) -> str | None:
        if value is None:
            return None
        if isinstance(value, float):
            if math.isnan(value):
                return "NaN"
            if exact:
                return repr(float(value))
            if _is_plain(value) or (decimals is not None and abs(value) < 1e15):
                return f"{value:.{places}f}"
            return f"{value:.6g}" if abs(value) < 1 else repr(float(value))
        if isinstance(value, Decimal) and decimals is not None and not exact:
            return f"{value:.{decimals}f}"
        text = value.date().isoformat() if isinstance(value, datetime) and days_only else str(value)
        text = text if len(text) <= width else f"{text[:width]}… ({len(text):,} characters)"
        return text.encode(errors="replace").decode()

    return [write(value) for value in values]


def unit_for(milliseconds: float) -> tuple[str, int]:
    """The largest unit of which a duration holds two, and that unit's length."""
    return next((unit for unit in _UNITS.items() if abs(milliseconds) >= 2 * unit[1]), ("ms", 1))


def format_figure(value: object) -> str:
    """One headline number, with thousands separators."""
    if isinstance(value, timedelta):
        unit, length = unit_for(milliseconds := value / timedelta(milliseconds=1))
        return f"{format_figure(milliseconds / length)} {unit}"
    if isinstance(value, float) and _is_plain(value):
        return f"{value:,.2f}".removesuffix(".00") if abs(value) >= 10 else f"{value:.4g}"
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return f"{value:,}"
    return format_column([value])[0] or "–"


def _is_plain(value: float) -> bool:
    return value == 0 or 1e-3 <= abs(value) < 1e15


def _is_day(value: datetime) -> bool:
    return value.tzinfo is None and value.time() == time() and not getattr(value, "nanosecond", 0)
