"""Servers from the entries of the config files that desktop clients and editors keep."""

import difflib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from ..tools.sources import SourceStatus, ToolSource
from ..tools.tool import Tool
from .address import Address, Transport, address_of
from .catalog import Choices, ServerOptions, hint, portable_names
from .config_file import read_config
from .config_variables import Variables
from .server import Server, check_installed

_URL_KEYS = ("url", "serverUrl", "httpUrl")
_TYPE_KEYS = ("type", "transport", "transportType")
_KEYS = ("command", "args", "env", "cwd", "headers", "disabled", "enabled", *_URL_KEYS, *_TYPE_KEYS)
_INCLUDE_KEYS = ("includeTools", "enabledTools", "allowedTools", "tools")
_EXCLUDE_KEYS = ("excludeTools", "disabledTools")
_OTHERS_KEYS = {"comment", "tags"}
_TYPES: dict[str, Transport] = {
    "stdio": "stdio",
    "local": "stdio",
    "http": "http",
    "streamablehttp": "http",
    "sse": "sse",
}
# JSON reads the \t, \b and \n of C:\tools\bin\node as control characters. Other text may mean them.
_MANGLED_PATH = re.compile(r"(-[\w-]+=)?([A-Za-z]:|\.\.?|\$\{workspaceFolder\})(\\.*)?[\b\f\n\r\t]")


def mcp_servers(config_path: str | os.PathLike[str], **options: Unpack[ServerOptions]) -> list[ToolSource]:
    """The servers of a JSON config file, for `tools=`. A faulty entry becomes a notice in the chat.

    The options are `mcp_server`'s, and apply to each. In `prefix`, "{name}" stands for the server's name.
    """
    check_installed()
    if not isinstance(config_path, str | os.PathLike):
        raise TypeError(f"mcp_servers takes the path of a JSON file, not a {type(config_path).__name__}.")
    path, prefix = Path(config_path).expanduser(), str(options.get("prefix") or "")
    shared = Choices.of({**options, "prefix": prefix.replace("{name}", "name")})
    entries, folder = read_config(path)
    servers: list[ToolSource] = []
    for name, entry in entries.items():
        try:
            if _is_enabled(entry):
                own = prefix.replace("{name}", portable_names([name], "")[name][:32])
                choices = replace(_filtered(shared, entry), prefix=own, shared=True)
                servers.append(Server(_address(entry, folder), name, choices))
        except (TypeError, ValueError) as error:
            servers.append(Unusable(name, f"The MCP server {name!r} in {path.name} can't be used. {error}"))
    return servers


class Unusable(ToolSource):
    """A faulty entry. It has no tools, and says why."""

    def __init__(self, name: str, detail: str) -> None:
        self.name = name
        self._status = SourceStatus(name=name, state="failed", detail=detail)

    def __repr__(self) -> str:
        return f"<MCP server {self.name!r}, failed: {self._status.detail}>"

    def tools(self) -> Sequence[Tool]:
        return ()

    def status(self) -> SourceStatus:
        return self._status

    async def refresh(self) -> None:
        """Only reading the file again can mend it."""

    def acquire(self) -> None:
        """There is nothing to hold."""

    def release(self) -> None:
        """There is nothing to let go."""


def _is_enabled(entry: Any) -> bool:
    if not isinstance(entry, dict):
        raise TypeError('It should be an object with "command" or "url".')
    if entry.get("disabled") or entry.get("enabled") is False:
        return False
    known = (*_KEYS, *_INCLUDE_KEYS, *_EXCLUDE_KEYS)
    # Other clients keep settings of their own here, so only a near miss counts as a typo.
    for key in sorted(entry.keys() - known - _OTHERS_KEYS):
        if key == "envFile":
            raise ValueError('envFile is not read. Put "${NAME}" in env, and set NAME for the kernel.')
        for close in difflib.get_close_matches(key.lower(), known, 1, 0.74):
            raise ValueError(f"It has the key {key!r}. Did you mean {close!r}?")
    return True


def _filtered(choices: Choices, entry: Mapping[str, Any]) -> Choices:
    """What the file hides stays hidden."""
    include, exclude = choices.include, choices.exclude
    for key in (*_INCLUDE_KEYS, *_EXCLUDE_KEYS):
        if (names := entry.get(key)) is None:
            continue
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            if key == "tools":  # Some clients keep the tools' descriptions there.
                continue
            raise TypeError(f"{key} is a list of tool names.")
        if key in _INCLUDE_KEYS and "*" in names:
            continue
        for pattern in filter(re.compile(r"[*?[]").search, names):
            raise ValueError(f"{key} has the pattern {pattern!r}. Name each tool.")
        if key in _EXCLUDE_KEYS:
            exclude = exclude.union(names)
        else:
            include = frozenset(names) if include is None else include.intersection(names)
    return replace(choices, include=include, exclude=exclude)


def _address(entry: Mapping[str, Any], folder: Path) -> Address:
    variables = Variables(folder)
    expand = variables.expand
    url, command = next((entry[key] for key in _URL_KEYS if key in entry), None), entry.get("command")
    args, kind = entry.get("args") or [], next(filter(None, map(entry.get, _TYPE_KEYS)), None)
    if (url is None) == (command is None) or not isinstance(url or command, str):
        raise ValueError('It needs one of "command" and "url", as a string.')
    if not isinstance(args, list) or not all(isinstance(arg, str | int | float) for arg in args):
        raise TypeError('"args" is a list of strings.')
    transport = _TYPES.get(re.sub("[-_]", "", str(kind).lower()))
    if kind and transport is None:
        raise ValueError(f"Its type is {kind!r:.40}, not stdio, http or sse.{hint(str(kind), _TYPES)}")
    if url and "://" not in (url := expand(url)):
        raise ValueError('"url" should start with http:// or https://.')
    _check_backslashes(entry)
    cwd = entry.get("cwd") and os.path.expanduser(expand(str(entry["cwd"])))
    env = None if url else expand(entry.get("env"))
    address = address_of(
        url or [expand(command), *_arguments(args, env, variables)],
        env=env,
        cwd=None if url else folder / (cwd or "."),
        headers=expand(entry.get("headers")),
        transport=transport,
    )
    return replace(address, expanded=tuple(variables.taken))


def _arguments(args: Sequence[object], env: object, variables: Variables) -> list[str]:
    # mcp-remote fills in its own arguments from the entry's env. A variable that env only passes on from
    # the kernel is still expanded here, because most programs don't do that.
    given = env if isinstance(env, dict) else {}
    own = {name for name, value in given.items() if value != os.environ.get(name)}
    words = (os.path.expanduser(word) if re.match(r"~($|[/\\])", word) else word for word in map(str, args))
    return [variables.expand(word, keep=own) for word in words]


def _check_backslashes(entry: Mapping[str, Any]) -> None:
    for key in ("command", "cwd", "args", "env"):
        value = entry.get(key)
        texts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        in_path = isinstance(value, str) and re.search("[\b\f\n\r\t]", value)
        if in_path or any(_MANGLED_PATH.match(str(text)) for text in texts):
            raise ValueError(f'"{key}" holds a control character. Write each backslash of a path twice.')
