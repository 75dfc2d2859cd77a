"""Which widgets a card must close, and when. Widgets that were made elsewhere are never closed."""

import weakref
from collections.abc import Iterable, Iterator
from typing import Any

from ..thread.base import JsonObject
from ..tools.visuals import is_instance, is_widget
from .displays import WIDGET_VIEW

_ever_shown: weakref.WeakSet[Any] = weakref.WeakSet()
"""By any card, since what one tool makes may show in a data part, or in output that it later clears."""


def find_widget(model_id: str) -> Any:
    from ipywidgets import widget_serialization

    found = widget_serialization["from_json"](f"IPY_MODEL_{model_id}", None)
    return found if is_widget(found) else None


def widgets_in(nodes: Iterable[JsonObject]) -> Iterator[Any]:
    for node in nodes:
        if node["$type"] == "Widget" and (widget := find_widget(node["model_id"])) is not None:
            yield widget
        yield from widgets_in(node.get("children", ()))


def reachable(roots: Iterable[Any]) -> set[Any]:
    """The widgets, with their children, layouts and styles."""
    found: set[Any] = set()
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
    _ever_shown.update(widgets_in(nodes))


class Ownership:
    def __init__(self) -> None:
        self.by_tool: set[Any] = set()
        """Closed with the card, but only if a card showed them: a tool may make widgets for elsewhere."""
        self.by_render: set[Any] = set()
        """Closed once a later tree is without them."""
        self.kept: set[Any] = set()
        self._roots: set[Any] = set()

    def drawn(self, nodes: list[JsonObject], made: set[Any]) -> None:
        roots = set(widgets_in(nodes))
        _ever_shown.update(roots)
        self._roots = roots
        gone = self.by_render - reachable(roots | self.kept) if self.by_render else set()
        self.by_render = (self.by_render - gone) | made
        _close(gone)

    def close(self, also_shown: Iterable[Any]) -> None:
        roots = [*self._roots, *also_shown, *(widget for widget in self.by_tool if widget in _ever_shown)]
        shown = reachable(roots) & self.by_tool if self.by_tool else set()
        links = {
            w
            for w in self.by_tool
            if is_instance(w, "ipywidgets.widgets.widget_link", "Link") and w.source[0] in shown
        }
        _close(shown | links | self.by_render | self.kept)
        self.by_tool, self.by_render, self.kept, self._roots = set(), set(), set(), set()


def _close(widgets: Iterable[Any]) -> None:
    for widget in widgets:
        widget.close()
