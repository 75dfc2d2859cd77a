"""Fitting parameters to a function that they weren't made from, so that the model sets only what it may."""

from collections.abc import Iterator, Set
from typing import Any

from ..thread.base import JsonObject
from .functions import Function
from .parameters import Arguments, ModelParameters, Parameters, SchemaParameters, SignatureParameters
from .shapes import Invalid


class _Guarded:
    """Refuses some names. A JSON Schema lets through whatever it doesn't mention."""

    def __init__(self, inner: Parameters, refused: Set[str]) -> None:
        self.inner, self.refused = inner, refused

    @property
    def schema(self) -> JsonObject:
        return self.inner.schema

    def validate(self, raw: JsonObject) -> Arguments:
        arguments = self.inner.validate(raw)
        if sent := sorted(self.refused & arguments.values.keys()):
            raise Invalid(([name], "There is no such parameter. Leave it out") for name in sent)
        return arguments


def fit(body: Function, parameters: Parameters, *, runs: bool = True) -> tuple[Function, Parameters]:
    """Hides what is bound or undeclared. Raises TypeError if a body that `runs` can't take the rest."""
    private = body.names
    if isinstance(parameters, _Guarded):
        private, parameters = private | parameters.refused, parameters.inner
    if body.bound & _declared(parameters) and isinstance(parameters, SchemaParameters | SignatureParameters):
        parameters = parameters.without(body.bound)
    declared = _declared(parameters)
    if fixed := body.bound & set(declared):
        raise TypeError(
            f"{min(fixed)!r} is bound, but can't be taken out of the schema. Pass parameters= without it."
        )
    body = body.taking(_whole(body, parameters))
    if runs:
        try:
            body.check_takes(declared)
        except TypeError as error:
            whole = f", or one parameter annotated {model.__name__}" if (model := _given(parameters)) else ""
            raise TypeError(f"the function must take ({', '.join(declared)}){whole}: {error}.") from None
    if not declared and parameters.schema.get("additionalProperties"):  # It is meant to take any name.
        private = private - {parameter.name for parameter in body.parameters}
    refused = private.difference(declared)
    return body, _Guarded(parameters, refused) if refused else parameters


def _declared(parameters: Parameters) -> Set[str]:
    """The names under which the values reach a function, in order."""
    model = _given(parameters)
    return dict.fromkeys(model.model_fields if model else _names(parameters.schema, parameters.schema)).keys()


def _names(schema: Any, root: JsonObject, followed: tuple[str, ...] = ()) -> Iterator[str]:
    if not isinstance(schema, dict):
        return
    yield from (*schema.get("properties", ()), *schema.get("required", ()))
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
    parts += [schema.get("then"), schema.get("else"), *schema.get("dependentSchemas", {}).values()]
    if (reference := schema.get("$ref", "")).count("/") == 2 and reference not in followed:
        _, folder, name = reference.split("/")
        parts.append(root.get(folder, {}).get(name))
    for part in parts:
        yield from _names(part, root, (*followed, reference))


def _given(parameters: Parameters) -> Any:
    """The user's own pydantic model, if there is one."""
    return parameters.model if type(parameters) is ModelParameters else None


def _whole(body: Function, parameters: Parameters) -> tuple[str, Any] | None:
    """The parameter that takes the model itself rather than one of its fields, and that model."""
    if (model := _given(parameters)) is None:
        return None
    for parameter in body.parameters:
        is_field, is_alone = parameter.name in model.model_fields, len(body.parameters) == 1
        if parameter.annotation in (model, model.__name__) and (is_alone or not is_field):
            return parameter.name, model
    needed = [parameter for parameter in body.parameters if parameter.default is parameter.empty]
    if len(needed) == 1 and needed[0].annotation is needed[0].empty:
        return None if needed[0].name in model.model_fields else (needed[0].name, model)
    return None
