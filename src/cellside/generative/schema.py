"""The vocabulary as a model reads it.

One object schema lists every prop, and the description says which component takes which. A union of
thirty schemas would cost several times the tokens, and providers refuse one at the root. The reserved
keys go without their "$", which Anthropic refuses in a property's name; both spellings are read.
"""

from typing import Any, get_args

from .. import ui
from ..thread.base import JsonObject
from ..ui.conditions import Operator
from ..ui.content import IconName
from ..ui.node import Container, Tone
from ..ui.sources import Aggregate, Period

RESERVED = ("type", "key", "action")
DATA_PROPS = ("data", "column")

_TEXT: JsonObject = {"type": "string"}
_NUMBER: JsonObject = {"type": "number"}
_FLAG: JsonObject = {"type": "boolean"}


def _list(items: JsonObject) -> JsonObject:
    return {"type": "array", "items": items}


def _one_of(*literals: Any) -> JsonObject:
    return {"type": "string", "enum": list(dict.fromkeys(v for kind in literals for v in get_args(kind)))}


def _field(kind: type[ui.Node], name: str) -> Any:
    return kind.model_fields[name].annotation


def built_in_props() -> dict[str, JsonObject]:
    """The type of every prop, whichever component has it."""
    scalar = {"anyOf": [_TEXT, _NUMBER, _FLAG]}
    condition = {
        "type": "object",
        "properties": {
            "column": _TEXT,
            "op": _one_of(Operator),
            "value": {"anyOf": [_TEXT, _NUMBER, _FLAG, _list(_TEXT)]},
        },
    }
    texts = (
        "text title subtitle label detail name placeholder language src alt submit_label "
        "data column x color sort_by"
    )
    return {
        **dict.fromkeys(texts.split(), _TEXT),
        "value": scalar,
        **{bound: {"anyOf": [_NUMBER, _TEXT]} for bound in ("min", "max")},
        **dict.fromkeys("step level gap padding height limit bins decimals page_size".split(), _NUMBER),  # noqa: SIM905
        **dict.fromkeys(["bold", "required", "disabled", "descending", "stacked", "horizontal"], _FLAG),
        **dict.fromkeys(["options", "labels", "columns", "group_by", "y"], _list(_TEXT)),
        "tone": _one_of(Tone),
        "variant": _one_of(_field(ui.Button, "variant")),
        "align": _one_of(_field(ui.Col, "align")),
        "justify": _one_of(_field(ui.Row, "justify")),
        "kind": _one_of(_field(ui.Chart, "kind"), _field(ui.Input, "kind")),
        "aggregate": _one_of(Aggregate),
        "period": _one_of(Period),
        "where": _list(condition),
        "rows": _list(_list({"anyOf": [_TEXT, _NUMBER]})),
    }


def props_of(kind: type[ui.Node]) -> list[str]:
    """The props that a model may write, the required ones first."""
    fields = kind.model_fields
    names = [n for n in fields if n not in ("key", "children", "submit") and not n.startswith("on_")]
    names.sort(key=lambda name: not fields[name].is_required())
    if "data" in fields:
        names.insert(1, "rows")
    if kind is ui.Fact:
        names += ["data", "column", "aggregate", "where"]
    return names


def callback_of(kind: type[ui.Node]) -> str | None:
    """The prop that an action fills."""
    return next((name for name in kind.model_fields if name.startswith("on_")), None)


def signature(kind: type[ui.Node], *, has_data: bool, has_actions: bool) -> str:
    """Such as "Card(title, subtitle, children)", with a star on what is required."""
    names = props_of(kind)
    if not has_data:
        unusable = (*DATA_PROPS, "aggregate", "where") if kind is ui.Fact else DATA_PROPS
        names = [name for name in names if name not in unusable]
    fields = kind.model_fields
    optional = {"data", "value"} if has_data else {"data"}  # Each has an alternative.
    names = [n + "*" * (n in fields and fields[n].is_required() and n not in optional) for n in names]
    names += ["action"] * bool(has_actions and callback_of(kind)) + ["children"] * issubclass(kind, Container)
    return f"{kind.__name__}({', '.join(names)})"


GUIDE = f"""\
Notes:
- Row wraps and shares its width, so use it for Facts or Cards side by side. Tabs has a child per label.
- Icon names: {" ".join(get_args(IconName))}.
- Input kind: text, multiline or number. Dates are YYYY-MM-DD. Progress max defaults to 1.
- A Form submits its controls by name (default: the label) and adds its own Submit button.
- Table and Chart take literal data as columns (headings) and rows. where filters, and \
takes 2024, 2024-03 or 2024-03-31 for all of that time; sort_by, descending and \
limit rank. Table: group_by with aggregate summarises columns. Chart kind: bar, line, area, sparkline, \
scatter or histogram (x only). x, y and color (splits into series) are column names; aggregate combines y \
per x; without y, rows are counted; period groups dates.
- Text is never HTML."""
