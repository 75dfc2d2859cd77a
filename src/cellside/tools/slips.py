"""Slips that models make in arguments: two that can be mended, and one that pydantic would let through."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from ..thread.base import JsonObject

_EXAMPLES = {"date": "2030-01-31", "date-time": "2030-01-31T09:00:00", "time": "09:00:00"}
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


def mended(raw: JsonObject, error: ValidationError, schema: JsonObject) -> JsonObject:
    """Without a refused null that has a default, and with a list or object in place of its JSON text."""
    result = dict(raw)
    for fault in error.errors():
        if not fault["loc"] or (name := str(fault["loc"][0])) not in schema["properties"] or name not in raw:
            continue
        value = raw[name]
        if value is None and name not in schema.get("required", ()):
            result.pop(name, None)
        elif isinstance(value, str) and fault["type"].endswith("_type") and value.startswith(("[", "{")):
            with contextlib.suppress(ValueError):
                result[name] = from_json(value, allow_inf_nan=False)
    return result


def mentions_times(schema: Any) -> bool:
    if isinstance(schema, dict):
        return _example(schema) is not None or mentions_times(list(schema.values()))
    return isinstance(schema, list) and any(map(mentions_times, schema))


def unix_times(
    value: Any, specs: list[Any], root: JsonObject, path: tuple[object, ...] = ()
) -> Iterator[tuple[tuple[object, ...], str]]:
    """A fault for each number where a date or time belongs. pydantic reads "2024" as seconds since 1970."""
    options = [option for spec in specs for option in _options(spec, root)]
    if not options:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from unix_times(key, [o.get("propertyNames") for o in options], root, (*path, key))
            inner = [o.get("properties", {}).get(key, o.get("additionalProperties")) for o in options]
            yield from unix_times(item, inner, root, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            inner = [(o.get("prefixItems", ())[index : index + 1] or [o.get("items")])[0] for o in options]
            yield from unix_times(item, inner, root, (*path, index))
    elif type(value) in (int, float) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        example = next(filter(None, map(_example, options)), None)
        if example and not any(_takes(option, value) for option in options):
            yield path, f'Write this in ISO 8601, such as "{example}", not as a number'


def _options(spec: Any, root: JsonObject) -> Iterator[JsonObject]:
    if not isinstance(spec, dict):
        return
    if "$ref" in spec:
        yield from _options(root.get("$defs", {}).get(spec["$ref"].rpartition("/")[2]), root)
    elif branches := spec.get("anyOf") or spec.get("oneOf"):
        for branch in branches:
            yield from _options(branch, root)
    else:
        yield spec


def _example(spec: JsonObject) -> str | None:
    return _EXAMPLES.get(str(spec.get("format")))


def _takes(option: JsonObject, value: Any) -> bool:
    """Whether this branch of a union takes the value as it is."""
    kinds = ("string",) if isinstance(value, str) else ("number", "integer" * (value % 1 == 0))
    choices = option.get("enum", [option.get("const", value)])
    return not _example(option) and option.get("type") in kinds and value in choices
