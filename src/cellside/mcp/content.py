"""From an MCP result to what Python holds, the person sees and the model reads."""

import json
from typing import Any

from .. import ui
from ..thread.base import JsonObject
from ..thread.history import image_piece, text_piece
from ..tools.gallery import MOST_IMAGES
from ..tools.reading import cut
from ..tools.results import ToolResult, TracedResult
from ..ui.node import Local

LOG = "cellside/stderr"
"""Our key in an error result, for what the server logged meanwhile. It is for the person alone."""
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class Content(ui.Col):
    """A result's blocks, drawn in order. `raw` is the result as the server sent it."""

    raw: Local[Any] = None


def tool_result(raw: JsonObject, *, keep_raw: bool = False) -> ToolResult:
    log = str(raw.get(LOG, ""))
    raw = without_log(raw)
    blocks = [_read(block) for block in raw.get("content", ())]
    text = "\n\n".join(block for block in blocks if isinstance(block, str))
    images = [block for block in blocks if not isinstance(block, str)]
    is_error, structured = bool(raw.get("isError")), raw.get("structuredContent")
    # The Python SDK wraps whatever is not an object.
    if isinstance(structured, dict) and structured.keys() == {"result"}:
        structured = structured["result"]
    value = text if structured is None or (is_error and text) else structured
    if not text and structured is not None:
        text = json.dumps(structured, ensure_ascii=False)
    for_model: Any = text or "The tool gave no output."
    if images:
        words = ("Error: " if is_error else "") + (text or "An image is now shown to the user.")
        if len(images) > MOST_IMAGES:
            words = f"[Only the first {MOST_IMAGES} of {len(images):,} images are attached.]\n{words}"
        for_model = [text_piece(words), *(image_piece(*image) for image in images[:MOST_IMAGES])]
    artifact = Content(*map(_draw, blocks or [text]), raw=raw) if images or keep_raw else None
    traceback = f"{cut(text)}\n\nThe server logged:\n{log}" if log else None
    return TracedResult(value, traceback, artifact=artifact, model_content=for_model, is_error=is_error)


def without_log(raw: JsonObject) -> JsonObject:
    return {key: value for key, value in raw.items() if key != LOG}


def error_result(text: str) -> JsonObject:
    return {"content": [{"type": "text", "text": text}], "isError": True}


def _read(block: JsonObject) -> str | tuple[str, str]:
    """Text, or an image's type and base64."""
    inner = block.get("resource", block)
    kind, data = inner.get("mimeType", "").lower(), inner.get("data") or inner.get("blob")
    if "text" in inner:
        return str(inner["text"])
    if data and kind in _IMAGE_TYPES:
        return kind, data
    if data:
        return f"[{len(data) * 3 // 4:,} bytes of {kind or 'binary data'}, which can't be shown]"
    described = ": ".join(filter(None, [inner.get("title") or inner.get("name"), inner.get("description")]))
    return f"Resource {inner.get('uri', '')} {described}".strip()


def _draw(block: str | tuple[str, str]) -> ui.Node:
    if isinstance(block, str):
        return ui.Text(cut(block))
    return ui.Image(f"data:{block[0]};base64,{block[1]}", "Image from the tool")
