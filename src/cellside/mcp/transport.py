"""The SDK's three transports, watched so that a failure can be explained."""

import asyncio
import contextlib
import errno
import inspect
import os
import re
import threading
from collections.abc import AsyncIterator, Callable
from typing import Any, Self

import anyio
import httpx2
from mcp import StdioServerParameters
from mcp.client import stdio
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from .address import Address

LARGEST_EVENT = 64 << 20
"""Bytes in one message over HTTP. The SDK's 1 MiB is less than many apps' pages."""
NOISE = "It writes text that is not MCP to its output, which is skipped. It should log to stderr."

_KEPT_BYTES = 65_536
_LAG = 0.05
"""Seconds for which stderr, which has a reader of its own, may be behind a result."""
_SHOWN_LINES = 4
_SHOWN_CHARACTERS = 600
_COLOURS = re.compile(r"\x1b\[[0-9;]*[a-zA-Z]")
_WIDE = {"COLUMNS": "500"}
"""The Python SDK logs through rich, which would break lines at 80 columns."""
_WRAP = re.compile(r"(?<! )(?: +\S+\.py:\d+)? *\r?\n *")
"""Where rich may have broken a line, with the source that it names beside the first."""
_PADDING = re.compile(r" {60,}")
_FRAME = re.compile(r"\s+(at |File |[~^]+$)|Node\.js v|Traceback |\W*$")
_STATUS_ADVICE = {
    401: "Check its headers. Signing in with OAuth is not supported.",
    403: "Check its headers.",
    404: "Check the URL's path, which is often /mcp or /sse.",
    405: "Check the URL's path. An older server needs transport='sse'.",
}


class Wire:
    """One use of a transport."""

    def __init__(self, address: Address, on_noise: Callable[[], None]) -> None:
        self.address = address
        self.ended = asyncio.Event()
        self.noisy = False
        self.session_refused = False
        """Whether an HTTP server has turned down our session, as it does after a restart."""
        self.written = 0
        """Bytes of stderr so far."""
        self._on_noise = on_noise
        self._status = 200
        self._stderr = b""
        self._reader: threading.Thread | None = None

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        address = self.address
        async with contextlib.AsyncExitStack() as stack:
            if address.transport == "stdio":
                read, write = await self._spawn(stack)
            elif address.transport == "sse":
                read, write = await stack.enter_async_context(
                    sse_client(
                        address.url,
                        httpx_client_factory=lambda *_, **__: self._http(),
                        max_sse_event_size=LARGEST_EVENT,
                    )
                )
            else:
                read, write = await stack.enter_async_context(
                    streamable_http_client(
                        address.url,
                        http_client=await stack.enter_async_context(self._http()),
                        max_sse_event_size=LARGEST_EVENT,
                        keep_open_on_network_error=True,
                    )
                )
            yield _Watched(read, self), write

    def heard_noise(self) -> None:
        if not self.noisy and self.address.transport == "stdio":
            self.noisy = True
            self._on_noise()

    async def explain(self, error: BaseException | None) -> str:
        """Why it failed, in sentences that hold no secret. None means that the server closed it."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        address, hide = self.address, self.address.secrets.from_error
        if isinstance(error, ConnectionClosedError):
            error = error.__cause__
        if isinstance(error, OSError) and address.transport == "stdio":
            return _spawn_fault(error, address)
        if self._status >= 300:
            return f"it answered HTTP {self._status}. {_STATUS_ADVICE.get(self._status, '')}".strip()
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            return f"{address.name} can't be reached ({hide(str(error)) or 'timed out'}). Is it running?"
        if error is not None:
            return f"{hide(str(error) or type(error).__name__)[:_SHOWN_CHARACTERS].rstrip('.')}."
        if self._reader is None:
            return "the connection was closed."
        await asyncio.to_thread(self._reader.join, 0.5)
        return f"its process ended.{self.last_words()}"

    async def log_since(self, start: int) -> str:
        if self._reader is not None:
            await asyncio.sleep(_LAG)
        return inspect.cleandoc(_PADDING.sub(" ", self._stderr_since(start))).rstrip()

    def _stderr_since(self, start: int) -> str:
        kept = self._stderr
        # Whole lines only, since half a secret would not be recognised.
        begin = kept.rfind(b"\n", 0, max(0, len(kept) - (self.written - start))) + 1
        kept = kept.partition(b"\n")[2] if len(kept) == _KEPT_BYTES and not begin else kept[begin:]
        hide = self.address.secrets.from_error
        text = hide(_COLOURS.sub("", kept.decode(errors="replace")))
        unwrapped = _WRAP.sub("", text)
        return text if hide(unwrapped) == unwrapped else hide(unwrapped)

    def last_words(self) -> str:
        lines = self._stderr_since(0).splitlines()
        place = [line for line in lines if line.startswith('  File "')][-1:]
        lines = [line.strip() for line in lines if not _FRAME.match(line) or line in place]
        shown = "\n".join(lines[-_SHOWN_LINES:])[-_SHOWN_CHARACTERS:]
        return (f" {NOISE}" if self.noisy else "") + (f" It last wrote:\n{shown}" if shown else "")

    async def _spawn(self, stack: contextlib.AsyncExitStack) -> Any:
        # A kernel's stderr may have no descriptor. A pipe, unlike a file, neither grows nor stores secrets.
        ours, theirs = os.pipe()
        self._reader = threading.Thread(target=self._drain, args=[ours], name="cellside-mcp", daemon=True)
        self._reader.start()
        command, *args = self.address.argv
        command = os.path.expanduser(command)
        if os.name == "nt" and os.path.dirname(command):
            # Windows would look for a relative path from the kernel's folder.
            command = os.path.normpath(os.path.join(self.address.cwd, command))
        server = StdioServerParameters(
            command=command, args=args, env=_WIDE | dict(self.address.env), cwd=self.address.cwd
        )
        with os.fdopen(theirs, "w") as log:
            return await stack.enter_async_context(stdio.stdio_client(server, errlog=log))

    def _drain(self, pipe: int) -> None:
        while chunk := os.read(pipe, 65_536):
            self._stderr = (self._stderr + chunk)[-_KEPT_BYTES:]
            self.written += len(chunk)
        os.close(pipe)

    def _http(self) -> httpx2.AsyncClient:
        async def note(response: httpx2.Response) -> None:
            request = response.request
            if request.method == "POST" or self.address.transport == "sse":
                self._status = response.status_code  # The SDK's errors leave it out.
                self.session_refused |= self._status in (400, 404) and "mcp-session-id" in request.headers

        # No limit on reading: a tool may be silent for long, and Stop ends it.
        return httpx2.AsyncClient(
            headers=dict(self.address.headers),
            timeout=httpx2.Timeout(30, read=None),
            event_hooks={"response": [note]},
        )


def hurry() -> None:
    """At exit. The SDK waits 2 s before each signal, and Jupyter gives a kernel only 2.5 s to go."""
    stdio.PROCESS_TERMINATION_TIMEOUT = stdio.FORCE_KILL_TIMEOUT = 0.4


def _spawn_fault(error: OSError, address: Address) -> str:
    command = address.secrets.from_error(address.argv[0])
    if not os.path.isdir(address.cwd):
        return f"its working folder {address.secrets.from_error(address.cwd)!r} does not exist."
    if error.errno in (errno.ENOENT, errno.EACCES, errno.ENOEXEC) and command.endswith((".py", ".js")):
        runner = "sys.executable" if command.endswith(".py") else "'node'"
        return f"{command!r} can't run by itself. Name what runs it: [{runner}, {command!r}]."
    if error.errno == errno.ENOENT:
        return f"there is no command {command!r}. Install it, or give its full path."
    return f"{command!r} can't be run ({error.strerror})."


class _Watched:
    """A read stream that says when it ends. The SDK tells only the calls under way."""

    def __init__(self, stream: Any, wire: Wire) -> None:
        self._stream, self._wire = stream, wire

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        try:
            item = await self._stream.receive()
        except (anyio.EndOfStream, anyio.ClosedResourceError):
            self._wire.ended.set()
            raise StopAsyncIteration from None
        if isinstance(item, Exception):
            self._wire.heard_noise()
        return item

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._stream.aclose()
