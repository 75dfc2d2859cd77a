"""Tool schemas in a form that survives each provider's rules and LiteLLM's conversions.

A rewritten schema may allow more than the original. Arguments are validated against the original.
"""

import json
from collections.abc import Callable
from typing import Any

from .route import Route

Schema = dict[str, Any]

UNIONS = ("anyOf", "oneOf", "allOf")
TYPED_BY = ("type", "$ref", "enum", "const", "properties", "items", *UNIONS)
# Gemini's dialect drops these, so the model has to read them in the description.
GEMINI_DROPS = ("exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems", "additionalProperties")


def prepare_tool(tool: dict[str, Any], route: Route) -> dict[str, Any]:
    """A function tool with a portable schema. Its other keys, and provider tools, pass through."""
    if not isinstance(tool.get("function"), dict):
        return tool
    function = dict(tool["function"])
    schema = _rewrite(_object_root(function.get("parameters") or {}), _give_items)
    function["parameters"] = _rewrite(schema, _for_gemini) if route.is_gemini else schema
    if route.responses and "strict" not in tool:
        # Responses is strict unless told otherwise, which makes optional parameters required.
        function.setdefault("strict", False)
    return {**tool, "function": function}


def _object_root(schema: Schema) -> Schema:
    """Providers want a plain object at the top. They refuse a reference or a union there, or empty it."""
    return {**_flatten(schema, schema, frozenset()), "type": "object"}


def _flatten(node: Schema, root: Schema, seen: frozenset[str]) -> Schema:
    node = dict(node)
    if isinstance(reference := node.pop("$ref", None), str) and reference not in seen:
        return _flatten({**_follow(reference, root), **node}, root, seen | {reference})
    choices = {name: [schema] for name, schema in node.get("properties", {}).items()}
    required = list(node.get("required", ()))
    for union in UNIONS:
        branches = [
            _flatten(branch, root, seen) for branch in node.pop(union, ()) if isinstance(branch, dict)
        ]
        for branch in branches:
            for name, schema in branch["properties"].items():
                if schema not in choices.setdefault(name, []):
                    choices[name].append(schema)
            required += [
                name
                for name in branch.get("required", ())
                if union == "allOf" or all(name in other.get("required", ()) for other in branches)
            ]
        if branches:
            node.pop("discriminator", None)
    node["properties"] = {
        name: found[0] if len(found) == 1 else {"anyOf": found} for name, found in choices.items()
    }
    if required:
        node["required"] = list(dict.fromkeys(required))
    return node


def _follow(reference: str, root: Schema) -> Schema:
    node: Any = root
    for step in reference.removeprefix("#").split("/")[1:]:
        node = node.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
    return node if isinstance(node, dict) and reference.startswith("#") else {}


def _rewrite(node: Any, change: Callable[[Schema], Schema]) -> Any:
    """A copy with `change` applied to every schema in it, innermost first. Defaults and examples are data."""
    if isinstance(node, list):
        return [_rewrite(item, change) for item in node]
    if not isinstance(node, dict):
        return node
    node = dict(node)
    for key in ("properties", "$defs", "definitions"):
        if isinstance(node.get(key), dict):
            # `true` is a schema that allows anything, and LiteLLM's conversions expect a dict.
            node[key] = {
                name: _rewrite({} if child is True else child, change) for name, child in node[key].items()
            }
    for key in ("items", "prefixItems", "additionalProperties", *UNIONS):
        if key in node:
            node[key] = _rewrite(node[key], change)
    return change(node)


def _give_items(node: Schema) -> Schema:
    """OpenAI refuses an array without `items`, which is how a tuple is written."""
    kind = node.get("type")
    if not (kind == "array" or (isinstance(kind, list) and "array" in kind)) or isinstance(
        node.get("items"), dict
    ):
        return node
    members = node["items"] if isinstance(node.get("items"), list) else node.get("prefixItems", [])
    distinct = [member for at, member in enumerate(members) if member not in members[:at]]
    node["items"] = {"anyOf": distinct} if len(distinct) > 1 else next(iter(distinct), {})
    return node


def _for_gemini(node: Schema) -> Schema:
    notes = {key: node[key] for key in GEMINI_DROPS if not isinstance(node.get(key, False), bool)}
    if "prefixItems" in node:
        notes["prefixItems"] = node.pop("prefixItems")
    if notes:
        node["description"] = f"{node.get('description', '')} Schema: {json.dumps(notes)}".strip()
    if not any(key in node for key in TYPED_BY):
        # LiteLLM would turn "anything" into "an object".
        scalars = [{"type": kind} for kind in ("string", "number", "boolean", "object")]
        node["anyOf"] = [
            *scalars,
            {"type": "array", "items": {"anyOf": [dict(scalar) for scalar in scalars]}},
        ]
    return node
