"""LiteLLM's Windows wheels bundle tiktoken's vocabularies with CRLF line ends.

Their hashes are then wrong, so tiktoken deletes them and downloads others. Offline, no model would work.
"""

import os
from pathlib import Path

from ..cache import cache_folder


def mended_copy(bundled: Path) -> Path | None:
    """A folder that holds them as tiktoken expects, or None if they are sound."""
    files = list(bundled.glob("[0-9a-f]" * 40))  # Each is named by the SHA-1 of its URL.
    if not any(map(_has_crlf, files)):
        return None
    folder = cache_folder() / "tiktoken"
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        if not (folder / file.name).exists():
            draft = folder / f"{os.getpid()}.tmp"  # Another kernel must not find half of one.
            draft.write_bytes(file.read_bytes().replace(b"\r\n", b"\n"))
            draft.replace(folder / file.name)
    return folder


def _has_crlf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.readline().endswith(b"\r\n")
