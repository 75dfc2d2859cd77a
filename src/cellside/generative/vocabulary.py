"""What one generative tool offers: the built-in components, and the user's data, components and actions."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .. import ui
from ..thread.base import JsonObject
from ..tools.functions import Function
from ..tools.parameters import signature_parameters
from ..ui.frames import as_frame, is_lazy
from ..ui.opening import open_source
from ..ui.summaries import column_types
from . import schema

Functions = Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]]


class Component:
    """A user's function that makes part of a layout from typed props."""

    def __init__(self, name: str, call: Callable[..., Any]) -> None:
        self.function = function = Function(call)
        if name in ui.COMPONENTS:
            raise ValueError(f"The component {name!r} has the name of a built-in one. Rename it.")
        if function.is_async or function.context:
            raise TypeError(
                f"The component {name!r} is drawn, not run: use a plain `def` with no ToolContext."
            )
        own = [parameter for parameter in function.parameters if parameter.name != "children"]
        if taken := [parameter.name for parameter in own if parameter.name in schema.RESERVED]:
            raise ValueError(
                f"The component {name!r} has a parameter {taken[0]!r}, which nodes reserve. Rename it."
            )
        self.takes_children = len(own) < len(function.parameters)
        try:
            self.parameters = signature_parameters(function, own, {})
        except TypeError as error:
            raise TypeError(f"Component {name!r}: {error}") from None
        required = self.parameters.schema.get("required", ())
        props = [prop + "*" * (prop in required) for prop in self.parameters.schema["properties"]]
        props += ["children"] * self.takes_children
        self.description = f"{name}({', '.join(props)}) {' '.join(function.doc.split())}".strip()


class Vocabulary:
    """Names are only ever looked up here, so nothing else in the notebook can be reached."""

    def __init__(self, data: Mapping[str, Any] | None, components: Functions, actions: Functions) -> None:
        if data is not None and not (isinstance(data, Mapping) and all(isinstance(n, str) for n in data)):
            raise TypeError('data= takes a dict from name to DataFrame, such as {"sales": df}.')
        self.data = {name: _table(name, table) for name, table in (data or {}).items()}
        self.components = {name: Component(name, f) for name, f in _named("components", components).items()}
        self.actions = _named("actions", actions)

    def schema(self) -> JsonObject:
        """The root node's JSON Schema, which its children share."""
        props = schema.built_in_props()
        if self.data:
            props["data"] = {"type": "string", "enum": list(self.data)}
        else:
            props = {name: kind for name, kind in props.items() if name not in schema.DATA_PROPS}
        if self.actions:
            props["action"] = {"type": "string", "enum": list(self.actions)}
        definitions: JsonObject = {}
        for name, component in self.components.items():
            own = _prefix_refs(component.parameters.schema, f"{name}_")
            definitions |= {f"{name}_{key}": value for key, value in own.get("$defs", {}).items()}
            for prop, kind in own["properties"].items():
                kind.pop("default", None)  # It would seem to hold for every component with this prop.
                props[prop] = _either(props[prop], kind) if prop in props else kind
        node = {
            "type": "object",
            "properties": {
                "type": {"type": "string", "enum": [*ui.COMPONENTS, *self.components]},
                **props,
                "children": {"type": "array", "items": {"$ref": "#/$defs/node"}},
            },
            "required": ["type"],
        }
        return {**node, "$defs": {"node": node, **definitions}}

    def describe(self) -> str:
        """The components and what they can name. Of the data it gives columns and types, and no values."""
        offered = {"has_data": bool(self.data), "has_actions": bool(self.actions)}
        lines = [
            "The arguments are the root node. A node is flat: type first, then its own props "
            "(* is required), then children, a list of nodes at any depth.",
            " ".join(schema.signature(kind, **offered) for kind in ui.COMPONENTS.values()),
            *(component.description for component in self.components.values()),
            schema.GUIDE,
        ]
        if self.data:
            lines.append(
                "Data. In a Table, a Chart or a Fact (with column and aggregate, in place of value), "
                "name one of these as data. The numbers are computed for you: never retype or guess them."
            )
            lines += [f"- {name}, {_shape(table)}" for name, table in self.data.items()]
        if self.actions:
            lines.append("Actions. Each gets its control's value, or its Form's values by name.")
            for name, handler in self.actions.items():
                doc = " ".join((inspect.getdoc(handler) or "").split()) if inspect.isroutine(handler) else ""
                lines.append(f"- {name}: {doc}" if doc else f"- {name}")
        return "\n".join(lines)


def _table(name: str, table: Any) -> Any:
    if (frame := as_frame(table)) is not None:
        # A lazy frame is collected once. An eager one is read at each call, so changes to it show.
        return frame if is_lazy(table) else table
    try:
        if not isinstance(table, list | tuple | Mapping):
            raise ValueError(
                f"expected a DataFrame, a list of dicts or a dict of lists, not {type(table).__name__}"
            )
        open_source(table)
    except ValueError as error:
        raise TypeError(f"data[{name!r}] is no table: {error}.") from None
    return table


def _shape(table: Any) -> str:
    source, frame = open_source(table), as_frame(table)
    listed = frame is None and ", ".join(f"{name} ({source.kind(name)})" for name in source.names[:60])
    return f"{source.height:,} rows: {listed if frame is None else column_types(frame)}"


def _named(what: str, functions: Functions) -> dict[str, Callable[..., Any]]:
    if callable(functions) or isinstance(functions, str) or not isinstance(functions, Iterable):
        raise TypeError(f"{what}= takes a list of functions, or a dict of them by name.")
    pairs = (
        functions.items()
        if isinstance(functions, Mapping)
        else [(getattr(f, "__name__", ""), f) for f in functions]
    )
    named: dict[str, Callable[..., Any]] = {}
    for name, function in pairs:
        if not callable(function):
            raise TypeError(f"{what}= holds {function!r}, which is no function.")
        if not isinstance(name, str) or name in ("", "<lambda>") or name in named:
            raise ValueError(
                f"{what}= needs a distinct name for {function!r}. Pass a dict: {{'name': function}}."
            )
        named[name] = function
    return named


def _prefix_refs(part: Any, prefix: str) -> Any:
    """A copy whose definitions can't collide with those of another component."""
    if isinstance(part, dict):
        return {key: _prefix_refs(value, prefix) for key, value in part.items()}
    if isinstance(part, list):
        return [_prefix_refs(item, prefix) for item in part]
    return part.replace("#/$defs/", f"#/$defs/{prefix}", 1) if isinstance(part, str) else part


def _either(first: JsonObject, second: JsonObject) -> JsonObject:
    options = [*first.get("anyOf", [first]), *second.get("anyOf", [second])]
    distinct = [option for at, option in enumerate(options) if option not in options[:at]]
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}
