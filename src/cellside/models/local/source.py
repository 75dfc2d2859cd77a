"""What `LocalModel(source)` names, and where its GGUF file lives."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..cache import cache_folder

HUB_SOURCE = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?::(?P<pick>[\w./-]+))?")
# Raise this when a conversion's output changes, so that old files aren't used.
FORMAT = 1
CONVERTED_FILE = "smollm2-q8_0.gguf"


@dataclass(frozen=True)
class Source:
    """A GGUF file, or a hub repository with an optional file name or quantisation after a colon."""

    text: str
    file: Path | None = None
    repo: str = ""
    pick: str = ""

    @classmethod
    def parse(cls, source: str | os.PathLike[str]) -> "Source":
        if not isinstance(source, str | os.PathLike):
            raise TypeError(
                f"LocalModel takes a GGUF file or a hub repository, not a {type(source).__name__}."
            )
        text = os.fspath(source)
        path = Path(text).expanduser()
        if path.is_file():
            return cls(text, file=path.resolve())
        found = HUB_SOURCE.fullmatch(text) if isinstance(source, str) else None
        if found and not found["repo"].lower().endswith(".gguf"):
            return cls(text, repo=found["repo"], pick=found["pick"] or "")
        raise ValueError(
            f'"{text}" is neither a file nor a Hugging Face repository. '
            'Pass the path of a .gguf file, "owner/name" or "owner/name:Q4_K_M".'
        )

    @property
    def name(self) -> str:
        return self.file.stem if self.file else self.repo.partition("/")[2]

    @property
    def folder(self) -> Path:
        """Appears, by a rename, only once it holds the whole model."""
        digest = hashlib.sha256(f"{FORMAT}:{self.repo}:{self.pick}".encode()).hexdigest()[:8]
        return cache_folder() / "models" / f"{self.name}-{digest}"

    def ready_file(self) -> Path | None:
        """The file to load, if nothing needs downloading. A split model is loaded by its first part."""
        return self.file or min(self.folder.glob("*.gguf"), default=None)
