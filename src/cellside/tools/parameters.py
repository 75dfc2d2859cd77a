"""A tool's parameters: the schema that the model sees, and the validation of what it sends."""

import copy
import inspect
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, create_model
from pydantic_core import to_json

from ..thread.base import JsonObject
from .functions import Function
from .hints import field_of, undescribable
from .schemas import (
    is_secret,
    is_unencodable,
    name_enum_values,
    names_a_secret,
    parses_times_itself,
    without_defaults,
    without_secrets,
)
from .shapes import Invalid, SchemaCheck, as_json, schema_of
from .slips import mended, mentions_times, unix_times


@dataclass(frozen=True)
class Arguments:
    """Validated arguments with their defaults: as Python values, and as JSON to show."""

    values: dict[str, Any]
    json: JsonObject


@runtime_checkable
class Parameters(Protocol):
    @property
    def schema(self) -> JsonObject: ...

    def validate(self, raw: JsonObject) -> Arguments:
        """Raises ValueError, best of all `Invalid`, with a message that helps the model retry."""


class _Offered:
    """A schema that can go into a request: JSON has no infinity, and a default may be a key."""

    def __init__(self, schema: JsonObject) -> None:
        encodable = without_defaults(schema, is_unencodable)
        self.schema: JsonObject = without_defaults(encodable, is_secret)
        # A default that a factory makes isn't in the schema, so the name alone counts too.
        self._has_secrets = self.schema != encodable or names_a_secret(encodable)

    def _shown(self, arguments: JsonObject, raw: JsonObject) -> JsonObject:
        return without_secrets(arguments, raw) if self._has_secrets else arguments


class ModelParameters(_Offered):
    """From a pydantic model. `names` maps its fields to parameters, where the two differ."""

    def __init__(self, model: type[BaseModel], names: Mapping[str, str] | None = None) -> None:
        self.model = model
        adapter = TypeAdapter(model)
        super().__init__({"properties": {}, **schema_of(adapter)})
        name_enum_values(self.schema, adapter.core_schema)
        self._names = names or {}
        self._has_times = mentions_times(self.schema) and not parses_times_itself(adapter.core_schema)

    def validate(self, raw: JsonObject) -> Arguments:
        if self._has_times and (faults := list(unix_times(raw, [self.schema], self.schema))):
            raise Invalid(faults)
        try:
            instance = self.model.model_validate_json(to_json(raw))
            values = {
                name: _listed(value) if name in instance.model_fields_set else value
                for name, value in instance
            }
        except ValidationError as error:
            if (other := mended(raw, error, self.schema)) != raw:
                return self.validate(other)
            raise Invalid.of(error) from None
        keys = {name: field.alias or name for name, field in self.model.model_fields.items()}
        shown = {keys.get(name, name): as_json(_opened(value)) for name, value in values.items()}
        return Arguments(
            {self._names.get(name, name): value for name, value in values.items()},
            self._shown(shown, raw),
        )


class SignatureParameters(ModelParameters):
    """From a type and a default for each parameter, as `create_model` takes them."""

    def __init__(self, fields: Mapping[str, Any], descriptions: Mapping[str, str]) -> None:
        self._fields, self._descriptions = fields, descriptions
        # Fields get neutral names, because pydantic reserves some that a parameter may have, such as `_x`.
        names = {f"field{index}": name for index, name in enumerate(fields)}
        neutral = dict(zip(names, fields.values(), strict=True))
        super().__init__(create_model("Arguments", __config__=ConfigDict(extra="forbid"), **neutral), names)
        for name, spec in self.schema["properties"].items():
            if said := list(filter(None, [spec.get("description"), descriptions.get(name)])):
                spec["description"] = "\n".join(dict.fromkeys(said))

    def without(self, names: Set[str]) -> Self:
        return type(self)({k: v for k, v in self._fields.items() if k not in names}, self._descriptions)


def _opened(value: Any) -> Any:
    """Models as their fields. Their own serialisers could hide or alter what a gate must show."""
    if isinstance(value, BaseModel) and not value.__pydantic_root_model__:
        fields = type(value).model_fields
        return {
            (name in fields and fields[name].alias) or name: _opened(item)
            for name, item in value
            if name in value.model_fields_set or not (name in fields and fields[name].exclude)
        }
    if type(value) in (list, tuple):
        return [_opened(item) for item in value]
    return {key: _opened(item) for key, item in value.items()} if type(value) is dict else value


def _listed(value: Any) -> Any:
    """pydantic gives an `Iterable` as a lazy iterator, which showing it would use up."""
    if isinstance(value, Iterator) or type(value) is list:
        return [_listed(item) for item in value]
    return {key: _listed(item) for key, item in value.items()} if type(value) is dict else value


class SchemaParameters(_Offered):
    """From a plain JSON Schema."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        self._checker = SchemaCheck({"type": "object", "properties": {}, **schema})
        super().__init__(self._checker.schema)

    def validate(self, raw: JsonObject) -> Arguments:
        self._checker.check(raw)
        defaults = {
            name: copy.deepcopy(spec["default"])
            for name, spec in self._checker.schema["properties"].items()
            if isinstance(spec, dict) and "default" in spec and name not in raw
        }
        shown = {**copy.deepcopy(raw), **as_json(defaults)}
        return Arguments({**raw, **defaults}, self._shown(shown, raw))

    def without(self, names: Set[str]) -> Self:
        schema = dict(self._checker.schema)
        schema["properties"] = {k: v for k, v in schema["properties"].items() if k not in names}
        if "required" in schema:
            schema["required"] = [name for name in schema["required"] if name not in names]
        return type(self)(schema)


def given_parameters(given: Any) -> Parameters:
    """What `parameters=` stands for."""
    parameters: Parameters
    if inspect.isclass(given) and issubclass(given, BaseModel):
        parameters = ModelParameters(given)
    elif isinstance(given, Mapping):
        parameters = SchemaParameters(given)
    elif isinstance(given, Parameters):
        parameters = given
    else:
        raise ValueError(f"expected a pydantic model or a JSON Schema, not {given!r}")
    if parameters.schema.get("type") != "object":
        raise ValueError("it must describe an object, with one property for each parameter")
    return parameters


def signature_parameters(
    function: Function, parameters: Sequence[inspect.Parameter], descriptions: Mapping[str, str]
) -> Parameters:
    """From type hints. Raises TypeError that names the parameter which can't be described."""
    try:
        return _from_signature(function, parameters, descriptions)
    except Exception:
        for parameter in parameters:
            try:
                _from_signature(function, [parameter], descriptions)
            except Exception as error:
                raise TypeError(undescribable(parameter, error)) from None
        raise


def _from_signature(
    function: Function, parameters: Sequence[inspect.Parameter], descriptions: Mapping[str, str]
) -> Parameters:
    fields = {p.name: field for p in parameters if (field := field_of(function, p)) is not None}
    return SignatureParameters(fields, descriptions)
