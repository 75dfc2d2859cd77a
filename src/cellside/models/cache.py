"""Where downloaded and derived files are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("CELLSIDE_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cellside"
