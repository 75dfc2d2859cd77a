"""Tabular data in plain lists."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import filterfalse
from typing import Any, Self

from cellside.ui.sources import COMPARE, Condition, Measure, Period, Source
from cellside.ui.values import Kind, group_key, is_missing, kind_of, moment_of


def _sum(cells: list[Any]) -> Any:
    return sum(cells, timedelta() if isinstance(cells[0], timedelta) else 0)


def _mean(cells: list[Any]) -> Any:
    return _sum(cells) / len(cells) if isinstance(cells[0], timedelta) else statistics.fmean(cells)


_REDUCE: dict[str, Callable[[list[Any]], Any]] = {
    "sum": _sum, "mean": _mean, "median": statistics.median, "min": min, "max": max,
}  # fmt: skip


def _beside(bound: datetime, cell: datetime) -> datetime:
    """Where either has no zone, their clocks are compared."""
    return cell if bool(bound.tzinfo) == bool(cell.tzinfo) else cell.replace(tzinfo=bound.tzinfo)


def _round_down(day: date, period: Period) -> date:
    if period in ("day", "week"):
        return day - timedelta(days=day.weekday() if period == "week" else 0)
    months = {"month": 1, "quarter": 3, "year": 12}[period]
    return date(day.year, (day.month - 1) // months * months + 1, 1)


class ListSource(Source):
    """Columns of Python objects."""

    def __init__(self, columns: dict[str, list[Any]], levels: Mapping[str, list[str]] | None = None) -> None:
        self._columns = columns
        self._levels = levels or {}
        self.names = list(columns)
        self.height = len(next(iter(columns.values()), []))

    def kind(self, name: str) -> Kind:
        return kind_of(self._columns[name])

    def values(self, name: str) -> list[Any]:
        return self._columns[name]

    def levels(self, name: str) -> list[str]:
        return self._levels.get(name, [])

    def first(self, name: str) -> Any:
        return next(filterfalse(is_missing, self._columns[name]), None)

    def _tzinfo(self, name: str) -> Any:
        return next((v.tzinfo for v in self._columns[name] if isinstance(v, datetime) and v.tzinfo), None)

    def zone(self, name: str) -> str:
        zone = str(self._tzinfo(name) or "")
        return "local time" if "(" in zone else zone  # dateutil's zones have only a repr.

    def numbers(self, name: str) -> list[float]:
        zone = self._tzinfo(name)

        def on_clock(value: Any) -> float:
            moment = moment_of(value)
            local = moment.astimezone(zone) if moment.tzinfo else moment
            return local.replace(tzinfo=UTC).timestamp() * 1000

        readers: dict[Kind, Callable[[Any], float]] = {
            "time": on_clock,
            "duration": lambda value: value / timedelta(milliseconds=1),
        }
        number = readers.get(self.kind(name), float)
        return [math.nan if is_missing(value) else number(value) for value in self._columns[name]]

    def select(self, names: Sequence[str]) -> Self:
        return type(self)({name: self._columns[name] for name in names}, self._levels)

    def take(self, rows: Sequence[int]) -> Self:
        columns = {name: [column[row] for row in rows] for name, column in self._columns.items()}
        return type(self)(columns, self._levels)

    def order(self, name: str, descending: bool = False) -> Sequence[int]:
        column = self._columns[name]
        if places := {level: at for at, level in enumerate(self.levels(name))}:
            column = [None if is_missing(cell) else places[str(cell)] for cell in column]
        present = [row for row, value in enumerate(column) if not is_missing(value)]
        try:
            ranked = sorted(present, key=column.__getitem__, reverse=descending)
        except (TypeError, ValueError):  # Mixed types have no order but that of their text.
            ranked = sorted(present, key=lambda row: str(column[row]), reverse=descending)
        return ranked + [row for row, value in enumerate(column) if is_missing(value)]

    def passing(self, name: str, condition: Condition) -> list[int]:
        column = self._columns[name]
        readers: dict[Kind, Callable[[Any], Any]] = {"text": str, "time": moment_of}
        read = readers.get(self.kind(name), lambda cell: cell)
        cells = {row: read(cell) for row, cell in enumerate(column) if not is_missing(cell)}
        passed = set(range(self.height)).difference(cells) if condition.gaps else set()
        for tests in condition.any_of:
            rows = list(cells)
            for op, bound in tests:
                compare = COMPARE[op]
                if isinstance(bound, datetime):
                    rows = [row for row in rows if compare(_beside(bound, cells[row]), bound)]
                else:
                    rows = [row for row in rows if compare(cells[row], bound)]
            passed.update(rows)
        return sorted(passed)

    def group(self, keys: Sequence[str], measures: Mapping[str, Measure]) -> Self:
        groups: dict[tuple[Any, ...], list[int]] = {} if keys else {(): []}
        for row in range(self.height):
            key = tuple(group_key(self._columns[name][row]) for name in keys)
            groups.setdefault(key, []).append(row)

        def measure(rows: list[int], name: str | None, how: str) -> object:
            if name is None:
                return len(rows)
            present = [cell for row in rows if not is_missing(cell := self._columns[name][row])]
            if how == "count":
                return len(present)
            if {float, Decimal} <= set(map(type, present)):  # Python won't add the two.
                present = list(map(float, present))
            return _REDUCE[how](present) if present else None

        columns = {name: [key[at] for key in groups] for at, name in enumerate(keys)}
        for label, (name, how) in measures.items():
            columns[label] = [measure(rows, name, how) for rows in groups.values()]
        return type(self)(columns, self._levels)

    def as_times(self, name: str, period: Period | None = None) -> Self:
        def read(value: object) -> date | None:
            if is_missing(value) or (isinstance(value, str) and not value.strip()):
                return None
            try:
                moment = moment_of(value)
            except ValueError:
                raise ValueError(f"the column {name!r} holds something other than dates") from None
            return _round_down(moment.date(), period) if period else moment

        times = [read(value) for value in self._columns[name]]
        return type(self)(self._columns | {name: times}, {**self._levels, name: []})
