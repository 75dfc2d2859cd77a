"""From LiteLLM's chunks to events."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..protocol import Event, Finish, FinishReason, ReasoningDelta, Replay, TextDelta, TokenUsage
from .calls import CallTracker
from .route import Route
from .searches import SearchTracker, plain

FINISHES: dict[str | None, FinishReason] = {"length": "length", "content_filter": "content-filter"}
# The provider fields that must come back. The chat format forwards any others, and hosts refuse them.
REPLAYED_FIELDS = (
    "compaction_blocks",
    "openai_responses_replay",
    "phase",
    "server_tool_calls",
    "tool_results",
    "tool_search_items",
    "web_search_results",
)
# These stream reasoning, but have no field for it in a request.
NO_REASONING_INPUT = ("cerebras", "groq")


class MalformedCall(Exception):
    """Gemini gave up on a call that it was writing. LiteLLM reports that as an empty answer."""


class ChunkReader:
    """Reads one reply. It gathers the replay state itself: LiteLLM's builder costs seconds on a long one."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._calls = CallTracker()
        self._searches = SearchTracker()
        self._reasoning: list[str] = []
        self._blocks: dict[str, list[dict[str, Any]]] = {}
        self._fields: dict[str, Any] = {}
        self._finish: FinishReason = "stop"
        self._usage: Any = None

    def read(self, chunk: Any) -> list[Event]:
        # Optional fields are read from `model_extra`: a missing attribute of a pydantic model is slow.
        self._usage = (chunk.model_extra or {}).get("usage") or self._usage
        if not chunk.choices:
            return []
        choice = chunk.choices[0]
        delta = {**vars(choice.delta), **(choice.delta.model_extra or {})}
        events: list[Event] = []
        if reasoning := delta.get("reasoning_content"):
            self._reasoning.append(reasoning)
            events.append(ReasoningDelta(reasoning))
        for kind in ("thinking_blocks", "reasoning_items", "reasoning_details"):
            for block in delta.get(kind) or ():
                _add_block(self._blocks.setdefault(kind, []), plain(block))
        if fields := delta.get("provider_specific_fields"):
            events += self._read_fields(plain(fields))
        if text := delta.get("content"):
            events.append(TextDelta(text))
        if citations := delta.get("annotations"):
            events += self._searches.read_citations(plain(citations))
        for piece in delta.get("tool_calls") or ():
            if event := self._calls.read(piece):
                events.append(event)
        if choice.finish_reason:
            self._read_finish(
                choice.finish_reason,
                {**(getattr(choice, "provider_specific_fields", None) or {}), **(fields or {})},
            )
        return events

    def end(self, responses_output: list[Any]) -> Iterator[Event]:
        yield from self._searches.read_responses_output(plain(responses_output))
        if usage := self._usage:
            cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
            cost = getattr(usage, "cost", None)
            cost = float(cost) if isinstance(cost, int | float) else None
            yield TokenUsage(usage.prompt_tokens or 0, usage.completion_tokens or 0, cached, cost)
        message, calls = self._message_state(), self._calls.state()
        if message or calls:
            yield Replay({"origin": self._route.origin, "message": message, "calls": plain(calls)})
        yield Finish(self._finish)

    def _read_fields(self, fields: Mapping[str, Any]) -> Iterator[Event]:
        self._fields.update({key: fields[key] for key in REPLAYED_FIELDS if fields.get(key)})
        if signatures := fields.get("thought_signatures"):
            self._fields.setdefault("thought_signatures", []).extend(signatures)
        if fields.get("stop_reason") == "pause_turn":
            self._finish = "pause"
        return self._searches.read_fields(fields)

    def _read_finish(self, reason: str, fields: Mapping[str, Any]) -> None:
        if fields.get("native_finish_reason") == "MALFORMED_FUNCTION_CALL":
            raise MalformedCall
        if "pause_turn" in (fields.get("stop_reason"), fields.get("native_finish_reason")):
            self._finish = "pause"
        elif self._finish != "pause":
            self._finish = FINISHES.get(reason, "stop")

    def _message_state(self) -> dict[str, Any]:
        state: dict[str, Any] = dict(self._blocks)
        for block in state.get("thinking_blocks", ()):
            block.pop("index", None)
        # Unsigned reasoning is only for the formats that have no signed kind.
        signs = self._route.is_claude or self._route.is_gemini or self._route.responses
        if self._reasoning and not state and not signs and self._route.provider not in NO_REASONING_INPUT:
            state["reasoning_content"] = "".join(self._reasoning)
        if self._fields:
            state["provider_specific_fields"] = self._fields
        return state


def _add_block(blocks: list[dict[str, Any]], piece: dict[str, Any]) -> None:
    """Join a piece of reasoning to the block that it continues. A signature, sent apart, ends a block."""
    last = blocks[-1] if blocks else None
    text_key = {"thinking": "thinking", "reasoning.text": "text", "reasoning.summary": "summary"}.get(
        piece.get("type", "")
    )
    if (
        last
        and text_key
        and not last.get("signature")
        and all(last.get(key) == piece.get(key) for key in ("type", "index"))
    ):
        last.update(piece, **{text_key: (last.get(text_key) or "") + (piece.get(text_key) or "")})
    elif last and piece.get("id") and (last.get("id"), last.get("type")) == (piece["id"], piece.get("type")):
        last.update(piece)
    else:
        blocks.append(piece)
