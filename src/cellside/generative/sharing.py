"""`share`: a widget that the model and the person both hold."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from traitlets import HasTraits, TraitError

from ..thread.base import JsonObject
from ..tools.declare import tool
from ..tools.parameters import Arguments
from ..tools.reading import cut
from ..tools.tool import Tool
from ..tools.visuals import is_instance
from . import traits as json_traits

_LONGEST_STATE = 8_000
_RISKY = {
    "Password": "its value is a secret",
    "HTML": "the model could put any HTML on the page",
    "HTMLMath": "the model could put any HTML on the page",
}


def share(
    widget: HasTraits,
    *,
    name: str | None = None,
    description: str | None = None,
    traits: Iterable[str] | None = None,
) -> Tool:
    """A tool with which the model reads and sets a widget. It learns of the person's changes by itself.

    Args:
        widget: Any ipywidget or anywidget.
        name: The tool's name. By default "update_" and the widget's description, or its class.
        description: What the widget controls, for the model.
        traits: The traits to share. By default `value`, or an anywidget's own synced traits.
    """
    if not isinstance(widget, HasTraits):
        raise TypeError(f"share takes an ipywidget or an anywidget, not {type(widget).__name__}.")
    label = str(getattr(widget, "description", "") or "").strip().rstrip(":") or type(widget).__name__
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower())
    shared = _SharedTraits(widget, _chosen(widget, traits), label)
    declared = tool(
        shared.update,
        name=name or "_".join(["update", *(words or ["widget"])])[:64],
        description=(
            f"{description or f'The {type(widget).__name__} {label!r} in the notebook.'}\n"
            "The user sees this widget and may change it too. Give only what should change, or nothing to "
            "read it. The result is its state afterwards, which may be clamped to its bounds."
        ),
        parameters=shared,
        render_text=(
            f"Updating {label}",
            lambda call: shared.caption(call.args) if call.done else f"Update {label}",
        ),
    )
    return replace(declared, context=shared.state)


def _chosen(widget: HasTraits, given: Iterable[str] | None) -> list[str]:
    kind = type(widget).__name__
    public = [name for name in widget.trait_names() if not name.startswith("_")]
    if given is not None:
        names = [given] if isinstance(given, str) else list(dict.fromkeys(given))
        if unknown := [name for name in names if not widget.has_trait(name)]:
            raise ValueError(f"{kind} has no trait {unknown[0]!r}. It has: {', '.join(public)}.")
    elif risk := next((why for cls, why in _RISKY.items() if is_instance(widget, "ipywidgets", cls)), None):
        raise ValueError(
            f"This {kind} is not shared by default, because {risk}. To allow it, pass traits=['value']."
        )
    elif is_instance(widget, "anywidget", "AnyWidget"):
        from ipywidgets import DOMWidget

        inherited = DOMWidget.class_trait_names()
        names = [name for name in public if name not in inherited and widget.trait_metadata(name, "sync")]
    else:
        names = ["value"] * widget.has_trait("value")
    if not names:
        raise ValueError(f"Say what to share of this {kind} with traits=[...]. It has: {', '.join(public)}.")
    return names


class _SharedTraits:
    """The tool's parameters and body."""

    def __init__(self, widget: HasTraits, names: list[str], label: str) -> None:
        self._widget = widget
        self._names = names
        self._label = label
        self._writable = [name for name in names if not widget.traits()[name].read_only]

    @property
    def schema(self) -> JsonObject:
        properties = {name: json_traits.schema_for(self._widget, name) for name in self._writable}
        return {"type": "object", "properties": properties}

    def validate(self, raw: JsonObject) -> Arguments:
        if unknown := [name for name in raw if name not in self._writable]:
            raise ValueError(
                f"{unknown[0]!r} can't be set. These can: {', '.join(self._writable) or 'none'}."
            )
        return Arguments(raw, raw)

    def state(self) -> str:
        values = {name: json_traits.read(self._widget, name) for name in self._names}
        return cut(f"{self._label} is now {json.dumps(values, ensure_ascii=False)}", _LONGEST_STATE)

    def caption(self, args: JsonObject) -> str:
        return f"{'Updated' if args else 'Read'} {self._label}"

    def update(self, /, **values: Any) -> str:
        widget = self._widget
        if getattr(widget, "comm", True) is None:
            raise ValueError(f"The widget {self._label!r} has been closed.")
        # A value can only be chosen from options that are already in place.
        names = sorted(values, key=lambda name: name != "options")
        before = {name: getattr(widget, name) for name in names}
        try:
            if "options" in values:
                if widget.has_trait("index"):
                    before["index"] = widget.index  # type: ignore[attr-defined]
                widget.set_trait(*json_traits.change(widget, names.pop(0), values["options"]))
            changes = [json_traits.change(widget, name, values[name]) for name in names]
            # Held, so that `min`, `max` and `value` are checked against each other's new values.
            with widget.hold_trait_notifications():
                for name, value in changes:
                    setattr(widget, name, value)
        except (TraitError, ValueError) as error:
            if "options" in values:
                for name, value in before.items():
                    setattr(widget, name, value)
            raise ValueError(f"{str(error).rstrip('.')}. {self.state()}") from None
        return self.state()
