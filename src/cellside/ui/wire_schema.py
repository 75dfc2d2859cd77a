"""The JSON Schema of wire nodes, from which the view's types are generated."""

from typing import Any

from cellside.ui import COMPONENTS
from cellside.ui.content import Placeholder
from cellside.ui.data import Chart, Table
from cellside.ui.node import Container, Node
from cellside.ui.plots import Plot
from cellside.ui.tables import Sheet


def wire_schema() -> dict[str, Any]:
    computed: dict[type[Node], Any] = {Table: Sheet, Chart: Plot}
    definitions: dict[str, Any] = {
        "WireNode": {
            "type": "object",
            "properties": {"$type": {"type": "string"}, "$key": {"type": "string"}},
            "required": ["$type"],
            "additionalProperties": True,
        }
    }
    kinds: list[type[Node]] = [*COMPONENTS.values(), Placeholder]
    for kind in kinds:
        schema = computed.get(kind, kind).model_json_schema(mode="serialization")
        definitions |= schema.pop("$defs", {})
        props = {"$type": {"const": kind.wire_type}, "$key": {"type": "string"}, **schema["properties"]}
        if kind is Table or any(name.startswith("on_") for name in kind.model_fields):
            props["$action"] = {"type": "string"}
        if issubclass(kind, Container):
            props["children"] = {"type": "array", "items": {"$ref": "#/$defs/WireNode"}}
        definitions[f"{kind.wire_type}Node"] = {
            "type": "object",
            "properties": props,
            "required": ["$type", *schema.get("required", [])],
            "additionalProperties": False,
        }
    for definition in definitions.values():
        for prop in definition["properties"].values():
            for noise in ("title", "minItems"):  # Each would become a type of its own.
                prop.pop(noise, None)
    refs = [{"$ref": f"#/$defs/{kind.wire_type}Node"} for kind in kinds]
    return {"title": "UiNode", "anyOf": refs, "$defs": definitions}
