"""The commands of the test servers, and ways to watch their processes."""

import contextlib
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil

from tests.support.jupyter import wait_for

HERE = Path(__file__).with_name("servers")
NPM = Path(__file__).parents[2] / "js/node_modules/@modelcontextprotocol"
EVERYTHING = ["node", str(NPM / "server-everything/dist/index.js")]
EXAMPLE_APP = ["node", str(NPM / "server-basic-vanillajs/dist/index.js"), "--stdio"]
TOOLBOX = [sys.executable, str(HERE / "toolbox.py")]
UNRULY = [sys.executable, str(HERE / "unruly.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def listening(kind, port):
    """A server of ours on `port`: "toolbox", or the example's "streamableHttp" or "sse". Gives its URL."""
    node = ["node", "--import", (HERE / "loopback.mjs").as_uri(), EVERYTHING[1], kind]
    command = [*TOOLBOX, str(port)] if kind == "toolbox" else node
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={**os.environ, "PORT": str(port)}, **quiet) as process:

        def answers():
            assert process.poll() is None, f"{command} ended. Has `npm ci` run in js/?"
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_for(answers)
            yield f"http://127.0.0.1:{port}/{'sse' if kind == 'sse' else 'mcp'}"
        finally:
            process.kill()


def started(folder):
    """The id of every unruly server that has started in `folder`."""
    path = folder / "starts"
    return [int(line) for line in path.read_text().split()] if path.exists() else []


def running(folder):
    def lives(pid):
        with contextlib.suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

    return [pid for pid in started(folder) if lives(pid)]
