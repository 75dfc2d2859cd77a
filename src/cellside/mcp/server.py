"""An MCP server as a source of tools."""

import os
import threading
import weakref
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Unpack

from ..engine.loop import engine
from ..thread.base import JsonObject
from ..tools.context import ToolContext
from ..tools.functions import Function
from ..tools.results import ToolResult
from ..tools.sources import SourceStatus, ToolSource
from ..tools.tool import Look, Renderer, Tool
from .address import Address, Protocol, Target, Transport, address_of
from .apps import draw_app
from .catalog import Choices, ServerOptions, ServerParameters, hints_of, portable_names
from .connection import INSTALL, connection_to
from .content import error_result, tool_result, without_log
from .faults import ServerFault
from .pages import is_visible, page_uri

if TYPE_CHECKING:
    from mcp import Client


def mcp_server(
    argv_or_url: Target,
    *,
    name: str | None = None,
    env: Mapping[str, object] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    headers: Mapping[str, object] | None = None,
    transport: Transport | None = None,
    protocol: Protocol = "auto",
    **options: Unpack[ServerOptions],
) -> "Server":
    """The tools of an MCP server, for `tools=`. It starts at first use, and stops with its last chat.

    Every tool asks for approval, unless `needs_approval` says otherwise for all or, as a dict, by name.
    `include`, `exclude` and `render` also go by name. With `trust_hints`, tools that the server calls
    read-only don't ask. `timeout` limits a call, and `start_timeout` the start, in seconds.
    """
    check_installed()
    address = address_of(
        argv_or_url, env=env, cwd=cwd, headers=headers, transport=transport, protocol=protocol
    )
    return Server(address, name or address.name, Choices.of(options))


def check_installed() -> None:
    if find_spec("mcp") is None:
        raise ImportError(f"MCP servers need the MCP SDK. {INSTALL}")


@dataclass(frozen=True)
class Entry:
    listed: JsonObject
    """The tool as the server describes it."""
    tool: Tool


@dataclass(frozen=True)
class _Catalog:
    source: Sequence[JsonObject] = ()
    entries: Mapping[str, Entry] = field(default_factory=dict)
    offered: tuple[Tool, ...] = ()
    notes: tuple[str, ...] = ()


class Server(ToolSource):
    """Made by `mcp_server` and `mcp_servers`."""

    def __init__(self, address: Address, name: str, choices: Choices) -> None:
        self.name = str(name)
        self._choices = choices
        self._connection = connection_to(address)
        self._looks: dict[str, Look] = {}
        self._catalog = _Catalog()
        self._lock = threading.Lock()
        self._chats = 0
        self._own_hold: Callable[[], object] | None = None

    def __repr__(self) -> str:
        status = self.status()
        names = ", ".join(tool.name for tool in self.tools())
        return f"<MCP server {self.name!r}, {status.state}{f': {names}' if names else ''}>"

    async def connect(self) -> "Server":
        """Start it now, so that its tools are known. Raises ConnectionError with the cause."""

        async def connect() -> None:
            if self._own_hold is None and not self._chats:
                # Until a chat takes over, or else until this object goes.
                self._connection.acquire()
                self._own_hold = weakref.finalize(self, engine().post, self._connection.release)
            await self._connection.open(self._choices.start_timeout)

        try:
            await engine().run(connect())
        except ServerFault as fault:
            raise ConnectionError(fault.about(self.name)) from None
        return self

    def restart(self) -> None:
        """End it, so that the next use starts it again, as after a change to its code."""
        engine().call(self._connection.close)

    def tools(self) -> Sequence[Tool]:
        return self._current().offered

    def status(self) -> SourceStatus:
        state, detail = self._connection.state, self._connection.detail
        if state == "failed":
            detail = ServerFault(detail).about(self.name)
        elif state == "ready":
            detail = " ".join(filter(None, [*self._current().notes, detail]))
        return SourceStatus(name=self.name, state=state, detail=detail)

    async def refresh(self) -> None:
        await self._connection.refresh(self._choices.start_timeout)

    def acquire(self) -> None:
        self._chats += 1
        self._connection.acquire()
        hold, self._own_hold = self._own_hold, None
        if hold:
            hold()

    def release(self) -> None:
        self._chats -= 1
        self._connection.release()

    # For apps, on the engine's loop.

    def entry(self, name: str) -> Entry | None:
        return self._current().entries.get(name)

    async def request(self, send: Callable[["Client"], Awaitable[Any]]) -> JsonObject:
        try:
            return await self._connection.request(self._choices.start_timeout, send)
        except ServerFault as fault:
            raise ValueError(fault.about(self.name)) from None

    async def call(self, name: str, args: JsonObject, context: ToolContext | None) -> JsonObject:
        """Without any gate. A failure comes back as an error result."""
        try:
            return await self._connection.call(self._choices.start_timeout, self.name, name, args, context)
        except ServerFault as fault:
            return error_result(fault.about(self.name))

    def body(self, name: str, *, keep_raw: bool, on_result: Callable[[JsonObject], None] | None) -> Function:
        # The context's name is one that no server gives to a parameter.
        async def body(_cellside_context: ToolContext, **args: Any) -> ToolResult:
            raw = await self.call(name, args, _cellside_context)
            if on_result:
                on_result(without_log(raw))
            return tool_result(raw, keep_raw=keep_raw)

        return Function(body)

    def _current(self) -> _Catalog:
        with self._lock:
            if self._catalog.source is not (listing := self._connection.tools):
                self._catalog = self._read(listing)
            return self._catalog

    def _read(self, listing: Sequence[JsonObject]) -> _Catalog:
        choices, entries, notes = self._choices, {}, []
        names = portable_names({listed["name"] for listed in listing}, choices.prefix)
        for listed in listing:
            name = listed["name"]
            aliases = (name, names[name])
            # A list of tools to include can't be expected to name an app's private ones.
            unwanted = choices.include is not None and choices.include.isdisjoint(aliases)
            if (unwanted and is_visible(listed, "model")) or not choices.exclude.isdisjoint(aliases):
                continue
            known = self._catalog.entries.get(name)
            try:
                same = known and known.listed == listed and known.tool.name == names[name]
                entries[name] = known if known and same else Entry(listed, self._declare(listed, aliases))
            except (ValueError, TypeError) as error:
                notes.append(f"Its tool {name!r:.80} is left out, because of its parameters: {error!s:.200}.")
                continue
            if names[name] != choices.prefix + name and is_visible(listed, "model"):
                notes.append(f"Its tool {name!r:.80} is named {names[name]!r}, as providers require.")
        offered = tuple(entry.tool for entry in entries.values() if is_visible(entry.listed, "model"))
        return _Catalog(listing, entries, offered, (*choices.typos({*names, *names.values()}), *notes))

    def _declare(self, listed: JsonObject, aliases: tuple[str, str]) -> Tool:
        choices, (name, portable) = self._choices, aliases
        has_app = page_uri(listed) is not None
        look = self._looks.setdefault(name, Look())
        if look.renderer is None:
            own = choices.renderers.get(name) or choices.renderers.get(portable)
            look.renderer = own or (Renderer(lambda call: draw_app(self, name, call)) if has_app else None)
        return Tool(
            name=portable,
            kind="mcp",
            parameters=ServerParameters(listed["inputSchema"]),
            description=listed.get("description") or listed.get("title") or "",
            function=self.body(name, keep_raw=has_app, on_result=None),
            needs_approval=choices.gate(listed, aliases),
            timeout=choices.timeout,
            look=look,
            mcp={"server": self.name, "tool": name, "hints": hints_of(listed)},
        )
