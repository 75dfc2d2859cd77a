"""Naming a model, and the names on offer."""

import pytest

from cellside.models import LiteLLMModel, LocalModel, ModelError, Request, ScriptedModel, resolve_model
from cellside.models import ollama as ollama_client
from cellside.models.choices import available_models
from cellside.models.hosted import gateway
from cellside.models.providers import PROVIDERS


async def echo(request):
    yield request.messages[-1]["content"]


class Echo:
    def __call__(self, request):
        return echo(request)


async def coroutine(request):
    return "text"


async def reply(model):
    return [event async for event in model.stream(Request([{"role": "user", "content": "Hi"}]))]


def test_none_reads_the_environment(monkeypatch):
    assert resolve_model(None) is None
    monkeypatch.setenv("CELLSIDE_MODEL", "local")
    assert isinstance(resolve_model(None), LocalModel)
    monkeypatch.setenv("CELLSIDE_MODEL", "openai/gpt-4o")
    assert repr(resolve_model(None, {"temperature": 0})) == "LiteLLMModel('openai/gpt-4o', temperature=…)"


@pytest.mark.parametrize(("function", "name"), [(echo, "echo"), (Echo(), "Echo")])
async def test_a_function_is_a_model(function, name):
    model = resolve_model(function)
    assert (model.name, await reply(model)) == (name, ["Hi"])


async def test_a_function_that_returns_no_generator():
    with pytest.raises(ModelError, match="returned a str"):
        await reply(resolve_model(lambda request: "text"))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (0.5, None, "cannot be a float"),
        (LiteLLMModel, None, "the class LiteLLMModel"),
        (coroutine, None, "not an async generator"),
        (lambda: None, None, "must take one argument"),
        (" ", None, "name is empty"),
        ("openai/gpt-4o", "hot", "options is a dict"),
        ("openai/gpt-4o", {"stream": False}, "always stream"),
        ("openai/gpt-4o", {"max_retries": -1}, "zero or more"),
        ("local", {"temperature": 0}, "takes none"),
        (echo, {"temperature": 0}, "takes none"),
        (ScriptedModel([]), {"temperature": 0}, "its own settings"),
        (None, {"temperature": 0}, "no model was named"),
    ],
)
def test_mistakes_are_explained(model, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        resolve_model(model, options)


def test_choices_follow_what_is_set_up(ollama, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    ollama.installed["nomic-embed-text"] = ["embedding"]
    assert available_models() == ["local", "ollama_chat/qwen3-vl"]
    ollama.close()
    monkeypatch.setenv("GROQ_API_KEY", "set")
    monkeypatch.setenv("OPENAI_API_KEY", " ")
    assert available_models() == ["local", "groq/openai/gpt-oss-120b"]


@pytest.mark.parametrize("prefix", PROVIDERS)
def test_offered_models_are_in_the_price_list(prefix):
    for model in PROVIDERS[prefix].models:
        entry = gateway.catalogue_entry(prefix, model)
        assert (entry["litellm_provider"], entry["supports_function_calling"]) == (prefix, True)
        assert "deprecation_date" not in entry


@pytest.mark.parametrize(
    ("value", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("[::1]:8080", "http://[::1]:8080"),
        ("https://box.example/", "https://box.example"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, value, address):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert ollama_client.address() == address
