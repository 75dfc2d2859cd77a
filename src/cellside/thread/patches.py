"""Records as the view gets them: whole, or as the difference between two versions.

An operation is `[path, value]` to set, `[path, text, 1]` to append, or `[path]` to delete.
A list is shortened by setting its "length".
"""

import math
from functools import cache
from itertools import compress, count
from operator import is_not
from typing import Any

from pydantic.json_schema import SkipJsonSchema

from .base import Record, encodable, is_default

Path = tuple[str | int, ...]
Operation = list[Any]

_ALWAYS = object()
_LARGEST_EXACT_INTEGER = 2**53
_MOST_OPERATIONS_PER_LIST = 32


@cache
def _shown_fields(cls: type[Record]) -> dict[str, Any]:
    """Each field that the view gets, with the default that it can do without."""
    cls.model_rebuild()
    return {
        name: _ALWAYS if name == "type" or field.is_required() else field.get_default()
        for name, field in cls.model_fields.items()
        if not any(type(marker) is SkipJsonSchema for marker in field.metadata)
    }


def to_wire(value: Any) -> Any:
    """Strict JSON that a browser reads exactly, without hidden fields and defaults."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, Record):
        fields = value.__dict__
        return {
            name: to_wire(fields[name])
            for name, default in _shown_fields(type(value)).items()
            if not is_default(fields[name], default)
        }
    if isinstance(value, dict):
        return {encodable(key): to_wire(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_wire(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, int) and abs(value) > _LARGEST_EXACT_INTEGER:
        return str(value)
    return value


def diff(old: Any, new: Any, path: Path = ()) -> list[Operation]:
    """What turns `to_wire(old)` into `to_wire(new)`. Pieces that are the same object aren't looked at."""
    if old is new:
        return []
    if type(old) is not type(new):
        return [[path, to_wire(new)]]
    if isinstance(new, Record):
        return _diff_records(old, new, path)
    if isinstance(new, dict):
        return _diff_dicts(old, new, path)
    if isinstance(new, tuple | list):
        return _diff_lists(old, new, path)
    if old == new:
        return []
    if isinstance(new, str) and new.startswith(old):
        return [[path, encodable(new[len(old) :]), 1]]
    return [[path, to_wire(new)]]


def _diff_records(old: Record, new: Record, path: Path) -> list[Operation]:
    operations: list[Operation] = []
    for name, default in _shown_fields(type(new)).items():
        before, after = old.__dict__[name], new.__dict__[name]
        if before is after:
            continue
        was_sent, is_sent = not is_default(before, default), not is_default(after, default)
        if was_sent and is_sent:
            operations += diff(before, after, (*path, name))
        elif is_sent:
            operations.append([(*path, name), to_wire(after)])
        elif was_sent:
            operations.append([(*path, name)])
    return operations


def _diff_dicts(old: dict[str, Any], new: dict[str, Any], path: Path) -> list[Operation]:
    operations: list[Operation] = [[(*path, encodable(key))] for key in old if key not in new]
    for key, value in new.items():
        where = (*path, encodable(key))
        operations += diff(old[key], value, where) if key in old else [[where, to_wire(value)]]
    return operations


def _diff_lists(old: Any, new: Any, path: Path) -> list[Operation]:
    operations: list[Operation] = []
    for index in compress(count(), map(is_not, old, new)):
        operations += diff(old[index], new[index], (*path, index))
        # Lists are drawn data, which often changes throughout. Tuples hold records, which don't.
        if isinstance(new, list) and len(operations) > _MOST_OPERATIONS_PER_LIST:
            return [[path, to_wire(new)]]
    if len(new) < len(old):
        operations.append([(*path, "length"), len(new)])
    return operations + [[(*path, index), to_wire(new[index])] for index in range(len(old), len(new))]
