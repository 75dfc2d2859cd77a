"""Telling results that are meant to be looked at, without importing the libraries that make them."""

import base64
import io
import sys
from typing import Any

Image = tuple[str, str]
"""A media type, and base64."""

_RICH_METHODS = (
    "_repr_mimebundle_",
    "_ipython_display_",
    "_repr_html_",
    "_repr_markdown_",
    "_repr_latex_",
    "_repr_svg_",
    "_repr_png_",
    "_repr_jpeg_",
)
_PLAIN = (str, bytes, int, float, dict, type(None))
_MOST_ITEMS = 50


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance`, for a class whose module may never have been imported."""
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and isinstance(value, kind)


def is_widget(value: object) -> bool:
    return is_instance(value, "ipywidgets", "Widget")


def is_node(value: object) -> bool:
    return is_instance(value, "cellside.ui", "Node")


def figure_of(value: Any) -> Any:
    """The matplotlib figure that a plotting call's return value stands for, if any."""
    if is_instance(value, "numpy", "ndarray") and value.dtype == object and value.size:
        value = value.flat[0]
    elif isinstance(value, list) and value and is_instance(value[0], "matplotlib.lines", "Line2D"):
        value = value[0]
    elif type(value).__module__.startswith("seaborn."):
        value = getattr(value, "figure", None)
    if not is_instance(value, "matplotlib.artist", "Artist"):
        return None
    return value.figure and value.figure.figure


def is_visual(value: object) -> bool:
    """Never raises, whatever the value does when it is looked at: a list may even hold itself.

    A dict counts only as the whole value. Inside another, it is data.
    """
    try:
        return _is_visual([*value.values()] if type(value) is dict else value)
    except Exception:
        return False


def _is_visual(value: object) -> bool:
    if type(value) in _PLAIN:
        return False
    if is_node(value) or figure_of(value) is not None:
        return True
    if isinstance(value, list | tuple):
        return len(value) <= _MOST_ITEMS and any(map(_is_visual, value))
    if any(hasattr(type(value), method) for method in _RICH_METHODS):
        return True
    from narwhals.dependencies import is_into_dataframe, is_into_series

    return is_into_dataframe(value) or is_into_series(value)


def members(value: object) -> list[Any]:
    """What a result shows, one by one. `fig, ax` counts as one figure."""

    def flat(item: object) -> list[Any]:
        several = isinstance(item, list | tuple) and figure_of(item) is None and is_visual(item)
        return [leaf for inner in item for leaf in flat(inner)] if several else [item]  # type: ignore[attr-defined]

    items = flat([*value.values()] if type(value) is dict else value)
    return [
        *{id(figure) if (figure := figure_of(item)) else -at: item for at, item in enumerate(items)}.values()
    ]


def image_of(value: Any) -> Image | None:
    """A figure or an image, as a model can see it."""
    if (figure := figure_of(value)) is not None:
        figure.savefig(buffer := io.BytesIO(), format="png", bbox_inches="tight")
        return "image/png", base64.b64encode(buffer.getvalue()).decode()
    for media_type, method in [("image/png", "_repr_png_"), ("image/jpeg", "_repr_jpeg_")]:
        if hasattr(type(value), method) and (data := getattr(value, method)()):
            data = data[0] if isinstance(data, tuple) else data
            return media_type, data if isinstance(data, str) else base64.b64encode(data).decode()
    return None
