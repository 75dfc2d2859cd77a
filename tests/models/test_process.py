"""What using a model does to the user's process. Each test needs a fresh one."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

EVERY_FORMAT = """
import asyncio, logging, os, sys, threading
from cellside.models import LiteLLMModel, ModelError
from tests.support.providers import SERVERS, Call, Failure, Reply
from tests.support.providers.drive import Conversation

turns = [Reply("Hi", [Call("clock")], "Hmm"), Failure(500, retry_after=0), Reply("Cut", end="cut")]
servers = [kind(*turns) for kind in SERVERS]
ports = {int(server.url.rpartition(":")[2]) for server in servers}
strays, importers = [], []

def audit(event, args):
    if event == "import" and args[0].startswith("litellm.main"):
        importers.append(threading.current_thread())
    if (event == "socket.getaddrinfo" and args[0] not in ("127.0.0.1", b"127.0.0.1")) or (
        event == "socket.connect" and args[1][1] not in ports
    ):
        strays.append(args[:2])
        raise OSError("This test allows only its own servers")

async def main():
    for server in servers:
        model, conversation = LiteLLMModel(server.model, **server.options), Conversation()
        assert (await conversation.step(model, "Go")).text == "Hi"
        try:
            await conversation.step(model)
        except ModelError as error:
            assert error.kind == "stream", error
        else:
            raise AssertionError("The cut went unnoticed")

sys.addaudithook(audit)
asyncio.run(main())
assert not strays, strays
assert importers and threading.main_thread() not in importers
assert "FROM_DOTENV" not in os.environ and "LITELLM_MODE" not in os.environ
logging.getLogger("LiteLLM").warning("The user's own")
"""


def run(code, cwd):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM_")}
    environment["PYTHONPATH"] = str(ROOT)
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_importing_and_creating_models_loads_nothing_heavy(tmp_path):
    code = """
import sys
from cellside.models import LiteLLMModel, LocalModel, choices
LiteLLMModel("openai/gpt-4o"), LocalModel()
print(sorted({"litellm", "numpy", "huggingface_hub", "xllamacpp", "gguf"} & set(sys.modules)))
"""
    assert run(code, tmp_path) == "[]\n"


def test_calls_print_nothing_fetch_nothing_and_load_no_dotenv(tmp_path):
    (tmp_path / ".env").write_text("FROM_DOTENV=1")
    [line] = run(EVERY_FORMAT, tmp_path).splitlines()
    assert "The user's own" in line


def test_warming_loads_litellm_in_the_background(tmp_path):
    code = """
import sys, threading
from cellside.models import LiteLLMModel
LiteLLMModel("openai/gpt-4o").warm()
[thread] = [thread for thread in threading.enumerate() if thread.name == "cellside-litellm"]
thread.join()
print("litellm.main" in sys.modules)
"""
    assert run(code, tmp_path) == "True\n"
