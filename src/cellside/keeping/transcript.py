"""The transcript that stays in the notebook, for whoever has no kernel or no widgets.

Updating the widget's own output would redraw the live view, so the transcript has outputs of its own,
which each live view hides. There are two: a turn resends only the short, recent one.
In JupyterLab, the view takes over applying their updates: see js/src/host/keeping.ts.
"""

import asyncio
import threading
from operator import is_
from typing import Any

from ..engine.loop import engine, log
from ..engine.session import Session
from ..notebook.displays import WIDGET_VIEW
from ..notebook.kernel import Kernel, current_shell
from ..notebook.ownership import find_widget, reachable
from ..notebook.redirect import current_sink
from ..thread.base import JsonObject
from ..thread.messages import Message
from ..tools.visuals import is_widget
from .pages import MOST_MESSAGES, Page, bundle, draw, joined, omission
from .pictures import Pictures

_SOON = 0.1
_AFTER_OPENING = 1.5
"""Seconds that a long history leaves the kernel and the page to the live view."""
_SHORT = 20
_LEAST_FOLD = 100_000


class Transcript:
    def __init__(self, session: Session, pictures: Pictures, kernel: Kernel, widget: Any) -> None:
        self._session, self._pictures, self._kernel, self._widget = session, pictures, kernel, widget
        self._publisher = current_shell().display_pub
        self._name = f"cellside-{widget.model_id}"
        self._lock = threading.RLock()
        self._drawn: dict[str, tuple[Message, Page]] = {}
        self._sent: dict[str, Page] = {}
        self._start = 0
        self._earlier: tuple[Message, ...] = ()
        self._spent = 0
        self._published: object = None
        self._timer: asyncio.TimerHandle | None = None
        self._is_shown = self._shown_in_cell = self._unseen = self._page_is_new = False
        self._displayed: list[str] = []
        self._requests: list[str] = []
        kernel.events.register("post_run_cell", self._after_cell)
        if hasattr(self._publisher, "register_hook"):
            self._publisher.register_hook(self._note_display)
        engine().call(session.watchers.append, self._changed)
        widget.on_new_page = self._start_over

    def show(self) -> None:
        """Add the outputs to the running cell. They start empty, so that the live view needn't wait."""
        if current_sink() is not None:
            return  # Inside a tool, whose card is what gets kept.
        with self._lock:
            self._sent = {}
            self._requests.append(self._kernel.request_id())
            for which in ("earlier", "recent"):
                self._publish(which, ("", ""), update=False)
            self._is_shown = self._shown_in_cell = True
        engine().post(self._after_opening)

    def close(self) -> None:
        engine().call(self._session.watchers.remove, self._changed)
        self._kernel.events.unregister("post_run_cell", self._after_cell)
        if hasattr(self._publisher, "unregister_hook"):
            self._publisher.unregister_hook(self._note_display)
        self._update()
        self._is_shown = False

    def _note_display(self, message: JsonObject) -> JsonObject:
        if view := message["content"].get("data", {}).get(WIDGET_VIEW):
            self._displayed.append(view["model_id"])
        return message

    def _after_cell(self, result: Any) -> None:
        displayed, self._displayed = self._displayed, []
        if not self._shown_in_cell and result is not None:
            # `chat.widget` in a box: nothing tells a widget that it is displayed.
            value = result.result if is_widget(result.result) else None
            if self._widget in reachable([value, *map(find_widget, displayed)]):
                self.show()
        self._shown_in_cell = False
        # A headless run names no cell, and hears only what is sent before the cell ends.
        if not getattr(getattr(result, "info", None), "cell_id", None):
            self._session.painter.flush()
            engine().call(lambda: None)
            with self._lock:
                if self._unseen:
                    self._sent = {}
                self._update()
                self._unseen = False

    def _start_over(self) -> None:
        """The page has the transcript as it was last saved, which may be long ago."""
        self._page_is_new = True  # The engine must not wait for the lock.
        self._after_opening()

    def _after_opening(self) -> None:
        self._schedule(_SOON if len(self._session.thread.branch) <= _SHORT else _AFTER_OPENING)

    def _changed(self, message: Message | None) -> None:
        published = self._session.published
        if published is not self._published and not published.is_running:
            self._published = published
            self._schedule(_SOON)

    def _schedule(self, delay: float) -> None:
        def start() -> None:
            self._timer = None
            threading.Thread(target=self._update, name="cellside-transcript", daemon=True).start()

        if self._timer is None and self._is_shown:
            self._timer = asyncio.get_running_loop().call_later(delay, start)

    def _update(self) -> None:
        try:
            with self._lock:
                if self._page_is_new:
                    self._sent, self._page_is_new = {}, False
                if self._is_shown:
                    self._send(self._session.thread.branch)
        except Exception:
            log.exception("The notebook's transcript could not be updated")

    def _send(self, branch: tuple[Message, ...]) -> None:
        split = self._start + len(self._earlier)
        intact = len(branch) >= split and all(map(is_, branch[self._start : split], self._earlier))
        # Moving the recent messages over pays once resending them has cost as much as sending everything.
        if not (intact and "earlier" in self._sent) or self._spent > max(
            _LEAST_FOLD, len(self._sent["earlier"][0])
        ):
            self._start, split = max(0, len(branch) - MOST_MESSAGES), max(0, len(branch) - 2)
            self._earlier, self._spent = branch[self._start : split], 0
            self._drawn = {m.id: self._drawn[m.id] for m in branch[self._start :] if m.id in self._drawn}
            self._publish("earlier", joined([omission(self._start), *map(self._page, self._earlier)]))
        self._publish("recent", joined([*map(self._page, branch[split:])]))

    def _page(self, message: Message) -> Page:
        still = self._pictures.of(message)
        if message.id not in self._drawn or self._drawn[message.id][0] is not still:
            self._drawn[message.id] = still, draw(still)
        return self._drawn[message.id][1]

    def _publish(self, which: str, page: Page, *, update: bool = True) -> None:
        if update and self._sent.get(which) == page:
            return
        if update:
            self._sent[which], self._unseen = page, True
            self._spent += len(page[0]) if which == "recent" else 0
        html = f'<div class="{self._name}-kept">{page[0]}</div>'
        if which == "earlier" and update:
            html = f"<style>{self._styles()}</style>{html}"
        display_id = f"{self._name}-{which}"
        self._publisher.publish(
            bundle((html, page[1])),
            {"cellside": display_id},
            transient={"display_id": display_id, "requests": [*self._requests]},
            update=update,
        )

    def _styles(self) -> str:
        from .export.html_thread import styles

        # With no kernel, JupyterLab leaves a bare line of text where the widget was.
        kept = f"+ * > * > .cellside-transcript > .{self._name}-kept"
        dead = f".jp-OutputArea-child:has({kept}) > .jp-OutputArea-output:not(:has(> *))"
        return f"{dead} {{ display: none; }}\n{styles('transcript.css')}"
