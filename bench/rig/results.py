"""Results on disk, each with the machine and the versions that gave it."""

import contextlib
import json
import os
import platform
import re
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Browser

FOLDER = Path(__file__).parents[1] / "results"
PACKAGES = ("jupyterlab", "ipykernel", "ipywidgets", "anywidget", "marimo", "panel")


def conditions(browser: Browser) -> dict[str, Any]:
    """Call it before the run, so that the load is other programs'."""
    processor, versions = (
        platform.machine(),
        {"Python": platform.python_version(), "Chromium": browser.version},
    )
    with contextlib.suppress(OSError):
        if match := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = match[1]
    for name in PACKAGES:
        with contextlib.suppress(PackageNotFoundError):
            versions[name] = version(name)
    return {
        "processor": processor,
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "system": platform.system(),
        "busy_percent": psutil.cpu_percent(interval=2),
        "versions": versions,
    }


def save(name: str, results: dict[str, Any], output: Path | None, *, is_full: bool) -> None:
    """Only a full run replaces the figures that the docs are made from."""
    if path := output or (FOLDER / f"{name}.json" if is_full else None):
        path.parent.mkdir(parents=True, exist_ok=True)
        rounded = json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 4))
        path.write_text(json.dumps(rounded, indent=1) + "\n")
        print(f"\nWrote {path}.")


def load(name: str) -> dict[str, Any]:
    return dict(json.loads((FOLDER / f"{name}.json").read_text()))


def table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def figure(value: float) -> str:
    """About three significant digits."""
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"
