"""Draws one call or data part: through its render function, or else for the default card."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ..thread.base import JsonObject
from ..thread.messages import ToolCall
from ..thread.parts import Card, DataPart
from ..tools import visuals
from ..tools.reading import cut, read
from ..tools.results import format_traceback
from ..tools.tool import Look, Renderer
from .capture import Capture
from .displays import bundle_of, widget_node
from .log import OutputLog
from .ownership import Ownership, Widgets, widgets_in
from .redirect import current_sink, redirected

T = TypeVar("T")

_LONGEST_FACT = 30


class Canvas:
    def __init__(self, on_output: Callable[[], None]) -> None:
        self._log = OutputLog(on_output)
        self._widgets = Ownership()
        self._kept: dict[object, Any] = {}
        self._handlers: dict[str, Callable[[Any], Any]] = {}
        self._result: Any = None

    @contextlib.contextmanager
    def capture(self, *, figures: bool = True) -> Iterator[Capture]:
        with redirected(capture := Capture(self._log, self._widgets.by_tool.add, figures=figures)):
            yield capture

    def output(self) -> tuple[dict[str, JsonObject], int]:
        return self._log.read(), self._log.dropped

    def keep(self, key: object, factory: Callable[[], T]) -> T:
        if key not in self._kept:
            outer = current_sink()
            log = outer.log if isinstance(outer, Capture) else self._log
            with redirected(Capture(log, self._widgets.kept.add, figures=False)):
                self._kept[key] = factory()
        kept: T = self._kept[key]
        return kept

    def draw(self, part: ToolCall | DataPart, renderer: Renderer | None, look: Look) -> Card | None:
        failed = part.type == "tool-call" and (part.is_error or part.status == "incomplete")
        attempts: list[tuple[Renderer | None, Callable[[], Any]]] = [(None, lambda: _default_content(part))]
        if renderer and (renderer.failures or not failed):
            attempts.insert(0, (renderer, lambda: renderer.function(part)))
        made = Widgets()
        nodes, author, title, error = None, None, None, None
        self._handlers, self._result = {}, part.value
        for author, content in attempts:  # noqa: B007
            try:
                if (nodes := self._draw(content, made)) is not None:
                    break
            except BaseException as raised:
                error = error or format_traceback(raised)
        if author is None and look.captions and part.type == "tool-call":
            try:
                title = _caption(look, part, made)
            except BaseException as raised:
                error = error or format_traceback(raised)
        self._widgets.drawn(nodes or [], made)
        standalone = look.display == "standalone" or (look.display is None and nodes is not None)
        if nodes is None and not (title or error or standalone):
            return None
        return Card(
            custom=author is not None,
            controls=author is None or author.controls,
            title=title,
            standalone=standalone,
            error=error,
            live=True,
        ).but(nodes=nodes or [])

    async def invoke(self, ref: str, payload: Any) -> Any:
        if (handler := self._handlers.get(ref)) is None:
            raise ValueError("That control is no longer part of this card.")
        with self.capture() as capture:
            try:
                result = capture.step(lambda: handler(payload))
                return await result if inspect.isawaitable(result) else result
            finally:
                capture.finish()

    def close(self) -> None:
        self._widgets.close([self._result, *widgets_in(self._log.read().values())])
        self._kept, self._handlers, self._result = {}, {}, None

    def _draw(self, content: Callable[[], Any], made: Widgets) -> list[JsonObject] | None:
        """What `content` prints and displays comes before what it returns, as in a cell."""
        embedded: list[Any] = []

        def embed(value: object) -> list[JsonObject]:
            if visuals.is_widget(value):
                return [widget_node(value)]
            if (figure := visuals.figure_of(value)) is not None:
                if figure in embedded:  # As in `return fig, ax`.
                    return []
                embedded.append(figure)
            with redirected(own := Capture(OutputLog(), made.add, figures=False)):
                data, metadata = bundle_of(value)
                if data:
                    own.display(data, metadata, None, False)
            return list(own.log.read().values())

        with redirected(capture := Capture(OutputLog(), made.add)):
            try:
                if (value := capture.step(content)) is None:
                    return None
                from ..ui.wire import draw

                drawing = draw(visuals.figure_of(value) or value, embed)
            finally:
                capture.show_figures(but=embedded)
        self._handlers = drawing.handlers
        return [*capture.log.read().values(), *drawing.nodes]


def _default_content(part: ToolCall | DataPart) -> Any:
    if part.type == "tool-call" and part.artifact is not None:
        return part.artifact
    if not visuals.is_visual(part.value):
        return None
    return _labelled(part.value) if type(part.value) is dict else part.value


def _labelled(values: dict[Any, Any]) -> list[Any]:
    """A dict that holds a table or a figure: its short values in a row, then the rest under their keys."""
    from .. import ui

    facts, rest = [], []
    for key, value in values.items():
        if type(value) is not dict and visuals.is_visual(value):
            rest += [ui.Caption(str(key)), value]
        elif len(text := read(value).text) <= _LONGEST_FACT:
            facts.append(ui.Fact(str(key), text))
        else:
            rest += [ui.Caption(str(key)), ui.Code(cut(text))]
    return [ui.Row(*facts) if facts else None, *rest]


def _caption(look: Look, call: ToolCall, made: Widgets) -> str:
    assert look.captions is not None
    caption = look.captions[call.settled]
    with redirected(Capture(OutputLog(), made.add, figures=False)):
        return str(caption(call) if callable(caption) else caption)
