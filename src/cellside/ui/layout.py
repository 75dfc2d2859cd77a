"""Components that arrange others."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from cellside.ui.callbacks import run_click
from cellside.ui.node import Container, Local, Node, Pen, Tone, Wire, Words

Space = Annotated[int, Field(ge=0, le=12)]
"""In steps of four pixels."""
Align = Literal["start", "center", "end", "stretch"]
Justify = Literal["start", "center", "end", "between"]
Key = str | int | None

# The __init__ declarations are for type checkers, which cannot derive `*children` from a field.


class Card(Container):
    """A bordered group."""

    title: Words = ""
    subtitle: Words = ""

    if TYPE_CHECKING:

        def __init__(self, *children: object, title: str = "", subtitle: str = "", key: Key = None): ...


class Col(Container):
    """Children from top to bottom."""

    gap: Space = 3
    align: Align = "stretch"

    if TYPE_CHECKING:

        def __init__(self, *children: object, gap: int = 3, align: Align = "stretch", key: Key = None): ...


class Row(Container):
    """Children side by side. They wrap where the view is narrow."""

    gap: Space = 3
    align: Align | None = None
    justify: Justify = "start"

    if TYPE_CHECKING:

        def __init__(
            self,
            *children: object,
            gap: int = 3,
            align: Align | None = None,
            justify: Justify = "start",
            key: Key = None,
        ): ...


class Box(Container):
    """A tinted area. With a height in pixels, taller content scrolls."""

    padding: Space = 3
    tone: Tone = "neutral"
    height: int | None = Field(default=None, ge=20, le=2000)

    if TYPE_CHECKING:

        def __init__(
            self,
            *children: object,
            padding: int = 3,
            tone: Tone = "neutral",
            height: int | None = None,
            key: Key = None,
        ): ...


class Divider(Node):
    """A thin line."""


class Spacer(Node):
    """Pushes its neighbours apart."""


class Carousel(Container):
    """Children in a strip that scrolls sideways."""

    label: Words = ""

    if TYPE_CHECKING:

        def __init__(self, *children: object, label: str = "", key: Key = None): ...


class Tabs(Container):
    """One child at a time, each under its label."""

    labels: list[Words] = Field(min_length=1)

    if TYPE_CHECKING:

        def __init__(self, *children: object, labels: list[str], key: Key = None): ...

    def to_wire(self, pen: Pen) -> Wire:
        if len(self.children) > len(self.labels):
            raise ValueError(
                f"Tabs has {len(self.children)} children but {len(self.labels)} labels. Give each a label."
            )
        # A child can become several wire nodes, or none, and must still be one panel.
        panels = [child if isinstance(child, Node) else Col(child) for child in self.children]
        return {"labels": self.labels, "children": pen.children(panels)}


class ListView(Container):
    """A list of ListViewItems."""

    if TYPE_CHECKING:

        def __init__(self, *children: object, key: Key = None): ...


class ListViewItem(Container):
    """A line of a ListView, with its children at the end. A click gives its value, else its title."""

    title: Words = ""
    subtitle: Words = ""
    value: Local[Any] = None
    on_click: Local[Callable[..., object] | None] = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *children: object,
            title: str = "",
            subtitle: str = "",
            value: object = None,
            on_click: Callable[..., object] | None = None,
            key: Key = None,
        ): ...

    def to_wire(self, pen: Pen) -> Wire:
        wire = super().to_wire(pen)
        if callback := self.on_click:
            if not self.title:
                raise ValueError("A ListViewItem that can be clicked needs a title, which names its button.")
            value = self.title if self.value is None else self.value
            wire["$action"] = pen.bind(lambda _: run_click(callback, value), self.title, callback, value)
        return wire
