"""llama.cpp's server, inside this process: one for each model file, shared by every chat."""

import atexit
import os
import secrets
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..protocol import ModelError
from .source import CONVERTED_FILE

# SmolLM2's own template knows no tools.
TOOL_TEMPLATE = Path(__file__).with_name("tools.jinja")


@dataclass(frozen=True)
class Server:
    url: str
    key: str = field(repr=False)
    handle: Any = field(repr=False)
    """The server runs for as long as this is referenced."""


_servers: dict[tuple[Path, int], Server] = {}
_lock = threading.Lock()
atexit.register(_servers.clear)  # Stop their threads while the interpreter is still whole.


def running(file: Path, context: int) -> Server | None:
    return _servers.get((file, context))


def start(file: Path, context: int) -> Server:
    """The file's server, started if need be. Loading takes seconds, so call it in a thread."""
    with _lock:
        if (file, context) not in _servers:
            _servers[file, context] = _launch(file, context)
        return _servers[file, context]


def _launch(file: Path, context: int) -> Server:
    import xllamacpp

    try:
        with file.open("rb") as stream:
            magic = stream.read(4)
    except OSError as error:
        raise ModelError(f"Could not read {file}: {error.strerror}. Check the path.", "model") from None
    if magic != b"GGUF":
        raise ModelError(f"{file} is not a GGUF file. Pass a .gguf file or a hub repository.", "model")
    key = secrets.token_urlsafe(24)
    params = xllamacpp.CommonParams()
    params.model.path = os.fspath(file)
    params.n_ctx = context
    params.use_jinja = True
    if file.name == CONVERTED_FILE:
        params.chat_template = TOOL_TEMPLATE.read_text(encoding="utf-8")
    # By default any web page, and any user of this machine, could reach it.
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key]
    params.ui = False
    params.endpoint_slots = False
    params.offline = True
    params.verbosity = -1  # It writes straight to the process's output, which a kernel shows in a cell.
    params.cache_ram_mib = 512  # Prompts kept for other chats; the default is 8 GB.
    if (os.cpu_count() or 1) <= 2:
        # Its threads spin while they wait for each other, so sharing a core with the browser stalls them all.
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    # Loading holds the GIL, and so every other thread: leave out the trial run.
    params.warmup = False
    try:
        handle = xllamacpp.Server(params)
    except RuntimeError:
        raise ModelError(
            f"llama.cpp could not load {file}. It may be damaged, too large for the memory, or of a newer "
            "kind than xllamacpp knows. Delete it and try again, or choose another model.",
            "model",
        ) from None
    return Server(handle.listening_address, key, handle)
