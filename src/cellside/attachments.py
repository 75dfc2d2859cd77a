"""Files and Python objects as attachments: images, PDFs and text."""

import base64
import csv
import io
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .models import Model
from .thread.parts import FilePart
from .tools import visuals

MAX_BYTES = 20 * 1024 * 1024
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb"\s*%PDF-",
}
_BINARY_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
_LARGEST_THUMBNAIL = 300_000
_WHOLE_FRAME_CELLS = 5_000


def read_attachments(items: object, model: Model | None) -> list[FilePart]:
    """Raises before anything is sent, naming the attachment that can't be taken."""
    single = isinstance(items, str | bytes) or _is_open_file(items) or visuals.is_visual(items)
    several = isinstance(items, Iterable) and not single
    files = [_read(item) for item in (items if several or isinstance(items, list | tuple) else [items])]  # type: ignore[attr-defined]
    check_accepted(files, model)
    return files


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"{name} is {size / 2**20:.1f} MB, over the limit of {MAX_BYTES >> 20} MB for an attachment."
        )


def check_accepted(files: Sequence[FilePart], model: Model | None) -> None:
    for file in files:
        if model and not file.is_text and not model.accepts(file.media_type):
            kind = "PDFs" if file.media_type == "application/pdf" else "images"
            raise ValueError(
                f"{model.name} can't read {kind}, so {file.name} was not sent. Choose another model."
            )


def from_bytes(name: str, data: bytes) -> FilePart:
    check_size(name, len(data))
    if not data:
        raise ValueError(f"{name} is empty.")
    # By content, since providers refuse an image whose type is not the one declared.
    media_type = next((kind for kind, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL)), None)
    if media_type:
        content = base64.b64encode(data).decode()
        is_small_image = media_type.startswith("image/") and len(data) <= _LARGEST_THUMBNAIL
        thumbnail = f"data:{media_type};base64,{content}" if is_small_image else None
        return FilePart(
            name=name, media_type=media_type, size=len(data), content=content, thumbnail=thumbnail
        )
    if name.lower().endswith(_BINARY_SUFFIXES):
        raise ValueError(f"{name} is damaged, or is not the kind of file that its name says.")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding=json.detect_encoding(data)).read()
        if re.search("[\0-\6]", text):
            raise UnicodeError
    except UnicodeError:
        raise ValueError(
            f"{name} is not an image (PNG, JPEG, GIF, WebP), a PDF or UTF-8 text. "
            "If it is text, save it as UTF-8: in Excel, as “CSV UTF-8”."
        ) from None
    if not text.strip():
        raise ValueError(f"{name} is empty.")
    return _from_text(name, text)


def _from_text(name: str, text: str) -> FilePart:
    text = text.strip("\n")
    return FilePart(name=name, media_type="text/plain", size=len(text.encode(errors="replace")), content=text)


def _read(item: object) -> FilePart:
    if isinstance(item, FilePart):
        return item
    if isinstance(item, str | os.PathLike):
        path = Path(item).expanduser()
        check_size(path.name, path.stat().st_size)
        return from_bytes(path.name, path.read_bytes())
    if _is_open_file(item):
        return _from_open_file(item)
    if image := visuals.image_of(item):
        return from_bytes(f"figure.{image[0].removeprefix('image/')}", base64.b64decode(image[1]))
    from .ui.frames import as_frame
    from .ui.summaries import summarize

    if (frame := as_frame(item)) is None:
        raise TypeError(
            f"A {type(item).__name__} can't be attached. "
            "Pass a path, an open file, a DataFrame, a figure or an image."
        )
    rows, columns = frame.shape
    # A small frame goes whole. A large one would only overflow the model, so it gets the leading rows.
    text = (
        summarize(frame, rows=0) + f"\n{_csv(frame)}"
        if rows * columns <= _WHOLE_FRAME_CELLS
        else summarize(frame)
    )
    return _from_text(f"DataFrame ({rows:,} × {columns:,})", text)


def _is_open_file(item: object) -> bool:
    # Not isinstance: tempfile's wrappers are no IOBase.
    return all(callable(getattr(item, method, None)) for method in ("read", "seekable"))


def _from_open_file(file: Any) -> FilePart:
    name = os.path.basename(file.name) if isinstance(getattr(file, "name", None), str) else "file"
    try:
        if file.seekable():  # A buffer that was just written to is at its end.
            file.seek(0)
        data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ValueError(f"{name} can't be read as it was opened ({error}). Pass its path.") from None
    if len(data) > MAX_BYTES:
        raise ValueError(f"{name} is over the limit of {MAX_BYTES >> 20} MB for an attachment.")
    return from_bytes(name, data.encode(errors="replace") if isinstance(data, str) else data)


def _csv(frame: Any) -> str:
    """Not by the frame's own writer, since Polars' and Arrow's refuse lists and durations."""
    from .ui.cells import format_column
    from .ui.values import values_of

    columns = [
        format_column(values_of(column), width=MAX_BYTES, exact=True) for column in frame.iter_columns()
    ]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        [frame.columns, *zip(*columns, strict=True)]
    )
    return text.getvalue()
