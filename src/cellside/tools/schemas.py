"""What is taken out of a schema, and put into it, before a model sees it."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..models.secrets import URL_SECRET
from ..thread.base import JsonObject, leaves
from .shapes import MASK, as_json

_SECRET = re.compile(
    r"(secret|passw(or)?d|passphrase|credential|authorization|cookie)s?(?![a-z])"
    r"|(api|access|auth|bearer|private|refresh|session)[_-]?(key|token)|^token$",
    re.IGNORECASE,
)
# `key` may as well be a sort key or a file's name, which a gate must show. So its value has to look the part.
_MAYBE_SECRET = re.compile(r"(key|token)s?(?![a-z])", re.IGNORECASE)
_RANDOM = re.compile(r"^(sk|pk|hf|gh[a-z]|xox[a-z])[-_]|(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}", re.IGNORECASE)
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")


def is_secret(name: str, value: Any) -> bool:
    if not (value and isinstance(value, str)):
        return False
    looks_like_a_key = _MAYBE_SECRET.search(name) and _RANDOM.search(value)
    return bool(looks_like_a_key or _SECRET.search(name) or URL_SECRET.search(value))


def names_a_secret(schema: Any) -> bool:
    if isinstance(schema, dict):
        is_named = any(_SECRET.search(key) or _MAYBE_SECRET.search(key) for key in map(str, schema))
        return is_named or names_a_secret([*schema.values()])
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
        elif not any(unwanted(*leaf) for leaf in leaves(value, name)):
            kept[key] = value
    return kept


def without_secrets(shown: JsonObject, sent: JsonObject) -> JsonObject:
    """Arguments as JSON, with the secrets that defaults put there masked: they are saved, and may be sent."""
    written = {leaf for _, leaf in leaves(sent) if isinstance(leaf, str)}

    def masked(value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {key: masked(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [masked(item, name) for item in value]
        return MASK if is_secret(name, value) and value not in written else value

    return {name: masked(value, name) for name, value in shown.items()}


def name_enum_values(schema: JsonObject, core_schema: Any) -> None:
    """Say what the numbers of an enum stand for. pydantic gives only `[1, 2]`."""
    for kind in (node["cls"] for node in _nodes(core_schema, "enum")):
        values = [as_json(member.value) for member in kind.__members__.values()]
        legend = ", ".join(f"{value} = {name}" for value, name in zip(values, kind.__members__, strict=True))
        for spec in schema.get("$defs", {}).values():
            is_its = spec.get("title") == kind.__name__ and spec.get("enum") == values
            if is_its and spec.get("type") != "string" and legend not in spec.get("description", ""):
                spec["description"] = f"{spec.get('description', '')}\n{legend}".strip()


def parses_times_itself(core_schema: Any) -> bool:
    """Whether a validator of the user's gets a date or a time before pydantic reads it."""
    early = _nodes(core_schema, "function-before", "function-wrap")
    return any(any(_nodes(node, "date", "datetime", "time")) for node in early)


def _nodes(node: Any, *types: str) -> Iterator[JsonObject]:
    """The outermost parts of a pydantic core schema that have one of these types."""
    if isinstance(node, list | tuple):
        for item in node:
            yield from _nodes(item, *types)
    elif isinstance(node, dict) and node.get("type") in types:
        yield node
    elif isinstance(node, dict):
        yield from _nodes([value for key, value in node.items() if key != "default"], *types)
