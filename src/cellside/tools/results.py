"""From what a tool returned or raised to what the person sees and the model reads."""

import copy
import traceback
import warnings
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from ..thread.base import JsonObject, encodable
from ..thread.history import image_piece, joined, text_piece
from ..thread.messages import ModelContent, ToolCall
from . import visuals
from .gallery import Drawn, Gallery
from .reading import RESULT_LIMIT, cut, read
from .shrinking import TOO_LARGE, fitted

_LEAST_OUTPUT = 2_000
_PACKAGE = str(Path(__file__).parent.parent)


@dataclass(frozen=True)
class ToolResult:
    """A result whose parts go to different readers.

    The model reads `model_content` if there is any, else `value`. `artifact` is for the view alone.
    """

    value: Any
    _: KW_ONLY
    artifact: Any = None
    model_content: Any = None
    is_error: bool = False


@dataclass(frozen=True)
class TracedResult(ToolResult):
    """With what only the person reads of a failure elsewhere."""

    traceback: str | None = None


@dataclass(frozen=True)
class Captured:
    """What a tool printed and drew."""

    text: str = ""
    images: Sequence[Drawn] = ()
    error: BaseException | None = None
    """An exception that an Output widget swallowed."""


NOTHING_CAPTURED = Captured()


class RemoteError(Exception):
    """Stands for an exception in another process, by its summary and its traceback."""

    def __str__(self) -> str:
        return str(self.args[0])


def preliminary(returned: object) -> JsonObject:
    """The fields of a call that has yielded a value."""
    result = returned if isinstance(returned, ToolResult) else ToolResult(returned)
    preview = "" if visuals.is_visual(result.value) else cut(read(result.value).text)
    return _fields(result, preview=preview, is_preliminary=True, is_error=False)


def success(
    call: ToolCall,
    returned: object,
    captured: Captured = NOTHING_CAPTURED,
    converter: Callable[[ToolCall], Any] | None = None,
) -> JsonObject:
    """The fields of a call whose tool has returned."""
    if captured.error is not None:
        return failure(captured.error, captured)
    result = returned if isinstance(returned, ToolResult) else ToolResult(returned)
    reading = read(result.value)
    fields = _fields(result, preview=cut(reading.text), stored=reading.stored)
    if isinstance(result, TracedResult):
        fields["traceback"] = result.traceback
    chosen = result.model_content
    if chosen is None and converter and not result.is_error:
        try:
            chosen = converter(call.but(status="complete", **fields))
        except Exception as error:
            warnings.warn(
                f"to_model_output of {call.name!r} raised {error!r}, so it was skipped.", stacklevel=1
            )
    if _is_content(chosen):
        return {**fields, "model_content": _cut_pieces(chosen)}
    if chosen is not None:
        reading, captured = read(chosen), NOTHING_CAPTURED
    text = f"Error: {reading.text}" if result.is_error else reading.text
    if result.value is None and chosen is None and (captured.text or captured.images):
        text = ""
    return {**fields, "model_content": _content(text, reading.gallery, captured)}


def failure(error: BaseException, captured: Captured = NOTHING_CAPTURED) -> JsonObject:
    """The fields of a call whose tool raised. The person sees the traceback; the model, type and message."""
    if isinstance(error, RemoteError):
        summary, lines = error.args
    else:
        summary, lines = "".join(traceback.format_exception_only(error)).strip(), format_traceback(error)
    return {**refusal(summary, captured), "value": error, "traceback": lines[-RESULT_LIMIT:]}


def refusal(cause: str, captured: Captured = NOTHING_CAPTURED) -> JsonObject:
    """The fields of a call that ends in an error of our own wording."""
    text = cut(encodable(cause))
    result = ToolResult(text, is_error=True)
    return _fields(
        result, preview=text, stored=text, model_content=_content(f"Error: {text}", Gallery(), captured)
    )


def with_note(content: ModelContent, note: str) -> ModelContent:
    return joined([text_piece(note), *([text_piece(content)] if isinstance(content, str) else content)])


def format_traceback(error: BaseException) -> str:
    """From the user's own code on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_PACKAGE):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))[-RESULT_LIMIT:]


def _fields(result: ToolResult, **more: Any) -> JsonObject:
    return {
        "has_result": True,
        "is_preliminary": False,
        "value": result.value,
        "artifact": result.artifact,
        "is_error": result.is_error,
        **more,
    }


def _content(text: str, gallery: Gallery, captured: Captured) -> ModelContent:
    if output := captured.text.rstrip():
        room = max(_LEAST_OUTPUT, RESULT_LIMIT - len(text))
        text = cut(text, RESULT_LIMIT - min(room, len(output)))
        heading = "Output:" if len(output) <= room else f"Output (cut to its last {room:,} characters):"
        text = f"{text}\n\n{heading}\n{output[-room:]}".lstrip("\n")
    else:
        text = cut(text)
    if note := gallery.add_drawn(captured.images):
        text = f"{text}\n\n{note}".lstrip("\n")
    if gallery.images and not text:
        text = "A figure is now shown to the user."
    return joined([text_piece(text), *(image_piece(*image) for image in gallery.images)])


def _is_content(value: object) -> bool:
    """Whether it is already a list of OpenAI content parts."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(
            isinstance(p, dict) and p.get("type") in ("text", "image_url") and p["type"] in p for p in value
        )
    )


def _cut_pieces(pieces: list[JsonObject]) -> ModelContent:
    text = cut("\n\n".join(str(piece["text"]) for piece in pieces if piece["type"] == "text"))
    others = [fit for piece in pieces if piece["type"] != "text" for fit in _fitted(copy.deepcopy(piece))]
    return joined([text_piece(text)] * bool(text) + others)


def _fitted(piece: JsonObject) -> list[JsonObject]:
    """An image part within the providers' limits, after a note if that changed it."""
    holder = piece["image_url"] if isinstance(piece["image_url"], dict) else {"url": piece["image_url"]}
    head, is_inline, data = str(holder.get("url")).partition(";base64,")
    if not (is_inline and head.startswith("data:")):
        return [piece]
    if (fit := fitted((head.removeprefix("data:"), data))) is None:
        return [text_piece(f"An image is not attached: {TOO_LARGE}.")]
    image, change = fit
    piece["image_url"] = holder | image_piece(*image)["image_url"]
    return [text_piece(f"An image follows{change}.")] * bool(change) + [piece]
