"""An async generator function as a model."""

import inspect
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial

from .protocol import Event, Model, ModelError, Request

ModelFunction = Callable[[Request], AsyncGenerator[Event | str, None]]

SHAPE = "Write `async def model(request): yield 'text'`."


class FunctionModel(Model):
    """Calls the function once a step, and passes on what it yields."""

    def __init__(self, function: ModelFunction) -> None:
        inner: object = function
        while isinstance(inner, partial):
            inner = inner.func
        self.name = getattr(inner, "__name__", type(inner).__name__)
        self.function = function
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            raise TypeError(f"The model {self.name} is not an async generator function. {SHAPE}")
        try:
            inspect.signature(function).bind(None)
        except ValueError:
            pass  # Some compiled callables have no signature to check.
        except TypeError:
            raise TypeError(f"The model {self.name} must take one argument, the request. {SHAPE}") from None

    def __repr__(self) -> str:
        return f"<FunctionModel {self.name}>"

    async def stream(self, request: Request) -> AsyncGenerator[Event | str, None]:
        events: object = self.function(request)
        if not isinstance(events, AsyncGenerator):
            if inspect.iscoroutine(events):
                events.close()
            raise ModelError(
                f"The model {self.name} returned a {type(events).__name__}, not an async generator. {SHAPE}",
                "model",
            )
        async with aclosing(events):
            async for event in events:
                yield event
