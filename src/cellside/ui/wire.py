"""Turns a tree of components into the flat JSON that the view draws, and the handlers behind it."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from cellside.ui.callbacks import fingerprint
from cellside.ui.content import Text
from cellside.ui.data import Table
from cellside.ui.forms import FormScope
from cellside.ui.frames import as_frame
from cellside.ui.guests import prepare
from cellside.ui.node import MAX_DEPTH, MAX_NODES, Handler, Node, Wire

Embed = Callable[[Any], list[Wire]]


@dataclass
class Drawing:
    """Wire nodes, and what each `$action` in them refers to."""

    nodes: list[Wire] = field(default_factory=list)
    handlers: dict[str, Handler] = field(default_factory=dict)


def draw(content: object, embed: Embed) -> Drawing:
    """Draws a node, a string, a DataFrame or a list of them. Any other object goes to `embed`.

    Raises ValueError for a tree that is past the limits or contradicts itself.
    """
    pen = _Pen(embed)
    return Drawing(pen.children([content]), pen.handlers)


class _Pen:
    def __init__(self, embed: Embed) -> None:
        self.form: FormScope | None = None
        self.handlers: dict[str, Handler] = {}
        self._embed = embed
        self._path: list[str] = []
        self._count = 0

    def children(self, content: Iterable[object]) -> list[Wire]:
        drawn: list[Wire] = []
        keys: set[str] = set()
        for item in _flatten(content):
            self._count += 1
            if len(self._path) >= MAX_DEPTH:
                raise ValueError(f"The ui tree is deeper than the limit of {MAX_DEPTH} levels. Flatten it.")
            if self._count > MAX_NODES:
                raise ValueError(
                    f"The ui tree is past the limit of {MAX_NODES:,} nodes. Show long lists as a Table."
                )
            node = _as_node(item)
            if node is None:
                prepare(item)
                drawn += self._embed(item)
                continue
            head: Wire = {"$type": node.wire_type}
            if node.key is not None:
                head["$key"] = key = _clean(str(node.key))
                if key in keys:
                    raise ValueError(f"Two siblings have the key {key!r}. Give each its own.")
                keys.add(key)
            self._path.append(f"{node.wire_type}:{head.get('$key', len(drawn))!r}")
            props = node.to_wire(self)
            self._path.pop()
            drawn.append(head | {k: v if k == "children" else _clean(v) for k, v in props.items()})
        return drawn

    def bind(self, handler: Handler, *identity: object) -> str:
        text = ascii((self._path, [fingerprint(part) for part in identity]))
        ref = hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
        self.handlers[ref] = handler
        return ref


def _flatten(content: Iterable[object], depth: int = 0) -> Iterator[object]:
    if depth > MAX_DEPTH:
        raise ValueError(f"Lists in the ui tree nest deeper than the limit of {MAX_DEPTH}. Flatten them.")
    for item in content:
        if type(item) in (list, tuple):  # A subclass, such as a named tuple, may know how to display itself.
            yield from _flatten(item, depth + 1)  # type: ignore[arg-type]
        elif item is not None:
            yield item


def _as_node(item: object) -> Node | None:
    if isinstance(item, Node):
        return item
    if isinstance(item, str):
        return Text(item)
    frame = as_frame(item)
    return None if frame is None else Table(frame)


def _clean(value: Any) -> Any:
    """A copy that UTF-8 can carry: one lone surrogate would fail the whole message."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list):
        return [_clean(item) for item in value]
    if isinstance(value, dict):
        return {key: _clean(item) for key, item in value.items()}
    return value
