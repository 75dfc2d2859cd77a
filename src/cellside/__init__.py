"""A chat for notebooks: a model calls your Python functions, and each call draws as live widgets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .chat import Chat
from .engine.waiting import ActionRequired
from .models import LiteLLMModel, LocalModel, ModelError, ScriptedModel
from .thread.approval import Approval, ApprovalError
from .thread.messages import Message, ToolCall
from .tools.context import ToolContext
from .tools.declare import agent_tool, external_tool, human_tool, provider_tool, stub_tool, tool
from .tools.results import ToolResult
from .tools.toolkit import Toolkit

if TYPE_CHECKING:
    from . import ui
    from .generative import kernel_tools, present, prompt_user, share
    from .mcp import mcp_server, mcp_servers

__all__ = [
    "ActionRequired",
    "Approval",
    "ApprovalError",
    "Chat",
    "LiteLLMModel",
    "LocalModel",
    "Message",
    "ModelError",
    "ScriptedModel",
    "ToolCall",
    "ToolContext",
    "ToolResult",
    "Toolkit",
    "agent_tool",
    "external_tool",
    "human_tool",
    "kernel_tools",
    "mcp_server",
    "mcp_servers",
    "present",
    "prompt_user",
    "provider_tool",
    "share",
    "stub_tool",
    "tool",
    "ui",
]


def __getattr__(name: str) -> Any:
    # These load on first use, so that a plain chat doesn't wait for them.
    if name == "ui":
        return import_module(".ui", __name__)
    if name in __all__:
        return getattr(import_module(".mcp" if name.startswith("mcp_") else ".generative", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
