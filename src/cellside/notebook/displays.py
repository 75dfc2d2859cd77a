"""What IPython can display, as wire nodes."""

import base64
import contextlib
import weakref
from functools import cache
from typing import Any

from ..thread.base import JsonObject
from ..tools import visuals
from ..tools.shapes import as_json
from .kernel import current_shell

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
_holders: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
"""The Output widgets that were made only to hold a display."""


def bundle_of(value: object) -> tuple[JsonObject, JsonObject]:
    """A MIME bundle and its metadata. Both are empty for an object that displayed itself."""
    shell = current_shell()
    figure = visuals.figure_of(value)
    data, metadata = (shell.display_formatter if shell else _formatter()).format(figure or value)
    if (
        figure is not None
        and not any(kind in data for kind in _IMAGES)
        and (image := visuals.image_of(figure))
    ):
        data = {**data, image[0]: image[1]}
    return data, metadata


@cache
def _formatter() -> Any:
    from IPython.core.formatters import DisplayFormatter

    formatter: Any = DisplayFormatter()
    formatter.ipython_display_formatter.enabled = False  # With no shell, it would print.
    return formatter


def as_output(data: JsonObject, metadata: JsonObject) -> JsonObject:
    """A bundle in the notebook's own format."""
    plain = {
        kind: base64.b64encode(value).decode() if isinstance(value, bytes) else as_json(value)
        for kind, value in data.items()
    }
    return {"output_type": "display_data", "data": plain, "metadata": as_json(metadata)}


def widget_node(widget: Any) -> JsonObject:
    if widget.comm is None:
        return stream_node("stdout", f"This {type(widget).__name__} has been closed.")
    return {"$type": "Widget", "model_id": widget.model_id}


def stream_node(name: str, text: str) -> JsonObject:
    return {"$type": "Stream", "name": name, "text": text}


def display_node(output: JsonObject) -> JsonObject:
    """Text and images are ours to draw. The rest goes to the host's renderers, through an Output widget."""
    data = output["data"]
    if WIDGET_VIEW in data:
        return {"$type": "Widget", "model_id": data[WIDGET_VIEW]["model_id"]}
    if data.keys() <= {"text/plain", *_IMAGES}:
        return picture_node(output)
    from ipywidgets import Output

    holder = Output(outputs=(output,))
    _holders[holder.model_id] = holder
    return widget_node(holder)


def release(node: JsonObject) -> None:
    """Close what `display_node` made for a node that is no longer shown."""
    if (holder := _holders.pop(node.get("model_id", ""), None)) is not None:
        holder.layout.close()
        holder.close()


def picture_node(output: JsonObject) -> JsonObject:
    """A bundle as something that needs no kernel: an image, HTML for a sandbox, Markdown or text."""
    data = output["data"]
    kind = next((kind for kind in (*_IMAGES, "text/html", "text/markdown") if kind in data), "text/plain")
    node = {"$type": "Display", "media_type": kind, "content": str(data.get(kind, ""))}
    if kind in _IMAGES:
        node["alt"] = str(data.get("text/plain", "Image"))
        with contextlib.suppress(KeyError, TypeError):
            node["width"] = output["metadata"][kind]["width"]
    return node


def image_in(output: JsonObject) -> visuals.Image | None:
    kind = next((kind for kind in ("image/png", "image/jpeg") if kind in output["data"]), None)
    return (kind, output["data"][kind].replace("\n", "")) if kind else None
