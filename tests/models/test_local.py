"""The embedded model. Downloads come from a loopback hub; the answers come from the real default model."""

import asyncio
import json
import random
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import aclosing

import gguf
import numpy as np
import pytest

from cellside.models import LocalModel, ModelError, Progress, TokenUsage
from cellside.models.local import DEFAULT_SOURCE, server
from cellside.models.local import model as local_model
from cellside.models.local.download import download
from cellside.models.local.source import Source
from cellside.models.local.worker import choose_gguf
from tests.support.providers import KEY, OpenAIChatServer
from tests.support.providers.drive import Conversation, function
from tests.support.providers.hub import HubServer

pytestmark = pytest.mark.asyncio(loop_scope="session")

WEIGHTS = b"GGUF" + bytes(1000)
QUERY = np.repeat(np.arange(32, dtype=np.float32), 32).reshape(32, 32)  # Each row holds its own number.


def tiny_smollm():
    config = {
        "model_type": "llama",
        "num_hidden_layers": 1,
        "max_position_embeddings": 64,
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "rms_norm_eps": 1e-5,
        "rope_theta": 1e4,
        "vocab_size": 3,
        "bos_token_id": 0,
        "eos_token_id": 1,
    }
    tokenizer = {
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "added_tokens": [{"id": 0, "content": "<|im_start|>"}, {"id": 1, "content": "<|im_end|>"}],
        "model": {"vocab": {"a": 2}, "merges": [["a", "a"]]},
    }
    data = (QUERY.view(np.uint32) >> 16).astype("<u2").tobytes()
    entry = {"dtype": "BF16", "shape": [32, 32], "data_offsets": [0, len(data)]}
    header = json.dumps({"model.layers.0.self_attn.q_proj.weight": entry}).encode()
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "model.safetensors": len(header).to_bytes(8, "little") + header + data,
    }


@pytest.fixture
def hub(monkeypatch, tmp_path):
    hub = HubServer(
        {
            "team/ready": {"m-Q8_0.gguf": b"GGUF other", "m-Q4_K_M.gguf": WEIGHTS},
            "team/smol": tiny_smollm(),
            "team/other": {**tiny_smollm(), "config.json": b'{"model_type": "qwen3"}'},
        }
    )
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("CELLSIDE_CACHE", str(tmp_path / "cache"))
    for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    yield hub
    hub.close()


async def fetch(source):
    return [report async for report in download(source)]


async def test_stop_ends_a_download_and_the_next_one_recovers(hub, tmp_path, capfd):
    hub.stall = "model.safetensors"
    task = asyncio.create_task(Conversation().step(LocalModel("team/smol"), "Hi"))
    assert await asyncio.to_thread(hub.stalled.wait, 60)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(hub.disconnected.wait, 10)
    source = Source.parse("team/smol")
    assert source.ready_file() is None

    hub.stall = None
    reports = await fetch(source)
    size = len(hub.repos["team/smol"]["model.safetensors"])
    assert Progress("Downloading smol (0 MB)", size, size) in reports
    assert reports[-1] == Progress("Converting smol", 1024, 1024)
    assert hub.downloads.count("tokenizer.json") == 1
    assert [path for path in (tmp_path / "cache/models").iterdir() if path.is_dir()] == [source.folder]
    [tensor] = gguf.GGUFReader(source.ready_file()).tensors
    rows = gguf.dequantize(tensor.data, tensor.tensor_type)[:, 0].round().tolist()
    assert (tensor.name, rows[:4], rows[16:20]) == ("blk.0.attn_q.weight", [0, 8, 1, 9], [16, 24, 17, 25])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("trouble", [None, "no ranges", "damage"])
async def test_a_stopped_download_goes_on_from_where_it_was(hub, tmp_path, trouble):
    weights = random.Random(0).randbytes(8 << 20)
    hub.repos["team/large"], hub.stall = {"m.gguf": weights}, "m.gguf"
    source = Source.parse("team/large")
    async with asyncio.timeout(60), aclosing(download(source)) as reports:
        while ((await anext(reports)).done or 0) < 3 << 20:
            pass
    hub.stall, hub.honours_ranges = None, trouble != "no ranges"
    [partial] = (tmp_path / "cache").rglob("*.incomplete")
    kept = partial.stat().st_size
    if trouble == "damage":
        partial.write_bytes(bytes(kept))
    reports = await fetch(source)
    assert hub.ranges == [kept] and kept >= 2 << 20
    assert reports[1].done == (0 if trouble == "no ranges" else kept)
    assert len(hub.downloads) == (3 if trouble == "damage" else 2)
    assert source.ready_file().read_bytes() == weights


async def test_a_download_ends_with_its_kernel(hub):
    hub.stall = "m-Q4_K_M.gguf"
    code = "import asyncio, cellside; asyncio.run(cellside.Chat(cellside.LocalModel('team/ready')).ask('Hi'))"
    with subprocess.Popen([sys.executable, "-c", code]) as kernel:
        stalled = await asyncio.to_thread(hub.stalled.wait, 60)
        kernel.kill()
    assert stalled and await asyncio.to_thread(hub.disconnected.wait, 8)


async def test_two_chats_share_one_download_which_then_needs_no_hub(hub):
    source = Source.parse("team/ready")
    await asyncio.gather(fetch(source), fetch(source))
    assert (hub.downloads, source.ready_file().read_bytes()) == (["m-Q4_K_M.gguf"], WEIGHTS)
    hub.close()
    events = LocalModel("team/ready").stream(Conversation().request("Hi"))
    assert await anext(events) == Progress("Loading ready")
    with pytest.raises(ModelError, match="could not load"):
        await anext(events)


@pytest.mark.parametrize(
    ("source", "message"), [("team/typo", "has no repository"), ("team/other", "only SmolLM2")]
)
async def test_a_repository_that_cannot_be_used(hub, source, message):
    with pytest.raises(ModelError, match=message) as raised:
        await Conversation().step(LocalModel(source), "Hi")
    assert raised.value.kind == "model" and "model.safetensors" not in hub.downloads


async def test_no_network_on_first_use(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelError, match="first use needs the network") as raised:
        await Conversation().step(LocalModel("team/ready"), "Hi")
    assert raised.value.kind == "connection"


async def test_choosing_among_a_repositorys_files():
    split = [f"big/m-F16-0000{part}-of-00002.gguf" for part in (1, 2)]
    names = ["README.md", "mmproj-Q4_K_M.gguf", "m-BF16.gguf", "m-q8_0.gguf", *split]
    assert choose_gguf(Source.parse("a/b"), names) == ["m-q8_0.gguf"]
    assert choose_gguf(Source.parse("a/b:F16"), names) == split
    assert choose_gguf(Source.parse("a/b:m-BF16.gguf"), names) == ["m-BF16.gguf"]
    with pytest.raises(ModelError, match=r"has: big/m-F16\.gguf, m-BF16"):
        choose_gguf(Source.parse("a/b:Q2_K"), names)


async def test_bad_sources(tmp_path):
    for source in ("smollm", "models/missing.gguf", tmp_path):
        with pytest.raises(ValueError, match="neither a file nor"):
            LocalModel(source)
    (tmp_path / "notes.gguf").write_text("Some text")
    with pytest.raises(ModelError, match="not a GGUF file"):
        await Conversation().step(LocalModel(tmp_path / "notes.gguf"), "Hi")


async def test_a_missing_extra(monkeypatch):
    monkeypatch.setattr(local_model, "find_spec", lambda name: None)
    with pytest.raises(ModelError, match=r'pip install "\.\[local\]"'):
        await Conversation().step(LocalModel(), "Hi")


async def test_the_conversation_never_goes_to_the_environments_proxy(serve, monkeypatch, tmp_path):
    llama, proxy = serve(OpenAIChatServer, "Direct"), serve(OpenAIChatServer, "By proxy")
    for name in ("http_proxy", "HTTP_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(server, "running", lambda file, context: server.Server(llama.url, KEY, None))
    (tmp_path / "m.gguf").touch()
    step = await Conversation().step(LocalModel(tmp_path / "m.gguf"), "Hi")
    assert (step.text, proxy.requests) == ("Direct", [])


@pytest.mark.timeout(900)  # The first run downloads the model.
async def test_the_default_model_calls_a_tool_then_answers(capfd):
    column = {"type": "string", "enum": ["bill_length_mm", "flipper_length_mm", "body_mass_g"]}
    histogram = function(
        "histogram", {"type": "object", "properties": {"column": column}, "required": ["column"]}
    )
    conversation = Conversation([histogram, {"type": "web_search"}])
    shown = "An interactive widget is now shown to the user."
    step = await conversation.step(LocalModel(), "Plot a histogram of body mass", result=shown)
    assert [(name, json.loads(text)) for name, text in step.calls] == [
        ("histogram", {"column": "body_mass_g"})
    ]
    assert step.of(TokenUsage)[0].cost == 0

    file = Source.parse(DEFAULT_SOURCE).ready_file()
    step = await conversation.step(LocalModel())
    assert step.calls == [] and "histogram" in step.text.lower()
    assert step.of(Progress) == []  # The second model found the first one's server.

    with pytest.raises(ModelError, match="too long for SmolLM2") as raised:
        await Conversation().step(LocalModel(), "penguin " * 9000)
    assert raised.value.kind == "context"

    url = server.running(file, 8192).url
    assert url.startswith("http://127.0.0.1:")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{url}/v1/chat/completions", b"{}")
    assert capfd.readouterr() == ("", "")
