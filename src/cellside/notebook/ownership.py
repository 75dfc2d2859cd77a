"""Which widgets a card must close, and when. Widgets that were made elsewhere are never closed."""

import weakref
from collections.abc import Iterable, Iterator, MutableSet
from typing import Any

from ..thread.base import JsonObject
from ..tools.visuals import is_instance, is_widget
from .displays import WIDGET_VIEW

_ever_shown: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
"""By any card, since what one tool makes may show in a data part, or in output that it later clears."""


class Widgets(MutableSet[Any]):
    """A set by identity. Some widgets, such as plotly's, compare by value and have no hash."""

    def __init__(self, widgets: Iterable[Any] = ()) -> None:
        self._by_id = {id(widget): widget for widget in widgets}

    def __contains__(self, widget: object) -> bool:
        return id(widget) in self._by_id

    def __iter__(self) -> Iterator[Any]:
        return iter(list(self._by_id.values()))

    def __len__(self) -> int:
        return len(self._by_id)

    def add(self, widget: Any) -> None:
        self._by_id[id(widget)] = widget

    def discard(self, widget: Any) -> None:
        self._by_id.pop(id(widget), None)


def find_widget(model_id: str) -> Any:
    from ipywidgets import widget_serialization

    found = widget_serialization["from_json"](f"IPY_MODEL_{model_id}", None)
    return found if is_widget(found) else None


def widgets_in(nodes: Iterable[JsonObject]) -> Iterator[Any]:
    for node in nodes:
        if node["$type"] == "Widget" and (widget := find_widget(node["model_id"])) is not None:
            yield widget
        yield from widgets_in(node.get("children", ()))


def reachable(roots: Iterable[Any]) -> Widgets:
    """The widgets, with their children, layouts and styles."""
    found = Widgets()
    pending = list(roots)
    while pending:
        value = pending.pop()
        if isinstance(value, list | tuple):
            pending += value
        elif isinstance(value, dict):
            view = value.get(WIDGET_VIEW)
            pending += [find_widget(view["model_id"])] if view else value.values()
        elif is_widget(value) and value not in found:
            found.add(value)
            pending += (
                getattr(value, key)
                for key in value.keys
                if key == "outputs" or value.trait_metadata(key, "to_json")
            )
    return found


def note_shown(nodes: Iterable[JsonObject]) -> None:
    _ever_shown.update((id(widget), widget) for widget in widgets_in(nodes))


class Ownership:
    def __init__(self) -> None:
        self.by_tool = Widgets()
        """Closed with the card, but only if a card showed them: a tool may make widgets for elsewhere."""
        self.by_render = Widgets()
        """Closed once a later tree is without them."""
        self.kept = Widgets()

    def drawn(self, nodes: list[JsonObject], made: Widgets) -> None:
        note_shown(nodes)
        if self.by_render:
            for widget in self.by_render - reachable([*widgets_in(nodes), *self.kept]):
                self.by_render.discard(widget)
                widget.close()
        self.by_render |= made

    def close(self, also_shown: Iterable[Any]) -> None:
        roots = [*also_shown, *self.by_render, *(w for w in self.by_tool if id(w) in _ever_shown)]
        shown = reachable([*roots, *self.kept]) & self.by_tool if self.by_tool else Widgets()
        links = [
            widget
            for widget in self.by_tool
            if is_instance(widget, "ipywidgets.widgets.widget_link", "Link") and widget.source[0] in shown
        ]
        for widget in [*shown, *links, *self.by_render, *self.kept]:
            widget.close()
        self.by_tool, self.by_render, self.kept = Widgets(), Widgets(), Widgets()
