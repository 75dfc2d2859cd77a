"""From what the user passed as `model=` to a `Model`."""

import os
from collections.abc import Mapping
from typing import Any

from .function import FunctionModel, ModelFunction
from .hosted import LiteLLMModel
from .local import LocalModel
from .protocol import Model

ModelLike = str | Model | ModelFunction


def resolve_model(model: ModelLike | None, options: Mapping[str, Any] | None = None) -> Model | None:
    """The model that `model` and `options` name. None means `$CELLSIDE_MODEL`, and gives None if unset."""
    if options is not None and not isinstance(options, Mapping):
        raise TypeError(f'options is a dict such as {{"temperature": 0}}, not a {type(options).__name__}.')
    if model is None:
        model = os.environ.get("CELLSIDE_MODEL", "").strip() or None
    if isinstance(model, str):
        if model == "local":
            _refuse(options, '"local" takes none. Pass LocalModel(temperature=...) as the model instead')
            return LocalModel()
        return LiteLLMModel(model, **(options or {}))
    if model is None:
        _refuse(options, "no model was named. Pass the name of the model that they belong to")
        return None
    if isinstance(model, Model):
        _refuse(options, f"a {type(model).__name__} carries its own settings. Set them where you create it")
        return model
    if callable(model) and not isinstance(model, type):
        _refuse(options, "a function takes none. Leave them out")
        return FunctionModel(model)
    found = f"the class {model.__name__}" if isinstance(model, type) else f"a {type(model).__name__}"
    raise TypeError(
        f'The model cannot be {found}. Pass a LiteLLM name such as "anthropic/claude-sonnet-4-5", "local", '
        "a model object or an async generator function."
    )


def _refuse(options: Mapping[str, Any] | None, why: str) -> None:
    if options:
        raise ValueError(f"options= is for LiteLLM names, and {why}.")
