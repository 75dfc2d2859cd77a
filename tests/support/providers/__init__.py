"""Loopback servers that speak the five wire formats, and refuse a request that the provider would.

    with AnthropicServer(Reply(calls=[Call("add", {"a": 1})]), "Done") as server:
        chat = Chat(server.model, options=server.options, tools=[add])
        await chat.ask("Add")
        assert server.refused == []

The rules are the providers' published ones as far as we know them, not recordings of their servers.
"""

from .anthropic import AnthropicServer
from .base import KEY, ProviderServer
from .gemini import GeminiServer
from .ollama import OllamaServer
from .openai_chat import OpenAIChatServer
from .openai_responses import OpenAIResponsesServer
from .script import Call, Failure, Reply, Search

SERVERS = [OpenAIChatServer, OpenAIResponsesServer, AnthropicServer, GeminiServer, OllamaServer]

__all__ = [
    "KEY",
    "SERVERS",
    "AnthropicServer",
    "Call",
    "Failure",
    "GeminiServer",
    "OllamaServer",
    "OpenAIChatServer",
    "OpenAIResponsesServer",
    "ProviderServer",
    "Reply",
    "Search",
]
