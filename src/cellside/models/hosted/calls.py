"""Telling a stream's tool calls apart, however the provider numbers them."""

from dataclasses import dataclass, field
from typing import Any

from ..protocol import ToolCallDelta
from .history import CALL_STATE

# Anthropic's own tools, which already ran. They must never reach the engine as calls to execute.
SERVER_TOOL_PREFIX = "srvtoolu_"


@dataclass
class _Call:
    id: str | None
    name: str = ""
    index: int | None = None
    """Ours, given once the call has a name."""
    unsent: str = ""
    """Arguments that came before the name."""
    last_char: str = ""
    state: dict[str, Any] = field(default_factory=dict)


class CallTracker:
    """Servers repeat ids and names, leave them out, or put every call at index 0."""

    def __init__(self) -> None:
        self._latest: dict[int, _Call] = {}
        self._by_id: dict[tuple[int, str], _Call] = {}
        self._named: list[_Call] = []

    def read(self, piece: Any) -> ToolCallDelta | None:
        function = getattr(piece, "function", None)
        name, text = getattr(function, "name", None) or "", getattr(function, "arguments", None) or ""
        call = self._find(piece.index or 0, piece.id or None, name, text)
        if call.id and call.id.startswith(SERVER_TOOL_PREFIX):
            return None
        if stripped := text.rstrip():
            call.last_char = stripped[-1]
        if extra := piece.model_extra:
            call.state.update({key: extra[key] for key in CALL_STATE if extra.get(key)})
        if call.index is not None:
            return ToolCallDelta(call.index, args_text=text) if text else None
        call.unsent += text
        if not name:
            return None
        call.name, call.index = name, len(self._named)
        self._named.append(call)
        return ToolCallDelta(call.index, name, call.unsent)

    def state(self) -> list[dict[str, Any]]:
        """What the provider needs back with each call, in order."""
        return [{"name": call.name, "id": call.id, **call.state} for call in self._named]

    def _find(self, slot: int, call_id: str | None, name: str, text: str) -> _Call:
        call = self._latest.get(slot)
        # With no id to go by, a new call shows as a new name, or as an object after a closed one.
        reopened = call is not None and call.last_char == "}" and text.lstrip().startswith("{")
        if call and call_id and call.id and call_id != call.id:
            call = self._by_id.get((slot, call_id))
        elif call and name and call.name and not call_id and (name != call.name or reopened):
            call = None
        call = self._latest[slot] = call or _Call(call_id)
        if call_id:
            call.id = call_id
            self._by_id[slot, call_id] = call
        return call
