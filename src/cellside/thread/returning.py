"""Values that come back from the view, whose numbers hold neither long integers nor infinity."""

from typing import Any

from .base import JsonObject, leaves
from .patches import to_wire

_INTEGER = "$integer"
"""The one key of an object that stands for a long integer that a person typed."""


def from_wire(value: Any) -> Any:
    """With the long integers that were typed."""
    if isinstance(value, dict):
        if value.keys() == {_INTEGER}:
            return int(str(value[_INTEGER]))
        return {key: from_wire(item) for key, item in value.items()}
    return [from_wire(item) for item in value] if isinstance(value, list) else value


def restored(edited: JsonObject, original: JsonObject) -> JsonObject:
    """An edit of `to_wire(original)`, in which whatever was left alone is exactly as it was."""
    given = [leaf for _, leaf in leaves(original)]
    numbers = {text: leaf for leaf in given if isinstance(text := to_wire(leaf), str) and text != leaf}
    for text in numbers.keys() & given:
        del numbers[text]

    def restore(new: Any, old: Any) -> Any:
        if isinstance(new, dict):
            return {key: restore(item, _member(old, key)) for key, item in new.items()}
        if isinstance(new, list):
            return [restore(item, _member(old, at)) for at, item in enumerate(new)]
        if new == to_wire(old) and isinstance(new, bool) == isinstance(old, bool):
            return old
        return numbers.get(new, new) if isinstance(new, str) else new  # It may have moved within a list.

    result: JsonObject = restore(edited, original)
    return result


def _member(holder: Any, key: str | int) -> Any:
    if isinstance(holder, list) and isinstance(key, int):
        return holder[key] if key < len(holder) else None
    return holder.get(key) if isinstance(holder, dict) else None
