"""The only ways in which outside text becomes a link, an image or markup."""

import base64
import re
from functools import cache
from html import escape
from typing import Any

from ...thread.base import encodable

_LINK = re.compile(r"(https?://|mailto:)\S+", re.IGNORECASE)
_INLINE_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+")
UNLISTED = "jp-toc-ignore"
"""The class of a heading that is no section of the notebook, so that its table of contents skips it."""
# Nothing that can fetch, or move out of its place.
_STYLES = {"color", "background-color", "font-weight", "font-style", "text-align", "text-decoration"}


def text(value: object) -> str:
    return escape(encodable(str(value)))


def is_link(url: str) -> bool:
    return bool(_LINK.fullmatch(url))


def is_inline_image(url: str) -> bool:
    return bool(_INLINE_IMAGE.fullmatch(url))


def image_url(media_type: str, content: str) -> str:
    """An SVG comes as its source. In an <img> it runs no script and loads nothing."""
    if media_type == "image/svg+xml" and "<" in content:
        content = base64.b64encode(content.encode(errors="replace")).decode()
    return f"data:{media_type};base64,{''.join(content.split())}"


def link(url: str, label: str) -> str:
    if not is_link(url):
        return text(label)
    return f'<a href="{text(url)}" target="_blank" rel="noopener noreferrer">{text(label)}</a>'


def image(url: str, alt: str, width: object = None) -> str:
    """A remote image becomes a link, because loading its address can carry data out."""
    if not is_inline_image(url):
        return link(url, f"Image: {alt}" if alt else "Image")
    size = f' width="{width:.0f}"' if isinstance(width, int | float) else ""
    return f'<img src="{url}" alt="{text(alt)}"{size}>'


def sanitised(html: str) -> str:
    """What a tool drew as HTML: its structure and text, with no script, class, form or remote image."""
    cleaned: str = _cleaner().clean(encodable(html))
    return cleaned


def is_blank(html: str) -> bool:
    return not re.sub(r"</?(div|span|p|br)\b[^<>]*>", "", sanitised(html)).strip()


@cache
def _cleaner() -> Any:
    import nh3

    def check(tag: str, attribute: str, value: str) -> str | None:
        allowed = {"src": is_inline_image, "href": is_link}.get(attribute)
        return value if allowed is None or allowed(value) else None

    cells = {"colspan", "rowspan"}
    return nh3.Cleaner(
        tags=nh3.ALLOWED_TAGS - {"area", "map"},
        attributes={"*": {"style"}, "a": {"href"}, "img": {"src", "alt", "width"}, "td": cells, "th": cells},
        attribute_filter=check,
        set_tag_attribute_values={f"h{level}": {"class": UNLISTED} for level in range(1, 7)},
        url_schemes={"http", "https", "mailto", "data"},
        filter_style_properties=_STYLES,
    )
