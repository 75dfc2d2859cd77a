"""What a filter means for one column: its value is read in that column's own terms."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

from pydantic import TypeAdapter

from cellside.ui.cells import is_number
from cellside.ui.sources import COMPARE, Condition, Source, Test
from cellside.ui.values import Kind, is_missing, is_period, looks_like_date, moment_of

Operator = Literal["==", "!=", "<", "<=", ">", ">=", "in"]

_UNORDERED = ("==", "!=", "in")
_NUMERAL = re.compile(r"[+-]?\d+\.?\d*(e[+-]?\d+)?")
_CALENDAR = re.compile(r"(?P<year>\d{4})(?:-(?P<month>\d\d)(?:-(?P<day>\d\d))?|[ -]?Q(?P<quarter>[1-4]))?")


def where(source: Source, name: str, op: Operator, value: Any) -> Source:
    """The rows that pass. Missing cells pass only if None is asked for."""
    given = list(value) if op == "in" else [value]
    wanted = [item for item in given if not is_missing(item)]
    gaps = len(wanted) < len(given) and op != "!="
    if not wanted or source.first(name) is None:
        return source.where(name, Condition([[]] if op == "!=" else [], gaps))

    def condition(column: Source) -> Condition:
        read = _reader(column, name, "==" if op == "in" else op)
        return Condition([tests for item in wanted for tests in read(item)], gaps)

    if source.holds_iso_text(name):
        try:
            times = source.select([name]).as_times(name)
        except ValueError:
            if op not in _UNORDERED:
                raise
        else:
            return source.take(times.passing(name, condition(times)))
    return source.where(name, condition(source))


def _reader(source: Source, name: str, op: str) -> Callable[[Any], list[list[Test]]]:
    kind, sample, levels = source.kind(name), source.first(name), source.levels(name)

    def read(value: Any) -> list[list[Test]]:
        if levels and op not in _UNORDERED:
            if str(value) not in levels:
                raise ValueError(f"{value!r} is not one of the ordered categories of {name!r}")
            place = levels.index(str(value))
            return [[("==", level)] for at, level in enumerate(levels) if COMPARE[op](at, place)]
        try:
            return _times(op, value, sample) if kind == "time" else [[(op, _bound(op, value, kind, sample))]]
        except (ValueError, KeyError):
            fix = ". Convert the column first" if kind == "text" else ""
            raise ValueError(f"{value!r} cannot be compared with the {kind} column {name!r}{fix}") from None

    return read


def _bound(op: str, value: Any, kind: Kind, sample: object) -> object:
    if kind == "number":
        if isinstance(value, str):
            value = int(value) if value.lstrip("-").isdigit() else float(value)
        if is_number(value):
            return Decimal(str(value)) if isinstance(sample, Decimal) else value
    elif kind == "duration":
        if isinstance(value, timedelta | str):  # A bare number has no unit.
            return TypeAdapter(timedelta).validate_python(value)
    elif kind == "boolean":
        return {"true": True, "false": False}[str(value).lower()]
    else:
        # As text, 10 comes before 9, and 02/01/2024 before 15/06/2023.
        is_quantity = _NUMERAL.fullmatch(str(value)) or looks_like_date(str(value))
        if op in _UNORDERED or not (is_quantity or isinstance(value, timedelta)):
            return str(value)
    raise ValueError


def _times(op: str, value: Any, sample: Any) -> list[list[Test]]:
    """A day, a month, a quarter or a year stands for all of its moments."""
    if is_period(type(sample)):
        with suppress(ValueError):  # As the table writes one of its own, such as a week or a fiscal year.
            own = type(sample)(str(value), freq=sample.freq)
            value = own if str(own) == str(value) else value
    if is_period(type(value)):
        start, end = moment_of(value), moment_of(value + 1)
    elif found := _CALENDAR.fullmatch(str(value)):
        start, end = _span(**{unit: int(number) for unit, number in found.groupdict().items() if number})
    else:
        if (moment := moment_of(value)).tzinfo and not moment_of(sample).tzinfo:
            raise ValueError
        return [[(op, moment)]]
    before, after = ("<", start), (">=", end)
    since, until = (">=", start), ("<", end)
    return {
        "==": [[since, until]], "!=": [[before], [after]],
        "<": [[before]], "<=": [[until]], ">": [[after]], ">=": [[since]],
    }[op]  # fmt: skip


def _span(year: int, month: int = 0, day: int = 0, quarter: int = 0) -> tuple[datetime, datetime]:
    start = datetime(year, month or max(3 * quarter - 2, 1), day or 1)
    years, months = divmod(start.month - 1 + (1 if month else 3 if quarter else 12), 12)
    try:
        return start, start + timedelta(days=1) if day else datetime(year + years, months + 1, 1)
    except (OverflowError, ValueError):  # 9999-12-31 is how many tables write "no end".
        return start, datetime.max
