"""A copy of an image that providers accept, and that is cheap to send with every later request."""

import base64
import contextlib
import io
import struct
from typing import Any

from .visuals import Image

_LONGEST_SIDE = 2_000
"""Anthropic's limit once a request holds more than 20 images."""
_AIM = 1_000_000
"""Characters of base64. A whole request may be as little as 20 MB."""
_MOST = 3_750_000
"""Bedrock's limit for one image, the lowest among the large providers."""

TOO_LARGE = f"it is over {_MOST / 1e6} MB or {_LONGEST_SIDE:,} pixels a side, and reducing it needs Pillow"


def fitted(image: Image) -> tuple[Image, str] | None:
    """The image or a smaller copy, with words for how that differs. None if it can't be made to fit."""
    with contextlib.suppress(Exception):  # Pillow is optional, and may not know the format.
        import PIL.Image

        with PIL.Image.open(io.BytesIO(base64.b64decode(image[1]))) as opened:
            if len(image[1]) > _AIM or max(opened.size) > _LONGEST_SIDE:
                return _reduced(opened)
    return (image, "") if len(image[1]) <= _MOST and _png_side(image[1]) <= _LONGEST_SIDE else None


def _png_side(data: str) -> int:
    """The longer side, or 0 for another format."""
    with contextlib.suppress(ValueError, struct.error):
        signature, width, height = struct.unpack(">4s12xII", base64.b64decode(data[:32]))
        if signature == b"\x89PNG":
            return int(max(width, height))
    return 0


def _reduced(opened: Any) -> tuple[Image, str]:
    from PIL import Image, ImageOps

    picture: Any = ImageOps.exif_transpose(opened)
    width, height = picture.size
    if picture.mode.startswith("I"):  # Converting 16-bit grey would clip it to white.
        picture = picture.convert("I").point(lambda level: level / 256)
    picture = picture.convert("RGBA")
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    side = min(max(width, height), _LONGEST_SIDE)
    # A plot stays sharp as a PNG, if its size was all that was wrong.
    kind = "png" if opened.format == "PNG" and side < max(width, height) else "jpeg"
    while True:
        picture.thumbnail((side, side))
        picture.save(buffer := io.BytesIO(), kind, quality=85)
        if len(data := base64.b64encode(buffer.getvalue()).decode()) <= _AIM:
            break
        kind, side = "jpeg", side if kind == "png" else side * 3 // 4
    change = f", reduced from {width}×{height} to {picture.width}×{picture.height} pixels"
    return (f"image/{kind}", data), change if picture.size != (width, height) else ""
