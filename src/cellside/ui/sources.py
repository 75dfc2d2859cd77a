"""Tabular data behind one interface: a DataFrame of any library, or plain lists, which need none."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

from cellside.ui.values import Kind, group_key, looks_like_date

Aggregate = Literal["sum", "mean", "median", "min", "max", "count"]
Period = Literal["day", "week", "month", "quarter", "year"]
Measure = tuple[str | None, Aggregate]
"""A column and what to compute of it. Without a column, rows are counted."""

COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge,
}  # fmt: skip
Test = tuple[str, Any]
"""A key of COMPARE, and a bound in the column's own type. For times, that is always a datetime.

One without a zone is read on each cell's own clock.
"""


class Condition(NamedTuple):
    """A cell passes if it passes every test of any one list. A missing cell passes if `gaps` is set."""

    any_of: Sequence[Sequence[Test]]
    gaps: bool = False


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
    def first(self, name: str) -> Any:
        """The first value that is not missing, or None."""

    @abstractmethod
    def numbers(self, name: str) -> list[float]:
        """The column as floats, with NaN for gaps. Durations, and times by their clock, are milliseconds."""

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
    def passing(self, name: str, condition: Condition) -> Sequence[int]:
        """The numbers of the rows that pass, in order."""

    @abstractmethod
    def group(self, keys: Sequence[str], measures: Mapping[str, Measure]) -> Self:
        """A row per group, in order of first appearance. A group with no values gives None, never 0."""

    @abstractmethod
    def as_times(self, name: str, period: Period | None = None) -> Self:
        """With the column read as times (from ISO text if need be), rounded down to the period."""

    def where(self, name: str, condition: Condition) -> Self:
        """The rows that pass."""
        return self.take(self.passing(name, condition))

    def sort(self, name: str) -> Self:
        """The rows in ascending `order`."""
        return self.take(self.order(name))

    def rows_of(self, name: str, key: Any) -> Sequence[int]:
        """The numbers of the rows that `group` puts under this key."""
        wanted = group_key(key)
        return [row for row, cell in enumerate(self.values(name)) if group_key(cell) == wanted]

    def levels(self, name: str) -> list[str]:
        """The categories of an ordered categorical, lowest first."""
        return []

    def holds_iso_text(self, name: str) -> bool:
        """Whether it seems to hold dates that were never parsed, as in a frame fresh from a CSV file."""
        return looks_like_date(self.first(name)) and not self.levels(name)

    def is_ranked(self, name: str) -> bool:
        """Whether the column's values have an order of their own."""
        return self.kind(name) != "text" or bool(self.levels(name)) or self.holds_iso_text(name)
