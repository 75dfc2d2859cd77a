"""Quick looks at a layout as the model wrote it, before it is checked."""

import re

from .. import ui
from ..thread.base import JsonObject
from ..ui.controls import Control

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)', re.DOTALL)


def open_objects(text: str) -> int:
    """How many objects of this JSON prefix have not closed."""
    bare = _STRING.sub("", text)
    return bare.count("{") - bare.count("}")


def kinds_in(root: JsonObject) -> list[type[ui.Node]]:
    """The built-in component of each node that names one."""
    found, nodes = [], [root]
    for node in nodes:
        if kind := ui.COMPONENTS.get(str(node.get("type") or node.get("$type"))):
            found.append(kind)
        children = node.get("children")
        nodes += [c for c in (children if isinstance(children, list) else [children]) if isinstance(c, dict)]
    return found


def has_loose_controls(root: JsonObject) -> bool:
    """Whether it has controls but no Form."""
    kinds = kinds_in(root)
    return ui.Form not in kinds and any(issubclass(kind, Control) for kind in kinds)
