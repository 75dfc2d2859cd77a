"""A live, named collection of tools."""

import inspect
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any, Self

from ..thread.messages import ToolKind
from . import changes
from .changes import Undo
from .declare import tool as declare
from .fitting import fit
from .functions import Function
from .sources import ToolSource
from .tool import Tool
from .visuals import is_visual


class Toolkit(Mapping[str, Tool]):
    """A mapping from name to tool, made of functions, tools, servers, other toolkits and objects.

    An object gives its public methods or, if any of them is decorated as a tool, only those.
    A toolkit follows changes in those it was made of, and never changes them.
    """

    def __init__(self, *tools: Any) -> None:
        self._members: tuple[Tool | Toolkit | ToolSource, ...] = tuple(_members(tools))
        self._prefix = ""
        self._overrides: dict[object, tuple[str, Function]] = {}
        self._switches: dict[str, bool] = {}
        self._cache: tuple[int, dict[str, Tool]] = (-1, {})
        for name in _clashes(self._offered()):
            raise ValueError(
                f"Two different tools are named {name!r}. Rename one with tool(fn, name=...), "
                "or give its toolkit or server a prefix."
            )

    @classmethod
    def of(cls, tools: Any) -> Self:
        """What a `tools=` argument stands for."""
        if isinstance(tools, str):
            raise TypeError(f"tools= takes functions, not the name {tools!r}.")
        several = isinstance(tools, Iterable) and not isinstance(tools, Mapping) and not is_visual(tools)
        return cls(*_members(tools if several else [tools], foreign=False))

    def __getitem__(self, name: str) -> Tool:
        tools = self.snapshot()
        if name not in tools:
            raise KeyError(f"There is no tool named {name!r}. There are: {', '.join(tools) or 'none'}.")
        return tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.snapshot())

    def __len__(self) -> int:
        return len(self.snapshot())

    def __repr__(self) -> str:
        return f"Toolkit({', '.join(self)})"

    def __or__(self, other: Any) -> "Toolkit":
        return Toolkit(self)._extend(Toolkit.of(other))

    def __add__(self, other: list[Any]) -> list[Any]:
        """So that it joins a `tools=` list the way that another list would."""
        return [self, *other] if isinstance(other, list) else [self, other]

    def __radd__(self, other: list[Any]) -> list[Any]:
        return [*other, self] if isinstance(other, list) else [other, self]

    def add(self, tool: Any) -> Any:
        """Add a tool, or anything else that `tools=` takes. Returns it, so this can decorate."""
        self._extend(Toolkit.of([tool]))
        changes.announce()
        return tool

    def prefixed(self, prefix: str) -> "Toolkit":
        """The same tools, each with `prefix` before its name."""
        toolkit = Toolkit(self)
        toolkit._prefix = prefix
        toolkit.snapshot()
        return toolkit

    def override(self, name: str, function: Callable[..., Any]) -> Undo:
        """Swap a tool's body, and keep its schema, gate and renderer."""
        tool, body, key = self[name], Function(function), object()
        if tool.kind in ("provider", "external"):
            raise ValueError(f"{name!r} runs elsewhere, so it has no body to override.")
        try:
            _with_body(tool, body, check=True)
        except TypeError as error:
            raise TypeError(f"The override of {name!r} doesn't fit: {error}") from None
        self._overrides = {**self._overrides, key: (name, body)}
        changes.announce()

        def undo() -> None:
            self._overrides = {other: entry for other, entry in self._overrides.items() if other is not key}

        return Undo(undo)

    def disable(self, name: str) -> None:
        """Hide a tool from the model, and refuse calls of it. Its old calls still draw."""
        self._switch(name, False)

    def enable(self, name: str) -> None:
        self._switch(name, True)

    def snapshot(self) -> dict[str, Tool]:
        """The tools as they are now, sorted by name. The dict never changes."""
        version, tools = self._cache
        if version != (current := changes.version):
            tools = {tool.name: tool for tool in map(self._with_prefix, self._offered())}
            for name, body in self._overrides.values():
                if name in tools:
                    tools[name] = _with_body(tools[name], body)
            for name in self._switches.keys() & tools.keys():
                tools[name] = replace(tools[name], enabled=self._switches[name])
            self._cache = current, (tools := dict(sorted(tools.items())))
        return tools

    def sources(self) -> list[ToolSource]:
        nested = (kit.sources() for kit in self._members if isinstance(kit, Toolkit))
        own = [member for member in self._members if isinstance(member, ToolSource)]
        return own + [source for sources in nested for source in sources]

    def with_subagents(self) -> list["Toolkit"]:
        """This toolkit, then those of its sub-agents at any depth. Each comes once: one may hold itself."""
        found = [self]
        for toolkit in found:
            for tool in toolkit.snapshot().values():
                if tool.agent and not any(tool.agent.tools is known for known in found):
                    found.append(tool.agent.tools)
        return found

    def collisions(self) -> list[str]:
        """Names that a server's tool shares with another. They only show once it has connected."""
        tools = list(self._offered())
        served = {tool.name for tool in tools if tool.mcp}
        nested = [name for kit in self._members if isinstance(kit, Toolkit) for name in kit.collisions()]
        return nested + [name for name in _clashes(tools) if name in served]

    def _offered(self) -> Iterator[Tool]:
        for member in self._members:
            if isinstance(member, Tool):
                yield member
            else:
                yield from member.snapshot().values() if isinstance(member, Toolkit) else member.tools()

    def _with_prefix(self, tool: Tool) -> Tool:
        # A provider's tool keeps the name that the provider knows it by.
        return (
            replace(tool, name=self._prefix + tool.name) if self._prefix and tool.kind != "provider" else tool
        )

    def _extend(self, other: "Toolkit") -> Self:
        if self._prefix:
            inner = Toolkit(*self._members)
            inner._prefix, self._prefix, self._members = self._prefix, "", (inner,)
        for name in _clashes([*self.values(), *other.values()]):
            warnings.warn(f"There are two tools named {name!r}. The later one is used.", stacklevel=3)
        self._members += (other,)
        self._cache = (-1, {})
        return self

    def _switch(self, name: str, enabled: bool) -> None:
        self._switches = {**self._switches, self[name].name: enabled}
        changes.announce()


def _with_body(tool: Tool, body: Function, *, check: bool = False) -> Tool:
    # Checked only once: a tool that changes under its override must not break the whole toolkit.
    body, parameters = fit(body, tool.parameters, runs=check)
    kind: ToolKind = "frontend" if tool.executor is None else "backend"
    return replace(tool, function=body, parameters=parameters, kind=kind)


def _clashes(tools: Iterable[Tool]) -> list[str]:
    seen: dict[str, Tool] = {}
    return [tool.name for tool in tools if not _same(seen.setdefault(tool.name, tool), tool)]


def _same(one: Tool, other: Tool) -> bool:
    """The same function listed twice is one tool, unless only one listing has a gate."""
    if one.needs_approval != other.needs_approval:
        return False
    return one.look is other.look or bool(
        one.function and other.function and one.function.call == other.function.call
    )


def _members(items: Iterable[Any], *, foreign: bool = True) -> Iterator[Tool | Toolkit | ToolSource]:
    """Without `foreign`, a library's object gives no plain methods, or a `Path` would offer `unlink`."""
    for item in items:
        if isinstance(item, Tool | Toolkit | ToolSource):
            yield item
        elif isinstance(item, list | tuple):
            yield from _members(item, foreign=foreign)
        elif inspect.isfunction(item) and str(item.__module__).startswith("cellside."):
            raise TypeError(f"{item.__name__} makes tools, and is not one. Call it: {item.__name__}(...).")
        elif callable(item):
            yield declare(item)
        elif type(item).__module__ != "builtins" and (
            methods := _methods(item, foreign or not _is_foreign(type(item)))
        ):
            yield from _members(methods)
        else:
            raise TypeError(_no_tool(item))


def _is_foreign(kind: type) -> bool:
    package = kind.__module__.partition(".")[0]
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(PurePath(file).parts)
    return is_installed or package == "cellside" or package in sys.stdlib_module_names


def _no_tool(item: object) -> str:
    kind = type(item)
    if kind.__module__ == "builtins":
        unpacked = ", with no * before it" if kind is str else ""
        return f"{item!r:.80} is not a tool. Pass a function or a toolkit{unpacked}."
    fix = {
        "cellside": "For another agent, use agent_tool(...).",
        "mcp": "To use a server, pass mcp_server(command_or_url).",
    }.get(kind.__module__.partition(".")[0], "To offer all of an object's public methods, pass Toolkit(obj).")
    if hasattr(kind, "__dataframe__") or hasattr(kind, "to_numpy"):
        fix = 'Give the model a function that uses it, or present(data={"name": df}).'
    return f"A {kind.__name__} is not a tool. {fix}"


def _methods(instance: object, unmarked: bool) -> list[Any]:
    # Statically, so that no property is evaluated.
    public = [
        (name, value) for name, value in inspect.getmembers_static(instance) if not name.startswith("_")
    ]
    names = [name for name, value in public if isinstance(_undecorated(value), Tool)]
    if unmarked and not names:
        # A class method is mostly another constructor, such as `load(path)`.
        plain = [(name, value) for name, value in public if not isinstance(value, classmethod)]
        names = [name for name, value in plain if inspect.isfunction(_undecorated(value))]
    return [getattr(instance, name) for name in names]


def _undecorated(member: Any) -> Any:
    """What is under `staticmethod`, `classmethod`, `cache` and the like, down to a tool or a function."""
    if not inspect.isroutine(member):
        return member
    return inspect.unwrap(member, stop=lambda layer: isinstance(layer, Tool))
