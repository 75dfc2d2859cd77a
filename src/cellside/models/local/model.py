"""A model that runs in this process."""

import asyncio
import os
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from ..hosted import LiteLLMModel, gateway
from ..hosted.options import Options
from ..hosted.route import media_kind
from ..protocol import Event, Model, ModelError, Progress, Request, TokenUsage
from . import server
from .download import download
from .source import CONVERTED_FILE, Source

DEFAULT_SOURCE = "HuggingFaceTB/SmolLM2-360M-Instruct"
# Left to themselves, models this small ramble and repeat their calls.
SMALL_MODEL_OPTIONS = {"temperature": 0, "parallel_tool_calls": False, "max_tokens": 512}


def is_installed() -> bool:
    """Whether the `local` extra is."""
    return all(find_spec(name) for name in ("xllamacpp", "gguf", "huggingface_hub"))


class LocalModel(Model):
    """llama.cpp, in this process.

    `source` is a GGUF file, or a Hugging Face repository such as "owner/name" or "owner/name:Q4_K_M", which
    the first message downloads. `context` is in tokens. `options` are for sampling: `temperature`...
    """

    label = "local"

    def __init__(
        self, source: str | os.PathLike[str] = DEFAULT_SOURCE, *, context: int = 8192, **options: Any
    ) -> None:
        self._source = Source.parse(source)
        self.name = self._source.name
        if not isinstance(context, int) or context < 256:
            raise ValueError(f"context is a number of tokens, 256 or more, not {context!r}.")
        for option in options.keys() & {"api_base", "base_url", "api_key", "client"}:
            raise ValueError(f"LocalModel takes no {option}. For a server of your own, use LiteLLMModel.")
        LiteLLMModel(self.name, **options)  # Refuses a bad option now, not after the download.
        self._context = context
        self._options = options

    def __repr__(self) -> str:
        return f"LocalModel({self._source.text!r})"

    def warm(self) -> None:
        gateway.warm()

    def accepts(self, media_type: str) -> bool:
        return media_kind(media_type) == "text"

    async def stream(self, request: Request) -> AsyncGenerator[Event | str, None]:
        if not is_installed():
            raise ModelError(
                'The embedded model needs the "local" extra. In your clone of cellside, run '
                '`pip install ".[local]"`, then try again.',
                "model",
            )
        self.warm()
        while (file := self._source.ready_file()) is None:
            async with aclosing(download(self._source)) as reports:
                async for report in reports:
                    yield report
        if (running := server.running(file, self._context)) is None:
            yield Progress(f"Loading {self.name}")
            running = await asyncio.to_thread(server.start, file, self._context)

        defaults = SMALL_MODEL_OPTIONS if file.name == CONVERTED_FILE else {}
        address = Options(api_base=f"{running.url}/v1", api_key=running.key)
        client = await asyncio.to_thread(gateway.direct_client, **address)
        # A fixed name, or LiteLLM could take the file for a hosted model, with its prices and routes.
        model = LiteLLMModel("openai/local", **{**defaults, **self._options}, **address, client=client)
        model.name = self.name
        # A provider's own tools mean nothing to llama.cpp, which would refuse the request.
        request = replace(request, tools=[tool for tool in request.tools if "function" in tool])
        async with client, aclosing(model.stream(request)) as events:
            async for event in events:
                yield replace(event, cost=0.0) if isinstance(event, TokenUsage) else event
