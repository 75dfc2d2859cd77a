from collections.abc import AsyncGenerator, Callable
from typing import Any

import marimo as mo
from marimo._plugins.ui._core.ui_element import UIElement


def chat(history: list[dict[str, str]], reply: Callable[[], AsyncGenerator[str, None]]) -> object:
    async def model(messages: object, config: object) -> AsyncGenerator[str, None]:
        async for token in reply():
            yield token

    messages = [
        {**message, "id": f"m{index}", "parts": [{"type": "text", "text": message["content"]}]}
        for index, message in enumerate(history)
    ]

    # There is no public way to start with a history, so it goes in between the chat and its base class.
    class WithHistory(UIElement[Any, Any]):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"initial_value": {"messages": messages}})

    class Chat(mo.ui.chat, WithHistory):
        pass

    return Chat(model, max_height=500)
