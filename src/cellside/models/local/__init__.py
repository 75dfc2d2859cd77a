"""The embedded model: llama.cpp inside this process."""

from .model import LocalModel

__all__ = ["LocalModel"]
