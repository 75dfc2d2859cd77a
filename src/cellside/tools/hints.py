"""One parameter of a function as a pydantic field: its type, its default and what is said of it."""

import inspect
from datetime import datetime
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, Field, TypeAdapter, ValidatorFunctionWrapHandler, WrapValidator
from pydantic.fields import FieldInfo
from pydantic_core import to_json

from .functions import Function
from .shapes import as_json


def _whole_as_int(value: Any, as_float: ValidatorFunctionWrapHandler) -> Any:
    if type(value) is int:
        return value
    number = as_float(value)
    return int(number) if number.is_integer() else number


_Number = Annotated[float, WrapValidator(_whole_as_int)]
"""What a whole default stands for: `threshold=0` may be 0.05, while `bins=20` must stay an int."""


def field_of(function: Function, parameter: inspect.Parameter) -> Any:
    """Its definition for `create_model`, or None if it isn't the model's to set."""
    default, kind = parameter.default, parameter.annotation
    field = default if isinstance(default, FieldInfo) else Field()
    if isinstance(default, FieldInfo):
        default = parameter.empty if field.is_required() or field.default_factory else field.default
    if kind is not parameter.empty:
        kind = function.resolve(kind)
    elif (kind := Any if default is parameter.empty else _inferred(default)) is None:
        return None
    texts = _texts(kind)
    said = Field(description=" ".join(texts)) if texts else Field()
    kind = Annotated[kind | None if default is None else kind, said, field, Field(alias=parameter.name)]
    if default is parameter.empty or field is parameter.default:
        return kind
    if type(default).__hash__ is None or type(default) is tuple:
        # pydantic would copy a list or table, so a tool that changes its default would change only a copy.
        # It would also show an infinity in a tuple as null.
        is_shown = isinstance(default, list | tuple | dict | BaseModel)
        shown: Any = {"default": as_json(default)} if is_shown else None
        return kind, Field(default_factory=lambda: default, json_schema_extra=shown)
    return kind, default


def _texts(kind: Any) -> list[str]:
    if get_origin(kind) in (Union, UnionType):
        return [text for branch in get_args(kind) for text in _texts(branch)]
    return [note for note in getattr(kind, "__metadata__", ()) if isinstance(note, str)]


def _inferred(default: Any) -> Any:
    """The type that a default implies, or None if JSON can't hold it, as with a table or a function."""
    if type(default).__module__ == "numpy" and getattr(default, "shape", None) == ():
        default = default.item() if hasattr(default, "item") else default
    if type(default) is int:
        return _Number
    kind = next((base for base in (datetime, Path) if isinstance(default, base)), type(default))
    try:
        if default is None or isinstance(default, list | tuple | dict | set | frozenset):
            to_json(default)
            return Any
        TypeAdapter(kind).json_schema()
    except Exception:
        return next((base for base in (str, float) if isinstance(default, base)), None)
    return kind


def undescribable(parameter: inspect.Parameter, error: Exception) -> str:
    if isinstance(error, NameError):
        return (
            f"the type of parameter {parameter.name!r} can't be found ({error}). Import it at the top level."
        )
    fix = remedy(error) or (
        "Use types that JSON can hold, such as str, int, date, Literal, list or a pydantic model, "
        f"or bind it first: functools.partial(f, {parameter.name}=...)."
    )
    kind = inspect.formatannotation(parameter.annotation)
    return f"a model can't write parameter {parameter.name!r}, of type {kind}. {fix}"


def remedy(error: Exception) -> str | None:
    """For a type that JSON could hold, but that pydantic refuses."""
    if getattr(error, "code", None) == "typed-dict-version":
        return "Before Python 3.12, use typing_extensions.TypedDict in place of typing.TypedDict."
    return None
