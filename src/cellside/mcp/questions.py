"""Elicitation: a server's question becomes a form in the card of a call."""

import asyncio
import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from mcp import types

from ..tools.context import ToolContext
from .secrets import Secrets


@dataclass(eq=False)
class _Caller:
    context: ToolContext
    server: str
    asking: set[asyncio.Future[Any]] = field(default_factory=set)


_caller: ContextVar[_Caller | None] = ContextVar("cellside_mcp_caller", default=None)


class Questions:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._callers: list[_Caller] = []

    @contextlib.contextmanager
    def during(self, context: ToolContext, server: str) -> Iterator[None]:
        self._callers.append(caller := _Caller(context, server))
        token = _caller.set(caller)
        try:
            yield
        finally:
            _caller.reset(token)
            self._callers.remove(caller)
            for question in caller.asking:
                question.cancel()

    async def ask(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        if not isinstance(params, types.ElicitRequestFormParams):
            return types.ElicitResult(action="decline")
        while caller := self._find():
            caller.asking.add(question := asyncio.ensure_future(self._put(caller, params)))
            try:
                await asyncio.wait([question])
            finally:
                question.cancel()
                caller.asking.remove(question)
            if not question.cancelled():
                return question.result()
            if caller.context.cancelled:
                break
            # That call returned without the answer, so the question belongs to another.
        return types.ElicitResult(action="cancel")

    def _find(self) -> _Caller | None:
        if (known := _caller.get()) is not None:
            return known if known in self._callers else None
        # Over stdio and SSE, the older protocol doesn't say which call a question belongs to.
        live = [caller for caller in reversed(self._callers) if not caller.context.cancelled]
        return min(live, key=lambda caller: len(caller.asking), default=None)

    async def _put(self, caller: _Caller, params: types.ElicitRequestFormParams) -> types.ElicitResult:
        message = f"{caller.server} asks: {self._secrets.from_result(params.message)}"
        schema = self._secrets.from_listing(dict(params.requested_schema))
        answer: Any
        if not schema.get("properties"):
            answer = {} if await caller.context.human(message) is True else None
        else:
            # Without its type the form is the same, and None passes the check, to decline.
            form = {key: value for key, value in schema.items() if key != "type"}
            answer = await caller.context.human(message, schema={**form, "declinable": True})
        if not isinstance(answer, dict):
            return types.ElicitResult(action="decline")
        return types.ElicitResult(action="accept", content={k: v for k, v in answer.items() if v is not None})
