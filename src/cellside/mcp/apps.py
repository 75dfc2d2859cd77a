"""The kernel's side of an MCP App: the node that stands for it, and what its page may ask."""

import asyncio
import json
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ..engine.handle import CallHandle
from ..engine.loop import engine
from ..thread.base import JsonObject, Record, encodable
from ..thread.messages import ToolCall
from ..tools.reading import cut
from ..tools.shapes import as_json
from ..ui.node import Local, Node, Pen, Wire
from .app_calls import AppCall
from .app_context import tell_model
from .content import Content, error_result
from .pages import is_visible, page_uri, read_page

if TYPE_CHECKING:
    from .server import Entry, Server

MOST_OPEN_CALLS = 8
_LONGEST_STAND_IN = 2_000


class App(Node):
    """The page and the result are fetched when it is shown, so neither is in the widget's state."""

    wire_type: ClassVar[str] = "App"

    title: str
    server: str
    phase: Literal["streaming", "running", "done"]
    input: JsonObject
    text: str
    """Stands in for the app where there is no kernel."""
    host: Local[Any] = None

    def to_wire(self, pen: Pen) -> Wire:
        return super().to_wire(pen) | {"$action": pen.bind(self.host.handle)}


def draw_app(server: "Server", name: str, call: ToolCall) -> App | None:
    handle, entry = call.actions, server.entry(name)
    if entry is None or page_uri(entry.listed) is None or (call.mcp or {}).get("from_app"):
        return None
    if call.settled and not isinstance(call.artifact, Content):
        return None  # It comes from a starting history, so there is no result to give an app.
    # The page is the server's code. It gets no arguments before the person has let the server have them.
    if call.timing is None and (handle.tool.needs_approval is not False or call.approval):
        return None
    return App(
        title=entry.listed.get("title") or entry.tool.name,
        server=server.name,
        phase="done" if call.done else "streaming" if call.input is None else "running",
        input=as_json(call.args),
        text=cut(call.preview, _LONGEST_STAND_IN),
        host=call.keep(AppHost, lambda: AppHost(server, entry, handle)),
    )


class Request(Record):
    """From the view. Only `params` is the page's own."""

    method: Literal[
        "page", "result", "call", "outcome", "cancel", "read", "resources", "templates", "context"
    ]
    params: JsonObject
    ticket: str = ""


class AppHost:
    """Serves one call's app. It knows one server, so the page has no way to name another."""

    def __init__(self, server: "Server", entry: "Entry", handle: CallHandle) -> None:
        self._server, self._entry, self._handle = server, entry, handle
        self._calls: dict[str, AppCall] = {}

    async def handle(self, payload: Any) -> Any:
        return await engine().run(self._serve(Request.model_validate(payload)))

    async def _serve(self, request: Request) -> Any:
        server, params = self._server, request.params
        self._handle.session.check_open()
        match request.method:
            case "page":
                uri = page_uri(self._entry.listed) or ""
                page = read_page(uri, await server.request(lambda client: client.read_resource(uri)))
                return {**page, "tool": self._entry.listed}
            case "result":
                artifact = self._handle.part.artifact
                return artifact.raw if isinstance(artifact, Content) else None
            case "call":
                self._begin(request)
                return await self._outcome(request.ticket, or_waiting=True)
            case "outcome":
                return await self._outcome(request.ticket, or_waiting=False)
            case "cancel":
                return (call := self._calls.get(request.ticket)) and call.task.cancel()
            case "read":
                return await server.request(lambda client: client.read_resource(str(params.get("uri"))))
            case "resources":
                return await server.request(lambda c: c.list_resources(cursor=params.get("cursor")))
            case "templates":
                return await server.request(lambda c: c.list_resource_templates(cursor=params.get("cursor")))
            case "context":
                texts = [str(block["text"]) for block in params.get("content", ()) if "text" in block]
                if (state := params.get("structuredContent")) is not None:
                    texts.append(json.dumps(state, ensure_ascii=False))
                return tell_model(self._handle, encodable("\n".join(texts)))

    def _begin(self, request: Request) -> None:
        name, args = str(request.params.get("name")), request.params.get("arguments") or {}
        entry = self._server.entry(name)
        if entry is None or not is_visible(entry.listed, "app"):
            raise ValueError(f"The MCP server {self._server.name!r} has no tool {name!r:.80} for its apps.")
        if sum(not call.task.done() for call in self._calls.values()) >= MOST_OPEN_CALLS:
            raise ValueError(f"This app already has {MOST_OPEN_CALLS} calls under way, which is the limit.")
        self._calls[request.ticket] = AppCall(self._server, entry, self._handle.session, args)

    async def _outcome(self, ticket: str, *, or_waiting: bool) -> JsonObject:
        if (call := self._calls.get(ticket)) is None:
            raise ValueError("That call is over.")
        ends: list[asyncio.Future[Any]] = [call.task, call.waiting] if or_waiting else [call.task]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        if not call.task.done():
            return {"waiting": call.waiting.result()}
        self._calls.pop(ticket, None)
        cancelled = call.task.cancelled()
        return {"result": error_result("The call was cancelled.") if cancelled else call.task.result()}
