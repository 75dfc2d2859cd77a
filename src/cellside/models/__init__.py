"""Models: the protocol, and the hosted, embedded and scripted ones. Importing this loads none of them."""

from .hosted import LiteLLMModel
from .local import LocalModel
from .protocol import (
    Data,
    ErrorKind,
    Event,
    ExternalCall,
    Finish,
    FinishReason,
    Model,
    ModelError,
    Progress,
    ReasoningDelta,
    Replay,
    Request,
    Source,
    TextDelta,
    TokenUsage,
    ToolCallDelta,
)
from .resolve import ModelLike, resolve_model
from .scripted import ScriptedModel

__all__ = [
    "Data",
    "ErrorKind",
    "Event",
    "ExternalCall",
    "Finish",
    "FinishReason",
    "LiteLLMModel",
    "LocalModel",
    "Model",
    "ModelError",
    "ModelLike",
    "Progress",
    "ReasoningDelta",
    "Replay",
    "Request",
    "ScriptedModel",
    "Source",
    "TextDelta",
    "TokenUsage",
    "ToolCallDelta",
    "resolve_model",
]
