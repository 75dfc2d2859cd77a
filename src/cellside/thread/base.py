"""What every record in a thread shares."""

import secrets
import time
from collections.abc import Iterator
from typing import Annotated, Any, Self, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

T = TypeVar("T")

JsonObject: TypeAlias = dict[str, Any]
Hidden: TypeAlias = Annotated[T, SkipJsonSchema(), Field(repr=False)]
"""Saved, but never sent to the view."""
Live: TypeAlias = Annotated[T, SkipJsonSchema(), Field(exclude=True, repr=False)]
"""A Python object: neither saved nor sent."""


class Record(BaseModel):
    """An immutable value. A change makes a copy, so unchanged pieces can be told by identity."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="strings")

    def but(self, **changes: Any) -> Self:
        """`model_copy(update=changes)`, without its general machinery: the engine does this constantly."""
        copy, put = object.__new__(type(self)), object.__setattr__
        put(copy, "__dict__", self.__dict__ | changes)
        put(copy, "__pydantic_fields_set__", self.__pydantic_fields_set__.union(changes))
        put(copy, "__pydantic_extra__", None)
        put(copy, "__pydantic_private__", None)
        return copy


class Timing(Record):
    """Seconds since the epoch."""

    started: float
    ended: float | None = None

    @property
    def elapsed(self) -> float:
        return (self.ended or time.time()) - self.started

    @classmethod
    def start(cls) -> Self:
        return cls(started=time.time())

    def end(self) -> Self:
        return self.but(ended=self.ended or time.time())


class Progress(Record):
    text: str = ""
    done: float | None = None
    total: float | None = None


class Usage(Record):
    """Tokens, and cost in US dollars. The cost is None if any of the tokens has an unknown price."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = 0.0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


def is_default(value: object, default: object) -> bool:
    """Whether a field may be left out. Unlike ==, this tells 0 from False."""
    return value is default or (type(value) is type(default) and value == default)


def unshared(value: Any) -> Any:
    """A copy of the lists and dicts in it. Everything else stays the same object."""
    if type(value) is dict:
        return {key: unshared(item) for key, item in value.items()}
    return [unshared(item) for item in value] if type(value) is list else value


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each scalar in some JSON, with the nearest name above it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, str(key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item, name)
    else:
        yield name, value


def new_id() -> str:
    return secrets.token_hex(6)


def encodable(text: str) -> str:
    """Replace lone surrogates, which no JSON wire or file accepts."""
    return text if text.isascii() else text.encode(errors="replace").decode()
