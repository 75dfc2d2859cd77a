"""Turning one step's events into parts."""

import asyncio
import contextlib
import json
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Mapping
from typing import TYPE_CHECKING, Any, assert_never

from .. import models
from ..thread.base import Progress, Timing, Usage
from ..thread.parts import ReasoningPart, SourcePart, TextPart
from ..tools import results
from ..tools.shapes import as_json
from ..tools.tool import Tool
from .handle import CallHandle
from .loop import Throttle

if TYPE_CHECKING:
    from .run import Run

MAX_ARGUMENT_BYTES = 8 * 1024 * 1024
_LONGEST_TURN = 0.005
"""Seconds that a model which never waits may keep the loop to itself."""


class StepReader:
    """Deltas are gathered and joined in batches, so that a long text costs no more per piece."""

    def __init__(self, run: "Run", tools: Mapping[str, Tool]) -> None:
        self.calls: dict[int, CallHandle] = {}
        self.finish: models.FinishReason = "stop"
        self._run, self._tools = run, tools
        self._oversized: CallHandle | None = None
        self._external: dict[str, CallHandle] = {}
        self._sizes: dict[int, int] = defaultdict(int)
        self._pieces: dict[int, list[str]] = defaultdict(list)
        self._writing: tuple[type, int] | None = None
        self._in_progress = False
        self._flush_soon = Throttle(self.flush)

    async def read(self, stream: AsyncGenerator[models.Event | str, None]) -> None:
        breathed = time.monotonic()
        async with contextlib.aclosing(stream):
            async for event in stream:
                if self._run.ended.is_set():
                    break
                self._take(event)
                if self._oversized:
                    break
                if time.monotonic() - breathed > _LONGEST_TURN:
                    await asyncio.sleep(0)
                    breathed = time.monotonic()
        if self._run.ended.is_set():  # The model swallowed its cancellation.
            raise asyncio.CancelledError
        self.flush()
        self._run.update(progress=None)
        for handle in self._external.values():
            if not handle.part.settled:
                handle.update(status="complete", timing=handle.part.timing.end())

    def refusal(self, handle: CallHandle) -> str | None:
        """Why a call can't run, if the step was broken off."""
        if handle is self._oversized:
            return f"The arguments are over the limit of {MAX_ARGUMENT_BYTES >> 20} MB. Send less at a time."
        if self._oversized and not handle.part.args_text.strip():  # Its arguments may have been yet to come.
            return "Another call's arguments were too long, which cut this one off. Send it again."
        return None

    def flush(self) -> None:
        self._flush_soon.cancel()
        if not self._pieces:
            return
        parts: list[Any] = list(self._run.message.parts)
        for index, pieces in self._pieces.items():
            field = "args_text" if parts[index].type == "tool-call" else "text"
            parts[index] = parts[index].but(**{field: getattr(parts[index], field) + "".join(pieces)})
        self._run.update(parts=tuple(parts))
        for index in self._pieces:
            if parts[index].type == "tool-call":
                parts[index].actions.touch()
        self._pieces.clear()

    def _take(self, event: models.Event | str) -> None:
        run = self._run
        if self._in_progress and not isinstance(event, models.Progress):
            self._in_progress = False
            run.update(progress=None)
        match event:
            case str():
                self._write(TextPart, event)
            case models.TextDelta():
                self._write(TextPart, event.text)
            case models.ReasoningDelta():
                self._write(ReasoningPart, event.text)
            case models.ToolCallDelta():
                self._write_call(event)
            case models.ExternalCall():
                self._show_external(event)
            case models.Source():
                if not any(part.type == "source" and part.url == event.url for part in run.message.parts):
                    run.add_part(SourcePart(url=event.url, title=event.title))
            case models.Data():
                self._writing = None
                run.add_data(run.data_part(event.name, event.data))
            case models.Progress():
                self._in_progress = True
                run.update(progress=Progress(text=event.text, done=event.done, total=event.total))
            case models.TokenUsage():
                run.add_usage(Usage(**{name: getattr(event, name) for name in Usage.model_fields}))
            case models.Replay():
                run.update_step(replay=as_json(dict(event.state)))
            case models.Finish():
                self.finish = event.reason
            case _:
                if TYPE_CHECKING:
                    assert_never(event)
                raise models.ModelError(
                    f"The model yielded {event!r:.80}. It must yield strings or cellside.models events."
                )

    def _write(self, kind: type[TextPart | ReasoningPart], text: str) -> None:
        if not isinstance(text, str):
            raise models.ModelError(f"The model yielded a delta that holds {text!r:.80}, which is not text.")
        if self._writing and self._writing[0] is kind:
            self._append(self._writing[1], text)
        elif text:
            self._writing = kind, self._run.add_part(kind(text=text)).index

    def _append(self, index: int, text: str) -> None:
        self._pieces[index].append(text)
        self._flush_soon()

    def _write_call(self, delta: models.ToolCallDelta) -> None:
        if (handle := self.calls.get(delta.index)) is None:
            self._writing = None
            handle = self.calls[delta.index] = self._run.add_call(delta.name, self._tools.get(delta.name))
        if delta.metadata:
            handle.update(
                provider_metadata={**(handle.part.provider_metadata or {}), **as_json(dict(delta.metadata))}
            )
        self._sizes[delta.index] += len(delta.args_text.encode(errors="replace"))
        if self._sizes[delta.index] > MAX_ARGUMENT_BYTES:
            self.flush()
            handle.update(args_text=handle.part.args_text[:2000])
            self._oversized = handle
        elif delta.args_text:
            self._append(handle.place.index, delta.args_text)

    def _show_external(self, event: models.ExternalCall) -> None:
        if (handle := self._external.get(event.id)) is None:
            self._writing = None
            # A provider reports "web_search" for a tool that was declared as, say, "web_search_preview".
            declared = (tool for tool in self._tools.values() if tool.kind == "provider")
            tool = self._tools.get(event.name) or next((t for t in declared if event.name in t.name), None)
            handle = self._external[event.id] = self._run.add_call(event.name, tool)
            handle.update(kind="provider", timing=Timing.start(), args_done=True, input={})
        if event.args:
            args = as_json(dict(event.args))
            handle.update(args_text=json.dumps(args, ensure_ascii=False), input=args)
        if event.done:
            fields = results.success(handle.part, results.ToolResult(event.result, is_error=event.is_error))
            handle.update(status="complete", timing=handle.part.timing.end(), **fields)
