"""Tools with which a model builds interfaces, shares a widget with the person, and works in the kernel."""

from .kernel import kernel_tools
from .presenting import present, prompt_user
from .sharing import share

__all__ = ["kernel_tools", "present", "prompt_user", "share"]
