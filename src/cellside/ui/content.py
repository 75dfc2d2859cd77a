"""Components that show text and pictures."""

import base64
import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from cellside.ui.node import Node, Tone, Words

IconName = Literal[
    "alert", "calendar", "chart", "check", "clock", "close", "cloud", "down", "edit", "file", "heart",
    "info", "link", "mail", "person", "pin", "plus", "search", "star", "sun", "table", "tool", "up",
]  # fmt: skip

_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def _image_source(source: object) -> object:
    if isinstance(source, bytes):
        kind = next((kind for start, kind in _SIGNATURES.items() if source.startswith(start)), None)
        if kind is None:
            raise ValueError("the bytes are not a PNG, JPEG, GIF or WebP image")
        return f"data:image/{kind};base64,{base64.b64encode(source).decode()}"
    if isinstance(source, str) and not re.match(r"(?i)https?://|data:image/(png|jpeg|gif|webp);", source):
        raise ValueError("use an http or https URL, or a PNG, JPEG, GIF or WebP image as a data: URL")
    return source


class Header(Node):
    """A heading."""

    text: Words = Field(kw_only=False)
    level: Literal[1, 2, 3] = 2


class Text(Node):
    """Plain text. Line breaks are kept."""

    text: Words = Field(kw_only=False)
    tone: Tone = "neutral"
    bold: bool = False


class Caption(Node):
    """Small, quiet text."""

    text: Words = Field(kw_only=False)


class Markdown(Node):
    """Markdown, without raw HTML."""

    text: Words = Field(kw_only=False)


class Code(Node):
    """Highlighted code."""

    text: Words = Field(kw_only=False)
    language: str = Field(default="", kw_only=False)


class Fact(Node):
    """A labelled figure. The tone colours its detail."""

    label: Words = Field(kw_only=False)
    value: Words = Field(kw_only=False)
    detail: Words = ""
    tone: Tone = "neutral"


class Badge(Node):
    """A short status."""

    text: Words = Field(kw_only=False)
    tone: Tone = "neutral"


class Icon(Node):
    """A small picture. Give it a label if it carries meaning."""

    name: IconName = Field(kw_only=False)
    label: Words = ""
    tone: Tone = "neutral"


class Image(Node):
    """An image, from bytes or a URL. A remote one loads only after a click."""

    src: Annotated[str | bytes, BeforeValidator(_image_source)] = Field(kw_only=False)
    alt: Words = Field(default="", kw_only=False)


class Alert(Node):
    """A notice that stands out."""

    text: Words = Field(kw_only=False)
    title: Words = ""
    tone: Tone = "info"


class Progress(Node):
    """A progress bar. Without a value it shows that work goes on."""

    value: float | None = Field(default=None, kw_only=False, ge=0)
    max: float = Field(default=1, kw_only=False, gt=0)
    label: Words = ""


class Placeholder(Node):
    """Stands where a node could not be drawn, and says why."""

    text: str = Field(kw_only=False)
