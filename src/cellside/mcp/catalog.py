"""Which of a server's tools are offered, under what names, and behind what gates."""

import difflib
import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from ..thread.approval import Approval
from ..thread.base import JsonObject
from ..thread.messages import ToolCall
from ..tools.parameters import Arguments, SchemaParameters
from ..tools.shapes import Invalid
from ..tools.tool import Gate, Renderer

_LONGEST_NAME = 64
_HINTS = {
    "readOnlyHint": "read-only",
    "destructiveHint": "destructive",
    "idempotentHint": "idempotent",
    "openWorldHint": "reaches outside",
}


class ServerOptions(TypedDict, total=False):
    prefix: str
    include: Iterable[str] | None
    exclude: Iterable[str] | None
    needs_approval: Gate | Mapping[str, Gate]
    trust_hints: bool
    render: Mapping[str, Callable[[ToolCall], Any]] | None
    timeout: float | None
    start_timeout: float


@dataclass(frozen=True)
class Choices:
    """What the user said about a server's tools. They are named as the server names them."""

    prefix: str
    include: frozenset[str] | None
    exclude: frozenset[str]
    gates: Mapping[str, Gate]
    trust_hints: bool
    renderers: Mapping[str, Renderer]
    timeout: float | None
    start_timeout: float
    shared: bool = False
    """Whether they apply to several servers, so that a name which this one lacks is no typo."""

    @classmethod
    def of(cls, options: ServerOptions) -> "Choices":
        for unknown in options.keys() - ServerOptions.__annotations__.keys():
            raise TypeError(f"There is no option {unknown!r}.{hint(unknown, ServerOptions.__annotations__)}")
        prefix, gate = options.get("prefix") or "", options.get("needs_approval", True)
        if not (isinstance(prefix, str) and re.fullmatch(r"([a-zA-Z_][a-zA-Z0-9_-]{0,39})?", prefix)):
            raise ValueError(
                f"Providers would refuse names that start with {prefix!r}. A prefix has up to 40 ASCII "
                "letters, digits, '_' or '-', and starts with a letter or '_'."
            )
        gates = {"*": True, **gate} if isinstance(gate, Mapping) else {"*": gate}
        for given in gates.values():
            if not (isinstance(given, bool | Approval) or callable(given)):
                raise TypeError(
                    "needs_approval takes True, False, an Approval, a policy, or a dict of those by tool "
                    f"name, not {given!r:.80}."
                )
        if not isinstance(render := options.get("render") or {}, Mapping):
            raise TypeError("render takes a dict from a tool's name to its render function.")
        if not isinstance(trust := options.get("trust_hints", False), bool):
            raise TypeError(f"trust_hints is True or False, not {trust!r}.")
        include, timeout = options.get("include"), options.get("timeout")
        return cls(
            prefix,
            None if include is None else _names("include", include),
            _names("exclude", options.get("exclude") or ()),
            gates,
            trust,
            {name: Renderer(function) for name, function in render.items()},
            None if timeout is None else _seconds("timeout", timeout),
            _seconds("start_timeout", options.get("start_timeout", 30)),
        )

    def gate(self, tool: JsonObject, names: Collection[str]) -> Gate:
        for name in names:
            if name in self.gates:
                return self.gates[name]
        trusted = self.trust_hints and tool.get("annotations", {}).get("readOnlyHint") is True
        return False if trusted else self.gates["*"]

    def typos(self, known: Collection[str]) -> Iterator[str]:
        said: dict[str, Iterable[str]] = {
            "include": self.include or (),
            "exclude": self.exclude,
            "needs_approval": self.gates.keys() - {"*"},
            "render": self.renderers,
        }
        for option, names in () if self.shared else said.items():
            for name in sorted(set(names) - set(known)):
                yield f"It has no tool {name!r}, which {option} names.{hint(name, known)}"


def hint(word: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {close!r}?" for close in difflib.get_close_matches(word, list(known), 1))


def portable_names(names: Collection[str], prefix: str) -> dict[str, str]:
    """A name that every provider takes, for each of the server's. One that needs no change keeps it."""

    def cleaned(name: str) -> str:
        text = re.sub(r"[^a-zA-Z0-9_-]", "_", prefix + name)
        return text if re.match("[a-zA-Z_]", text) else f"_{text}"

    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(names, key=lambda name: (cleaned(name) != prefix + name, name)):
        text = cleaned(name)
        if len(text) > _LONGEST_NAME or text in taken:
            text = f"{text[: _LONGEST_NAME - 9]}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
        taken.add(chosen.setdefault(name, text))
    return chosen


def hints_of(tool: JsonObject) -> list[str]:
    said = tool.get("annotations", {})
    # The protocol gives these two a meaning only for a tool that writes.
    moot = ("destructiveHint", "idempotentHint") if said.get("readOnlyHint") else ()
    return [label for key, label in _HINTS.items() if said.get(key) and key not in moot]


class ServerParameters(SchemaParameters):
    """Servers often declare a default, such as null, that their own schema refuses. Those aren't sent."""

    def validate(self, raw: JsonObject) -> Arguments:
        arguments = super().validate(raw)
        if len(arguments.values) > len(raw):
            try:
                self._checker.check(arguments.values)
            except Invalid:
                return Arguments(dict(raw), {name: arguments.json[name] for name in raw})
        return arguments


def _names(option: str, given: Iterable[str]) -> frozenset[str]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"{option} is a list of tool names.")
    return frozenset(names)


def _seconds(option: str, given: float) -> float:
    if isinstance(given, bool) or not isinstance(given, int | float) or not 0 < given < float("inf"):
        raise ValueError(f"{option} is a number of seconds above zero, not {given!r}.")
    return given
