"""A value as the model reads it."""

import contextlib
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from ..thread.base import encodable
from . import visuals
from .plain import LAZY, Writer
from .widgets import describe_controls

RESULT_LIMIT = 32_000
"""Characters of a result that the model reads."""
_LONGEST_DETAIL = 2_000


def cut(text: str, limit: int = RESULT_LIMIT) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[Cut: these are the first {limit:,} of {len(text):,} characters.]"


@dataclass(frozen=True)
class Reading:
    """A value as the model reads it, and as a file can hold it."""

    text: str
    images: Sequence[visuals.Image] = ()
    stored: Any = None


def read(value: Any) -> Reading:
    if isinstance(value, str):
        return Reading(text := encodable(value), stored=text)
    # The tool has done its work by now, so a value that is hard to read must not turn into an error.
    with contextlib.suppress(Exception):
        is_visual = visuals.is_visual(value)
        if is_visual and type(value) is not dict:
            return _read_visual(value)
        if not isinstance(value, LAZY):
            data = Writer(_describe).json(value)
            images = [*filter(None, map(visuals.image_of, visuals.members(value)))] if is_visual else []
            return Reading(data.decode(), images, from_json(data))
    return Reading(_bounded_repr(value))


def _read_visual(value: Any) -> Reading:
    from ..ui.frames import as_frame
    from ..ui.summaries import summarize

    if image := visuals.image_of(value):
        return Reading("An image is now shown to the user.", [image])
    if isinstance(value, list | tuple):
        items = [read(item) for item in visuals.members(value)]
        return Reading("\n\n".join(item.text for item in items), [i for item in items for i in item.images])
    if visuals.is_widget(value):
        controls = describe_controls(value)
        return Reading(f"An interactive widget is now shown to the user{controls and f', with {controls}'}.")
    if visuals.is_instance(value, "pandas.io.formats.style", "Styler"):
        # Through its own writer, which leaves out what it hides.
        return Reading(f"A table is now shown to the user:\n{value.to_string(delimiter=' | ', max_rows=60)}")
    if (frame := as_frame(value)) is not None:
        return Reading(summarize(frame))
    source = value.data if visuals.is_instance(value, "IPython.display", "TextDisplayObject") else None
    detail = source if isinstance(source, str) else _bounded_repr(value)
    return Reading(f"A {type(value).__name__} is now shown to the user: {cut(detail, _LONGEST_DETAIL)}")


def _describe(value: Any) -> str:
    """For a value inside a result that JSON can't hold."""
    return _read_visual(value).text if visuals.is_visual(value) else _bounded_repr(value)


class _Repr(reprlib.Repr):
    """A widget's own repr has what it hides, and a `ui` node's has that of the widgets in it."""

    def repr1(self, x: Any, level: int) -> str:
        if visuals.is_widget(x):
            return f"<{describe_controls(x) or type(x).__name__}>"
        if visuals.is_node(x):
            props = (f"{name}={self.repr1(prop, level)}" for name, prop in x.__repr_args__())
            return f"{type(x).__name__}({', '.join(props)})"
        return super().repr1(x, level)


def _bounded_repr(value: object) -> str:
    bounded = _Repr()
    bounded.maxother = bounded.maxstring = RESULT_LIMIT // 8
    bounded.maxlist = bounded.maxtuple = bounded.maxdict = bounded.maxset = 100
    try:
        return encodable(bounded.repr(value))
    except Exception:
        return f"<{type(value).__name__} that can't be written out>"
