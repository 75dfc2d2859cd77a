"""Any model that LiteLLM can reach."""

from collections.abc import AsyncGenerator
from typing import Any

from ..protocol import Event, Model, Request


class LiteLLMModel(Model):
    """A model by its LiteLLM name."""

    def __init__(self, name: str, /, **options: Any) -> None:
        self.name = name
        self._options = options

    async def stream(self, request: Request) -> AsyncGenerator[Event | str, None]:
        import litellm

        response: Any = await litellm.acompletion(self.name, request.messages, stream=True, **self._options)
        async for chunk in response:
            if chunk.choices and (text := chunk.choices[0].delta.content):
                yield text
