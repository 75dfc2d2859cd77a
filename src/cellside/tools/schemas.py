"""What is taken out of a schema, and put into it, before a model sees it."""

import enum
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..models.secrets import SECRET_NAME, URL_SECRET
from ..thread.base import JsonObject
from .shapes import MASK, as_json

# As the end of a word, so that `keyword` and `tokenizer` keep their defaults.
_SECRET = re.compile(rf"({SECRET_NAME.pattern}|passwd|passphrase)s?(?![a-z])", re.IGNORECASE)
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")


def is_secret(name: str, value: Any) -> bool:
    return isinstance(value, str) and bool(value and (_SECRET.search(name) or URL_SECRET.search(value)))


def names_a_secret(schema: Any) -> bool:
    if isinstance(schema, dict):
        return any(_SECRET.search(str(key)) or names_a_secret(value) for key, value in schema.items())
    return isinstance(schema, list) and any(map(names_a_secret, schema))


def is_unencodable(_name: str, value: Any) -> bool:
    return isinstance(value, float) and not math.isfinite(value)


def without_defaults(schema: Any, unwanted: Callable[[str, Any], bool], name: str = "") -> Any:
    """A copy without the defaults that are, or hold, an unwanted value."""
    if isinstance(schema, list):
        return [without_defaults(item, unwanted, name) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {}
    for key, value in schema.items():
        if key in _BY_NAME and isinstance(value, dict):
            kept[key] = {child: without_defaults(spec, unwanted, child) for child, spec in value.items()}
        elif key != "default":
            kept[key] = without_defaults(value, unwanted, name)
        elif not any(unwanted(*leaf) for leaf in _leaves(name, value)):
            kept[key] = value
    return kept


def without_secrets(shown: Any, sent: Any) -> Any:
    """Arguments as JSON, with the secrets that defaults put there masked: they are saved, and may be sent."""
    if isinstance(shown, list):
        items = dict(enumerate(sent)) if isinstance(sent, list) else {}
        return [without_secrets(item, items.get(index)) for index, item in enumerate(shown)]
    if not isinstance(shown, dict):
        return shown
    given = sent if isinstance(sent, dict) else {}
    return {
        name: MASK
        if name not in given and any(is_secret(name, item) for item in _items(value))
        else without_secrets(value, given.get(name))
        for name, value in shown.items()
    }


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each scalar, with the nearest name above it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(str(key), item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(name, item)
    else:
        yield name, value


def name_enum_values(schema: JsonObject, core_schema: Any) -> None:
    """Say what the numbers of an enum stand for. pydantic gives only `[1, 2]`."""
    for kind in _enums(core_schema):
        values = [as_json(member.value) for member in kind.__members__.values()]
        legend = ", ".join(f"{value} = {name}" for value, name in zip(values, kind.__members__, strict=True))
        for spec in schema.get("$defs", {}).values():
            is_its = spec.get("title") == kind.__name__ and spec.get("enum") == values
            if is_its and spec.get("type") != "string" and legend not in spec.get("description", ""):
                spec["description"] = f"{spec.get('description', '')}\n{legend}".strip()


def _enums(node: Any) -> Iterator[type[enum.Enum]]:
    if isinstance(node, list | tuple):
        for item in node:
            yield from _enums(item)
    elif isinstance(node, dict) and node.get("type") == "enum" and "cls" in node:
        yield node["cls"]
    elif isinstance(node, dict):
        yield from _enums([value for key, value in node.items() if key != "default"])
