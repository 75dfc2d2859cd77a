from collections.abc import AsyncGenerator, Callable

import panel as pn

pn.extension(inline=True)


def chat(history: list[dict[str, str]], reply: Callable[[], AsyncGenerator[str, None]]) -> object:
    async def callback(contents: str, user: str, instance: object) -> AsyncGenerator[str, None]:
        # Panel takes the whole text so far, and works out what to send.
        text = ""
        async for token in reply():
            text += token
            yield text

    messages = [pn.chat.ChatMessage(message["content"], user=message["role"]) for message in history]
    return pn.chat.ChatInterface(*messages, callback=callback, height=560)
