"""Names for a model picker."""

import os

from . import ollama
from .local import is_installed
from .providers import PROVIDERS


def available_models() -> list[str]:
    """The models that should work here with no more set-up. Blocks for up to a second, to ask Ollama."""
    names = ["local"] if is_installed() else []
    base = os.environ.get("OLLAMA_API_BASE") or ollama.address()
    names += [f"ollama_chat/{name}" for name in ollama.installed(base)]
    for prefix, provider in PROVIDERS.items():
        if provider.has_key():
            names += [f"{prefix}/{model}" for model in provider.models]
    return names
