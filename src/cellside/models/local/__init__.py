"""The embedded model: llama.cpp inside this process."""

from .model import DEFAULT_SOURCE, LocalModel, is_installed

__all__ = ["DEFAULT_SOURCE", "LocalModel", "is_installed"]
