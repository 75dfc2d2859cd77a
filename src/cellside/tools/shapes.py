"""Types and JSON Schemas as one thing: a schema to show, and a check."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

from ..thread.base import JsonObject

_MOST_FAULTS = 10
_LONGEST_FAULT = 300


class Invalid(ValueError):
    """A value that doesn't fit. `fields` maps dotted paths to their faults; "" is the value itself."""

    def __init__(self, faults: Iterable[tuple[Iterable[object], str]]) -> None:
        self.fields = {".".join(map(str, path)): fault[:_LONGEST_FAULT] for path, fault in faults}
        lines = [f"{path}: {fault}" if path else fault for path, fault in self.fields.items()]
        super().__init__("; ".join(lines[:_MOST_FAULTS]))

    @classmethod
    def of(cls, error: ValidationError) -> "Invalid":
        return cls((fault["loc"], fault["msg"]) for fault in error.errors())


class _Lean(GenerateJsonSchema):
    """Without the titles that only repeat a name, since the model pays for each token."""

    ignored_warning_kinds: ClassVar = {"skipped-choice", "non-serializable-default"}  # type: ignore[misc]

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_of(adapter: TypeAdapter[Any]) -> JsonObject:
    schema = adapter.json_schema(schema_generator=_Lean)
    # A recursive model's root is a bare reference, which some providers read as "no properties".
    if reference := schema.pop("$ref", None):
        schema = {**schema["$defs"][reference.rpartition("/")[2]], **schema}
    schema.pop("title", None)
    return schema


def as_json(value: Any) -> Any:
    """A value's JSON form for showing. What has none is given by its repr."""
    try:
        return to_jsonable_python(value, fallback=repr, inf_nan_mode="strings")
    except ValueError:
        return repr(value)


class SchemaCheck:
    """A plain JSON Schema, itself checked at once."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        import jsonschema
        import referencing

        self.schema = dict(schema)
        validator = jsonschema.validators.validator_for(self.schema)
        try:
            validator.check_schema(self.schema)
        except jsonschema.SchemaError as error:
            raise ValueError(f"not a valid JSON Schema at {error.json_path}: {error.message}") from None
        # With a registry of its own, a remote $ref is an error and never a request.
        self._validator = validator(self.schema, registry=referencing.Registry())

    def check(self, value: Any) -> None:
        if errors := list(self._validator.iter_errors(value)):
            raise Invalid((error.absolute_path, error.message) for error in errors)


class Shape:
    """What a person's answer must look like: a type, or a JSON Schema."""

    def __init__(self, kind: Any) -> None:
        self._checker: SchemaCheck | TypeAdapter[Any]
        if isinstance(kind, Mapping):
            self._checker = SchemaCheck(kind)
            self.schema = self._checker.schema
        else:
            self._checker = TypeAdapter(kind)
            self.schema = schema_of(self._checker) or {"type": "string"}

    def validate(self, value: Any) -> Any:
        """Strict, so "no" is never read as a boolean. A value's JSON form, such as an ISO date, passes."""
        if isinstance(self._checker, SchemaCheck):
            self._checker.check(as_json(value))
            return value
        try:
            try:
                return self._checker.validate_python(value, strict=True)
            except ValidationError:
                return self._checker.validate_json(to_json(value), strict=True)
        except ValidationError as error:
            raise Invalid.of(error) from None
        except PydanticSerializationError:
            raise Invalid([((), f"A {type(value).__name__} is not the kind of answer asked for")]) from None
