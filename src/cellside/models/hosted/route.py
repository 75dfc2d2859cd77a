"""Where a model's name leads, and what that model can do."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .. import ollama
from ..protocol import ModelError
from . import gateway

CLAUDE_HOSTS = ("anthropic", "azure_ai", "bedrock", "openrouter", "vertex_ai")


@dataclass(frozen=True)
class Route:
    provider: str
    model: str
    """The name without its provider."""
    api_base: str | None = field(repr=False)  # It may hold a password.
    responses: bool
    """Whether the request goes out in OpenAI's Responses format."""

    @property
    def is_claude(self) -> bool:
        return self.provider == "anthropic" or (
            self.provider in CLAUDE_HOSTS and "claude" in self.model.lower()
        )

    @property
    def is_gemini(self) -> bool:
        return self.provider == "gemini" or (self.provider.startswith("vertex_ai") and "gemini" in self.model)

    @property
    def origin(self) -> str:
        """Who can read this route's signatures. It is saved to files, so the address is only a digest."""
        origin = f"{self.provider}/{self.model}{'#responses' if self.responses else ''}"
        if self.api_base:
            origin += "@" + hashlib.sha256(self.api_base.rstrip("/").encode()).hexdigest()[:8]
        return origin


def find_route(name: str, options: Mapping[str, Any], tools: list[Any]) -> Route:
    """Loads LiteLLM, so call it in a thread."""
    found = gateway.split_name(name, options)
    if found is None:
        raise ModelError(
            f'LiteLLM does not know the model "{name}". Check the spelling, and put its provider '
            'first, as in "anthropic/…", "openai/…" or "ollama_chat/…". The embedded model is "local".',
            "model",
        )
    provider, model = found
    api_base = options.get("api_base") or options.get("base_url")
    if provider in ("ollama", "ollama_chat"):
        # "ollama/" is the completion endpoint, which has no real tool calls.
        provider = "ollama_chat"
        api_base = api_base or os.environ.get("OLLAMA_API_BASE") or ollama.address()
    return Route(provider, model, api_base, gateway.uses_responses(provider, model, options, tools))


def readable_media(route: Route, options: Mapping[str, Any]) -> frozenset[str]:
    """Which of "image" and "pdf" the model reads. May ask an Ollama server, so call it in a thread."""
    known = dict(gateway.catalogue_entry(route.provider, route.model))
    if route.provider == "ollama_chat" and route.api_base:
        known = {"supports_vision": "vision" in ollama.capabilities(route.api_base, route.model)}
    known.update(options.get("model_info") or {})
    # An unknown model gets text only: one refused picture would fail every later request of the thread.
    default = route.is_claude or route.is_gemini
    flags = {"image": "supports_vision", "pdf": "supports_pdf_input"}
    return frozenset(kind for kind, flag in flags.items() if known.get(flag, default))


def media_kind(media_type: str) -> str:
    """Sorts a media type into "text", "image", "pdf" or "other"."""
    media_type = media_type.partition(";")[0].strip().lower()
    if media_type in ("image/png", "image/jpeg", "image/gif", "image/webp"):
        return "image"
    if media_type == "application/pdf":
        return "pdf"
    return "text" if media_type.startswith("text/") or media_type == "application/json" else "other"
