"""A misplaced argument to `Chat` gets the fix, where Python would only refuse it."""

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec

P = ParamSpec("P")


def explaining(init: Callable[P, None]) -> Callable[P, None]:
    known = list(inspect.signature(init).parameters)[1:]

    @functools.wraps(init)
    def checked(*args: P.args, **kwargs: P.kwargs) -> None:
        if len(args) > 2:
            raise TypeError("Only the model can be given by position. Write Chat(model, tools=[...]).")
        for name in [name for name in kwargs if name not in known]:
            import difflib

            close = difflib.get_close_matches(name, known, 1, 0.75) or [k for k in known if k in name]
            options = f"A setting of the model goes in options={{{name!r}: ...}}."
            fix = f"Did you mean {close[0]}=?" if close else f"It takes {', '.join(known)}. {options}"
            raise TypeError(f"Chat takes no {name}=. {fix}")
        init(*args, **kwargs)

    return checked
