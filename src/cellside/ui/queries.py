"""Filtering and aggregating by column name. Names are looked up, never evaluated."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from cellside.ui.conditions import Operator, where
from cellside.ui.frames import distinct
from cellside.ui.node import Words
from cellside.ui.sources import Aggregate, Measure, Source
from cellside.ui.values import is_missing, plain


class Filter(BaseModel):
    """Keeps the rows where `column op value` holds. Write it as a triple, or as a dict of those keys."""

    model_config = ConfigDict(defer_build=True, extra="forbid", frozen=True)
    column: Words
    op: Operator = "=="
    value: Any

    @model_validator(mode="before")
    @classmethod
    def _from_triple(cls, given: object) -> object:
        if isinstance(given, list | tuple) and len(given) == 3:
            return dict(zip(("column", "op", "value"), given, strict=True))
        return given

    @field_validator("value")
    @classmethod
    def _as_plain(cls, value: object) -> object:
        is_several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        return plain(list(value)) if is_several else plain([value])[0]  # type: ignore[call-overload]

    @model_validator(mode="after")
    def _value_fits_op(self) -> Self:
        if (self.op == "in") != isinstance(self.value, list):
            raise ValueError('"in" takes a list of values, and the other operators take one value')
        if is_missing(self.value) and self.op not in ("==", "!="):
            raise ValueError('a missing value can only be compared with "==" or "!="')
        return self


def filtered(source: Source, filters: Sequence[Filter], needed: Sequence[str] | None = None) -> Source:
    """The rows that pass every filter. Naming the `needed` columns saves copying the others."""
    tested = [item.column for item in filters]
    source.require([*(needed or ()), *tested])
    if needed:
        source = source.select(list(dict.fromkeys([*needed, *tested])))
    for item in filters:
        source = where(source, item.column, item.op, item.value)
    return source


def no_match(filters: Sequence[Filter]) -> str:
    """For the person, since a model that has read no values can only guess how they are spelt."""
    tests = " and ".join(f"{item.column} {item.op} {item.value!r:.80}" for item in filters)
    return f"No row has {tests}." if tests else ""


def aggregated(source: Source, keys: Sequence[str], columns: Sequence[str], how: Aggregate) -> Source:
    """The keys, then each of `columns`, named as in "mean of price". With no columns, rows are counted."""
    if not columns and how != "count":
        raise ValueError(f"{how} needs a column to work on")
    kinds = ("number", "duration", "time" if how in ("min", "max") else "boolean")
    for name in columns:
        if how != "count" and source.first(name) is not None and source.kind(name) not in kinds:
            raise ValueError(f"cannot take the {how} of the {source.kind(name)} column {name!r}")
    measures: list[Measure] = [(name, how) for name in columns] or [(None, "count")]
    labels = distinct([*keys, *(f"{how} of {name}" if name is not None else "count" for name, _ in measures)])
    return in_key_order(source.group(keys, dict(zip(labels[len(keys) :], measures, strict=True))), keys)


def in_key_order(source: Source, keys: Sequence[str]) -> Source:
    """Sorted by the keys. Text keeps the order of the data, which is right for "Jan", "Feb", "Mar"."""
    if keys and source.is_ranked(keys[0]):
        for key in reversed([key for key in keys if source.is_ranked(key)]):
            source = source.take(source.order(key))
    return source


def ranked(
    source: Source, sort_by: str | None, descending: bool, limit: int | None, how: str | None
) -> Source:
    """Sorted and cut. After aggregating, `sort_by` may still use a column's original name."""
    rows: Sequence[int] = range(source.height)
    if sort_by is not None:
        if sort_by not in source.names and f"{how} of {sort_by}" in source.names:
            sort_by = f"{how} of {sort_by}"
        source.require([sort_by])
        rows = source.order(sort_by, descending)
    elif descending:
        raise ValueError("descending needs sort_by, the column to sort by")
    elif limit is None:
        return source
    return source.take(rows[:limit])
