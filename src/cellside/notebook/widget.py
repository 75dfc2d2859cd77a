"""The anywidget: a snapshot trait for a new view, and numbered patches for the rest."""

import asyncio
import base64
import gzip
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import anywidget
import traitlets

from ..engine.loop import Throttle
from ..thread.base import JsonObject
from ..thread.patches import diff, to_wire
from .view import View

_REMINDERS = (1, 4, 15)
"""Seconds after the last patch at which its number is repeated, in case the server dropped it."""
_BRISK, _SLOWEST, _EASING = 0.05, 0.15, 0.002
"""Seconds between patches, and what each patch that only adds text adds to that.

A patch costs an envelope and a paint, however little it holds. So a text starts briskly, and eases off
as it runs on.
"""


@cache
def static_file(name: str) -> str:
    return (files("cellside") / "static" / name).read_text(encoding="utf-8")


@cache
def packed_chunk(name: str) -> str:
    """Gzipped, in base64. Jupyter's websocket compresses nothing by default."""
    return base64.b64encode(gzip.compress(static_file(f"{name}.js").encode(), 6)).decode()


class ChatWidget(anywidget.AnyWidget):  # type: ignore[misc,unused-ignore]
    # Plain traits: a bundle given as a path would keep every closed widget alive through a file watcher.
    _esm = traitlets.Unicode().tag(sync=True)
    _css = traitlets.Unicode().tag(sync=True)
    # Worked out only when someone asks, so it is always current and costs nothing in between.
    snapshot = traitlets.Any().tag(sync=True, to_json=lambda _, widget: widget.describe())
    patch = traitlets.Any().tag(sync=True)

    def __init__(self, describe: Callable[[], JsonObject], model_id: str) -> None:
        self.describe = describe
        self.on_new_page: Callable[[], None] = lambda: None
        """Called on the engine's loop when a page is first heard from, as after a reload."""
        super().__init__(_esm=static_file("widget.js"), _css=static_file("style.css"), model_id=model_id)


class Sync:
    """Lives on the engine's loop. Only `snapshot` is called from elsewhere."""

    def __init__(self, view: Callable[[], View], model_id: str) -> None:
        self._view, self._model_id = view, model_id
        self._sent = (0, view())
        self._snapshot_number = 0
        self._reminders: list[asyncio.TimerHandle] = []
        self.soon = Throttle(self._send_patch, _BRISK)
        self.widget: Any = None

    @property
    def number(self) -> int:
        return self._sent[0]

    def snapshot(self) -> JsonObject:
        number, view = self._sent
        return {"number": number, "view": to_wire(view), "model_id": self._model_id}

    def send_snapshot(self, *, only_if_stale: bool = False) -> None:
        self.soon.now()
        if self.widget is not None and not (only_if_stale and self._snapshot_number == self.number):
            self._snapshot_number = self.number
            self.widget.send_state("snapshot")

    def say(self, content: JsonObject) -> None:
        if self.widget is not None:
            self.widget.send(content)

    def stop(self) -> None:
        self.widget = None
        self.soon.cancel()
        for timer in self._reminders:
            timer.cancel()

    def _send_patch(self) -> None:
        number, old = self._sent
        if self.widget is not None and (operations := diff(old, new := self._view())):
            self._sent = number + 1, new
            self.widget.patch = [number + 1, *operations]
            only_appends = all(len(operation) == 3 for operation in operations)
            self.soon.interval = min(self.soon.interval + _EASING, _SLOWEST) if only_appends else _BRISK
            for timer in self._reminders:
                timer.cancel()
            later = asyncio.get_running_loop().call_later
            self._reminders = [later(delay, self.say, {"latest": number + 1}) for delay in _REMINDERS]
