"""What a Python callable takes, and how to call it."""

import functools
import inspect
import sys
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any

from .context import ToolContext

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def _layers(function: Any) -> list[Any]:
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


class Function:
    """A tool's body."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self.call = call
        self.layers = layers = _layers(call)
        self.name: str = next(
            (layer.__name__ for layer in layers if getattr(layer, "__name__", "__call__") != "__call__"),
            type(call).__name__,
        )
        own = (layer for layer in layers if not isinstance(layer, functools.partial))
        self.doc = next(filter(None, (inspect.cleandoc(layer.__doc__ or "") for layer in own)), "")
        self.is_generator = any(
            inspect.isgeneratorfunction(f) or inspect.isasyncgenfunction(f) for f in layers
        )
        self.is_async = any(inspect.iscoroutinefunction(f) or inspect.isasyncgenfunction(f) for f in layers)
        self.signature = inspect.signature(call)
        # What a partial has bound is not the model's to see or set: it may be a key or a connection.
        bound = {name for layer in layers if isinstance(layer, functools.partial) for name in layer.keywords}
        named = [
            p for p in self.signature.parameters.values() if p.kind not in _VARIADIC and p.name not in bound
        ]
        self.context = next((p.name for p in named if self._is_context(p.annotation)), None)
        self.parameters = [parameter for parameter in named if parameter.name != self.context]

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
        keywords = {**values, self.context: context} if self.context else dict(values)
        by_position = [
            keywords.pop(name)
            for name, parameter in self.signature.parameters.items()
            if parameter.kind is parameter.POSITIONAL_ONLY and name in keywords
        ]
        return functools.partial(self.call, *by_position, **keywords)

    def check_takes(self, names: typing.Iterable[str]) -> None:
        """Raise TypeError unless it can be called with exactly these arguments."""
        bound: Any = self.bind(dict.fromkeys(names))
        self.signature.bind(*bound.args, **bound.keywords)
