"""About the least that a widget can cost: plain text in 50 ms batches, under the last 20 messages."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable

import anywidget
import traitlets


class Floor(anywidget.AnyWidget):
    _esm = """export default { render({ model, el }) {
      el.innerHTML = `<div style="height:500px;overflow:auto;display:flex;flex-direction:column-reverse">
        <div style="white-space:pre-wrap"></div></div><button>Send</button>`;
      const log = el.firstChild.firstElementChild;
      log.append(model.get("history").slice(-20).map((message) => message.content).join("\\n\\n"));
      model.on("msg:custom", (text) => log.append(text));
      el.lastChild.onclick = () => model.send("send");
    } }"""
    history = traitlets.List().tag(sync=True)


def chat(history: list[dict[str, str]], reply: Callable[[], AsyncGenerator[str, None]]) -> object:
    floor = Floor(history=history)
    tasks = []

    async def respond() -> None:
        batch, sent = [], 0.0
        async for token in reply():
            batch.append(token)
            if time.monotonic() - sent >= 0.05:
                floor.send("".join(batch))
                batch, sent = [], time.monotonic()
        floor.send("".join(batch))

    floor.on_msg(lambda *_: tasks.append(asyncio.create_task(respond())))
    return floor
