"""A fresh server, kernel and page, with one cell already run and another ready to run."""

import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
import textwrap
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import Browser

from tests.support.jupyter import ROOT, free_port, jupyter_server, wait_for
from tests.support.lab import Notebook

from .meter import Meter, probed_page

UNLIMITED = (
    "--ZMQChannelsWebsocketConnection.iopub_msg_rate_limit=0",
    "--ZMQChannelsWebsocketConnection.iopub_data_rate_limit=0",
)
"""Jupyter drops what a kernel sends past 1,000 messages a second. Peers are spared that."""

MARIMO_NOTEBOOK = """import marimo
app = marimo.App()

@app.cell(hide_code=True)
def _():
    import marimo as mo
{setup}
    start = mo.ui.run_button(label="Start the cell")
    start
    return

@app.cell(hide_code=True)
def _():
    mo.stop(not start.value)
{cell}
    return
"""


@dataclass
class Host:
    meter: Meter
    run_cell: Callable[[], float]
    """Starts the second cell, and returns when that was."""


@contextlib.contextmanager
def _ending(pid: int) -> Iterator[None]:
    """A kernel that was capped is still busy, and its server would wait for it."""
    try:
        yield
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            server = psutil.Process(pid)
            for process in [server, *server.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()


@contextlib.contextmanager
def notebook(
    browser: Browser, cells: list[str], options: Sequence[str] = ()
) -> Iterator[tuple[Notebook, Meter]]:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        jupyter_server(Path(home), options=options) as server,
        _ending(server.process.pid),
        probed_page(browser) as page,
    ):
        opened = Notebook.of(page, server, cells)
        opened.run(0)
        yield opened, Meter(page, server.process.pid, server.folder)


def start_cell(opened: Notebook, index: int) -> float:
    """Returns the time at which the page was told to run it."""
    opened.page.evaluate(
        "jupyterapp.commands.commandExecuted.connect((_, { id }) => {"
        "  if (id === 'notebook:run-cell') probe.ranAt = Date.now() })"
    )
    opened.start(index)
    return float(opened.page.evaluate("probe.ranAt")) / 1000


@contextlib.contextmanager
def jupyterlab(browser: Browser, setup: str, cell: str, options: Sequence[str] = ()) -> Iterator[Host]:
    with notebook(browser, [setup, cell], options) as (opened, meter):
        yield Host(meter, lambda: start_cell(opened, 1))


@contextlib.contextmanager
def marimo(browser: Browser, setup: str, cell: str) -> Iterator[Host]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        home, port, token = Path(name), free_port(), secrets.token_hex(16)
        source = MARIMO_NOTEBOOK.format(
            setup=textwrap.indent(setup, "    "), cell=textwrap.indent(cell, "    ")
        )
        (home / "chat.py").write_text(source)
        command = [
            *(sys.executable, "-m", "marimo", "edit", "chat.py", "--headless", "--skip-update-check"),
            *("--no-sandbox", "--host=127.0.0.1", f"--port={port}", f"--token-password={token}"),
            "--config=runtime.auto_instantiate=true",
        ]
        own_folders = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"], name)
        env = os.environ | own_folders | {"PYTHONPATH": str(ROOT)}
        url = f"http://127.0.0.1:{port}"

        def is_up() -> bool:
            if server.poll() is not None:
                raise RuntimeError((home / "server.log").read_text())
            with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/health", timeout=5):
                return True
            return False

        with (
            (home / "server.log").open("w") as log,
            subprocess.Popen(
                command, cwd=home, env=env, stdout=log, stderr=log, stdin=subprocess.DEVNULL
            ) as server,
            _ending(server.pid),
            probed_page(browser) as page,
        ):
            wait_for(is_up, 120, "the marimo server")
            page.goto(f"{url}/?access_token={token}")
            button = page.get_by_role("button", name="Start the cell", exact=True)
            button.wait_for(timeout=90_000)
            meter = Meter(page, server.pid, home)

            def run_cell() -> float:
                button.click()
                return meter.clicked()

            yield Host(meter, run_cell)
