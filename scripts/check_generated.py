"""Fails if the committed bundle or TypeScript types differ from what their sources give."""

import subprocess
import sys
import tempfile
from pathlib import Path

from generate_types import JS, write_all


def differences(fresh: Path, committed: Path) -> list[Path]:
    def content(path: Path) -> bytes | None:
        return path.read_bytes() if path.exists() else None

    names = {path.name for folder in (fresh, committed) for path in folder.iterdir()}
    return [committed / name for name in sorted(names) if content(fresh / name) != content(committed / name)]


with tempfile.TemporaryDirectory() as types, tempfile.TemporaryDirectory() as bundle:
    write_all(Path(types))
    subprocess.run(["node", "build.mjs", bundle], cwd=JS, check=True)
    stale = differences(Path(types), JS / "src" / "generated")
    stale += differences(Path(bundle), JS.parent / "src" / "cellside" / "static")
if stale:
    sys.exit(f"Out of date: {', '.join(path.name for path in stale)}. Run `make build`.")
