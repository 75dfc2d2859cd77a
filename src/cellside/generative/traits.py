"""A widget's traits as JSON: their schemas, their values, and the way back."""

from collections.abc import Mapping
from datetime import date, datetime, time
from enum import Enum
from typing import Any

import traitlets

from ..thread.base import JsonObject
from ..tools.shapes import as_json

_SCALARS: list[tuple[Any, str]] = [
    (traitlets.Bool, "boolean"),
    (traitlets.Int, "integer"),
    (traitlets.Float, "number"),
    (traitlets.Unicode, "string"),
    (traitlets.Dict, "object"),
]
_TIMES: dict[Any, str] = {datetime: "date-time", date: "date", time: "time"}
_ANY_SCALAR: JsonObject = {"anyOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]}
_MOST_OPTIONS = 200


def _labels(widget: Any, name: str) -> list[str] | None:
    """A selection's value may be any Python object, so the model deals in the labels that the person sees."""
    if name != "value" or not all(widget.has_trait(trait) for trait in ("options", "label", "index")):
        return None
    options = widget.options
    pairs = not isinstance(options, Mapping) and all(
        isinstance(o, list | tuple) and len(o) == 2 for o in options
    )
    return [str(option[0] if pairs else option) for option in options]


def schema_for(widget: Any, name: str) -> JsonObject:
    """With the widget's bounds and options as they are now."""
    trait = widget.traits()[name]
    if (labels := _labels(widget, name)) is not None:
        schema: JsonObject = {"type": "string"}
        if 0 < len(labels) <= _MOST_OPTIONS and all(labels):
            schema["enum"] = list(dict.fromkeys(labels))
        if isinstance(widget.label, tuple):
            schema = {"type": "array", "items": schema}
    else:
        schema = _schema(trait, getattr(widget, name))
        bounded = schema.get("items", schema)
        if name == "value" and bounded.get("type") in ("integer", "number"):
            # A log slider's min and max are exponents.
            base = getattr(widget, "base", None)
            for key, bound in (("minimum", "min"), ("maximum", "max")):
                if isinstance(limit := getattr(widget, bound, None), int | float) and abs(limit) < 1e300:
                    bounded[key] = base**limit if base else limit
    return schema | ({"description": trait.help} if trait.help else {})


def _schema(trait: Any, sample: object) -> JsonObject:
    if isinstance(trait, traitlets.Enum | traitlets.UseEnum):
        values = (
            list(trait.values or ())
            if isinstance(trait, traitlets.Enum)
            else list(trait.enum_class.__members__)
        )
        if all(isinstance(value, str) and value for value in values):
            return {"type": "string", "enum": values}
        return _schema(None, values[0]) | {"title": f"One of {as_json(values)}"}
    for kind, name in _SCALARS:
        if isinstance(trait, kind):
            return {"type": name}
    if form := _TIMES.get(getattr(trait, "klass", None)):
        return {"type": "string", "format": form}
    sample = sample.tolist() if hasattr(sample, "tolist") else sample
    if isinstance(trait, traitlets.Container) or isinstance(sample, list | tuple | set):
        item = getattr(trait, "_trait", None) or next(iter(getattr(trait, "_traits", None) or ()), None)
        first = next(iter(sample), None) if isinstance(sample, list | tuple | set) else None
        return {"type": "array", "items": _schema(item, first)}
    # An untyped trait is described by what it holds. Providers refuse or misread a schema with no type.
    for kind, name in ((bool, "boolean"), (int | float, "number"), (str, "string"), (dict, "object")):
        if isinstance(sample, kind):
            return {"type": name}
    return dict(_ANY_SCALAR)


def read(widget: Any, name: str) -> Any:
    """The trait's value, in the form that `change` takes."""
    value = getattr(widget, "label" if _labels(widget, name) is not None else name)
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, set):
        value = sorted(value, key=str)
    return as_json(value.tolist() if hasattr(value, "tolist") else value)


def change(widget: Any, name: str, value: Any) -> tuple[str, Any]:
    """The trait to set and its Python value. The trait itself then validates it."""
    trait = widget.traits()[name]
    if (labels := _labels(widget, name)) is not None and value is not None:
        several = isinstance(widget.label, tuple)
        if several != isinstance(value, list):
            raise ValueError(f"{name} takes {'a list of options' if several else 'one option'}")
        chosen = [str(item) for item in (value if several else [value])]
        if missing := [label for label in chosen if label not in labels]:
            raise ValueError(
                f"{missing[0]!r} is not an option. They are: {', '.join(labels[:_MOST_OPTIONS])}"
            )
        places = tuple(labels.index(label) for label in chosen)
        return "index", places if several else places[0]
    kind = getattr(trait, "klass", None)
    if kind in _TIMES and isinstance(value, str):
        return name, kind.fromisoformat(value)  # type: ignore[union-attr]
    if isinstance(trait, traitlets.Int) and isinstance(value, float) and not value.is_integer():
        raise ValueError(f"{name} takes a whole number")  # A casting trait would cut it short unasked.
    if isinstance(trait, traitlets.Bool) and value is not None and not isinstance(value, bool):
        raise ValueError(f"{name} takes true or false")  # It would read "false" as true.
    return name, value
