"""The base of every component, and what a component may ask for while it is drawn."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Protocol, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

if TYPE_CHECKING:
    from cellside.ui.forms import FormScope

MAX_DEPTH = 64
MAX_NODES = 10_000

Wire = dict[str, Any]
Handler = Callable[[Any], object]
Tone = Literal["neutral", "muted", "info", "success", "warning", "danger"]

T = TypeVar("T")
Local = Annotated[T, SkipJsonSchema(), Field(exclude=True)]
"""A prop that stays in the kernel."""


def _as_text(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.15g}"  # Drops the noise of 0.1 + 0.2, and nothing else.
    return value if isinstance(value, str | bytes | list | tuple | dict | Node | None) else str(value)


Words = Annotated[str, BeforeValidator(_as_text)]
"""Text. Numbers, dates and the like are written out."""


class Pen(Protocol):
    """The drawing in progress."""

    form: "FormScope | None"

    def children(self, content: Iterable[object]) -> list[Wire]:
        """Draws the children of the current node."""

    def bind(self, handler: Handler, *identity: object) -> str:
        """Registers a handler for the current node. Another `identity` gives another ref."""


class Node(BaseModel):
    """A component that the chat draws by itself: it opens no comm, and shows in a saved notebook."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)
    wire_type: ClassVar[str]

    key: Local[str | int | None] = None
    """Tells siblings apart, so that half-typed input follows a node that moves."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A user's subclass of Card is still drawn as a Card.
        if cls.__module__.startswith("cellside.ui."):
            cls.wire_type = cls.__name__

    if not TYPE_CHECKING:  # Type checkers read the same signature from `kw_only=False`.

        def __init__(self, /, *args, **props):
            kind = type(self)
            names = [name for name, field in kind.model_fields.items() if field.kw_only is False]
            if len(args) > len(names):
                raise TypeError(
                    f"{kind.__name__} takes {len(names)} positional arguments ({', '.join(names) or 'none'}) "
                    f"but got {len(args)}. Pass the others by keyword."
                )
            for name, value in zip(names, args, strict=False):
                if name in props:
                    raise TypeError(f"{kind.__name__} got {name!r} both by position and by keyword.")
                props[name] = value
            super().__init__(**props)

    def to_wire(self, pen: Pen) -> Wire:
        """The node's props as the view reads them."""
        return self.model_dump(mode="json", exclude_defaults=True)


class Container(Node):
    """A node with children: nodes, strings, DataFrames, widgets or anything that IPython displays."""

    children: Local[tuple[Any, ...]] = ()

    if not TYPE_CHECKING:

        def __init__(self, /, *children, **props):
            if children and "children" in props:
                raise TypeError(f"{type(self).__name__} got children both by position and by keyword.")
            # A generator is spent after one drawing, and a node may be drawn many times.
            given = [list(child) if isinstance(child, Iterator) else child for child in children]
            super().__init__(**{"children": given, **props})

    def to_wire(self, pen: Pen) -> Wire:
        children = pen.children(self.children)
        return super().to_wire(pen) | ({"children": children} if children else {})
