"""`Chat`, the one object that users hold. The work is done elsewhere."""

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import traitlets
from pydantic import BaseModel

from .attachments import read_attachments
from .engine import turns
from .engine.loop import engine
from .engine.run import Agent
from .engine.session import Published, Session, Ticket
from .engine.waiting import abandon, attend, refuse_own_tool
from .keeping.keeper import Keeper
from .keywords import explaining
from .models import Model, ModelLike, resolve_model
from .notebook.canvas import Canvas
from .notebook.presence import Presence
from .notebook.view import Settings
from .thread.base import Usage
from .thread.importing import import_messages
from .thread.messages import Message, ToolCall
from .tools.renderers import Renderers
from .tools.tool import Tool
from .tools.toolkit import Toolkit


class _Published(traitlets.TraitType[Any, Any]):
    """Always current when read, even while a cell keeps observers from being told."""

    read_only = True

    def get(self, obj: Any, cls: Any = None) -> Any:
        published = obj._session.published
        obj._keeper.flush()  # Whatever Python has seen finished is in the file.
        return getattr(published, self.name or "")


class Chat(traitlets.HasTraits):
    """A chat between a person, a model and tools. It displays itself in a notebook, and works without one.

    `model` is a LiteLLM name, "local", a model object or an async generator function. `options` are
    LiteLLM's, such as `api_key`; they belong to that model, and are dropped when `model` changes.
    With `path`, the thread is saved as it goes and resumed. `messages` then only starts a new file.
    """

    model = traitlets.Any(help="What answers. A change applies from the next step.")
    messages = _Published(help="The shown branch. It moves on when a message or a call settles.")
    is_running = _Published(help="False when idle, and while the run only waits for a person.")

    @explaining
    def __init__(
        self,
        model: ModelLike | None = None,
        *,
        tools: Iterable[Any] | Toolkit = (),
        system: str | None = None,
        options: Mapping[str, Any] | None = None,
        messages: Iterable[BaseModel | Mapping[str, Any]] = (),
        path: str | os.PathLike[str] | None = None,
        max_steps: int = 20,
        suggestions: Iterable[str] = (),
        height: int | str | None = 640,
        webmcp: bool | Callable[[Tool], bool] = False,
    ) -> None:
        super().__init__()
        if not (isinstance(max_steps, int) and max_steps >= 1):
            raise ValueError(f"max_steps is a whole number of at least 1, not {max_steps!r}.")
        if not isinstance(system, str | None):
            raise TypeError(f"system is a string, not a {type(system).__name__}.")
        settings = Settings.of(suggestions, height, bool(webmcp))
        agent = Agent(resolve_model(model, options), Toolkit.of(tools), system, max_steps)
        self._keeper = Keeper(path, import_messages(messages))
        self._session = session = engine().call(Session, agent, self._keeper.first_thread, Canvas)
        session.on_publish = self._tell_observers
        self._presence = Presence(
            session, settings, webmcp=webmcp, clear=self._clear, set_model=self._use_model
        )
        self._keeper.start(session)
        self._trait_values["model"] = agent.model if model is None else model
        if agent.model:
            agent.model.warm()

    @property
    def widget(self) -> Any:
        """The anywidget, for use in a VBox."""
        widget = self._presence.widget
        self._keeper.follow(widget)
        return widget

    @property
    def tools(self) -> Toolkit:
        """This chat's own live toolkit. Changes apply from the next step."""
        return self._session.agent.tools

    @property
    def renderers(self) -> Renderers:
        return self._session.renderers

    @property
    def pending(self) -> tuple[ToolCall, ...]:
        """The calls that wait for a person, sub-agents' included."""
        return engine().call(self._session.pending)

    @property
    def usage(self) -> Usage:
        """Tokens and cost, over every branch and sub-agent."""
        return self._session.usage

    @property
    def remembered(self) -> dict[str, bool]:
        """The tools for which the person chose "always", and whether that allows them."""
        return {memory.tool: memory.approved for memory in self._session.remembered.values()}

    def forget(self, name: str) -> None:
        """Revoke an "always" choice, so that the tool asks again."""
        engine().call(self._session.forget, name)

    def send(self, text: str, attachments: Iterable[Any] = ()) -> None:
        """Start a run, and return at once. Attachments are paths, files, DataFrames, figures or images."""
        self._send(text, attachments)

    async def wait(self) -> None:
        """Return when the run has ended or needs a person. Never raises for the run."""
        session = self._session
        refuse_own_tool(session, "wait")
        with self._presence.waiting():
            await engine().run(session.until(lambda: not session.published.is_running))
        self._keeper.flush()

    async def ask(self, text: str, attachments: Iterable[Any] = (), timeout: float | None = None) -> Message:
        """Send, wait for the end, clicks included, and return the assistant's message.

        Raises ModelError if the model failed, TimeoutError after `timeout` seconds, and ActionRequired
        if the run needs a person and there is no view.
        """
        refuse_own_tool(self._session, "ask")
        ticket = self._send(text, attachments)
        await self._attend(ticket, timeout)
        if ticket.run is None:  # The person took it back while it was queued.
            return Message(role="assistant", status="incomplete", reason="cancelled")
        if ticket.run.error:
            raise ticket.run.error
        return ticket.run.message

    async def call(self, name: str, args: Mapping[str, Any] | None = None) -> ToolCall:
        """Run a tool by hand, gate and renderer included. It shows, but stays out of the model's history."""
        self._presence.find_loop()
        ticket = await engine().run(turns.call(self._session, name, {} if args is None else args))
        await self._attend(ticket, None)
        assert ticket.run is not None
        return ticket.run.message.tool_calls[0]

    def stop(self) -> None:
        """End the run now, even in the middle of a tool. What was written so far stays."""
        engine().call(self._session.stop)
        self._keeper.flush()

    def regenerate(self) -> None:
        """Answer the last message again, on a new branch."""
        self._start(turns.regenerate)

    def edit(self, message: Message, text: str) -> None:
        """Ask again with other words, on a new branch."""
        self._start(turns.edit, _id_of(message), text)

    def switch_to(self, message: Message) -> None:
        """Show the branch that holds `message`, such as one of another's `siblings`."""
        engine().call(turns.switch_to, self._session, _id_of(message))
        self._keeper.flush()

    def clear(self) -> None:
        """Stop, and start an empty conversation. With `path=`, the earlier one stays in the file."""
        engine().call(self._clear)
        self._presence.settle()
        self._keeper.flush()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a copy of the thread, all branches included, that `Chat(path=...)` opens."""
        self._presence.settle()
        self._keeper.save(path)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the shown branch as one self-contained file: `.html` or `.md`."""
        self._presence.settle()
        self._keeper.export(path)

    def close(self) -> None:
        """Stop, and release the widgets, servers and file. `messages` stays readable."""
        self._presence.close()  # First, so that no message can arrive once saving has ended.
        engine().call(self._session.stop)
        self._presence.settle()
        self._keeper.close()
        engine().call(self._session.close)
        self._presence.settle()

    def __repr__(self) -> str:
        model = self._session.agent.model
        return f"<Chat with {model.name if model else 'no model'}: {len(self.messages)} messages>"

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        if self._session.closed:
            return {**self._keeper.last_look(), "text/plain": repr(self)}
        data, metadata = self.widget._repr_mimebundle_(**kwargs)
        return {**data, "text/plain": repr(self)}, metadata

    def _ipython_display_(self) -> None:
        self._keeper.display(self._repr_mimebundle_())

    def _start(self, turn: Callable[..., Ticket], *args: Any) -> Ticket:
        self._presence.find_loop()
        ticket = engine().call(turn, self._session, *args)
        self._keeper.flush()
        return ticket

    def _send(self, text: str, attachments: Iterable[Any]) -> Ticket:
        return self._start(turns.send, text, read_attachments(attachments, self._session.agent.model))

    async def _attend(self, ticket: Ticket, timeout: float | None) -> None:
        with self._presence.waiting():
            try:
                await engine().run(attend(self._session, ticket, self._presence.probe, timeout))
            except (asyncio.CancelledError, KeyboardInterrupt):
                engine().call(abandon, self._session, ticket)
                raise
        self._keeper.flush()

    def _clear(self) -> None:
        self._session.check_open()
        self._session.clear(keep=self._keeper.autosave is not None)

    @traitlets.validate("model")
    def _check_model(self, proposal: Any) -> Any:
        if proposal.value is not self.model and proposal.value != self.model:
            model = resolve_model(proposal.value)
            engine().call(self._session.configure, model=model)
        return proposal.value

    def _use_model(self, model: Model) -> None:
        """On the engine's loop: the person picked a model in the view."""
        self._session.configure(model=model)
        old, self._trait_values["model"] = self.model, model
        self._session.home.post(lambda: self._notify("model", old, model))

    def _tell_observers(self, old: Published, new: Published) -> None:
        for name in ("messages", "is_running"):
            before, after = getattr(old, name), getattr(new, name)
            if before is not after and self._trait_notifiers.keys() & {name, traitlets.All}:
                self._session.home.post(lambda change=(name, before, after): self._notify(*change))  # type: ignore[misc]

    def _notify(self, name: str, old: Any, new: Any) -> None:
        self._keeper.flush()
        try:
            self.notify_change(traitlets.Bunch(name=name, old=old, new=new, owner=self, type="change"))
        except Exception as error:  # Shown in the chat, since a traceback would land in an unrelated cell.
            engine().post(self._session.notify, "observer", f"An observer of chat.{name} raised {error!r}.")


def _id_of(message: Message) -> str:
    if not isinstance(message, Message):
        raise TypeError(f"Pass one of chat.messages, not {message!r:.80}.")
    return message.id
