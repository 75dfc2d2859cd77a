"""Sinks: where the output of a tool, a render function or an Output widget inside one goes."""

import contextlib
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from ..engine.loop import Throttle, engine
from ..thread.base import JsonObject, encodable
from ..tools import visuals
from ..tools.gallery import MOST_IMAGES, Drawn
from ..tools.results import Captured, format_traceback
from .displays import WIDGET_VIEW, as_output, bundle_of, display_node, image_in
from .figures import OwnFigures
from .log import OutputLog
from .ownership import note_shown
from .redirect import Sink

T = TypeVar("T")

_to_clear: weakref.WeakSet[Any] = weakref.WeakSet()
"""Outputs that were cleared with `wait=True`. What replaces their content may come in a later block."""


class _Sink:
    """Writes to a log, and tells `capture` what the model should hear of."""

    def __init__(self, log: OutputLog, capture: "Capture") -> None:
        self.log, self.capture = log, capture

    def write(self, name: str, text: str) -> None:
        self.log.write(name, text)
        self.capture.heard.write("text", text)

    def display(self, data: JsonObject, metadata: JsonObject, display_id: str | None, update: bool) -> None:
        output = as_output(data, metadata)
        self.log.show(self._item(output), display_id, update)
        if image := image_in(output):
            self.capture.drew(image)
        elif (
            not update
            and WIDGET_VIEW not in data
            and (text := data.get("text/markdown") or data.get("text/plain"))
        ):
            self.capture.heard.write("text", f"{text}\n")

    def clear(self, wait: bool) -> None:
        self.log.clear(wait)

    def fail(self, error: BaseException | None, lines: list[str]) -> None:
        self.log.write("stderr", "\n".join(lines) + "\n")

    def made(self, widget: Any) -> None:
        self.capture.on_widget(widget)

    def enter(self, output: Any) -> Sink:
        return _OutputSink(output, self)

    def leave(self, output: Any, error: BaseException | None) -> Sink | None:
        return None

    def _item(self, output: JsonObject) -> JsonObject:
        note_shown([node := display_node(output)])
        return node


class Capture(_Sink):
    def __init__(self, log: OutputLog, on_widget: Callable[[Any], None], *, figures: bool = True) -> None:
        super().__init__(log, self)
        self.on_widget = on_widget
        self.heard = OutputLog(text_item=lambda name, text: text)
        self.images: list[Drawn] = []
        self.error: BaseException | None = None
        self._figures = OwnFigures() if figures else None

    def step(self, function: Callable[[], T]) -> T:
        return self._figures.step(function) if self._figures else function()

    def drew(self, image: visuals.Image) -> None:
        self.images.append(Drawn(hash(image), image))
        if len(self.images) > MOST_IMAGES:  # It is still counted, so that the model can be told.
            old = self.images[-MOST_IMAGES - 1]
            old.image = None

    def finish(self, *results: object) -> Captured:
        if self._figures and (self._figures.any_open or self.images):
            shown = (item for result in results for item in visuals.members(result))
            returned = [*filter(None, map(visuals.figure_of, shown))]
            for figure in returned if self.images else ():
                self._withdraw(figure)
            self.show_figures(but=returned)
        return Captured(encodable("".join(self.heard.read().values())), [*self.images], self.error)

    def _withdraw(self, figure: Any) -> None:
        """After `plt.show()`, a returned figure would be drawn, and sent to the model, twice."""
        with contextlib.suppress(Exception):  # Drawing the result will report it.
            output = as_output(*bundle_of(figure))
            if image := image_in(output):
                self.log.withdraw(output["data"][image[0]])
                self.images = [each for each in self.images if each.fingerprint != hash(image)]

    def show_figures(self, but: list[Any]) -> None:
        for figure in self._figures.take() if self._figures else ():
            if figure.axes and not any(figure is other for other in but):
                try:
                    before = len(self.images)
                    self.display(*bundle_of(figure), None, False)
                    for drawn in self.images[before:]:  # It may also be deep inside the result.
                        drawn.figure = figure
                except Exception as error:
                    self.write("stderr", format_traceback(error))


class _OutputSink(_Sink):
    """Fills an Output widget's `outputs`, in batches."""

    def __init__(self, output: Any, outer: _Sink) -> None:
        throttle = Throttle(self._send)
        super().__init__(OutputLog(lambda: engine().post(throttle), _stream_output), outer.capture)
        self._output, self._outer = output, outer
        self._earlier = tuple(output.outputs)
        self._drop_earlier, self._left = output in _to_clear, False
        _to_clear.discard(output)

    def clear(self, wait: bool) -> None:
        self._drop_earlier = True
        self._earlier = self._earlier if wait else ()
        super().clear(wait)

    def leave(self, output: Any, error: BaseException | None) -> Sink | None:
        if output is not self._output:
            return None
        if isinstance(error, Exception):
            self.capture.error = error
            self.log.write("stderr", format_traceback(error))
        engine().call(self._send, last=True)
        if self.log.clear_is_due or (self._drop_earlier and not self.log.read()):
            _to_clear.add(output)
        return self._outer

    def _send(self, last: bool = False) -> None:
        if not self._left:
            outputs = tuple(self.log.read().values())
            self._output.outputs = outputs if outputs and self._drop_earlier else (*self._earlier, *outputs)
            self._left = last

    def _item(self, output: JsonObject) -> JsonObject:
        return output


def _stream_output(name: str, text: str) -> JsonObject:
    return {"output_type": "stream", "name": name, "text": encodable(text)}
