"""A chat in which every turn makes a call that is drawn as a card with a live widget."""

import gc
import json
from collections.abc import AsyncGenerator
from typing import Any

import comm
import ipywidgets
import psutil

from cellside import Chat, tool, ui
from cellside.models import Request, ToolCallDelta


@tool
def weigh(turn: int) -> int:
    """Weigh a penguin."""
    return 3000 + turn


@weigh.render
def _(call: Any) -> object:
    if not call.done:
        return ui.Text("Weighing")
    return ui.Card(
        ui.Fact("Mass", f"{call.result} g"), ipywidgets.Button(description="Again"), title="Penguin"
    )


async def model(request: Request) -> AsyncGenerator[Any, None]:
    last = request.messages[-1]
    if last["role"] == "tool":
        yield f"It weighs **{last['content']}** grams."
    else:
        yield ToolCallDelta(0, "weigh", json.dumps({"turn": int(last["content"])}))


def new_chat() -> Chat:
    return Chat(model, tools=[weigh])


async def take_turns(chat: Chat, turns: int) -> None:
    for _ in range(turns):
        await chat.ask(str(len(chat.messages) // 2))


def held() -> dict[str, int]:
    gc.collect()
    return {"kernel": psutil.Process().memory_info().rss, "comms": len(comm.get_comm_manager().comms)}
