"""The well-known providers: where each one's key lives, and models to offer."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    key_variables: tuple[str, ...]
    """The usual one comes first."""
    models: tuple[str, ...]
    """Current models that call tools. A test holds them to LiteLLM's price list."""

    def has_key(self) -> bool:
        return any(os.environ.get(name, "").strip() for name in self.key_variables)


PROVIDERS = {
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), ("claude-sonnet-5-5", "claude-haiku-5-5")
    ),
    "openai": Provider(("OPENAI_API_KEY",), ("gpt-6.2-sol", "gpt-6-luna")),
    "gemini": Provider(("GEMINI_API_KEY", "GOOGLE_API_KEY"), ("gemini-flash-latest", "gemini-pro-latest")),
    "mistral": Provider(("MISTRAL_API_KEY",), ("mistral-large-latest", "mistral-small-latest")),
    "groq": Provider(("GROQ_API_KEY",), ("openai/gpt-oss-120b",)),
    "deepseek": Provider(("DEEPSEEK_API_KEY",), ("deepseek-flash", "deepseek-v4-pro")),
    "xai": Provider(("XAI_API_KEY",), ("grok-4.7",)),
    "openrouter": Provider(("OPENROUTER_API_KEY",), ("openai/gpt-6.2-sol",)),
}
