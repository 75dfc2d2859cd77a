"""Running the worker that fetches a model, and following its progress.

A process, because Stop can end one at any point, and what the hub's client prints stays out of the notebook.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncGenerator
from typing import Any

from ..protocol import ModelError, Progress
from .source import Source

# Keeps an interrupt that is meant for a cell from reaching the worker.
_APART: dict[str, Any]
if sys.platform == "win32":
    _APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    _APART = {"start_new_session": True}


async def download(source: Source) -> AsyncGenerator[Progress, None]:
    """Ends once `source.ready_file()` exists. Closing it early stops the work."""
    yield Progress(f"Looking for {source.name} on Hugging Face")
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(path for path in sys.path if path)}
    command = [sys.executable, "-P", "-m", f"{__package__}.worker", source.text]
    with tempfile.TemporaryFile() as log:
        # Popen, since a kernel's event loops can't start processes on Windows.
        worker = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, env=environment, **_APART
        )
        assert worker.stdout
        try:
            while line := await asyncio.to_thread(worker.stdout.readline):
                report = json.loads(line) if line.startswith(b'{"') and line.endswith(b"\n") else {}
                if "error" in report:
                    raise ModelError(**report["error"])
                if report:
                    yield Progress(**report)
        finally:
            worker.kill()
            await asyncio.shield(asyncio.to_thread(worker.__exit__, None, None, None))
        if source.ready_file() is None:
            log.seek(0)
            last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2][:300]
            raise ModelError(
                f"The download of {source.name} ended early. Try again. "
                f"Details: {last_words or f'exit status {worker.returncode}'}"
            )
