"""From what a tool returned or raised to what the person sees and the model reads."""

import contextlib
import copy
import reprlib
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json, to_json

from ..thread.base import JsonObject, encodable
from ..thread.history import image_piece, joined, text_piece
from ..thread.messages import ModelContent, ToolCall
from . import visuals

RESULT_LIMIT = 32_000
"""Characters of a result that the model reads."""
_LEAST_OUTPUT = 2_000
_MOST_IMAGES = 4
_LARGEST_ARRAY = 10_000
_SCALARS = frozenset([str, int, float, bool, type(None)])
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
    images: Sequence[visuals.Image] = ()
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
    return {**fields, "model_content": _content(text, reading.images, captured)}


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
    return _fields(result, preview=text, stored=text, model_content=_content(f"Error: {text}", (), captured))


def with_note(content: ModelContent, note: str) -> ModelContent:
    return joined([text_piece(note), *([text_piece(content)] if isinstance(content, str) else content)])


def format_traceback(error: BaseException) -> str:
    """From the user's own code on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_PACKAGE):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))[-RESULT_LIMIT:]


def cut(text: str, limit: int = RESULT_LIMIT) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[Cut: these are the first {limit:,} of {len(text):,} characters.]"


def _fields(result: ToolResult, **more: Any) -> JsonObject:
    return {
        "has_result": True,
        "is_preliminary": False,
        "value": result.value,
        "artifact": result.artifact,
        "is_error": result.is_error,
        **more,
    }


def _content(text: str, images: Sequence[visuals.Image], captured: Captured) -> ModelContent:
    if output := captured.text.rstrip():
        room = max(_LEAST_OUTPUT, RESULT_LIMIT - len(text))
        text = cut(text, RESULT_LIMIT - min(room, len(output)))
        heading = "Output:" if len(output) <= room else f"Output (cut to its last {room:,} characters):"
        text = f"{text}\n\n{heading}\n{output[-room:]}".lstrip("\n")
    else:
        text = cut(text)
    shown = [*images, *captured.images][-_MOST_IMAGES:]
    if shown and not text:
        text = "A figure is now shown to the user."
    return joined([text_piece(text), *(image_piece(*image) for image in shown)])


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
    return joined([text_piece(text)] * bool(text) + [copy.deepcopy(p) for p in pieces if p["type"] != "text"])


@dataclass(frozen=True)
class Reading:
    """A value as the model reads it, and as a file can hold it."""

    text: str
    images: Sequence[visuals.Image] = ()
    stored: Any = None


def read(value: Any) -> Reading:
    if isinstance(value, str):
        return Reading(text := encodable(value), stored=text)
    # The tool has done its work by now, so a value that is hard to read must not turn into an error.
    with contextlib.suppress(Exception):
        is_visual = visuals.is_visual(value)
        if is_visual and type(value) is not dict:
            return _read_visual(value)
        if not isinstance(value, Iterator):
            data = to_json(_unharmed(value), inf_nan_mode="strings", fallback=_plain)
            images = [*filter(None, map(visuals.image_of, visuals.members(value)))] if is_visual else []
            return Reading(data.decode(), images, from_json(data))
    return Reading(_bounded_repr(value))


def _read_visual(value: Any) -> Reading:
    from ..ui.frames import as_frame
    from ..ui.summaries import summarize

    if image := visuals.image_of(value):
        return Reading("An image is now shown to the user.", [image])
    if isinstance(value, list | tuple):
        items = [read(item) for item in visuals.members(value)]
        return Reading("\n\n".join(item.text for item in items), [i for item in items for i in item.images])
    if visuals.is_widget(value):
        return Reading(visuals.describe_widget(value))
    if visuals.is_instance(value, "pandas.io.formats.style", "Styler"):
        # Through its own writer, which leaves out what it hides.
        return Reading(f"A table is now shown to the user:\n{value.to_string(delimiter=' | ', max_rows=60)}")
    if (frame := as_frame(value)) is not None:
        return Reading(summarize(frame))
    source = value.data if visuals.is_instance(value, "IPython.display", "TextDisplayObject") else None
    detail = source if isinstance(source, str) else _bounded_repr(value)
    return Reading(f"A {type(value).__name__} is now shown to the user: {cut(detail, _LEAST_OUTPUT)}")


def _unharmed(value: Any) -> Any:
    """Ready for `to_json`, which would use up an iterator and write a pydantic model's NaN as null."""
    if isinstance(value, dict):
        return {key: item if type(item) in _SCALARS else _unharmed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if type(item) in _SCALARS else _unharmed(item) for item in value]
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, fallback=_plain)
    if type(value).__name__ in ("NaTType", "NAType"):  # pandas' gaps. The first would pass for a date.
        return None
    return _bounded_repr(value) if isinstance(value, Iterator) else value


def _plain(value: Any) -> Any:
    """Something that JSON can hold, for a value inside a result."""
    if type(value).__module__ == "numpy" and hasattr(value, "tolist") and value.size <= _LARGEST_ARRAY:
        return str(value) if value.dtype.kind in "mM" else value.tolist()
    if visuals.is_visual(value):
        return _read_visual(value).text
    is_listable = type(value).__module__.partition(".")[0] == "pandas" and hasattr(value, "tolist")
    if is_listable and len(value) <= _LARGEST_ARRAY:
        return _unharmed(value.tolist())  # An index, or what `unique()` gives.
    return _bounded_repr(value)


def _bounded_repr(value: object) -> str:
    bounded = reprlib.Repr()
    bounded.maxother = bounded.maxstring = RESULT_LIMIT // 8
    bounded.maxlist = bounded.maxtuple = bounded.maxdict = bounded.maxset = 100
    try:
        return encodable(bounded.repr(value))
    except Exception:
        return f"<{type(value).__name__} that can't be written out>"
