"""From cellside's history to messages that this provider accepts, whoever wrote the earlier ones."""

import copy
import hashlib
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from ...thread.base import encodable
from ...thread.history import portable_name
from ..protocol import Request
from .route import Route, media_kind

Message = dict[str, Any]

PORTABLE_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")
MISTRAL_ID = re.compile(r"[a-zA-Z0-9]{9}")
NO_RESULT = "The call was interrupted, and has no result."
# What a saved thread may put back on a message and on a call. Replay state comes from files too.
MESSAGE_STATE = (
    "reasoning_content",
    "reasoning_details",
    "reasoning_items",
    "thinking_blocks",
    "provider_specific_fields",
)
CALL_STATE = ("provider_specific_fields", "extra_content")


def own_state(request: Request, index: int, route: Route) -> Mapping[str, Any]:
    """The replay state of a message, if this route wrote it. Another's signatures would be refused."""
    state = request.replay.get(index) or {}
    return state if state.get("origin") == route.origin else {}


def prepare_messages(request: Request, route: Route, reads: Callable[[str], bool]) -> list[Message]:
    """`reads` says whether the model takes "image" or "pdf". It is asked only when the history holds one."""
    messages: list[Message] = []
    used_ids: set[str] = set()
    waiting: dict[str, str] = {}  # From our id to the one on the wire.

    def close_calls() -> None:
        messages.extend(
            {"role": "tool", "tool_call_id": sent, "content": NO_RESULT} for sent in waiting.values()
        )
        waiting.clear()

    for index, message in enumerate(request.messages):
        role, content = message["role"], _content(message.get("content"), reads)
        if role == "tool":
            if sent := waiting.pop(message.get("tool_call_id", ""), None):
                messages.append({"role": role, "tool_call_id": sent, "content": content or "(no output)"})
            continue
        close_calls()
        if role != "assistant":
            if content or role == "user":
                messages.append({"role": role, "content": content or "(empty message)"})
            continue
        state = own_state(request, index, route)
        reply: Message = {
            "role": role,
            "content": content or None,
            **_pick(state.get("message"), MESSAGE_STATE),
        }
        saved_calls = list(state.get("calls") or ())
        for call in message.get("tool_calls") or ():
            prepared = _call(call, saved_calls, used_ids, route)
            waiting[call["id"]] = prepared["id"]
            reply.setdefault("tool_calls", []).append(prepared)
        # A paused search has no text, but the provider needs it back to go on.
        if content or waiting or reply.get("provider_specific_fields", {}).get("server_tool_calls"):
            messages.append(reply)
    close_calls()
    return messages


def _pick(state: object, keys: tuple[str, ...]) -> dict[str, Any]:
    # Copied, because LiteLLM edits messages in place and the state belongs to the thread.
    return (
        {key: copy.deepcopy(state[key]) for key in keys if key in state} if isinstance(state, Mapping) else {}
    )


def _call(call: Message, saved_calls: list[Any], used_ids: set[str], route: Route) -> Message:
    name = call["function"]["name"]
    # By name as well as order, since a step that was cut short may have lost some of its calls.
    saved: Message = next((saved for saved in saved_calls if saved.get("name") == name), {})
    if saved:
        saved_calls.remove(saved)
    sent = saved.get("id")
    if not sent or sent in used_ids:  # Some servers number their calls from zero in every step.
        sent = call["id"]
        if sent in used_ids or not (MISTRAL_ID if route.provider == "mistral" else PORTABLE_ID).fullmatch(
            sent
        ):
            sent = hashlib.sha256(f"{len(used_ids)}:{sent}".encode()).hexdigest()[:9]
    used_ids.add(sent)
    function = {"name": portable_name(name), "arguments": _arguments(call["function"].get("arguments"))}
    return {"id": sent, "type": "function", "function": function, **_pick(saved, CALL_STATE)}


def _arguments(text: object) -> str:
    """Empty or cut-off arguments would fail every later request."""
    if isinstance(text, Mapping):
        return json.dumps(text)
    try:
        valid = isinstance(text, str) and isinstance(json.loads(text, parse_constant=int), dict)
    except (ValueError, RecursionError):  # `int` refuses NaN and Infinity, as providers do.
        valid = False
    return encodable(str(text)) if valid else "{}"


def _content(content: Any, reads: Callable[[str], bool]) -> str | list[Message]:
    """Blank text counts as none, because Anthropic refuses it."""
    if not isinstance(content, list):
        return encodable(content) if content and not content.isspace() else ""
    parts = [_part(part, reads) for part in content if part.get("type") != "text" or part["text"].strip()]
    if all(part.keys() == {"type", "text"} for part in parts):
        return "\n\n".join(part["text"] for part in parts)  # Some hosts take nothing but a string.
    return parts


def _part(part: Message, reads: Callable[[str], bool]) -> Message:
    match part.get("type"):
        case "text":
            return {**part, "text": encodable(part["text"])}
        case "image_url":
            image = part["image_url"]
            url = image if isinstance(image, str) else image["url"]
            kind, what = _data_kind(url, "image"), "An image"
        case "file":
            kind = _data_kind(part["file"].get("file_data") or "", "pdf")
            what = f"The file {part['file']['filename']}" if part["file"].get("filename") else "A file"
        case _:
            return part
    if kind in ("image", "pdf") and reads(kind):
        return {key: dict(value) if isinstance(value, dict) else value for key, value in part.items()}
    return {"type": "text", "text": f"[{what} was here, which you cannot read.]"}


def _data_kind(url: str, default: str) -> str:
    return media_kind(url[5:100].partition(",")[0]) if url.startswith("data:") else default
