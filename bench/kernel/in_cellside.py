from collections.abc import AsyncGenerator, Callable

from cellside import Chat
from cellside.models import Request


def chat(history: list[dict[str, str]], reply: Callable[[], AsyncGenerator[str, None]]) -> object:
    async def model(request: Request) -> AsyncGenerator[str, None]:
        async for token in reply():
            yield token

    return Chat(model, messages=history)
