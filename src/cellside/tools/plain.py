"""Any value as strict JSON that keeps its meaning, leaves out its secrets and does it no harm."""

import dataclasses
import math
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from enum import Enum
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json, to_json, to_jsonable_python

from .visuals import is_instance

LAZY = (Iterator, AsyncIterator)
"""Reading one would leave the user an empty result, or never end."""
_LARGEST_ARRAY = 10_000
_SCALARS = frozenset([str, int, float, bool, type(None), date, datetime])
_MAPPINGS = (dict, MappingProxyType)
_SEQUENCES = (list, tuple, deque)
_SETS: tuple[type[Any], ...] = (set, frozenset, type({}.keys()), type({}.values()), type({}.items()))
_CODED = (Enum, timedelta)
"""JSON's usual forms for them, such as 1 and "P1Y35D", say too little."""


class Writer:
    """`describe` gives the words for whatever JSON can't hold."""

    def __init__(self, describe: Callable[[Any], str]) -> None:
        self._describe = describe

    def json(self, value: object) -> bytes:
        return to_json(self._data(value), inf_nan_mode="strings", fallback=self._other)

    def _data(self, value: Any) -> Any:
        """In place of what `to_json` would use up, give away or write badly."""
        if isinstance(value, _MAPPINGS):
            return {
                key if type(key) is str else _spelled(key): item
                if type(item) in _SCALARS
                else self._data(item)
                for key, item in value.items()
            }
        if names := names_of(value):
            pairs = [*zip(names, value, strict=True)]
            return self._data(dict(pairs) if len(set(names)) == len(names) else pairs)  # As after a join.
        if isinstance(value, _SEQUENCES + _SETS):
            return [item if type(item) in _SCALARS else self._data(item) for item in value]
        if hasattr(type(value), "__pydantic_serializer__"):
            return self._model(value)
        if _is_record(value):
            return self._data({name: getattr(value, name) for name, key in _keys(value).items() if key})
        if type(value).__name__ in ("NaTType", "NAType"):  # pandas' gaps. The first would pass for a date.
            return None
        return self._describe(value) if isinstance(value, LAZY) else _spelled(value)

    def _other(self, value: Any) -> Any:
        """For what `to_json` doesn't know."""
        if type(value).__module__ == "numpy" and hasattr(value, "tolist") and value.size <= _LARGEST_ARRAY:
            return self._data(_from_numpy(value.__array__()))
        if _is_listable(value) and len(value) <= _LARGEST_ARRAY:
            return self._data(value.tolist())
        return self._describe(value)

    def _model(self, model: Any) -> Any:
        """Through pydantic, since a model's own serializers may be what keeps a secret out."""
        if (withheld := _withheld(model)) is True:
            return self._data(model.root)
        options: dict[str, Any] = {"mode": "json", "by_alias": True, "exclude": withheld or None}
        options["fallback"] = lambda value: from_json(self.json(value))
        if isinstance(model, BaseModel):
            return self._mended(model, model.model_dump(**options))
        return self._mended(model, model.__pydantic_serializer__.to_python(model, **options))

    def _mended(self, value: Any, written: Any) -> Any:
        """What pydantic wrote for a value, with what it lost put back."""
        if written is None and isinstance(value, float) and not math.isfinite(value):
            return value
        if type(value) in _SCALARS:
            return written
        if _is_root(value):
            return self._mended(value.root, written)
        if isinstance(written, list) and isinstance(value, _SEQUENCES + _SETS) and len(value) == len(written):
            items = [*map(self._mended, value, written)]
            return dict(zip(names, items, strict=True)) if (names := names_of(value)) else items
        if isinstance(written, dict):
            for key, item in _items(value):
                if key in written:
                    written[key] = self._mended(item, written[key])
                elif _withheld(item) is True:
                    written[key] = self._data(item)
        elif isinstance(value, _CODED) and written == to_jsonable_python(value, fallback=repr):
            return self._data(value)
        return written


def names_of(row: Any) -> Sequence[str]:
    """The names of a named tuple's items, or of a database row's columns."""
    if isinstance(row, tuple) or is_instance(row, "sqlalchemy", "Row"):
        return getattr(row, "_fields", ())
    return row.keys() if is_instance(row, "sqlite3", "Row") else ()


def _spelled(value: Any) -> Any:
    if isinstance(value, timedelta):
        return f"-{-value}" if value.days < 0 else str(value)
    if isinstance(value, Enum) and value.name and not isinstance(value.value, str):
        return f"{value.name} ({value.value})"  # With the value, which is what a tool would take back.
    return value


def _from_numpy(array: Any) -> Any:
    if array.dtype.kind not in "mM" and array.dtype != "float32":
        return array.tolist()
    if array.ndim:
        return [_from_numpy(row.__array__()) for row in array]
    from ..ui.values import plain

    # As text, a time keeps its own precision.
    return str(array) if array.dtype.kind == "M" else plain([array[()]])[0]


def _is_listable(value: object) -> bool:
    """A pandas index, or what `unique()` gives."""
    from_pandas = type(value).__module__.partition(".")[0] == "pandas"
    return from_pandas and hasattr(value, "tolist") and not is_instance(value, "pandas", "Series")


def _is_record(value: object) -> bool:
    return isinstance(value, BaseModel) or dataclasses.is_dataclass(type(value))


def _is_root(value: object) -> bool:
    """Importing RootModel would load pydantic's schema builder with this package."""
    return isinstance(value, BaseModel) and value.__pydantic_root_model__


def _keys(record: Any) -> dict[str, str | None]:
    """The key under which each field is written. None for one that its class keeps out of sight."""
    kind: type = type(record)
    extra = record.model_extra if isinstance(record, BaseModel) else None
    return {name: name for name in extra} | _declared(kind) if extra else _declared(kind)


@lru_cache
def _declared(kind: Any) -> dict[str, str | None]:
    if not hasattr(kind, "__pydantic_fields__"):
        return {field.name: field.name if field.repr else None for field in dataclasses.fields(kind)}
    keys: dict[str, str | None] = {}
    for name, field in kind.__pydantic_fields__.items():
        keys[name] = field.serialization_alias or name if field.repr and not field.exclude else None
    for name, computed in kind.__pydantic_decorators__.computed_fields.items():
        keys[name] = computed.info.alias or name if computed.info.repr else None
    return keys


def _items(value: Any) -> list[tuple[Any, Any]]:
    """By the keys that they have in JSON."""
    if _is_record(value):
        return [(key, getattr(value, name, None)) for name, key in _keys(value).items() if key]
    if isinstance(value, dict):
        return [(str(key) if type(key) is int else key, item) for key, item in value.items()]
    return []


def _withheld(value: Any) -> Any:
    """What pydantic must not write, as its `exclude=`: hidden fields and iterators. True means all of it."""
    if type(value) in _SCALARS:
        return None
    if _is_root(value):
        return _withheld(value.root)
    if isinstance(value, dict):
        return {key: inner for key, item in value.items() if (inner := _withheld(item))}
    if isinstance(value, _SEQUENCES):
        found = {at: inner for at, item in enumerate(value) if (inner := _withheld(item))}
        return True in found.values() or found  # Without some of its items, the rest would move up.
    if isinstance(value, _SETS):
        return any(map(_withheld, value))
    if _is_record(value):
        fields = (
            (name, not key or _withheld(getattr(value, name, None))) for name, key in _keys(value).items()
        )
        return {name: inner for name, inner in fields if inner}
    return isinstance(value, LAZY)
