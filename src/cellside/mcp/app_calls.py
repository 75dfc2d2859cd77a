"""A call that an app makes. It takes the same path as one made by hand, gate included."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from ..engine import turns
from ..engine.session import Session
from ..thread.base import JsonObject
from ..tools.tool import Tool
from .content import error_result, without_log
from .pages import is_visible

if TYPE_CHECKING:
    from .server import Entry, Server


class AppCall:
    """Made on the engine's loop. `task` gives the result as the server sent it."""

    def __init__(self, server: "Server", entry: "Entry", session: Session, args: JsonObject) -> None:
        self._server, self._entry, self._session, self._args = server, entry, session, args
        self.waiting: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """The tool's name, once the call needs a person."""
        # Apps poll their private tools. With no gate to show, a row for each would bury the chat.
        unseen = entry.tool.needs_approval is False and not is_visible(entry.listed, "model")
        self.task = asyncio.create_task(self._unseen() if unseen else self._shown())
        if unseen:
            session.unseen.add(self.task)
            self.task.add_done_callback(session.unseen.discard)

    async def _unseen(self) -> JsonObject:
        tool = self._entry.tool
        try:
            arguments = tool.parameters.validate(self._args)
        except Exception as error:
            return error_result(f"Invalid arguments for {tool.name}: {error}.")
        try:
            async with asyncio.timeout(tool.timeout):
                raw = await self._server.call(self._entry.listed["name"], arguments.values, None)
                return without_log(raw)
        except TimeoutError:
            return error_result(f"{tool.name} took over {tool.timeout:g} s, and was interrupted.")

    async def _shown(self) -> JsonObject:
        session, entry, results = self._session, self._entry, list[JsonObject]()
        tool = _own_copy(session, entry.tool)
        if tool.kind == "mcp":
            body = self._server.body(entry.listed["name"], keep_raw=False, on_result=results.append)
            tool = replace(tool, function=body)
        tool = replace(tool, mcp={**(tool.mcp or {}), "from_app": True})
        ticket = await turns.call(session, tool, self._args)
        assert ticket.run is not None
        try:
            await session.until(lambda: ticket.over or ticket.waits)
            if not ticket.over:
                self.waiting.set_result(tool.name)
            await ticket.run.ended.wait()
        finally:
            ticket.run.end("cancelled")  # A gate must not stay open for an app that has stopped waiting.
        call = ticket.run.message.tool_calls[0]
        return results[0] if results else {**error_result(call.preview), "isError": not call.done}


def _own_copy(session: Session, served: Tool) -> Tool:
    """The tool as the chat or a sub-agent has it: perhaps prefixed, disabled, overridden or gated anew."""
    tools = (tool for kit in session.agent.tools.with_subagents() for tool in kit.snapshot().values())
    # Declaring it again gives it another look, but keeps its `mcp`.
    return next((tool for tool in tools if tool.look is served.look or tool.mcp is served.mcp), served)
