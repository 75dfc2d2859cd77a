"""One chat's state: its thread, its runs, and what waits to become a run."""

import asyncio
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..models import ModelError
from ..thread.base import Usage, new_id
from ..thread.messages import Message, ToolCall, total_usage
from ..thread.parts import FilePart
from ..thread.tree import Thread
from ..tools import changes
from ..tools.renderers import Renderers
from ..tools.sources import ToolSource
from ..tools.tool import Look, Tool
from ..tools.toolkit import Toolkit
from .canvas import CanvasFactory
from .execution import Execution
from .gate import Remembered
from .handle import CallHandle
from .holding import hold
from .home import Home
from .loop import engine
from .painter import Drawable, Painter
from .places import PartPlace, TopPlace
from .run import Agent, Run
from .window import Window


@dataclass(eq=False)
class Ticket:
    """Something that will end the current run, and perhaps start another."""

    label: str
    apply: Callable[[], Run | None]
    text: str = ""
    files: Sequence[FilePart] = ()
    """With `text`, what the person gets again if they take it back."""
    id: str = field(default_factory=new_id)
    run: Run | None = None
    queued: bool = True

    @property
    def over(self) -> bool:
        return not self.queued and (self.run is None or self.run.ended.is_set())

    @property
    def waits(self) -> bool:
        return self.run is not None and self.run.waits


@dataclass(frozen=True)
class Published:
    """What Python reads, from any thread. It moves on when something settles, not with each token."""

    messages: tuple[Message, ...] = ()
    is_running: bool = False


class Session:
    def __init__(self, agent: Agent, thread: Thread, new_canvas: CanvasFactory) -> None:
        self.agent = agent
        self.new_canvas = new_canvas
        self.renderers = Renderers()
        self.home = Home()
        self.painter = Painter(self.home.post)
        self.sync_turn = asyncio.Lock()
        self.runs: dict[Run, None] = {}
        self.executions: dict[Execution, None] = {}
        self.unseen: set[asyncio.Task[Any]] = set()
        """Work that belongs to no run, and that Stop ends too."""
        self.queue: deque[Ticket] = deque()
        self.drawables: dict[str, Drawable] = {}
        self.remembered: dict[Look, Remembered] = {}
        self.notices: dict[str, str] = {}
        self.contexts: dict[str, Callable[[Sequence[Message]], str]] = {}
        """Like a tool's `context`, but this chat's own. Each gets the branch that a new message extends."""
        self.closed = False
        self.published = Published()
        self.on_publish: Callable[[Published, Published], None] = lambda old, new: None
        self.before_tool: Callable[[], None] = lambda: None
        """Called on a tool's own thread, once its call is marked as started."""
        self.watchers: list[Callable[[Message | None], None]] = []
        """Called after any change, with the top-level message if it was one that changed."""
        self.sources: list[ToolSource] = []
        self._waiters: list[asyncio.Future[None]] = []
        self._open_thread(thread)
        self._tools_changed()
        changes.listen(self)
        weakref.finalize(self, engine().post, hold, self.sources, None).atexit = False

    # Starting and ending runs.

    def submit(self, ticket: Ticket) -> Ticket:
        self.check_open()
        self.queue.append(ticket)
        self.advance()
        self.publish()
        return ticket

    def advance(self) -> None:
        """Apply what is queued, unless that would break into a tool."""
        while self.queue and not any(execution.executing for execution in self.executions):
            self._end_runs()
            ticket = self.queue.popleft()
            ticket.run, ticket.queued = ticket.apply(), False
            self.publish()

    def advance_soon(self) -> None:
        if self.queue:
            asyncio.get_running_loop().call_soon(self.advance)

    def withdraw(self, ticket_id: str) -> Ticket:
        ticket = next((ticket for ticket in self.queue if ticket.id == ticket_id), None)
        if ticket is None:
            raise ValueError("That message has already been sent.")
        self.queue.remove(ticket)
        ticket.queued = False
        self.publish()
        return ticket

    def start_run(self, message: Message) -> Run:
        thread = self.thread
        run = Run(self, TopPlace(thread, message.id), lambda: self.agent, lambda: thread.lineage(message.id))
        self.runs[run] = None
        return run

    def stop(self) -> None:
        """End everything now. Queued text still joins the thread, unanswered."""
        for ticket in [ticket for ticket in self.queue if not (ticket.text or ticket.files)]:
            self.withdraw(ticket.id)
        for task in self.unseen:
            task.cancel()
        self._end_runs()
        self.advance()
        self._end_runs()

    def clear(self, *, keep: bool) -> None:
        """With `keep`, the messages stay in the tree, under an earlier root."""
        self.stop()
        if keep:
            self.window = Window()
            self.thread.show(None)
        else:
            self._close_canvases()
            self.thread.on_change = lambda message: None
            self._open_thread(Thread())
        self.publish()

    def close(self) -> None:
        self.stop()
        self.closed = True
        self._close_canvases()
        hold(self.sources, None)
        self.publish()

    def check_open(self) -> None:
        if self.closed:
            raise RuntimeError(
                "This chat is closed. Make a new Chat; its messages= can take this one's messages."
            )

    def configure(self, **changes: Any) -> None:
        self.agent = replace(self.agent, **changes)
        if "model" in changes:
            self.window = Window()
            if self.agent.model:
                self.agent.model.warm()
        self.changed()

    # Telling others.

    def pending(self) -> tuple[ToolCall, ...]:
        return tuple(e.call for e in self.executions if e.call.status == "requires-action")

    def publish(self) -> None:
        running = bool(self.queue) or any(not run.waits for run in self.runs)
        old, self.published = self.published, Published(self.thread.branch, running)
        self.on_publish(old, self.published)
        waiters, self._waiters = self._waiters, []
        for waiter in waiters:
            if not waiter.done():
                waiter.set_result(None)
        self.changed()

    def changed(self, message: Message | None = None) -> None:
        for watcher in self.watchers:
            watcher(message)

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._waiters.append(waiter := asyncio.get_running_loop().create_future())
            await waiter

    def notify(self, key: str, text: str | None) -> None:
        """Show a notice in the chat, or with None take it away."""
        others = {other: notice for other, notice in self.notices.items() if other != key}
        self.notices = others if text is None else {**others, key: text}
        self.changed()

    def remember(self, look: Look, memory: Remembered) -> None:
        self.remembered = {**self.remembered, look: memory}
        self.changed()

    def forget(self, name: str) -> None:
        kept = {look: memory for look, memory in self.remembered.items() if memory.tool != name}
        if len(kept) == len(self.remembered):
            raise ValueError(f"No choice is remembered for {name!r}.")
        self.remembered = kept
        self.changed()

    # Tools.

    async def ready_tools(self, toolkit: Toolkit) -> dict[str, Tool]:
        if sources := toolkit.sources():
            hold(self.sources, self.agent.tools)
            await asyncio.gather(*(source.refresh() for source in sources))
            for name in toolkit.collisions():
                raise ModelError(f"Two tools are named {name!r}. Give the MCP server a prefix=.", "request")
        return toolkit.snapshot()

    def tools_changed(self) -> None:
        """From any thread."""
        engine().post(self._tools_changed)

    def _tools_changed(self) -> None:
        if self.closed:
            return
        hold(self.sources, self.agent.tools)
        tools = self.agent.tools.snapshot()
        for drawable in self.drawables.values():
            if drawable.tool is None and isinstance(drawable, CallHandle) and drawable.part.settled:
                drawable.tool = tools.get(drawable.part.name)
            drawable.check_renderer()
        self.changed()

    def _end_runs(self) -> None:
        for run in list(self.runs):
            run.end("cancelled")

    def _open_thread(self, thread: Thread) -> None:
        self.thread, self.window = thread, Window()
        self.usage: Usage = total_usage(thread.messages.values())
        self.published = replace(self.published, messages=self.published.messages or thread.branch)
        thread.on_change = self.changed

    def draw_history(self) -> None:
        """Let render functions draw a starting history. A thread from a file shows its pictures instead."""
        for message in self.thread.branch:
            for index, part in enumerate(message.parts):
                if part.type == "tool-call" and part.card is None:
                    place = PartPlace(TopPlace(self.thread, message.id), index)
                    self.drawables[part.id] = handle = CallHandle(
                        self, place, self.agent.tools.get(part.name)
                    )
                    handle.update(actions=handle)
        self.publish()

    def _close_canvases(self) -> None:
        drawables, self.drawables = self.drawables, {}
        for drawable in drawables.values():
            if drawable.has_canvas:
                self.home.post(drawable.canvas.close)
