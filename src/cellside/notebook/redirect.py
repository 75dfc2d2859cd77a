"""Sends what code prints and displays to the sink of its own context, if it has one.

The hooks are process-wide and stay in place. Code without a sink goes through them unchanged.
"""

import contextlib
import functools
import logging
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, Protocol

from ..thread.base import JsonObject
from .kernel import current_shell


class Sink(Protocol):
    def write(self, name: str, text: str) -> None: ...
    def display(
        self, data: JsonObject, metadata: JsonObject, display_id: str | None, update: bool
    ) -> None: ...
    def clear(self, wait: bool) -> None: ...
    def fail(self, error: BaseException | None, lines: list[str]) -> None: ...
    def made(self, widget: Any) -> None: ...
    def enter(self, output: Any) -> "Sink":
        """`with Output():` has begun. Returns the sink for inside it."""

    def leave(self, output: Any, error: BaseException | None) -> "Sink | None":
        """Returns the sink for after the block, or None if this isn't that Output's sink."""


_sink: ContextVar[Sink | None] = ContextVar("cellside_sink", default=None)
_installing = threading.Lock()
current_sink = _sink.get
_submitter: ContextVar[Sink | None] = ContextVar("cellside_submitter", default=None)
"""In a thread pool's job, the sink of the code that submitted it. It takes text while that code runs."""
_in_use: weakref.WeakSet[Sink] = weakref.WeakSet()


@contextlib.contextmanager
def redirected(sink: Sink) -> Iterator[None]:
    with _installing:
        _hook_widgets()
        _hook_streams()
        _hook_pools()
        if (shell := current_shell()) is not None:
            _hook_shell(shell)
    token = _sink.set(sink)
    _in_use.add(sink)
    try:
        yield
    finally:
        _in_use.discard(sink)
        with contextlib.suppress(ValueError):  # A coroutine that is collected unfinished has another context.
            _sink.reset(token)


def _text_sink() -> Sink | None:
    if (sink := _sink.get()) is not None:
        return sink
    return sink if (sink := _submitter.get()) is not None and sink in _in_use else None


class _Stream:
    """Stands in for sys.stdout or sys.stderr. IPython would undo a patched `write` at the cell's end."""

    def __init__(self, name: str, stream: Any) -> None:
        self.__dict__.update(_name=name, _stream=stream)

    def write(self, text: str) -> Any:
        if (sink := _text_sink()) is None or not isinstance(text, str):
            return self._stream.write(text)
        sink.write(self._name, text)
        return len(text)

    def writelines(self, lines: Any) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        if _text_sink() is None:
            self._stream.flush()

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "write":
            self.__dict__[name] = value
        else:
            setattr(self._stream, name, value)


def _hook_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None or type(stream) is _Stream or _sink.get() is not None:
            continue
        setattr(sys, name, proxy := _Stream(name, stream))
        # A logging handler holds on to the stream that it was made with.
        for logger in [logging.root, *logging.root.manager.loggerDict.values()]:
            for handler in getattr(logger, "handlers", ()):
                if vars(handler).get("stream") is stream:
                    handler.stream = proxy


@functools.cache
def _hook_pools() -> None:
    """Job by job, since a pool's thread may serve a cell next."""
    submit: Any = ThreadPoolExecutor.submit

    def job(sink: Sink, call: Callable[[], Any]) -> Any:
        token = _submitter.set(sink)
        try:
            return call()
        finally:
            _submitter.reset(token)

    @functools.wraps(submit)
    def submit_with_sink(pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        # A subclass may send its jobs to another interpreter.
        if (sink := _text_sink()) is None or type(pool) is not ThreadPoolExecutor:
            return submit(pool, function, *args, **kwargs)
        return submit(pool, job, sink, functools.partial(function, *args, **kwargs))

    ThreadPoolExecutor.submit = submit_with_sink  # type: ignore[method-assign]


def _divert(owner: Any, name: str, to_sink: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def diverted(*args: Any, **kwargs: Any) -> Any:
        sink = _sink.get()
        return original(*args, **kwargs) if sink is None else to_sink(sink, *args, **kwargs)

    setattr(owner, name, diverted)


@functools.cache
def _hook_shell(shell: Any) -> None:
    def publish(
        sink: Sink, data: Any, metadata: Any = None, *, transient: Any = None, update: bool = False, **_: Any
    ) -> None:
        sink.display(data, metadata or {}, (transient or {}).get("display_id"), update)

    _divert(shell.display_pub, "publish", publish)
    _divert(shell.display_pub, "clear_output", lambda sink, wait=False: sink.clear(wait))
    _divert(shell, "_showtraceback", lambda sink, kind, error, lines: sink.fail(error, lines))


@functools.cache
def _hook_widgets() -> None:
    from ipywidgets import Output, Widget

    open_comm, leave_output = Widget.open, Output.__exit__

    def open_and_tell(widget: Any) -> None:
        if widget.comm is None and (sink := _sink.get()) is not None:
            sink.made(widget)
        open_comm(widget)

    def leave(output: Any, kind: Any, error: BaseException | None, frames: Any) -> Any:
        sink = _sink.get()
        if sink is None or (outer := sink.leave(output, error)) is None:
            return leave_output(output, kind, error, frames)
        _sink.set(outer)
        # An Output swallows errors under IPython. Stop must get through all the same.
        return isinstance(error, Exception) and current_shell() is not None

    Widget.open, Output.__exit__ = open_and_tell, leave
    # Between cells an Output would borrow the id of an unrelated request, and stay empty.
    _divert(Output, "__enter__", lambda sink, output: _sink.set(sink.enter(output)) and None)
