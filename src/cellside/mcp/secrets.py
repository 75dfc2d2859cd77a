"""Keeping the credentials that a server was given out of whatever it says back."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote, unquote, urlsplit

HIDDEN = "[hidden]"

_CREDENTIAL = re.compile(r"key|token|secret|pass|pwd|auth|credential|cookie|bearer|signature|dsn", re.I)
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w+=~.-]{16,}")
_ORDINARY = re.compile(r"[a-z]+|[\d.:]+|\w+://\S+")
_WORD = re.compile(r"[a-zA-Z_-]{,11}")
_SHORTEST = 4
_SHORTEST_UNNAMED = 8

Named = tuple[str, str]
"""A value, after the name that it was given under."""


class Secrets:
    """Errors lose every value. Results keep ordinary settings, since hiding "production" would spoil them."""

    def __init__(self, given: Iterable[Named]) -> None:
        pairs = [pair for name, value in given for pair in _with_pieces(name, value)]
        self._all = _forms(value for _, value in pairs)
        self._credentials = _forms(value for name, value in pairs if _is_credential(name, value))
        self._unmistakable = [form for form in self._credentials if not _WORD.fullmatch(form)]

    def __repr__(self) -> str:
        return "<Secrets>"

    def from_error(self, text: str) -> str:
        return _hide(text, self._all)

    def from_result(self, value: Any) -> Any:
        """A copy of a JSON value."""
        return self._walk(value, self._credentials)

    def from_listing(self, tool: dict[str, Any]) -> dict[str, Any]:
        """Names must stay as the server knows them, even where a password is "test"."""
        words = {key: self.from_result(tool[key]) for key in ("title", "description") if key in tool}
        return {**self._walk(tool, self._unmistakable), **words}

    def _walk(self, value: Any, forms: Sequence[str]) -> Any:
        if not forms:
            return value
        if isinstance(value, str):
            return _hide(value, forms)
        if isinstance(value, list):
            return [self._walk(item, forms) for item in value]
        if isinstance(value, dict):
            if value.get("type") in ("image", "audio") and "mimeType" in value:
                return value  # A short secret can occur in base64 by chance.
            return {_hide(key, self._unmistakable): self._walk(item, forms) for key, item in value.items()}
        return value


def in_arguments(arguments: Sequence[str]) -> Iterator[Named]:
    """The parts of a command line that may be secret. Paths and package names stay, to explain errors."""
    for before, argument in zip(["", *arguments], arguments, strict=False):
        flag = before if before.startswith("-") and "=" not in before else ""
        if "://" in argument:
            yield from in_url(argument[argument.rfind("=", 0, argument.index("://")) + 1 :])
        if os.path.exists(argument):
            continue
        pair = re.fullmatch(r"([\w-]+)(?:=|:(?!//))\s*(.+)", argument, re.S)
        if pair and (_CREDENTIAL.search(pair[1]) or _OPAQUE.fullmatch(pair[2])):
            yield pair[1], pair[2]
        if not argument.startswith("-") and (_CREDENTIAL.search(flag) or _OPAQUE.fullmatch(argument)):
            yield flag, argument


def in_url(url: str) -> Iterator[Named]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return
    yield "password", parts.password or parts.username or ""
    for name, _, value in (field.partition("=") for field in parts.query.split("&")):
        yield (name, value) if value else ("", name)
    segments = parts.path.split("/")
    yield from (("", segment) for segment in segments if len(segment) >= 12 and segment != "streamable-http")


def _with_pieces(name: str, value: str) -> Iterator[Named]:
    yield name, value
    if "://" in value:
        yield from in_url(value)
    elif scheme := re.fullmatch(r"(?i)(?:bearer|basic|token)\s+(\S+)", value):
        yield "token", scheme[1]
    elif "\n" in value:
        yield from ((name, line) for line in value.splitlines() if len(line) >= _SHORTEST_UNNAMED)


def _is_credential(name: str, value: str) -> bool:
    if value.lower() in ("true", "false", "none") or (os.path.isabs(value) and os.path.exists(value)):
        return False
    if _CREDENTIAL.search(name):
        return True
    return len(value) >= _SHORTEST_UNNAMED and not _ORDINARY.fullmatch(value)


def _forms(values: Iterable[str]) -> list[str]:
    """Each as a server might write it. Longest first, so that a part doesn't break up the whole."""
    forms = {
        form
        for value in values
        for form in (value, unquote(value), quote(value, safe="", errors="replace"), json.dumps(value)[1:-1])
        if len(value) >= _SHORTEST and len(form) >= _SHORTEST
    }
    return sorted(forms, key=len, reverse=True)


def _hide(text: str, forms: Sequence[str]) -> str:
    for form in forms:
        text = text.replace(form, HIDDEN)
    return text
