"""What a Python callable takes, and how to call it."""

import copy
import dataclasses
import functools
import inspect
import re
import sys
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .context import ToolContext

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def layers_of(function: Any) -> list[Any]:
    """A callable, then each callable inside it: through decorators, partials and `__call__`."""
    layers = [function]
    while True:
        if isinstance(function, functools.partial):
            function = function.func
        elif hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        elif not inspect.isroutine(function) and not inspect.isclass(function):
            function = function.__call__
        else:
            return layers
        layers.append(function)


def _doc(layers: list[Any]) -> str:
    """The outermost docstring. A callable object has two: that of its class, and that of `__call__`."""
    for layer, below in zip(layers, [*layers[1:], None], strict=True):
        doc = "" if isinstance(layer, functools.partial) else layer.__doc__ or ""
        if dataclasses.is_dataclass(layer) and re.fullmatch(r"\w+\(.*\)", doc):
            doc = ""  # Generated, and it spells out every default.
        is_object = inspect.ismethod(below) and below.__self__ is layer
        texts = [doc, below.__doc__ or ""] if is_object else [doc]
        if text := "\n\n".join(map(inspect.cleandoc, texts)).strip():
            return text
    return ""


def _names(layer: Any) -> set[str]:
    try:
        signature = inspect.signature(layer, follow_wrapped=False)
    except ValueError:
        return set()
    return {name for name, parameter in signature.parameters.items() if parameter.kind not in _VARIADIC}


class Function:
    """A tool's body."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self.call = call
        self.layers = layers = layers_of(call)
        self.name: str = next(
            (layer.__name__ for layer in layers if getattr(layer, "__name__", "__call__") != "__call__"),
            type(call).__name__,
        )
        self.doc = _doc(layers)
        self.is_generator = any(
            inspect.isgeneratorfunction(f) or inspect.isasyncgenfunction(f) for f in layers
        )
        self.is_async = any(inspect.iscoroutinefunction(f) or inspect.isasyncgenfunction(f) for f in layers)
        self.signature = inspect.signature(call)
        # What a partial has bound is not the model's to see or set: it may be a key or a connection.
        keywords = {name for f in layers if isinstance(f, functools.partial) for name in f.keywords}
        self.bound = keywords | (_names(layers[-1]) - self.signature.parameters.keys())
        self.names = keywords.union(*map(_names, layers))
        """Every name that means something to it, or to a decorator around it."""
        named = [p for p in self.signature.parameters.values() if p.kind not in _VARIADIC]
        self.takes_self = inspect.isroutine(call) and bool(named) and named[0].name == "self"
        named = [parameter for parameter in named[self.takes_self :] if parameter.name not in self.bound]
        self.context = next((p.name for p in named if self._is_context(p.annotation)), None)
        self.parameters = [parameter for parameter in named if parameter.name != self.context]
        self.whole: tuple[str, Any] | None = None
        """A parameter that takes all the values as one pydantic model, and that model."""

    def taking(self, whole: tuple[str, Any] | None) -> "Function":
        function = copy.copy(self)
        function.whole = whole
        return function

    def bound_values(self) -> dict[str, Any]:
        """What partials have bound, by name."""
        values: dict[str, Any] = {}
        for layer in reversed(self.layers):
            if isinstance(layer, functools.partial):
                values |= dict(zip(inspect.signature(layer.func).parameters, layer.args, strict=False))
                values |= layer.keywords
        return values

    def resolve(self, annotation: Any) -> Any:
        """An annotation with its strings evaluated. One at a time, so that an unused one can't fail."""
        inner = self.layers[-1]
        module = sys.modules.get(getattr(inner, "__module__", None) or "")
        names = getattr(inner, "__globals__", None) or (vars(module) if module else {})
        holder = types.SimpleNamespace(__annotations__={"value": annotation})
        return typing.get_type_hints(holder, names, include_extras=True)["value"]

    def _is_context(self, annotation: Any) -> bool:
        try:
            annotation = self.resolve(annotation)
        except Exception:
            return str(annotation).rpartition(".")[2] == "ToolContext"
        return annotation is ToolContext or ToolContext in typing.get_args(annotation)

    def bind(self, values: Mapping[str, Any], context: ToolContext | None = None) -> Callable[[], Any]:
        if self.whole:
            values = {self.whole[0]: self.whole[1].model_construct(**values)}
        by_position, keywords = self._arguments(values, context)
        return functools.partial(self.call, *by_position, **keywords)

    def check_takes(self, names: Iterable[str]) -> None:
        """Raise TypeError unless it can be called with exactly these arguments."""
        by_position, keywords = self._arguments(dict.fromkeys([self.whole[0]] if self.whole else names), None)
        # A decorator may supply the rest, such as a connection.
        is_wrapped = any(hasattr(layer, "__wrapped__") and inspect.isfunction(layer) for layer in self.layers)
        bind = self.signature.bind_partial if is_wrapped else self.signature.bind
        bind(*[None] * self.takes_self, *by_position, **keywords)

    def _arguments(self, values: Mapping[str, Any], context: object) -> tuple[list[Any], dict[str, Any]]:
        keywords = {**values, self.context: context} if self.context else dict(values)
        by_position = [
            keywords.pop(name, parameter.default)
            for name, parameter in self.signature.parameters.items()
            if parameter.kind is parameter.POSITIONAL_ONLY
            and (name in keywords or parameter.default is not parameter.empty)
        ]
        return by_position, keywords
