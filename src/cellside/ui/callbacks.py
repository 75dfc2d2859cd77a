"""Calling users' callbacks, and telling one callback from another across renders."""

import inspect
from collections.abc import Awaitable, Callable
from datetime import date, time, timedelta
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import PurePath
from types import BuiltinMethodType, CellType, FunctionType, MethodType

from pydantic import BaseModel

_VALUES = (str, bytes, Number, date, time, timedelta, Enum, PurePath, type(None))


def run(callback: Callable[..., object], *args: object) -> Awaitable[None] | None:
    """Calls back and drops the result, which is the user's and need not be JSON."""
    result = callback(*args)
    if not inspect.isawaitable(result):
        return None

    async def finish() -> None:
        await result

    return finish()


def run_click(callback: Callable[..., object], value: object) -> Awaitable[None] | None:
    """Passes the value only where one is required, so that `lambda row=row: ...` keeps its row."""
    return run(callback) if _accepts(callback) else run(callback, value)


def run_change(callback: Callable[..., object], value: object) -> Awaitable[None] | None:
    """Passes the value wherever it is taken."""
    return run(callback) if _accepts(callback) and not _accepts(callback, value) else run(callback, value)


def _accepts(callback: Callable[..., object], *args: object) -> bool:
    try:
        inspect.signature(callback).bind(*args)
    except (TypeError, ValueError):
        return False
    return True


def fingerprint(thing: object, depth: int = 6) -> str:
    """Equal for the lambdas of two renders, unless they would act on different things.

    When a row goes, the next row's "Delete" takes its place with the same label and code. Only what the
    callback captured tells them apart. In doubt the prints differ, so a late click is refused.
    """

    def each(*things: object) -> str:
        return f"({','.join(fingerprint(item, depth - 1) for item in things)})"

    if isinstance(thing, _VALUES):
        return repr(thing)
    if depth > 0:
        if isinstance(thing, FunctionType):
            cells = thing.__closure__ or ()
            return f"{id(thing.__code__)}{each(thing.__defaults__, thing.__kwdefaults__, *cells)}"
        if isinstance(thing, MethodType | BuiltinMethodType):
            return f"{thing.__name__}@{id(thing.__self__)}"
        if isinstance(thing, partial):
            return each(thing.func, thing.args, thing.keywords)
        if isinstance(thing, CellType):
            try:
                held = thing.cell_contents
            except ValueError:
                return "unset"
            # A captured list or dict is usually state that the callback itself changes.
            return f"@{id(held)}" if isinstance(held, list | dict | BaseModel) else each(held)
        if isinstance(thing, BaseModel):
            return each(type(thing), dict(thing))
        if isinstance(thing, tuple | list | dict) and len(thing) <= 1000:
            return each(*thing, *thing.values()) if isinstance(thing, dict) else each(*thing)
    return f"@{id(thing)}"
