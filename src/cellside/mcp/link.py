"""One life of a connection, from starting the server to its end."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from contextvars import Context
from importlib.metadata import version
from typing import Any

import anyio
import httpx2
from mcp import Client, types
from mcp.client import advertise
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from ..thread.base import JsonObject
from .address import Address
from .faults import NeverSent, ServerFault
from .pages import APP_TYPE
from .questions import Questions
from .transport import NOISE, Wire

_MOST_PAGES = 1_000
_VERSION = version("cellside")

# Otherwise the SDK's tracebacks, which quote the server, would be printed in whichever cell ran last.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Link:
    """The SDK's client must be entered and left in one task, so `task` holds it and others borrow it."""

    def __init__(self, address: Address, patience: float, on_change: Callable[[], None]) -> None:
        self.questions = Questions(address.secrets)
        self.tools: list[JsonObject] | None = None
        """None until they have been listed."""
        self.fault: str | None = None
        self.timed_out = False
        self.settled = asyncio.Event()
        """Set while the tools are up to date, and for good once it has ended."""
        self._address, self._patience, self._on_change = address, patience, on_change
        self.wire = Wire(address, on_change)
        self._client: Client | None = None
        self._phase = "could not start" if address.argv else "could not connect"
        self._stale = asyncio.Event()
        self._deaf = False
        self._scope = anyio.CancelScope()
        self.task = asyncio.create_task(self._own(), context=Context())

    @property
    def note(self) -> str:
        return NOISE if self.wire.noisy else ""

    def end(self, fault: str) -> None:
        """`fault` goes on from the server's name."""
        if self.fault is None:
            self.fault = fault
            # Not `task.cancel()`, which would also break into the SDK's killing of the process.
            self._scope.cancel()
            self.settled.set()
            self._on_change()

    def check_tools(self) -> None:
        """Where a proxy has cut the subscription to changes, only asking again can find them."""
        if self._deaf and not self.fault:
            self.settled.clear()
            self._stale.set()

    async def request(self, send: Callable[[Client], Awaitable[Any]]) -> JsonObject:
        if self._client is None or self.fault:
            raise NeverSent(self.fault)
        try:
            return _as_json(await send(self._client))
        except Exception as error:
            if not (isinstance(error, ConnectionClosedError) or self.wire.session_refused):
                raise ServerFault(f"failed: {self._refusal(error)}") from None
            self.end(f"stopped: {await self.wire.explain(error)}")
            if isinstance(error, SessionNotFoundError) or isinstance(error.__cause__, httpx2.ConnectError):
                raise NeverSent(self.fault) from None
            raise ServerFault(f"{self.fault}\nThe call may have run, so it was not repeated.") from None

    def _refusal(self, error: Exception) -> str:
        text = self._address.secrets.from_error(str(error) or type(error).__name__)
        if "back-channel" in text:
            text += " It asks questions in the older way, so pass protocol='legacy' to mcp_server."
        return text

    async def _own(self) -> None:
        client = Client(
            self.wire.open(),
            client_info=types.Implementation(name="cellside", version=_VERSION),
            mode=self._address.protocol,
            extensions=[advertise("io.modelcontextprotocol/ui", {"mimeTypes": [APP_TYPE]})],
            elicitation_callback=self.questions.ask,
            elicitation_capabilities=types.ElicitationCapability(form=types.FormElicitationCapability()),
            message_handler=self._hear,
            # The tool has done its work by then, so a result that is off its schema is still a result.
            validate_tool_results=False,
            cache=None,
        )
        timer = asyncio.get_running_loop().call_later(self._patience, self._time_out)
        try:
            with self._scope:
                async with client, contextlib.AsyncExitStack() as stack, anyio.create_task_group() as tasks:
                    self._client, self._phase = client, "could not list its tools"
                    offer = client.server_capabilities.tools
                    if offer and offer.list_changed and client.session.discover_result is not None:
                        with contextlib.suppress(MCPError):
                            events = await stack.enter_async_context(client.listen(tools_list_changed=True))
                            tasks.start_soon(self._listen, events)
                    await self._list(client)
                    timer.cancel()
                    self._phase = "stopped"
                    tasks.start_soon(self._follow, client)
                    await self.wire.ended.wait()
                    self.end(f"stopped: {await self.wire.explain(None)}")
        except Exception as error:
            self.end(f"{self._phase}: {await self.wire.explain(error)}")
        finally:
            timer.cancel()
            self.end("was closed.")

    def _time_out(self) -> None:
        self.timed_out = True
        self.end(
            f"{self._phase}: it gave no answer in {self._patience:g} s. If it is only slow, raise "
            f"start_timeout.{self.wire.last_words()}"
        )

    async def _list(self, client: Client) -> None:
        tools: list[JsonObject] = []
        cursor = None
        for _ in range(_MOST_PAGES if client.server_capabilities.tools else 0):
            page = await client.list_tools(cursor=cursor)
            tools += map(_as_json, page.tools)
            if not page.next_cursor or page.next_cursor == cursor:
                break
            cursor = page.next_cursor
        self.tools = [*map(self._address.secrets.from_listing, tools)]
        self._on_change()
        self.settled.set()

    async def _follow(self, client: Client) -> None:
        while await self._stale.wait():
            self._stale.clear()
            self.settled.clear()
            # On a failure the last list stays. A server that has died is noticed elsewhere.
            with contextlib.suppress(Exception), anyio.move_on_after(self._patience):
                await self._list(client)
            self.settled.set()

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._stale.set()

    async def _listen(self, events: Any) -> None:
        """The newer protocol sends changes only to a subscriber."""
        with contextlib.suppress(Exception):
            async for _ in events:
                self._stale.set()
        self._deaf = True


def _as_json(model: Any) -> JsonObject:
    dumped: JsonObject = model.model_dump(mode="json", by_alias=True, exclude_none=True)
    return dumped
