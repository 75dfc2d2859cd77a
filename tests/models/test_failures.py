"""Each failure has a kind and a fix, and shows no key."""

import copy
import pickle
import socket
import traceback

import pytest

from cellside.models import LiteLLMModel, ModelError
from tests.support.providers import KEY, AnthropicServer, Failure, GeminiServer, OpenAIChatServer, Reply
from tests.support.providers.drive import Conversation

pytestmark = pytest.mark.asyncio(loop_scope="session")

WRONG_KEY = "wrong-0a1b2c3d4e5f"


async def fail(model):
    with pytest.raises(ModelError) as raised:
        await Conversation().step(model, "Hi")
    assert "Traceback" not in str(raised.value) and "litellm." not in str(raised.value)
    return raised.value


def as_printed(error):
    """The most that a notebook prints: the chain, with the local variables of each frame."""
    return "".join(traceback.TracebackException.from_exception(error, capture_locals=True).format())


async def test_a_wrong_key(server, capfd):
    error = await fail(LiteLLMModel(server.model, **{**server.options, "api_key": WRONG_KEY}))
    assert (error.kind, len(server.requests)) == ("auth", 1)
    assert "was refused" in str(error) and "provided: [hidden]" in str(error)
    assert WRONG_KEY not in as_printed(error)
    assert error.__context__ is error.__cause__ is None
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("kind", "variable"),
    [
        (OpenAIChatServer, "OPENAI_API_KEY"),
        (AnthropicServer, "ANTHROPIC_API_KEY"),
        (GeminiServer, "GEMINI_API_KEY"),
    ],
)
async def test_a_key_from_the_environment(serve, monkeypatch, kind, variable):
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    server = serve(kind, "Hello")
    model = LiteLLMModel(server.model, api_base=server.options["api_base"])
    missing = await fail(model)
    assert missing.kind == "auth" and f"Set the environment variable {variable}" in str(missing)
    monkeypatch.setenv(variable, WRONG_KEY)
    wrong = await fail(model)
    assert wrong.kind == "auth" and f"Check the key in {variable}" in str(wrong)
    assert WRONG_KEY not in as_printed(wrong)
    monkeypatch.setenv(variable, KEY)
    assert (await Conversation().step(model, "Hi")).text == "Hello"


async def test_a_key_with_a_line_break(server):
    options = {**server.options, "api_key": f"{WRONG_KEY}\nmore", "max_retries": 0}
    error = await fail(LiteLLMModel(server.model, **options))
    assert error.kind == "auth" and WRONG_KEY not in as_printed(error)


async def test_a_model_that_the_provider_lacks(server, model):
    server.script(Failure(404, "No such thing"))
    error = await fail(model)
    assert error.kind == "model" and "was not found at 127.0.0.1" in str(error)


async def test_a_name_that_litellm_cannot_place(capfd):
    error = await fail(LiteLLMModel("clod-sonet"))
    assert error.kind == "model" and "put its provider first" in str(error)
    assert capfd.readouterr() == ("", "")


async def test_an_unreachable_host(server):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Bound but not listening, so it refuses.
        host = f"127.0.0.1:{ours.getsockname()[1]}"
        error = await fail(LiteLLMModel(server.model, api_base=f"http://{host}", api_key=KEY, max_retries=0))
    assert error.kind == "connection" and f"Could not reach {host}" in str(error)


async def test_an_overflow(server, model):
    server.script(server.overflow)
    error = await fail(model)
    assert (error.kind, len(server.requests)) == ("context", 1)
    assert "Clear the chat" in str(error)


async def test_silence(server):
    server.script(Reply("Once", end="hold"))
    error = await fail(LiteLLMModel(server.model, **server.options, timeout=0.5))
    assert "went silent" in str(error)


async def test_a_refused_request_is_not_retried(server, model):
    server.script(Failure(400, "top_k is out of range"))
    error = await fail(model)
    assert (error.kind, len(server.requests)) == ("request", 1)
    assert str(error).endswith("Details: top_k is out of range")


async def test_no_credit_is_not_retried(serve):
    server = serve(OpenAIChatServer, Failure(429, "insufficient_quota: check your plan"))
    assert "out of credit" in str(await fail(LiteLLMModel(server.model, **server.options)))


async def test_an_unsupported_option(serve):
    server = serve(AnthropicServer)
    error = await fail(LiteLLMModel(server.model, **server.options, presence_penalty=1))
    assert error.kind == "request" and "presence_penalty" in str(error)


async def test_keys_stay_out_of_reprs_and_pickles(serve):
    server = serve(OpenAIChatServer, "Hello")
    model = LiteLLMModel(server.model, **server.options, extra_headers={"X-Team": WRONG_KEY}, max_tokens=50)
    for shown in (repr(model), repr(vars(model)), str(pickle.dumps(model))):
        assert KEY not in shown and WRONG_KEY not in shown
    assert "lacks its api_key, extra_headers." in str(await fail(pickle.loads(pickle.dumps(model))))
    assert (await Conversation().step(copy.deepcopy(model), "Hi")).text == "Hello"
