"""Models reached through LiteLLM."""

from .model import LiteLLMModel

__all__ = ["LiteLLMModel"]
