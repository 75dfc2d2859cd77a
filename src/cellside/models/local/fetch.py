"""One file from the hub. `hf_hub_download` would start an interrupted one from its first byte."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, file_download
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from tqdm import tqdm  # type: ignore[import-untyped]

CHUNK_BYTES = 1 << 20


def fetch(repo: str, name: str, folder: Path, report: Callable[[int, int | None], None]) -> Path:
    """The file, somewhere in `folder`. `report` gets the bytes done and their total. Only for the worker."""

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, total: int | None = None, initial: int = 0, **kwargs: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)
            self.update(0)

        def update(self, n: int = 1) -> None:
            self.n += n
            report(self.n, self.total)

    def complete(*, keep: bool) -> bool:
        """Whether it built on bytes from before."""
        with partial.open("ab" if keep else "wb") as stream:
            kept = stream.tell()
            file_download.http_get(
                hub.hf_hub_url(repo, name, revision=about.commit_hash),
                stream,
                resume_size=kept,
                headers=build_hf_headers(),
                expected_size=about.size,
                tqdm_class=Reporter,
            )
        return kept > 0

    constants.DOWNLOAD_CHUNK_SIZE = CHUNK_BYTES  # Its own 10 MB would hold the bar still on a slow line.
    about = hub.get_hf_file_metadata(hub.hf_hub_url(repo, name))
    # Named by content, so that a file which has changed on the hub is not joined to its old start.
    file = folder / hashlib.sha256(f"{name}:{about.etag}".encode()).hexdigest()[:16]
    partial = file.with_suffix(".incomplete")
    if not file.exists():
        # A large file's tag is its SHA-256. Without that, what a crash left behind can't be checked.
        checkable = re.fullmatch("[0-9a-f]{64}", about.etag or "") is not None
        fits = partial.exists() and partial.stat().st_size <= (about.size or 0)
        if complete(keep=checkable and fits) and _digest(partial) != about.etag:
            complete(keep=False)
        partial.rename(file)
    return file


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
