"""Any model that LiteLLM can reach."""

import asyncio
import itertools
import math
import time
from collections.abc import AsyncGenerator
from functools import cache
from typing import Any, Self

from ..protocol import Event, Model, ModelError, Progress, Request
from . import gateway
from .arguments import build_arguments
from .failures import diagnose
from .options import Options
from .reader import ChunkReader
from .route import Route, find_route, media_kind, readable_media

DEFAULT_RETRIES = 2
FIRST_RETRY_SECONDS = 0.5
MAX_RETRY_SECONDS = 60
# LiteLLM never suspends while it has data buffered, so a burst would starve Stop and the other chats.
MAX_BUSY_SECONDS = 0.005
RESERVED = {
    "model": "Pass the name as the model",
    "messages": "Use Chat(messages=...)",
    "tools": "Use Chat(tools=...), with provider_tool(...) for a provider's own",
    "stream": "Replies always stream",
    "n": "A chat takes one reply at a time",
}


class LiteLLMModel(Model):
    """A model by its LiteLLM name. `options` go to `litellm.acompletion`: `api_base`, `temperature`..."""

    def __init__(self, name: str, /, **options: Any) -> None:
        self._options = Options(options)
        options.clear()  # A verbose traceback prints this frame's variables.
        if not isinstance(name, str):
            raise TypeError(f"A model's name is a string, not a {type(name).__name__}.")
        if not name.strip():
            raise ValueError(
                'The model\'s name is empty. Pass a LiteLLM name such as "openai/gpt-5.4", or "local".'
            )
        for option in RESERVED.keys() & self._options.keys():
            raise ValueError(f'"{option}" cannot be an option of {name}. {RESERVED[option]}.')
        retries = self._options.get("max_retries", self._options.get("num_retries", DEFAULT_RETRIES))
        if not isinstance(retries, int) or retries < 0:
            raise ValueError(f"max_retries is a whole number, zero or more, not {retries!r}.")
        self.name = self._litellm_name = name.strip()
        self._retries = retries
        if isinstance(self._options.get("api_key"), str):  # One read from a file ends in a line break.
            self._options["api_key"] = self._options["api_key"].strip()
        self._lost_options: list[str] = []

    def __repr__(self) -> str:
        return f"LiteLLMModel({self.name!r}{''.join(f', {option}=…' for option in self._options)})"

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no key. Its model refuses to run, rather than send the environment's key instead."""
        kept = self._options.without_secrets()
        lost = [*self._lost_options, *(option for option in self._options if option not in kept)]
        return {**vars(self), "_options": kept, "_lost_options": lost}

    def __copy__(self) -> Self:
        return self  # Nothing in it changes, and copying by way of a pickle would lose the key.

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def warm(self) -> None:
        gateway.warm()

    def accepts(self, media_type: str) -> bool:
        kind = media_kind(media_type)
        if kind in ("text", "other"):
            return kind == "text"
        try:
            with gateway.quiet():
                return kind in readable_media(
                    find_route(self._litellm_name, self._options, []), self._options
                )
        except ModelError:
            return True  # The request will say what is wrong with the name, which is the real trouble.

    async def stream(self, request: Request) -> AsyncGenerator[Event | str, None]:
        if self._lost_options:
            raise ModelError(
                f"A pickled copy of {self.name} lacks its {', '.join(self._lost_options)}. "
                "Create the model again.",
                "auth",
            )
        for attempt in itertools.count():
            route, begun = None, False
            stream = gateway.Stream()
            try:
                route, arguments = await asyncio.to_thread(self._prepare, request)
                reader = ChunkReader(route)
                await stream.open(route.provider, arguments)
                busy_until = time.monotonic() + MAX_BUSY_SECONDS
                while (chunk := await stream.read()) is not None:
                    for event in reader.read(chunk):
                        begun = True
                        yield event
                    if time.monotonic() > busy_until:
                        await asyncio.sleep(0)
                        busy_until = time.monotonic() + MAX_BUSY_SECONDS
                for event in reader.end(stream.responses_output()):
                    yield event
                return
            except ModelError:
                raise
            except Exception as error:
                failure = diagnose(error, self.name, route, self._options, begun=begun)
            finally:
                await stream.close()

            wait = failure.retry_after
            if wait is None:
                wait = min(FIRST_RETRY_SECONDS * 2 ** min(attempt, 10), MAX_RETRY_SECONDS)
            if begun or not failure.transient or attempt >= self._retries or wait > MAX_RETRY_SECONDS:
                # Raised out here so that LiteLLM's exception, which can hold the key, isn't chained to it.
                raise ModelError(failure.message, failure.kind)
            yield Progress(f"{failure.what}. Retry {attempt + 1} of {self._retries} in {math.ceil(wait)} s")
            await asyncio.sleep(wait)

    def _prepare(self, request: Request) -> tuple[Route, Options]:
        """Runs in a thread: it may import LiteLLM, and it walks the whole history."""
        with gateway.quiet():
            route = find_route(self._litellm_name, self._options, request.tools)
            gateway.load_tokenizer(route.provider, route.model)
            media = cache(lambda: readable_media(route, self._options))
            return route, build_arguments(request, route, self._options, lambda kind: kind in media())
