"""The parts of a message, other than tool calls."""

from typing import Any, Literal

from pydantic import Field

from .base import Hidden, JsonObject, Record


class Card(Record):
    """What was drawn for a call or a data part, as `ui` wire nodes."""

    nodes: list[JsonObject] = Field(default_factory=list)
    custom: bool = False
    """Whether a render function drew it, and so replaces the default card."""
    controls: bool = True
    title: str | None = None
    standalone: bool = False
    error: str | None = None
    """The traceback of a render function that raised."""
    live: bool = Field(default=False, exclude=True)
    """Whether its callbacks exist in this kernel."""


class TextPart(Record):
    type: Literal["text"] = "text"
    text: str
    step: Hidden[int] = 0


class ReasoningPart(Record):
    type: Literal["reasoning"] = "reasoning"
    text: str
    step: Hidden[int] = 0


class SourcePart(Record):
    """A page that the answer cites."""

    type: Literal["source"] = "source"
    url: str
    title: str = ""
    step: Hidden[int] = 0


class DataPart(Record):
    """A named value for the view. The model never reads it."""

    type: Literal["data"] = "data"
    id: str
    name: str
    stored: Hidden[Any] = None
    value: Hidden[Any] = Field(default=None, exclude=True)
    preview: str = ""
    card: Card | None = Field(default=None, repr=False)
    step: Hidden[int] = 0

    @property
    def data(self) -> Any:
        """The Python object itself or, once restored from a file, its JSON form."""
        return self.stored if self.value is None else self.value


class FilePart(Record):
    """An attachment. `content` is the text itself for "text/*", and base64 for the rest."""

    type: Literal["file"] = "file"
    name: str
    media_type: str
    size: int
    content: Hidden[str]
    thumbnail: str | None = Field(default=None, repr=False)
    step: Hidden[int] = 0

    @property
    def is_text(self) -> bool:
        return self.media_type.startswith("text/")


class ContextPart(Record):
    """What a tool wants the model to know along with a message, such as a shared widget's state."""

    type: Literal["context"] = "context"
    name: str
    text: str
    step: Hidden[int] = 0
