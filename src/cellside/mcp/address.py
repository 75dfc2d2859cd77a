"""Where a server is. Equal addresses share one connection. No message here repeats a value."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import Literal
from urllib.parse import urlsplit

from .secrets import Named, Secrets, in_arguments, in_url

Target = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Transport = Literal["stdio", "http", "sse"]
Protocol = Literal["auto", "legacy"]

_LAUNCHER = re.compile(r"python[\d.]*|py|uvx?|pipx|npx|bunx?|node|deno", re.I)
_SCRIPT = r"\.(py|[cm]?[jt]s)$"
_BARE_WORDS = ("-y", "--yes", "-m", "-u", "-q", "run")
_GENERIC = ("index", "main", "__main__", "cli", "server", "dist", "build", "src", "lib", "bin")


@dataclass(frozen=True, repr=False)
class Address:
    transport: Transport
    protocol: Protocol = "auto"
    argv: tuple[str, ...] = ()
    env: tuple[Named, ...] = ()
    cwd: str = ""
    url: str = ""
    headers: tuple[Named, ...] = ()
    expanded: tuple[Named, ...] = field(default=(), compare=False)
    """The variables that a config file took from the environment."""

    def __repr__(self) -> str:
        return f"<{self.transport} address of {self.name}>"

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(
            [*self.env, *self.headers, *self.expanded, *in_url(self.url), *in_arguments(self.argv[1:])]
        )

    def script_times(self) -> list[float]:
        """When each script that the command names was last changed."""
        scripts = (os.path.join(self.cwd, word) for word in self.argv if re.search(_SCRIPT, word))
        return [os.path.getmtime(script) for script in scripts if os.path.isfile(script)]

    @property
    def name(self) -> str:
        """The host, or the package or script that is run. Never an argument that a flag may own."""
        if self.url:
            return urlsplit(self.url).netloc.rpartition("@")[2]
        program = re.sub(r"(?i)\.(exe|cmd|bat)$", "", PurePath(self.argv[0]).name)
        what = next((word for word in self.argv[1:] if word not in _BARE_WORDS), "-")
        if not _LAUNCHER.fullmatch(program) or what.startswith("-") or ":/" in what[2:]:
            return program
        path = PurePath(what)
        *folders, last = path.relative_to(path.anchor).parts or [program]
        words = [*folders, re.sub(f"(?<=.)@.*|{_SCRIPT}", "", last)]
        return next((word for word in reversed(words) if word not in _GENERIC), words[-1])


def address_of(
    target: Target,
    *,
    env: Mapping[str, object] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    headers: Mapping[str, object] | None = None,
    transport: Transport | None = None,
    protocol: Protocol = "auto",
) -> Address:
    if protocol not in ("auto", "legacy"):
        raise ValueError(f"protocol is 'auto' or 'legacy', not {protocol!r}.")
    if transport not in (None, "stdio", "http", "sse"):
        raise ValueError(f"transport is 'stdio', 'http' or 'sse', not {transport!r}.")
    if isinstance(target, str) and re.match(r"\s*[a-zA-Z]+://", target):
        if env or cwd or transport == "stdio":
            raise ValueError("env, cwd and stdio are for a command. A server at a URL takes headers.")
        url = _url(target.strip())
        guess: Transport = "sse" if urlsplit(url).path.rstrip("/").endswith("/sse") else "http"
        return Address(transport or guess, protocol, url=url, headers=_headers(headers))
    if headers or transport in ("http", "sse"):
        raise ValueError("headers, http and sse are for a URL that starts with http:// or https://.")
    folder = str(Path(cwd or ".").expanduser().resolve())
    return Address("stdio", protocol, argv=_argv(target), env=_pairs("env", env), cwd=folder)


def _url(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise ValueError("The server's URL is malformed. It should look like https://example.com/mcp.")


def _argv(target: Target) -> tuple[str, ...]:
    if isinstance(target, os.PathLike) or (isinstance(target, str) and os.path.isfile(target)):
        target = [target]
    elif isinstance(target, str):
        target = _split(target)
    if not isinstance(target, list | tuple) or not all(isinstance(w, str | os.PathLike) for w in target):
        raise TypeError('A server is a URL, or a command as a list of strings: ["npx", "-y", "a-server"].')
    argv = tuple(map(os.fspath, target))
    if not argv or not argv[0].strip():
        raise ValueError("The server's command is empty.")
    if re.match(r"\w+=", argv[0]):
        raise ValueError("The command starts with a variable, but no shell runs it. Put variables in env.")
    if re.match(r"[\w.-]+:\d+(/|$)", argv[0]):
        raise ValueError("The server's URL has no scheme. Start it with http:// or https://.")
    if re.search(r"\s-|://", argv[0]) and not os.path.isfile(argv[0]):
        raise ValueError("The command holds its arguments or a URL. Give each argument as its own string.")
    return argv


def _split(line: str) -> list[str]:
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":  # Backslashes and apostrophes are parts of paths there.
        words.escape, words.quotes = "", '"'
    return list(words)


def _pairs(what: str, given: Mapping[str, object] | None) -> tuple[Named, ...]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f"{what} maps names to values. It can't be a {type(given).__name__}.")
    pairs = []
    for name, value in (given or {}).items():
        if not isinstance(value, str | int | float | os.PathLike):
            found = "None. Is its variable set?" if value is None else f"a {type(value).__name__}, not text."
            raise TypeError(f"{what}[{name!r}] is {found}")
        pairs.append((str(name), str(value).lower() if isinstance(value, bool) else str(value)))
    return tuple(sorted(pairs))


def _headers(given: Mapping[str, object] | None) -> tuple[Named, ...]:
    # A token read from a file often ends in a line break.
    headers = tuple((name, value.strip()) for name, value in _pairs("headers", given))
    for name, value in headers:
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise ValueError('A header has a malformed name. Write {"Authorization": "Bearer ..."}.')
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"headers[{name!r}] holds a line break or a character that is not ASCII.")
    return headers
