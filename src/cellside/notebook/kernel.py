"""Everything that touches ipykernel's private parts. Each is looked for first, and none is required.

A kernel handles one message at a time, so clicks wait while a cell runs. Two things get round that:
the *inbox* (ipykernel 7) reads a chat's own messages on the shell channel's thread, and the *pump*
handles every widget's messages while a cell awaits a chat.
"""

import asyncio
import contextlib
import sys
from collections.abc import Callable, Iterator
from contextvars import Context
from functools import cache
from typing import Any

from ..engine.loop import log

_COMM_TYPES = ("comm_open", "comm_msg", "comm_close")
_POLL_INTERVAL = 0.01


def current_shell() -> Any:
    """The IPython shell, if this is one. Outside of one, IPython isn't imported."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def current_kernel() -> "Kernel | None":
    shell = current_shell()
    loop = getattr(getattr(getattr(shell, "kernel", None), "io_loop", None), "asyncio_loop", None)
    return _wrap(shell) if loop else None


@cache
def _wrap(shell: Any) -> "Kernel":
    return Kernel(shell)


def _has(thing: object, *names: str) -> bool:
    return all(getattr(thing, name, None) is not None for name in names)


class Kernel:
    def __init__(self, shell: Any) -> None:
        self.events = shell.events
        self._kernel = kernel = shell.kernel
        self.loop: asyncio.AbstractEventLoop = kernel.io_loop.asyncio_loop
        self.receivers: dict[str, Callable[[Any], None]] = {}
        """By comm id: who gets custom messages early. The kernel delivers each again later."""
        self._waiting = 0
        self._seen_up_to = -1
        self._poller: asyncio.Handle | None = None
        self.cell_runs = self._request().get("msg_type") == "execute_request"
        self.events.register("pre_run_cell", lambda info: setattr(self, "cell_runs", True))
        self.events.register("post_run_cell", lambda result: setattr(self, "cell_runs", False))

        can_read = _has(kernel, "session", "shell_stream")
        self.has_inbox = (
            can_read
            and _has(kernel, "shell_channel_thread", "shell_channel_thread_main")
            and _has(kernel.shell_channel_thread, "io_loop")
        )
        self._has_queue = can_read and _has(getattr(kernel, "msg_queue", None), "_queue")
        self.has_pump = (self.has_inbox or self._has_queue) and _has(
            kernel, "shell_handlers", "_parent_ident", "_publish_status"
        )
        if self.has_inbox:
            kernel.shell_channel_thread.io_loop.add_callback(
                kernel.shell_stream.on_recv, self._receive, copy=False
            )

    def cell_id(self) -> str | None:
        """The cell that is running, where the host says."""
        cell_id: str | None = self._request().get("metadata", {}).get("cellId") if self.cell_runs else None
        return cell_id

    def request_id(self) -> str:
        """The request that output goes to."""
        return str(self._request().get("msg_id", ""))

    @contextlib.contextmanager
    def pumping(self) -> Iterator[None]:
        """On the main thread: let clicks through for as long as a cell awaits in here."""
        self._waiting += 1
        if self.has_pump and not self.has_inbox and self._poller is None:
            self._poller = self.loop.call_soon(self._poll, context=Context())
        try:
            yield
        finally:
            self._waiting -= 1

    @property
    def _pumps(self) -> bool:
        return self.has_pump and self._waiting > 0 and self.cell_runs

    def _request(self) -> dict[str, Any]:
        return self._kernel.get_parent() or {} if _has(self._kernel, "get_parent") else {}

    def _peek(self, frames: Any) -> dict[str, Any] | None:
        """A comm message, its signature checked but not used up. None for any other."""
        session = self._kernel.session
        try:
            _, body = session.feed_identities(frames, copy=False)
            message: dict[str, Any] = session.deserialize(body, content=False, copy=False)
        except Exception:
            return None  # The kernel reports it.
        return message if message["msg_type"] in _COMM_TYPES else None

    def _receive(self, frames: Any) -> Any:
        """On the shell channel's thread, for every shell message. It must never lose one."""
        try:
            if (message := self._peek(frames)) is not None:
                content = self._kernel.session.unpack(message["content"])
                receiver, data = self.receivers.get(content["comm_id"]), content.get("data") or {}
                if receiver and data.get("method") == "custom":
                    receiver(data.get("content"))
                if self._pumps and not message["header"].get("subshell_id"):
                    self.loop.call_soon_threadsafe(self._dispatch, frames, context=Context())
                    return None
        except Exception:
            log.exception("The inbox could not read a message")
        return self._kernel.shell_channel_thread_main(frames)

    def _poll(self) -> None:
        """ipykernel 6 keeps waiting messages in a queue of (number, handler, arguments)."""
        self._poller = self.loop.call_later(_POLL_INTERVAL, self._poll) if self._waiting else None
        queue = self._kernel.msg_queue._queue
        for entry in list(queue) if self._pumps else ():
            number, _, arguments = entry
            if number > self._seen_up_to:
                self._seen_up_to = number
                if arguments and self._peek(arguments[0]) is not None:
                    queue.remove(entry)
                    self._dispatch(arguments[0])

    def _dispatch(self, frames: Any) -> None:
        """Handle a comm message as the kernel would, then give the kernel back to the cell."""
        kernel = self._kernel
        identities, body = kernel.session.feed_identities(frames, copy=False)
        message = kernel.session.deserialize(body, content=True, copy=False)
        cell = kernel._parent_ident["shell"], kernel.get_parent("shell")
        kernel.set_parent(identities, message, channel="shell")
        try:
            kernel._publish_status("busy", "shell", message)
            kernel.shell_handlers[message["msg_type"]](kernel.shell_stream, identities, message)
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            # ipywidgets sends a widget's next change only after this "idle".
            kernel._publish_status("idle", "shell", message)
            kernel.set_parent(*cell, channel="shell")
            if self.cell_runs:
                kernel._publish_status("busy", "shell", cell[1])
