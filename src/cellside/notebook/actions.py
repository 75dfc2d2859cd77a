"""Carries out what the view asks, on the engine's loop."""

import asyncio
import re
from collections.abc import Callable
from typing import Any, assert_never

from ..engine import turns
from ..engine.handle import CallHandle
from ..engine.inspection import inspect_message
from ..engine.run import Run
from ..engine.session import Session
from ..models import Model, resolve_model
from ..thread.base import JsonObject
from ..thread.messages import ToolCall
from ..thread.returning import from_wire
from ..tools.tool import Tool
from . import protocol
from .uploads import Uploads
from .widget import packed_chunk


class Actions:
    def __init__(
        self,
        session: Session,
        *,
        clear: Callable[[], None],
        set_model: Callable[[Model], None],
        exposes: Callable[[Tool], bool],
    ) -> None:
        self._session, self._clear, self._set_model, self._exposes = session, clear, set_model, exposes
        self._uploads = Uploads()
        self._models: dict[str, Model] = {}
        """Those used so far. Each keeps its own options, so the person can go back to it."""
        self._awaited: set[str] = set()
        """The keys of the calls that the browser's agent still waits for."""

    async def perform(self, action: protocol.Command) -> Any:
        match action:
            case protocol.Plain():
                return await self._plain(action)
            case protocol.Named():
                return self._named(action)
            case protocol.Send():
                files = await self._uploads.checked(action.uploads, self._session.agent.model)
                turns.send(self._session, action.text, files)
                return self._uploads.discard(*action.uploads)
            case protocol.Upload():
                return await self._uploads.add(action, self._session.agent.model)
            case protocol.OnMessage():
                return self._on_message(action)
            case protocol.CallTool():
                return await self._call(action)
            case protocol.AnswerCall():
                return self._answer(action)
            case protocol.Invoke():
                return await self._invoke(action)
            case _:
                assert_never(action)

    async def _plain(self, action: protocol.Plain) -> Any:
        session = self._session
        if action.type == "stop":
            session.stop()
        elif action.type == "clear":
            self._clear()
        elif action.type == "reopen" and session.thread.roots:
            turns.switch_to(session, session.thread.roots[-1])
        elif action.type == "list-models":
            from ..models.choices import available_models

            self._note_model()
            return list(dict.fromkeys([*self._models, *await asyncio.to_thread(available_models)]))
        return None

    def _named(self, action: protocol.Named) -> Any:
        session, name = self._session, action.name
        match action.type:
            case "load-chunk":
                if not re.fullmatch("[a-z-]+", name):
                    raise ValueError(f"There is no chunk named {name!r}.")
                return packed_chunk(name)
            case "choose-model":
                self._note_model()
                model = self._models.get(name) or resolve_model(name)
                assert model is not None
                return self._set_model(model)
            case "describe-tool":
                return session.agent.tools[name].parameters.schema
            case "forget":
                return session.forget(name)
            case "dismiss":
                return session.notify(name, None)
            case "withdraw":
                ticket = session.withdraw(name)
                return {"text": ticket.text, "uploads": self._uploads.put_back(ticket.files)}
            case "detach":
                return self._uploads.discard(name)
            case "abort":
                self._awaited.discard(name)
                return session.publish()

    def _on_message(self, action: protocol.OnMessage) -> Any:
        session = self._session
        match action.type:
            case "edit":
                turns.edit(session, action.message, action.text)
            case "regenerate":
                turns.regenerate(session, action.message)
            case "continue":
                turns.go_on(session, action.message)
            case "previous" | "next":
                ids = [message.id for message in turns.find(session, action.message).siblings]
                offset = 1 if action.type == "next" else -1
                turns.switch_to(session, ids[(ids.index(action.message) + offset) % len(ids)])
            case "inspect":
                return inspect_message(session.thread.lineage(turns.find(session, action.message).id))
        return None

    async def _call(self, action: protocol.CallTool) -> Any:
        if action.type == "webmcp":
            return await self._call_for_agent(action)
        await turns.call(self._session, action.name, action.args)
        return None

    async def _call_for_agent(self, action: protocol.CallTool) -> JsonObject:
        session = self._session
        tool = session.agent.tools.get(action.name)
        if tool is None or not self._exposes(tool):
            raise ValueError(f"The tool {action.name!r} is not offered to the browser.")
        self._awaited.add(action.key)
        try:
            run = (await turns.call(session, action.name, action.args)).run
            assert run is not None
            # Only Stop may break into a tool, so an aborted call goes on until its code returns or pauses.
            await session.until(
                lambda: run.ended.is_set() or not (action.key in self._awaited or _executes(run))
            )
        finally:
            self._awaited.discard(action.key)
        if not run.message.tool_calls[0].settled:
            run.end("cancelled")
        call = run.message.tool_calls[0]
        return {"content": call.model_content, "is_error": not call.done}

    def _answer(self, action: protocol.AnswerCall) -> None:
        handle = self._session.drawables.get(action.call)
        if not isinstance(handle, CallHandle):
            raise ValueError("That call is no longer in this chat.")
        handle.check_question(action.question, exactly=True)
        call: ToolCall = handle.part
        match action.type:
            case "respond":
                response = dict(action.response or protocol.Response())
                handle.respond(call, whole=True, **response | {"args": from_wire(response["args"])})
            case "result":
                call.add_result(from_wire(action.value))
            case "decline":
                call.decline(action.value if isinstance(action.value, str) else None)
            case "resume":
                call.resume(from_wire(action.value))

    async def _invoke(self, action: protocol.Invoke) -> Any:
        if (drawable := self._session.drawables.get(action.part)) is None:
            raise ValueError("That card is no longer in this chat.")

        async def invoke() -> Any:
            # Checked here, since the call may have moved on while this waited for the notebook's thread.
            if isinstance(drawable, CallHandle):
                drawable.check_question(action.question, exactly=True)
            return await drawable.canvas.invoke(action.ref, action.payload)

        return await self._session.home.run(invoke)

    def _note_model(self) -> None:
        if (model := self._session.agent.model) is not None:
            self._models[model.name] = model


def _executes(run: Run) -> bool:
    """Whether a tool's code is under way in this run, or in a sub-agent's."""
    own = (execution for execution in run.session.executions if execution.run is run)
    return any(_executes(execution.nested) if execution.nested else execution.executing for execution in own)
