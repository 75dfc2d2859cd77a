"""Tabular data in a DataFrame. The frame's own library does the work, through narwhals."""

import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self

import narwhals as nw

from cellside.ui.list_source import ListSource
from cellside.ui.sources import COMPARE, Condition, Measure, Period, Source
from cellside.ui.values import Kind, kind_of, moment_of, plain, values_of

_ROW = "__cellside_row__"
_OPAQUE = {"Object", "Unknown", "Decimal", "Binary", "Float16", "Duration", "Time"}
_FIRST_YEAR, _LAST_YEAR = 1678, 2261  # What nanoseconds can hold.
_EVERY = {"day": "1d", "week": "1d", "month": "1mo", "quarter": "1q", "year": "1y"}


class FrameSource(Source):
    """The columns of a narwhals DataFrame."""

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        self._frame = frame
        self.names = list(frame.columns)
        self.height = len(frame)

    def _column(self, name: str) -> nw.Series[Any]:
        """The column, with NaN as missing: the libraries disagree on it otherwise."""
        series = self._frame.get_column(name)
        return series.fill_nan(None) if series.dtype.is_float() else series

    def _is_opaque(self, name: str) -> bool:
        """Whether the column holds Python objects, on which the library's own operations are unreliable."""
        series = self._frame.get_column(name)
        if series.dtype == nw.String:  # narwhals judges a pandas object column by its first values.
            native = series.to_native()
            if str(getattr(native, "dtype", "")) == "object":
                return not set(map(type, native.dropna().tolist())) <= {str}
        return series.dtype.is_nested() or type(series.dtype).__name__ in _OPAQUE

    def _as_lists(self, *names: str) -> ListSource:
        return ListSource({name: self.values(name) for name in names}, self._levels(names))

    def _levels(self, names: Iterable[str]) -> dict[str, list[str]]:
        return {name: self.levels(name) for name in names}

    def kind(self, name: str) -> Kind:
        series = self._frame.get_column(name)
        if series.dtype.is_numeric():
            return "number"
        if series.dtype in (nw.Date, nw.Datetime):
            return "time"
        if series.dtype == nw.Object:
            return kind_of(plain(series.to_list()))
        if series.dtype in (nw.Unknown, nw.Duration, nw.Boolean):  # All of their cells have one type.
            return kind_of([self.first(name)])
        return "text"

    def first(self, name: str) -> Any:
        series = self._column(name)
        cell = next(iter(values_of(series.head(1))), None)
        return next(iter(values_of(series.drop_nulls().head(1))), None) if cell is None else cell

    def levels(self, name: str) -> list[str]:
        dtype = self._frame.get_column(name).dtype
        return list(map(str, dtype.categories)) if isinstance(dtype, nw.Enum) else []

    def values(self, name: str) -> list[Any]:
        return values_of(self._frame.get_column(name))

    def zone(self, name: str) -> str:
        if self._is_opaque(name):
            return ListSource({name: [self.first(name)]}).zone(name)
        return str(getattr(self._frame.get_column(name).dtype, "time_zone", None) or "")

    def numbers(self, name: str) -> list[float]:
        if self._is_opaque(name):
            return self._as_lists(name).numbers(name)
        series = self._frame.get_column(name)
        try:
            if self.kind(name) == "time":
                series = self._wall_clock(series).dt.timestamp("us").cast(nw.Float64) / 1000
            series = series.cast(nw.Float64)
        except ValueError:  # Arrow refuses to round a long integer.
            return self._as_lists(name).numbers(name)
        if series.null_count() and not series.implementation.is_pandas_like():
            return series.fill_null(math.nan).to_list()
        return series.to_numpy().tolist() if series.null_count() else series.to_list()

    def _wall_clock(self, series: nw.Series[Any]) -> nw.Series[Any]:
        if series.dtype == nw.Date:
            return series.cast(nw.Datetime("us"))
        return series.dt.replace_time_zone(None) if getattr(series.dtype, "time_zone", None) else series

    def select(self, names: Sequence[str]) -> Self:
        # Indexing takes names literally; an expression would read "^a.*$" as a pattern.
        return type(self)(self._frame[:, list(names)])

    def take(self, rows: Sequence[int]) -> Self:
        if isinstance(rows, range) and rows.step == 1:
            return type(self)(self._frame[rows.start : rows.stop])
        return type(self)(self._frame[list(rows)] if len(rows) else self._frame.head(0))

    def order(self, name: str, descending: bool = False) -> Sequence[int]:
        if self._is_opaque(name):
            return self._as_lists(name).order(name, descending)
        series = self._column(name)
        if series.dtype == nw.Categorical and series.implementation.is_pyarrow():
            series = series.cast(nw.String)
        if not series.null_count() and self.kind(name) != "text" and series.is_sorted(descending=descending):
            return range(self.height)
        keyed = series.alias("key").to_frame().with_row_index(_ROW)
        keyed = keyed.sort("key", _ROW, descending=[descending, False], nulls_last=True)
        # A table keeps this, and a list would be five times the size.
        return array("q", keyed[_ROW].to_list())

    def sort(self, name: str) -> Self:
        series = self._frame.get_column(name)
        if self._is_opaque(name) or self.kind(name) == "text":
            return super().sort(name)
        if not series.null_count() and series.is_sorted():
            return self
        keyed = self._frame.with_columns(self._column(name)).with_row_index(_ROW)
        return type(self)(keyed.sort(name, _ROW, nulls_last=True).drop(_ROW))

    def rows_of(self, name: str, key: Any) -> Sequence[int]:
        if self._is_opaque(name):
            return super().rows_of(name, key)
        series = self._column(name)
        found = series.is_null() if key is None else (series == key) & ~series.is_null()
        return found.arg_true().to_list()

    def passing(self, name: str, condition: Condition) -> Sequence[int]:
        if (mask := self._mask(name, condition)) is None:
            return self._as_lists(name).passing(name, condition)
        return mask.arg_true().to_list()

    def where(self, name: str, condition: Condition) -> Self:
        if (mask := self._mask(name, condition)) is None:
            return self.take(self._as_lists(name).passing(name, condition))
        return type(self)(self._frame.filter(mask))

    def _mask(self, name: str, condition: Condition) -> nw.Series[Any] | None:
        """None where the frame's library can't be left to compare."""
        if self._is_opaque(name):
            return None
        series = self._column(name)
        present = ~series.is_null()
        series = series.cast(nw.String) if self.kind(name) == "text" else series
        mask = ~present if condition.gaps else present & ~present
        for tests in condition.any_of:
            passes = present
            for op, bound in tests:
                cells = series
                if isinstance(bound, datetime) and bound.tzinfo:
                    bound = bound.astimezone(self.first(name).tzinfo)
                elif isinstance(bound, datetime):
                    if not _FIRST_YEAR <= bound.year <= _LAST_YEAR:
                        return None
                    cells = self._wall_clock(series)
                try:
                    passes = passes & COMPARE[op](cells, bound)
                except (OverflowError, NotImplementedError):  # Polars, at 1000 for bytes, or < for booleans.
                    return None
            mask = mask | passes
        return mask

    def group(self, keys: Sequence[str], measures: Mapping[str, Measure]) -> Any:
        used = [*keys, *(name for name, _ in measures.values() if name is not None)]
        arrow = self._frame.implementation.is_pyarrow()  # Its grouped median is approximate.
        if not self.height or any(map(self._is_opaque, used)) or any(
            (how == "median" and arrow) or (name is not None and how != "count" and self._is_delicate(name))
            for name, how in measures.values()
        ):  # fmt: skip
            return self._as_lists(*(used or self.names[:1])).group(keys, measures)

        columns = [self._column(name).alias(f"k{at}") for at, name in enumerate(keys)]
        work, results = [nw.col(_ROW).min()], []
        for at, (name, how) in enumerate(measures.values()):
            if name is None:
                work.append(nw.len().alias(f"v{at}"))
            else:
                columns.append(self._widened(name, how).alias(f"v{at}"))
                work.append(getattr(nw.col(f"v{at}"), how)())
                if how == "sum":
                    work.append(nw.col(f"v{at}").count().alias(f"n{at}"))
            results.append(f"v{at}")
        table = self._frame.select(*columns) if columns else self._frame[:, :1]
        table = table.with_row_index(_ROW)
        by = [f"k{at}" for at in range(len(keys))]
        table = table.group_by(by, drop_null_keys=False).agg(work) if by else table.select(work)
        table = table.sort(_ROW)
        for at in range(len(measures)):
            if f"n{at}" in table.columns and not table[f"n{at}"].min():
                # As lists, since pandas would turn the other sums into floats to make room for a gap.
                return self._with_gaps(table, by, keys, measures)
        return type(self)(
            table.select(*by, *results).rename(dict(zip(by + results, [*keys, *measures], strict=True)))
        )

    def _with_gaps(
        self, table: nw.DataFrame[Any], by: list[str], keys: Sequence[str], measures: Mapping[str, Measure]
    ) -> ListSource:
        columns = {name: values_of(table[alias]) for name, alias in zip(keys, by, strict=True)}
        for at, label in enumerate(measures):
            values = values_of(table[f"v{at}"])
            if f"n{at}" in table.columns:
                values = [
                    value if count else None for value, count in zip(values, table[f"n{at}"], strict=True)
                ]
            columns[label] = values
        return ListSource(columns, self._levels(keys))

    def _is_delicate(self, name: str) -> bool:
        """Whether a sum could wrap around past 64 bits, or there is nothing to tell its type by."""
        series = self._frame.get_column(name)
        if self.first(name) is None:
            return True
        if not series.dtype.is_integer():
            return False
        largest = max(-int(series.min()), int(series.max()))
        return largest > 2**53 or largest * self.height >= 2**63

    def _widened(self, name: str, how: str) -> nw.Series[Any]:
        series = self._column(name)
        if how in ("count", "min", "max"):
            return series
        return series.cast(nw.Float64 if series.dtype.is_float() or how != "sum" else nw.Int64)

    def as_times(self, name: str, period: Period | None = None) -> Any:
        series = self._frame.get_column(name)
        if self._is_opaque(name):
            return self._as_lists(*self.names).as_times(name, period)
        if series.dtype not in (nw.Date, nw.Datetime):
            # Python reads ISO text alike for every library. Each distinct text is read once.
            texts = ListSource({name: values_of(series.drop_nulls().unique())})
            known, times = texts.values(name), texts.as_times(name, period).values(name)
            if known and all(t and not moment_of(t).tzinfo for t in times):
                read = series.cast(nw.String).replace_strict(
                    [*map(str, known)], [*map(moment_of, times)], default=None, return_dtype=nw.Datetime("us")
                )
                return type(self)(self._frame.with_columns(read.alias(name)))
            return self._as_lists(*self.names).as_times(name, period)
        if period is None:
            return self
        series = self._wall_clock(series).dt.truncate(_EVERY[period])
        if period == "week":  # Truncating to seven days counts from a Thursday, so step back to Monday.
            weekday = series.dt.weekday()
            monday = series
            for back in range(1, 7):
                monday = series.dt.offset_by(f"-{back}d").zip_with(weekday == back + 1, monday)
            series = monday
        return type(self)(self._frame.with_columns(series.alias(name)))
