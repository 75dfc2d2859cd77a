"""Static pictures of what is live: widgets and apps, as nodes that need no kernel.

Only traits are read, and no code of the user's runs, so any thread will do.
"""

import base64
import re
from collections.abc import Iterable
from typing import Any

from ..notebook.displays import WIDGET_VIEW, picture_node, stream_node
from ..notebook.log import as_seen
from ..notebook.ownership import find_widget
from ..thread.base import JsonObject
from ..thread.file_reading import LIVE_NODES
from ..thread.messages import Message, Part
from ..tools.widgets import is_a, is_hidden, shown_children, shown_value, shows_value

_MAX_DEPTH = 30
_LONGEST_VALUE = 10_000
_SCRIPT = re.compile(r"<script\b", re.IGNORECASE)
_SCRIPTED_FIGURES = ("application/vnd.plotly", "application/vnd.vega", "application/vnd.bokeh")


class Pictures:
    """Keeps each widget's last picture, for when the widget has been closed."""

    def __init__(self) -> None:
        self._last: dict[str, list[JsonObject]] = {}

    def of(self, message: Message) -> Message:
        """The message as it looks now. One with nothing live in it comes back as the same object."""
        for index, part in enumerate(message.parts):
            if (part.type == "tool-call" or part.type == "data") and (still := self._part(part)) is not part:
                message = message.with_part(index, still)
        return message

    def _part(self, part: Any) -> Part:
        if part.card and _holds_live(part.card.nodes):
            part = part.but(card=part.card.but(nodes=[*map(self._node, part.card.nodes)]))
        if part.type == "tool-call" and part.output and _holds_live(part.output.values()):
            part = part.but(output={key: self._node(node) for key, node in part.output.items()})
        if part.type == "tool-call" and part.messages:
            nested = tuple(map(self.of, part.messages))
            if any(new is not old for new, old in zip(nested, part.messages, strict=True)):
                part = part.but(messages=nested)
        still: Part = part
        return still

    def _node(self, node: JsonObject) -> JsonObject:
        if node["$type"] == "App":
            note = _placeholder(f"The app “{node['title']}” was shown here.")
            return _one([note, {"$type": "Text", "text": node["text"]}] if node.get("text") else [note])
        if node["$type"] != "Widget":
            children = node.get("children", ())
            return {**node, "children": [*map(self._node, children)]} if _holds_live(children) else node
        id_ = node["model_id"]
        if (widget := find_widget(id_)) is not None:
            self._last[id_] = _picture(widget, 0)
        return _one(self._last.get(id_, [_placeholder("A widget was shown here.")]))


def _holds_live(nodes: Iterable[JsonObject]) -> bool:
    return any(node["$type"] in LIVE_NODES or _holds_live(node.get("children", ())) for node in nodes)


def _one(nodes: list[JsonObject]) -> JsonObject:
    """Exactly one node, since Tabs pairs its children with labels by position."""
    return nodes[0] if len(nodes) == 1 else {"$type": "Col", "children": nodes}


def _placeholder(text: str) -> JsonObject:
    return {"$type": "Placeholder", "text": text}


def _picture(widget: Any, depth: int) -> list[JsonObject]:
    try:
        if widget is None or is_hidden(widget):
            return []
        if depth < _MAX_DEPTH and (nodes := _known(widget, depth + 1)) is not None:
            return nodes
    except Exception:  # One odd widget must not keep a message out of the file.
        pass
    return [_placeholder(f"An interactive {type(widget).__name__} was shown here.")]


def _known(widget: Any, depth: int) -> list[JsonObject] | None:
    label = str(getattr(widget, "description", ""))
    if is_a(widget, "Password"):
        return [{"$type": "Input", "label": label or "Password", "placeholder": "Not saved"}]
    if is_a(widget, "Output"):
        return [node for output in widget.outputs for node in _output(output, depth)]
    if is_a(widget, "Stack"):
        return [node for child in shown_children(widget) for node in _picture(child, depth)]
    if is_a(widget, "Tab", "Accordion"):
        labels = [widget.get_title(at) or str(at + 1) for at in range(len(widget.children))]
        pages = [_one(_picture(child, depth)) for child in widget.children]
        return [{"$type": "Tabs", "labels": labels, "children": pages}] if pages else []
    if is_a(widget, "Box"):
        children = [node for child in widget.children for node in _picture(child, depth)]
        return [{"$type": "Row" if is_a(widget, "HBox") else "Col", "children": children}]
    if is_a(widget, "HTML", "HTMLMath"):
        return [picture_node({"data": {"text/html": widget.value}})] if widget.value else []
    if is_a(widget, "Label"):
        return [{"$type": "Text", "text": widget.value}]
    if is_a(widget, "Image") and widget.format in ("png", "jpeg", "jpg", "gif", "webp", "svg+xml"):
        kind = "jpeg" if widget.format == "jpg" else widget.format
        return [
            {"$type": "Image", "src": f"data:image/{kind};base64,{base64.b64encode(widget.value).decode()}"}
        ]
    if is_a(widget, "Button"):
        return [{"$type": "Button", "label": label or "Button"}]
    if is_a(widget, "Checkbox", "ToggleButton", "Valid"):
        return [{"$type": "Checkbox", "label": label, "value": bool(widget.value)}]
    if is_a(widget, "IntProgress", "FloatProgress"):
        done, total = widget.value - widget.min, widget.max - widget.min
        return [{"$type": "Progress", "label": label, "value": done, "max": total or 1}]
    if is_a(widget, "IntSlider", "FloatSlider") and widget.min < widget.max:
        bounds = {name: getattr(widget, name) for name in ("value", "min", "max")}
        return [{"$type": "Slider", "label": label, **bounds, "step": widget.step or 1}]
    if shows_value(widget):
        return [_field(label, shown_value(widget))]
    if isinstance(url := getattr(widget, "_data_url", None), str):  # An ipympl figure.
        return [{"$type": "Image", "src": url, "alt": "Figure"}]
    return None


def _field(label: str, value: object) -> JsonObject:
    text = (
        ", ".join(map(str, value)) if isinstance(value, list | tuple) else "" if value is None else str(value)
    )
    kind = "multiline" if "\n" in text else "text"
    return {"$type": "Input", "label": label, "value": text[:_LONGEST_VALUE], "kind": kind}


def _output(output: JsonObject, depth: int) -> list[JsonObject]:
    if output["output_type"] == "stream":
        return [stream_node(output["name"], as_seen(output["text"]))]
    if output["output_type"] == "error":
        return [stream_node("stderr", as_seen("\n".join(output["traceback"])))]
    data = output["data"]
    if WIDGET_VIEW in data:
        return _picture(find_widget(data[WIDGET_VIEW]["model_id"]), depth)
    # IPython leaves an image as bytes when it is appended to an Output from Python.
    data = {k: base64.b64encode(v).decode() if isinstance(v, bytes) else v for k, v in data.items()}
    if "text/latex" in data and not data.keys() & {"text/html", "text/markdown"}:
        data["text/markdown"] = data["text/latex"]
    node = picture_node({**output, "data": data})
    if node["media_type"].startswith("text/") and (
        any(kind.startswith(_SCRIPTED_FIGURES) for kind in data) or _is_only_script(node)
    ):
        return [_placeholder("An interactive figure was shown here.")]
    return [node]


def _is_only_script(node: JsonObject) -> bool:
    """A picture runs no script, so this would be an empty frame, often of several megabytes."""
    if node["media_type"] != "text/html" or not _SCRIPT.search(node["content"]):
        return False
    from .export.safety import is_blank

    return is_blank(node["content"])
