"""Putting a finished file or folder in its place."""

import contextlib
import sys
import time
from pathlib import Path

_PAUSE = 0.05


def move_into_place(source: Path, target: Path, *, patience: float) -> None:
    """Windows refuses while a virus scanner or a sync client has a file open, so it is given some seconds."""
    deadline = time.monotonic() + patience
    while sys.platform == "win32" and time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(_PAUSE)
    source.replace(target)
