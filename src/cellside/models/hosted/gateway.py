"""The only module that imports LiteLLM. Every private API and global setting that we touch is here.

The process is the user's, and they may call LiteLLM too. So we change few globals:

- `LITELLM_OFFLINE_MODE=true`, unless it is set. Otherwise LiteLLM fetches price lists, headers and
  tokenizers from hosts that the user never named.
- `litellm.suppress_debug_info = True`. Otherwise each error prints a banner in whichever cell is running.
- A warning filter. Stop can cancel LiteLLM between making a coroutine and awaiting it, which is harmless.
- `CUSTOM_TIKTOKEN_CACHE_DIR`, unless it is set, and only if LiteLLM's own vocabularies are damaged.

Log lines are dropped only for our own calls, and the `.env` switch is set only during the import.
"""

import importlib
import logging
import os
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .vocabularies import mended_copy

# LiteLLM imports these during a first call, which would stall every stream on the engine's loop.
LATE_IMPORTS = (
    "anyio._backends._asyncio",
    "litellm._service_logger",
    "litellm.litellm_core_utils.default_encoding",
    "litellm.litellm_core_utils.logging_callback_manager",
    "litellm.llms.github_copilot.per_user_auth",
    "litellm.proxy.guardrails",
    "openai.resources.chat",
)
# Their streams default to one client for all event loops, which a call from a cell's loop would close.
SHARED_CLIENT_PROVIDERS = ("anthropic", "gemini", "vertex_ai", "vertex_ai_beta")
NEVER_AWAITED = (
    r"coroutine '\S*(async_streaming|acompletion|aresponses|async_response_api)\w*' was never awaited"
)

_ours = ContextVar("cellside_litellm_call", default=False)
_lock = threading.Lock()
_litellm: Any = None


@contextmanager
def quiet() -> Iterator[None]:
    """Drop what LiteLLM logs in this block, and in the tasks that the block starts."""
    token = _ours.set(True)
    try:
        yield
    finally:
        _ours.reset(token)


def _keep_record(record: logging.LogRecord) -> bool:
    # Whoever turned debugging on wants to see our calls too.
    return (
        not _ours.get()
        or logging.getLogger(record.name).level == logging.DEBUG
        or "LITELLM_LOG" in os.environ
    )


def load() -> Any:
    """Import LiteLLM, once. This takes seconds, so call it in a thread."""
    global _litellm
    with _lock, quiet():
        if _litellm is None:
            os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
            for name in ("LiteLLM", "LiteLLM Proxy", "LiteLLM Router"):
                logging.getLogger(name).addFilter(_keep_record)
            _mend_vocabularies()
            with _without_dotenv():
                litellm: Any = importlib.import_module("litellm")
            litellm.suppress_debug_info = True
            warnings.filterwarnings("ignore", NEVER_AWAITED, RuntimeWarning)
            for name in LATE_IMPORTS:
                with suppress(ImportError):
                    importlib.import_module(name)
            with suppress(Exception):  # Its pydantic models are built on first use, too.
                litellm.ModelResponseStream(choices=[{"delta": {"content": ""}}]).model_dump()
            _litellm = litellm
    return _litellm


def warm() -> None:
    """Start `load` in the background."""

    def run() -> None:
        with suppress(Exception):  # The first request loads again, and reports the failure in the chat.
            load()

    if _litellm is None and not _lock.locked():
        threading.Thread(target=run, name="cellside-litellm", daemon=True).start()


def _mend_vocabularies() -> None:
    if not os.environ.get("CUSTOM_TIKTOKEN_CACHE_DIR") and (spec := find_spec("litellm")) and spec.origin:
        with suppress(OSError):  # Then tiktoken downloads them, if it can.
            if folder := mended_copy(Path(spec.origin).parent / "litellm_core_utils" / "tokenizers"):
                os.environ["CUSTOM_TIKTOKEN_CACHE_DIR"] = str(folder)


@contextmanager
def _without_dotenv() -> Iterator[None]:
    """Keep the import from loading a `.env` file, which may be a parent folder's and hold another's keys."""
    chosen = "LITELLM_MODE" in os.environ
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    try:
        yield
    finally:
        if not chosen:
            os.environ.pop("LITELLM_MODE", None)


def split_name(name: str, options: Mapping[str, Any]) -> tuple[str, str] | None:
    """The provider and the provider's own name for the model, or None if LiteLLM can't tell."""
    litellm = load()
    try:
        model, provider, _, _ = litellm.get_llm_provider(
            name, custom_llm_provider=options.get("custom_llm_provider"), api_base=options.get("api_base")
        )
    except litellm.BadRequestError:
        return None
    return provider, model


def catalogue_entry(provider: str, model: str) -> Mapping[str, Any]:
    """The model's row in the price list. LiteLLM's own look-ups may ask a host, so this reads the table."""
    model = model.removeprefix("responses/")
    table = load().model_cost
    return table.get(f"{provider}/{model}") or table.get(model) or {}


def load_tokenizer(provider: str, model: str) -> None:
    """LiteLLM counts tokens on the loop, where loading OpenAI's bundled vocabulary takes half a second."""
    if provider in ("openai", "azure"):
        with suppress(Exception):  # Only a head start: the request itself reports real trouble.
            load().token_counter(model=model.removeprefix("responses/"), text="x")


def uses_responses(provider: str, model: str, options: Mapping[str, Any], tools: list[Any]) -> bool:
    """Whether LiteLLM will send this request in OpenAI's Responses format, which it may choose by itself."""
    if provider not in ("openai", "azure"):
        return False
    try:
        info, _ = importlib.import_module("litellm.responses.bridge_check").responses_api_bridge_check(
            model,
            provider,
            tools=tools or None,
            **{key: options.get(key) for key in ("web_search_options", "reasoning_effort", "api_base")},
        )
    except (ImportError, AttributeError, TypeError):
        return model.startswith("responses/")
    return bool(info.get("mode") == "responses")


class Stream:
    """One streamed completion. `load` must have run."""

    def __init__(self) -> None:
        self._wrapper: Any = None
        self._responses: Any = None

    async def open(self, provider: str, arguments: Mapping[str, Any]) -> None:
        with quiet():
            self._wrapper = await _litellm.acompletion(**{**_client_for(provider), **arguments})
        self._responses = getattr(
            getattr(self._wrapper, "completion_stream", None), "streaming_response", None
        )
        # LiteLLM aborts after 100 equal pieces, which a table of equal rows produces. Its limit is global.
        self._wrapper.raise_on_model_repetition = lambda: None

    async def read(self) -> Any:
        """The next chunk, or None at the end."""
        token = _ours.set(True)  # `quiet`, without a generator for each chunk.
        try:
            return await anext(self._wrapper, None)
        finally:
            _ours.reset(token)

    def responses_output(self) -> list[Any]:
        """The items of a finished Responses reply. LiteLLM's chunks leave out its searches and citations."""
        response = getattr(getattr(self._responses, "completed_response", None), "response", None)
        return list(getattr(response, "output", None) or ())

    async def close(self) -> None:
        """Drop the connection. The wrapper's own `aclose` leaves a Responses stream open."""
        with quiet():
            for stream in (self._responses, self._wrapper):
                if close := getattr(stream, "aclose", None):
                    with suppress(Exception):
                        await close()


def direct_client(api_base: str, api_key: str) -> Any:
    """A `client` option for a plain HTTP server on loopback. LiteLLM's own would send that to $HTTP_PROXY.

    Loads LiteLLM, so call it in a thread. The caller closes it.
    """
    load()
    openai = importlib.import_module("openai")
    # With no TLS there is nothing to verify, and reading the certificates would delay every step.
    http = openai.DefaultAsyncHttpxClient(trust_env=False, verify=False)
    return openai.AsyncOpenAI(base_url=api_base, api_key=api_key, http_client=http)


def _client_for(provider: str) -> dict[str, Any]:
    if provider in SHARED_CLIENT_PROVIDERS:
        with suppress(ImportError, AttributeError):
            handlers = importlib.import_module("litellm.llms.custom_httpx.http_handler")
            return {"client": handlers.get_async_httpx_client(provider)}  # Cached for each loop.
    return {}


def root_cause(error: BaseException) -> BaseException:
    """Undo the wrapper that turns every failure inside a stream into a 503."""
    while (
        isinstance(inner := getattr(error, "original_exception", None), BaseException) and inner is not error
    ):
        error = inner
    return error


def response_headers(error: BaseException) -> dict[str, str]:
    """The failed response's headers, in lower case, from wherever this provider's route left them."""
    found = [
        getattr(getattr(error, "response", None), "headers", None),
        getattr(error, "headers", None),
        getattr(error, "litellm_response_headers", None),
    ]
    return {str(key).lower(): str(value) for headers in found if headers for key, value in headers.items()}
