"""A value as the model reads it."""

import contextlib
import reprlib
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from ..thread.base import encodable
from . import visuals
from .gallery import Gallery
from .plain import LAZY, Writer, names_of
from .widgets import describe_controls

RESULT_LIMIT = 32_000
"""Characters of a result that the model reads."""
_LONGEST_DETAIL, _LONGEST_OUTLINE = 2_000, 8_000


def cut(text: str, limit: int = RESULT_LIMIT) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[Cut: these are the first {limit:,} of {len(text):,} characters.]"


@dataclass(frozen=True)
class Reading:
    """A value as the model reads it, and as a file can hold it."""

    text: str
    stored: Any = None
    gallery: Gallery = field(default_factory=Gallery)


def read(value: Any) -> Reading:
    if isinstance(value, str):
        return Reading(text := encodable(value), stored=text)
    # The tool has done its work by now, so a value that is hard to read must not turn into an error.
    with contextlib.suppress(Exception):
        return _Reader(value).read()
    return Reading(_bounded_repr(value))


class _Reader:
    def __init__(self, value: Any) -> None:
        self._value, self._gallery = value, Gallery()
        self._is_visual = visuals.is_visual(value)
        self._shown = visuals.members(value) if self._is_visual else []

    def read(self) -> Reading:
        value, gallery = self._value, self._gallery
        is_keyed = type(value) is dict or names_of(value)
        if isinstance(value, LAZY) or (self._is_visual and not is_keyed):
            return Reading("\n\n".join(map(self._text, self._shown or [value])), gallery=gallery)
        data = Writer(self._describe).json(value)
        return Reading(data.decode(), from_json(data), gallery)

    def _text(self, item: Any) -> str:
        if isinstance(item, str):
            return encodable(item)
        try:
            if isinstance(item, LAZY) or (type(item) is not dict and visuals.is_visual(item)):
                return self._describe(item)
            return Writer(self._describe).json(item).decode()
        except Exception:  # The items beside it can still be read.
            return _bounded_repr(item)

    def _describe(self, value: Any) -> str:
        """The words for a value that JSON can't hold."""
        if isinstance(value, LAZY):
            return (
                f"<{type(value).__name__}: not read, since that would use it up. "
                "To give its items, the tool should return a list.>"
            )
        if not visuals.is_visual(value):
            return _bounded_repr(value)
        from ..ui.frames import as_frame
        from ..ui.summaries import summarize
        from .plotly_figures import outline

        # One that lies deeper, as in a dataclass, is read but not drawn.
        shown = " is now shown to the user" if any(value is item for item in self._shown) else ""
        if fate := self._gallery.add(value):
            return f"An image{shown} ({fate})."
        if visuals.is_instance(value, "plotly.basedatatypes", "BaseFigure"):
            return f"A plotly figure{shown}.\n{cut(outline(value, self._text), _LONGEST_OUTLINE)}"
        if visuals.is_widget(value):
            controls = describe_controls(value)
            return f"An interactive widget{shown}{controls and f', with {controls}'}."
        if visuals.is_instance(value, "pandas.io.formats.style", "Styler"):
            # Through its own writer, which leaves out what it hides.
            return f"A table{shown}:\n{value.to_string(delimiter=' | ', max_rows=60)}"
        if (frame := as_frame(value)) is not None:
            return summarize(frame)
        source = value.data if visuals.is_instance(value, "IPython.display", "TextDisplayObject") else None
        detail = source if isinstance(source, str) else _bounded_repr(value)
        return f"A {type(value).__name__}{shown}: {cut(detail, _LONGEST_DETAIL)}"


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
