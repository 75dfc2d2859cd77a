"""A model that runs in this process."""

from collections.abc import AsyncGenerator

from ..protocol import Event, Model, ModelError, Progress, Request


class LocalModel(Model):
    """The embedded model."""

    name = "local"
    label = "local"

    async def stream(self, request: Request) -> AsyncGenerator[Event | str, None]:
        yield Progress("Loading the model")
        raise ModelError("The embedded model is not available yet. Name a LiteLLM model.", "model")
