"""From LiteLLM's exceptions to a plain message with the fix, and whether trying again can help."""

import math
import os
import re
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

from ..protocol import ErrorKind
from ..providers import PROVIDERS
from ..secrets import scrub
from . import gateway
from .options import Options
from .reader import MalformedCall
from .route import Route

MAX_DETAIL_CHARS = 400

# Providers and LiteLLM's routes disagree on status codes, so the wording decides first.
OVERFLOW = re.compile(
    r"context[ _](length|window|size)|prompt is too long|input is too long"
    r"|token count.{0,40}exceeds|request_too_large",
    re.IGNORECASE,
)
BAD_KEY = re.compile(
    r"(missing|invalid|incorrect|illegal).{0,30}(api.?key|credentials|header value)"
    r"|api.?key.{0,40}(not valid|must be set|not set|required)",
    re.IGNORECASE,
)
NO_CREDIT = re.compile(r"insufficient_quota|credit balance|insufficient (balance|credits)", re.IGNORECASE)
UNREACHABLE = re.compile(
    r"cannot connect|connection (error|refused)|connection attempts failed|name or service", re.IGNORECASE
)
UNKNOWN_MODEL = re.compile(r"(invalid|unknown) model|model.{0,80}(not found|does not exist)", re.IGNORECASE)
LITELLM_PREFIX = re.compile(r"^(litellm\.\w+: |\w*(Exception|Error)\b:? ?(- )?)+")
JSON_MESSAGE = re.compile(r'"(?:message|error)":\s*"((?:[^"\\]|\\.)+)"')


@dataclass(frozen=True)
class Failure:
    kind: ErrorKind
    what: str
    fix: str
    detail: str = ""
    """The provider's own words, without keys."""
    transient: bool = False
    retry_after: float | None = None

    @property
    def message(self) -> str:
        return f"{self.what}. {self.fix}" + (f" Details: {self.detail}" if self.detail else "")


def diagnose(error: Exception, name: str, route: Route | None, options: Options, *, begun: bool) -> Failure:
    """`begun` says whether any of the reply arrived."""
    cause = gateway.root_cause(error)
    text = scrub(str(cause), options).partition("Traceback (most recent call last)")[0]
    detail = _detail(text) or type(cause).__name__
    if route is None:
        return Failure(
            "other", f"LiteLLM could not be set up for {name}", "Check the name and options.", detail
        )
    status = getattr(cause, "status_code", None)
    classes = {cls.__name__ for cls in type(cause).__mro__}
    host = _host(route)
    wait = _retry_after({**gateway.response_headers(error), **gateway.response_headers(cause)})

    if isinstance(cause, MalformedCall):
        return Failure(
            "stream",
            f"{name} wrote a tool call that is not valid",
            "Try again, or reword the request.",
            transient=True,
        )
    if not begun and (where := _garbled_key(route, options)):
        fix = f"Check {where} for a line break or a stray character."
        return Failure("auth", f"The key for {name} cannot be sent", fix)
    if status == 402 or NO_CREDIT.search(text):
        return Failure(
            "rate-limit",
            f"The account at {host} is out of credit",
            "Add credit, or choose another model.",
            detail,
        )
    if status == 429:
        fix = f"Try again in {math.ceil(wait)} s." if wait else "Wait a moment, then try again."
        return Failure("rate-limit", f"{name} is rate limited", fix, detail, True, wait)
    if "ContextWindowExceededError" in classes or status == 413 or OVERFLOW.search(text):
        fix = "Clear the chat, shorten the message, or choose a model with a larger context."
        return Failure("context", f"The conversation is too long for {name}", fix, detail)
    if "Timeout" in classes or isinstance(cause, TimeoutError):
        fix = 'Try again, or allow longer with options={"timeout": seconds}.'
        return Failure("stream" if begun else "connection", f"{name} went silent for too long", fix)
    if begun:
        return Failure("stream", f"The reply from {name} broke off before its end", "Try again.", detail)
    if status in (401, 403) or BAD_KEY.search(text):
        return _key_failure(name, route, options, detail)
    if status == 404 or UNKNOWN_MODEL.search(text):
        fix = "Check the model's name" + (
            " and api_base." if route.api_base else ", and that your account has it."
        )
        if route.provider == "ollama_chat":
            fix = f"Check the name, or run `ollama pull {route.model}`."
        return Failure("model", f'The model "{route.model}" was not found at {host}', fix, detail)
    if UNREACHABLE.search(text):
        fix = "Check that the server is running, and api_base." if route.api_base else "Check your network."
        if route.provider == "ollama_chat":
            fix = "Start it with `ollama serve`, or check OLLAMA_HOST."
        return Failure("connection", f"Could not reach {host}", fix, detail, True)
    if "UnsupportedParamsError" in classes:
        fix = 'Remove it, or add "drop_params": True to the options.'
        return Failure(
            "request", f"{name} does not take one of the options", fix, detail.partition(". To drop")[0]
        )
    if isinstance(status, int) and 400 <= status < 500 and status not in (408, 409):
        return Failure(
            "request", f"The request to {name} was refused", "Check the options and the tools.", detail
        )
    if isinstance(status, int) or "MidStreamFallbackError" in type(error).__name__:
        return Failure(
            "connection",
            f"The server at {host} failed to answer",
            "Try again in a moment.",
            detail,
            True,
            wait,
        )
    return Failure("other", f"The request to {name} failed", "Check the options, and try again.", detail)


def _garbled_key(route: Route, options: Options) -> str | None:
    """Where a key that can't go in a header came from. HTTP clients report one as a connection error."""
    variables = PROVIDERS[route.provider].key_variables if route.provider in PROVIDERS else ()
    keys = {"api_key": options.get("api_key"), **{name: os.environ.get(name) for name in variables}}
    where, key = next(((where, str(key)) for where, key in keys.items() if key), (None, ""))
    return None if key.isascii() and key.isprintable() else where


def _key_failure(name: str, route: Route, options: Options, detail: str) -> Failure:
    provider = PROVIDERS.get(route.provider)
    given = 'options={"api_key": ...}'
    if options.get("api_key"):
        return Failure("auth", f"The key for {name} was refused", f"Check the key in {given}.", detail)
    if provider is None:
        fix = f"Set the credentials that LiteLLM documents for {route.provider}, or pass {given}."
        return Failure("auth", f"The credentials for {name} are missing or wrong", fix, detail)
    variable = provider.key_variables[0]
    if provider.has_key():
        return Failure("auth", f"The key for {name} was refused", f"Check the key in {variable}.", detail)
    return Failure(
        "auth", f"{name} needs an API key", f"Set the environment variable {variable}, or pass {given}."
    )


def _host(route: Route) -> str:
    try:
        return urlsplit(route.api_base or "").netloc.rpartition("@")[2] or route.provider
    except ValueError:
        return route.provider


def _detail(text: str) -> str:
    found = JSON_MESSAGE.search(text)
    text = re.sub(r"\\+(['\"])", r"\1", found[1]) if found else LITELLM_PREFIX.sub("", text)
    text = " ".join(text.partition("Handle with `litellm")[0].split())
    return text if len(text) <= MAX_DETAIL_CHARS else text[:MAX_DETAIL_CHARS] + "…"


def _retry_after(headers: dict[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime  # Slow to import, and rarely needed.

    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
