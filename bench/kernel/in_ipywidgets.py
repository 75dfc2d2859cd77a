"""The chat that one writes by hand: an HTML widget a message, with Markdown rendered for each token."""

import asyncio
from collections.abc import AsyncGenerator, Callable

from ipywidgets import HTML, Button, Layout, VBox
from markdown_it import MarkdownIt

markdown = MarkdownIt().enable("table")


def chat(history: list[dict[str, str]], reply: Callable[[], AsyncGenerator[str, None]]) -> object:
    messages = VBox(
        [HTML(markdown.render(message["content"])) for message in history], layout={"flex": "none"}
    )
    send = Button(description="Send")
    tasks = []

    async def respond() -> None:
        text, answer = "", HTML()
        messages.children += (HTML("Go"), answer)
        async for token in reply():
            text += token
            answer.value = markdown.render(text)

    send.on_click(lambda button: tasks.append(asyncio.create_task(respond())))
    # A reversed column stays scrolled to its end.
    return VBox([VBox([messages], layout=Layout(height="500px", flex_flow="column-reverse")), send])
