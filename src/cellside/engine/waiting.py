"""Waiting for a run from Python, without ever waiting for a person who can't be there."""

import asyncio
from collections.abc import Awaitable, Callable

from ..thread.messages import ToolCall
from .body import running_tool
from .session import Session, Ticket

Probe = Callable[[], Awaitable[str | None]]
"""Says why no click could arrive, or returns None if one could."""

_PROBE_INTERVAL = 1.5


class ActionRequired(Exception):
    """The run waits for a person, and there is no view to ask in. `calls` can still be answered."""

    def __init__(self, calls: tuple[ToolCall, ...], cause: str) -> None:
        names = ", ".join(dict.fromkeys(call.name for call in calls))
        super().__init__(
            f"{names} waits for a person, but {cause}. Answer it in the chat or through chat.pending, "
            "then `await chat.wait()`."
        )
        self.calls = calls


async def attend(session: Session, ticket: Ticket, probe: Probe, timeout: float | None = None) -> None:
    """Return when the ticket's run is over. The clock is the engine's: a tool may block the caller's."""
    try:
        async with asyncio.timeout(timeout):
            while not ticket.over:
                await session.until(lambda: ticket.over or ticket.waits)
                if ticket.waits:
                    await _while_it_waits(session, ticket, probe)
    except TimeoutError:
        abandon(session, ticket)
        raise TimeoutError(f"The run took more than {timeout:g} s, and was stopped.") from None


def refuse_own_tool(session: Session, method: str) -> None:
    """From any thread. The run can't end before its tool does, so the tool would wait for ever."""
    if (execution := running_tool.get()) and execution.session is session and not execution.closed:
        raise RuntimeError(f"A tool can't await {method}() of its own chat. Use agent_tool, or another Chat.")


def abandon(session: Session, ticket: Ticket) -> None:
    if not ticket.over:
        session.stop()


async def _while_it_waits(session: Session, ticket: Ticket, probe: Probe) -> None:
    async def find_absence() -> str:
        while (cause := await probe()) is None:
            await asyncio.sleep(_PROBE_INTERVAL)
        # Observers and render functions may answer, so they get their turn first.
        await session.home.call(session.painter.flush)
        return cause

    moved = asyncio.create_task(session.until(lambda: not ticket.waits))
    absence = asyncio.create_task(find_absence())
    try:
        await asyncio.wait([moved, absence], return_when=asyncio.FIRST_COMPLETED)
        if not moved.done() and ticket.waits:
            raise ActionRequired(session.pending(), absence.result())
    finally:
        moved.cancel()
        absence.cancel()
