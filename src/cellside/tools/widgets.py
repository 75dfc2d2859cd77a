"""What a person sees of a widget. Nothing more may go to a model or into a file."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from .visuals import is_instance

_MOST_DESCRIBED = 20


def is_a(widget: object, *names: str) -> bool:
    return any(is_instance(widget, "ipywidgets", name) for name in names)


def is_hidden(widget: object) -> bool:
    layout = getattr(widget, "layout", None)
    return getattr(layout, "display", None) == "none" or getattr(layout, "visibility", None) == "hidden"


def shown_children(widget: Any) -> Sequence[Any]:
    if is_a(widget, "Stack"):
        return () if widget.selected_index is None else [widget.children[widget.selected_index]]
    return getattr(widget, "children", ())


def shows_value(widget: Any) -> bool:
    """Only of ipywidgets' own controls is it known what they show."""
    return (
        is_a(widget, "ValueWidget")
        and type(widget)._model_module.default_value == "@jupyter-widgets/controls"
        and not is_a(widget, "Password", "Image", "Audio", "Video")
    )


def shown_value(widget: Any) -> object:
    if is_a(widget, "FileUpload"):
        return [file["name"] for file in widget.value]
    # A selection shows its label. Its value can be any object.
    return widget.label if widget.has_trait("label") else widget.value


def describe_controls(widget: Any) -> str:
    return "; ".join(
        f"{type(child).__name__} {child.description!r} = {shown_value(child)!r:.80}"
        for child in islice(_shown(widget), _MOST_DESCRIBED)
        if getattr(child, "description", "") and shows_value(child)
    )


def _shown(widget: Any) -> Iterator[Any]:
    if not is_hidden(widget):
        yield widget
        for child in shown_children(widget):
            yield from _shown(child)
