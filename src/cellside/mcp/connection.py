"""One connection for each address, shared by every chat that uses it. All on the engine's loop."""

import asyncio
import atexit
import contextlib
import weakref
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from ..engine.loop import engine
from ..thread.base import JsonObject
from ..tools import changes
from ..tools.context import ToolContext
from .address import Address
from .content import LOG
from .faults import NeverSent, ServerFault

if TYPE_CHECKING:
    from mcp import Client

    from .link import Link

State = Literal["idle", "connecting", "ready", "failed"]

INSTALL = 'In a clone of cellside, run: pip install ".[mcp]"'
_EXIT_PATIENCE = 6
_pool: "weakref.WeakValueDictionary[Address, Connection]" = weakref.WeakValueDictionary()
_links: set["Link"] = set()


def connection_to(address: Address) -> "Connection":
    def find() -> Connection:
        (connection := _pool.setdefault(address, Connection(address))).declared()
        return connection

    return engine().call(find)


class Connection:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.state: State = "idle"
        self.detail = ""
        self.tools: list[JsonObject] = []
        """Replaced, never changed. They outlast a server that has died, since a call restarts it."""
        self._link: Link | None = None
        self._holders = 0
        self._hung = False
        self._last_stop = ""
        self._script_times: list[float] = []
        self._outdated = False
        self._calls_begun = self._calls_ended = 0

    def declared(self) -> None:
        """A cell names the server again. It means the code as it is now, and has no use for old news."""
        self._outdated = self._script_times != self.address.script_times()
        if self._last_stop:
            self._last_stop = ""
            if self.state == "ready":
                self._follow()

    def acquire(self) -> None:
        self._holders += 1

    def release(self) -> None:
        self._holders -= 1
        if not self._holders:
            self.close()

    def close(self) -> None:
        link, self._link, self._last_stop = self._link, None, ""
        if link:
            link.end("was closed.")
        self._show("idle")

    async def refresh(self, patience: float) -> None:
        """A server that hung last time is tried in the background, so that it holds up only one step."""
        hung = self.state == "failed" and self._hung
        with contextlib.suppress(ServerFault):
            link = await self._start(patience)
            if not hung:
                link.check_tools()
                await link.settled.wait()

    async def open(self, patience: float) -> "Link":
        link = await self._start(patience)
        if link.tools is None:
            await link.settled.wait()
        if link.fault:
            raise ServerFault(link.fault)
        return link

    async def request(self, patience: float, send: Callable[["Client"], Awaitable[Any]]) -> JsonObject:
        return await self._retrying(patience, lambda link: link.request(send))

    async def call(
        self, patience: float, server: str, tool: str, args: JsonObject, context: ToolContext | None
    ) -> JsonObject:
        hide = self.address.secrets.from_result

        async def progress(progress: float, total: float | None, message: str | None) -> None:
            if context:
                context.progress(progress, total, hide(message or ""))

        async def attempt(link: "Link") -> JsonObject:
            start, ended = link.wire.written, self._calls_ended
            self._calls_begun += 1
            try:
                with link.questions.during(context, server) if context else contextlib.nullcontext():
                    result = await link.request(lambda c: c.call_tool(tool, args, progress_callback=progress))
                # The SDKs keep an exception's cause out of the result, and log it.
                log = await link.wire.log_since(start) if result.get("isError") else ""
                # Beside another call, the log could be another chat's.
                return {**result, LOG: log} if log and self._calls_begun == ended + 1 else result
            finally:
                self._calls_ended += 1

        result: JsonObject = hide(await self._retrying(patience, attempt))
        return result

    async def _retrying(
        self, patience: float, attempt: Callable[["Link"], Awaitable[JsonObject]]
    ) -> JsonObject:
        try:
            return await attempt(await self.open(patience))
        except NeverSent:
            return await attempt(await self.open(patience))

    async def _start(self, patience: float) -> "Link":
        if self._outdated and self._calls_begun == self._calls_ended:  # Only Stop may break into a call.
            self._outdated = False
            self.close()
        if self._link is None or self._link.fault:
            if self.state != "failed":  # A failure's notice stays until there is better news.
                self._show("connecting")
            try:
                # The import takes over a second, in which other chats must go on streaming.
                module = await asyncio.to_thread(import_module, ".link", __package__)
            except asyncio.CancelledError:
                if self._link is None and self.state == "connecting":
                    self._show("idle")
                raise
            except Exception as error:
                fault = f"needs the MCP SDK, which failed to load ({error}). {INSTALL}"
                self._show("failed", fault)
                raise ServerFault(fault) from None
            if not self._holders:
                self._show("idle")
                raise ServerFault("was closed.")
            if self._link is None or self._link.fault:
                self._script_times, self._outdated = self.address.script_times(), False
                self._link = link = module.Link(self.address, patience, self._follow)
                _links.add(link)
                link.task.add_done_callback(lambda _: _links.discard(link))
        assert self._link is not None
        return self._link

    def _follow(self) -> None:
        if (link := self._link) is None:
            return
        if link.fault:
            self._hung = link.timed_out
            if link.tools is None:
                self.tools = []
            else:
                restarted = f"It was started again, after it {link.fault}"
                self._last_stop = restarted if self.address.argv else "The connection was lost, and is back."
            self._show("failed", link.fault)
        elif link.tools is not None:
            self.tools = link.tools
            self._show("ready", " ".join(filter(None, [link.note, self._last_stop])))

    def _show(self, state: State, detail: str = "") -> None:
        self.state, self.detail = state, detail
        changes.announce()


@atexit.register
def _end_all() -> None:
    """A server runs in a session of its own, so the kernel's end would not reach one that ignores EOF."""

    async def end() -> None:
        for link in list(_links):
            link.end("was closed.")
        await asyncio.gather(*(link.task for link in _links), return_exceptions=True)

    if _links:
        import_module(".transport", __package__).hurry()
        with contextlib.suppress(Exception):
            engine().submit(end()).result(_EXIT_PATIENCE)
