"""Types and JSON Schemas as one thing: a schema to show, and a check."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema, NoDefault
from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

from ..thread.base import JsonObject

_MOST_FAULTS = 10
_LONGEST_FAULT = 300
MASK = "*" * 10
"""What pydantic writes for a secret."""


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

    def decimal_schema(self, schema: Any) -> JsonObject:
        """Marked, so that a form takes it as text and keeps every digit."""
        number, text = super().decimal_schema(schema)["anyOf"]
        return {"anyOf": [number, {**text, "format": "decimal"}]}


class _ForPeople(_Lean):
    """A form sends what it shows, so it shows the defaults of lists, and none that is masked."""

    def get_default_value(self, schema: Any) -> Any:
        default = super().get_default_value(schema)
        if "default_factory" in schema and not schema.get("default_factory_takes_data"):
            # Unticked boxes would pass for an empty list. An id or a time is left to be made afresh.
            made = schema["default_factory"]()
            default = made if isinstance(made, list | set | tuple | dict) else NoDefault
        return NoDefault if MASK in str(as_json(default)) else default

    def enum_schema(self, schema: Any) -> JsonObject:
        described = super().enum_schema(schema)
        names = [member.name.replace("_", " ").capitalize() for member in schema["members"]]
        return described if described.get("type") == "string" else {**described, "enumNames": names}


def schema_of(adapter: TypeAdapter[Any], generator: type[GenerateJsonSchema] = _Lean) -> JsonObject:
    schema = adapter.json_schema(schema_generator=generator)
    # A recursive model's root is a bare reference, which some providers read as "no properties".
    if reference := schema.pop("$ref", None):
        schema = {**schema["$defs"][reference.rpartition("/")[2]], **schema}
    schema.pop("title", None)
    return schema


def as_json(value: Any) -> Any:
    """A value's JSON form for showing. What has none is given by its repr."""
    try:
        return to_jsonable_python(value, fallback=_shown, inf_nan_mode="strings")
    except ValueError:
        return repr(value)


def _shown(value: Any) -> Any:
    return _unwrapped(value) if _is_array(value) and getattr(value, "ndim", None) == 0 else repr(value)


def as_input(values: Mapping[str, Any]) -> JsonObject:
    """Arguments from Python, as a model would have written them. A repr must not run in a value's place."""
    written = {}
    for name, value in values.items():
        try:
            written[name] = to_jsonable_python(value, fallback=_unwrapped, inf_nan_mode="strings")
        except (TypeError, ValueError) as error:
            fix = "Pass numbers, text, dates, lists or dicts, or bind it with functools.partial"
            raise TypeError(f"The argument {name!r} has no JSON form ({error}). {fix}.") from None
    return written


def _is_array(value: object) -> bool:
    return type(value).__module__.partition(".")[0] in ("numpy", "pandas") and hasattr(value, "tolist")


def _unwrapped(value: Any) -> Any:
    """NumPy's and pandas' scalars and arrays as plain Python."""
    if not _is_array(value):
        raise TypeError(f"it holds a {type(value).__name__}")
    from ..ui.values import plain

    if value.ndim:
        return plain(list(value))
    (cell,) = plain([value[()]])
    return float(cell) if _is_array(cell) else cell  # A long double stays NumPy's own.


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
            self.schema = schema_of(self._checker, _ForPeople) or {"type": "string"}

    def validate(self, value: Any) -> Any:
        """Strict, so "no" is never read as a boolean. A value's JSON form, such as an ISO date, passes."""
        if isinstance(self._checker, SchemaCheck):
            self._checker.check(as_json(value))
            return value
        try:
            try:
                return self._checker.validate_python(value, strict=True)
            except ValidationError:
                return self._checker.validate_json(to_json(value, fallback=_unwrapped), strict=True)
        except ValidationError as error:
            raise Invalid.of(error) from None
        except (PydanticSerializationError, TypeError):
            raise Invalid([((), f"A {type(value).__name__} is not the kind of answer asked for")]) from None
