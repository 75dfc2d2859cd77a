"""Tabular data in plain lists."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Self

from cellside.ui.sources import (
    COMPARE,
    Kind,
    Measure,
    Operator,
    Period,
    Source,
    comparable,
    group_key,
    kind_of,
)

_REDUCE: dict[str, Callable[[list[Any]], Any]] = {
    "sum": sum, "mean": statistics.fmean, "median": statistics.median, "min": min, "max": max,
}  # fmt: skip


def _missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _moment(value: date) -> datetime:
    return value if isinstance(value, datetime) else datetime.combine(value, time())


def _round_down(value: date, period: Period) -> date:
    day = _moment(value).date()
    if period in ("day", "week"):
        return day - timedelta(days=day.weekday() if period == "week" else 0)
    months = {"month": 1, "quarter": 3, "year": 12}[period]
    return date(day.year, (day.month - 1) // months * months + 1, 1)


class ListSource(Source):
    """Columns of Python objects."""

    def __init__(self, columns: dict[str, list[Any]]) -> None:
        self._columns = columns
        self.names = list(columns)
        self.height = len(next(iter(columns.values()), []))

    def kind(self, name: str) -> Kind:
        return kind_of(self._columns[name])

    def values(self, name: str) -> list[Any]:
        return self._columns[name]

    def _tzinfo(self, name: str) -> Any:
        return next((v.tzinfo for v in self._columns[name] if isinstance(v, datetime) and v.tzinfo), None)

    def zone(self, name: str) -> str:
        return str(self._tzinfo(name) or "")

    def numbers(self, name: str) -> list[float]:
        zone = self._tzinfo(name)

        def number(value: Any) -> float:
            if not isinstance(value, date):
                return math.nan if value is None else float(value)
            moment = _moment(value)
            local = moment.astimezone(zone) if moment.tzinfo else moment
            return local.replace(tzinfo=UTC).timestamp() * 1000

        return [number(value) for value in self._columns[name]]

    def select(self, names: Sequence[str]) -> Self:
        return type(self)({name: self._columns[name] for name in names})

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)({name: [column[row] for row in rows] for name, column in self._columns.items()})

    def order(self, name: str, descending: bool = False) -> Sequence[int]:
        column = self._columns[name]
        present = [row for row, value in enumerate(column) if not _missing(value)]
        try:
            ranked = sorted(present, key=column.__getitem__, reverse=descending)
        except (TypeError, ValueError):  # Mixed types have no order but that of their text.
            ranked = sorted(present, key=lambda row: str(column[row]), reverse=descending)
        return ranked + [row for row, value in enumerate(column) if _missing(value)]

    def passing(self, name: str, op: Operator, value: Any) -> list[int]:
        """The numbers of the rows that `where` keeps."""
        column, kind = self._columns[name], self.kind(name)
        if value is None:
            return [row for row, cell in enumerate(column) if _missing(cell) == (op == "==")]
        cells = {row: str(c) if kind == "text" else c for row, c in enumerate(column) if not _missing(c)}
        sample = next(iter(cells.values()), None)
        if op == "in":
            wanted = [comparable(item, name, kind, sample) for item in value]
            return [row for row, cell in cells.items() if cell in wanted]
        bound = comparable(value, name, kind, sample)
        return [row for row, cell in cells.items() if COMPARE[op](cell, bound)]

    def where(self, name: str, op: Operator, value: Any) -> Self:
        return self.take(self.passing(name, op, value))

    def group(self, keys: Sequence[str], measures: Mapping[str, Measure]) -> Self:
        groups: dict[tuple[Any, ...], list[int]] = {} if keys else {(): []}
        for row in range(self.height):
            key = tuple(group_key(self._columns[name][row]) for name in keys)
            groups.setdefault(key, []).append(row)

        def measure(rows: list[int], name: str | None, how: str) -> object:
            if name is None:
                return len(rows)
            present = [cell for row in rows if not _missing(cell := self._columns[name][row])]
            if how == "count":
                return len(present)
            return _REDUCE[how](present) if present else None

        columns = {name: [key[at] for key in groups] for at, name in enumerate(keys)}
        for label, (name, how) in measures.items():
            columns[label] = [measure(rows, name, how) for rows in groups.values()]
        return type(self)(columns)

    def as_times(self, name: str, period: Period | None = None) -> Self:
        def read(value: object) -> date | None:
            if _missing(value):
                return None
            try:
                moment = value if isinstance(value, date) else datetime.fromisoformat(str(value))
            except ValueError:
                raise ValueError(f"the column {name!r} holds something other than dates") from None
            return _round_down(moment, period) if period else moment

        return type(self)(self._columns | {name: [read(value) for value in self._columns[name]]})
