"""Asking an Ollama server what it has. These calls block, for a moment at most."""

import json
import os
from typing import Any
from urllib.parse import urlsplit

TIMEOUT = 1.0


def address() -> str:
    """The server's URL, reading `OLLAMA_HOST` as Ollama does: scheme, host and port are each optional."""
    value = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/")
    if "://" in value:
        return value
    try:
        parts = urlsplit(f"//{value}")
        host, port = parts.hostname or "127.0.0.1", parts.port or 11434
    except ValueError:
        return f"http://{value}"  # The request that fails will name it.
    # A server that listens on every interface is reached on loopback.
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}{parts.path}"


def installed(base: str) -> list[str]:
    """The names of the server's chat models; none if it doesn't answer."""
    rows = _ask(base, "/api/tags").get("models")
    names = [row.get("name") for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []
    return [name for name in names if isinstance(name, str) and "embed" not in name]


def capabilities(base: str, model: str) -> list[str]:
    """What the model can do, such as "tools" and "vision"; nothing if the server doesn't answer."""
    found = _ask(base, "/api/show", {"model": model}).get("capabilities")
    return found if isinstance(found, list) else []


def _ask(base: str, path: str, body: dict[str, str] | None = None) -> dict[str, Any]:
    # Imported here because they bring in ssl and email, which importing cellside shouldn't pay for.
    from http.client import HTTPException
    from urllib.request import ProxyHandler, Request, build_opener

    data = json.dumps(body).encode() if body else None
    try:
        request = Request(base.rstrip("/") + path, data, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=TIMEOUT) as response:
            answer = json.load(response)
    except (OSError, ValueError, HTTPException):
        return {}
    return answer if isinstance(answer, dict) else {}
