"""A chat's connection to its views: state goes out, and acknowledged actions come in."""

import asyncio
import contextlib
import time
import uuid
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..engine.loop import engine, log
from ..engine.session import Session
from ..thread.base import JsonObject
from ..thread.patches import to_wire
from ..tools.shapes import Invalid, as_json
from .actions import Actions
from .kernel import Kernel
from .protocol import Action, CatchUp, Envelope
from .view import Viewer
from .widget import ChatWidget, Sync

_SLOW = 0.15
_PING_INTERVAL = 0.5
_PINGS = 15


@cache
def _action_reader() -> TypeAdapter[Action]:
    return TypeAdapter(Action)


class Link:
    """Made and closed on the notebook's thread. The rest runs on the engine's loop."""

    def __init__(self, session: Session, viewer: Viewer, actions: Actions, kernel: Kernel | None) -> None:
        self._session, self._actions, self._kernel = session, actions, kernel
        self._latest: dict[str, int] = {}
        self._working: dict[tuple[str, int], asyncio.Task[None]] = {}
        self._pong = asyncio.Event()
        self._model_id = uuid.uuid4().hex
        self.sync = engine().call(Sync, viewer.view, self._model_id)
        self.widget = ChatWidget(self.sync.snapshot, self._model_id)
        self.widget.on_msg(lambda widget, content, buffers: self._receive(content))
        self._watcher: Callable[[object], None] = lambda message: self.sync.soon()
        engine().call(self._start)
        if kernel:
            kernel.receivers[self._model_id] = self._receive
            kernel.events.register("post_run_cell", self._after_cell)

    def close(self) -> None:
        engine().call(self._stop)
        if self._kernel:
            del self._kernel.receivers[self._model_id]
            self._kernel.events.unregister("post_run_cell", self._after_cell)
        self.widget.layout.close()
        self.widget.close()

    async def probe(self) -> str | None:
        """Why no click could arrive, or None if a view has just answered."""
        self._pong.clear()
        for _ in range(_PINGS):
            self.sync.say({"ping": True})
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._pong.wait(), _PING_INTERVAL)
                return None
        if self._kernel and not self._kernel.has_pump:
            return "this kernel doesn't let clicks through while a cell runs"
        return "no view of this chat answers"

    def _start(self) -> None:
        self.sync.widget = self.widget
        self._session.watchers.append(self._watcher)
        self.sync.soon()

    def _stop(self) -> None:
        self._session.watchers.remove(self._watcher)
        self.sync.stop()
        for task in self._working.values():
            task.cancel()

    def _after_cell(self, result: object) -> None:
        # A headless run, such as nbclient's, records traits but applies no patches.
        if not self._latest:
            self._session.painter.flush()
            engine().call(self.sync.send_snapshot, only_if_stale=True)

    def _receive(self, content: object) -> None:
        """From any thread."""
        engine().post(self._accept, content)

    def _accept(self, content: object) -> None:
        try:
            envelope = Envelope.model_validate(content)
        except ValidationError:
            return log.warning("Ignored a message that is no action: %.200r", content)
        if envelope.client not in self._latest:
            self.widget.on_new_page()
        if envelope.number > self._latest.get(envelope.client, 0):
            self._latest[envelope.client] = envelope.number
            self._working[envelope.client, envelope.number] = asyncio.create_task(self._serve(envelope))
        return None

    async def _serve(self, envelope: Envelope) -> None:
        address = {"client": envelope.client, "number": envelope.number}
        # Tells the view that the kernel isn't busy, only this action slow.
        receipt = asyncio.get_running_loop().call_later(_SLOW, self.sync.say, {**address, "received": True})
        reply: JsonObject
        try:
            reply = {"value": as_json(await self._perform(envelope))}
        except Exception as error:
            text = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
            reply = {"error": text, "fields": getattr(error, "fields", {})}
        finally:
            receipt.cancel()
            del self._working[envelope.client, envelope.number]
        self.sync.soon.now()  # So that the view sees an action's effect no later than its answer.
        self.sync.say(to_wire({**address, **reply}))

    async def _perform(self, envelope: Envelope) -> Any:
        try:
            action = _action_reader().validate_python(envelope.action)
        except ValidationError as error:
            raise ValueError(f"The kernel can't read this action: {Invalid.of(error)}") from None
        if isinstance(action, CatchUp):
            if action.number not in (None, self.sync.number):
                self.sync.send_snapshot()
            working = [number for client, number in self._working if client == envelope.client]
            return {"working": working, "time": time.time(), "latest": self.sync.number}
        if action.type == "pong":
            return self._pong.set()
        return await self._actions.perform(action)
