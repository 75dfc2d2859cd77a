"""The package works where users put it: outside the checkout, and with no Node."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.jupyter import ROOT

PROGRAM = """
import asyncio, shutil, sys
import cellside
from cellside import Chat, ScriptedModel

assert shutil.which("node") is None and cellside.__file__.startswith(sys.prefix)
assert not {"litellm", "ipywidgets"} & sys.modules.keys()

def add(a: int, b: int):
    return a + b

async def main():
    chat = Chat(ScriptedModel([{"tool": "add", "args": {"a": 2, "b": 3}}, "Five."]), tools=[add])
    reply = await chat.ask("Add")
    print(reply.tool_calls[0].result, reply.text, len(chat.widget._esm) > 100_000)

asyncio.run(main())
"""


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_runs_a_chat(source, tmp_path):
    tools = tmp_path / "tools"
    tools.mkdir()
    # Everything that is on PATH but Node, which may share a folder with git and the shell's own commands.
    for folder in filter(Path.is_dir, map(Path, os.get_exec_path())):
        for program in folder.iterdir():
            if (
                program.name not in ("node", "nodejs", "npm", "npx")
                and not (tools / program.name).is_symlink()
            ):
                (tools / program.name).symlink_to(program)
    env = {**os.environ, "PATH": str(tools)}
    env.pop("PYTHONPATH", None)

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=env, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    uv = (sys.executable, "-m", "uv")
    requirement = f"cellside @ git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*uv, "build", "--python", sys.executable, "--out-dir", "dist", ROOT)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    run(*uv, "venv", "--python", sys.executable, "env")
    run(*uv, "pip", "install", "--python", "env", requirement)
    assert run(tmp_path / "env/bin/python", "-c", PROGRAM) == "5 Five. True\n"
