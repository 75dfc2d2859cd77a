"""Awkward work for cellside. Each case is built at a scale: 1 is a usual size, and 10 is ten times that."""

import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import ipywidgets

from cellside import Chat, tool, ui
from cellside.models import ReasoningDelta, Request, ToolCallDelta

from . import texts
from .pacing import stamp, tokens

LENGTH, RATE = 10_000, 2_500
"""A usual text takes a second. A longer one comes at the same pace, so it is drawn ten times as often."""

Events = Callable[[], AsyncGenerator[Any, None]]


@dataclass
class Case:
    chats: Callable[[], list[Chat]]
    text: str = ""
    """What the page must show in the end, if more than the end marker."""


def replying(events: Events, **options: Any) -> Chat:
    async def model(request: Request) -> AsyncGenerator[Any, None]:
        if request.messages[-1]["role"] == "tool":
            yield f"Done {texts.END}"
        else:
            async for event in events():
                yield event

    return Chat(model, **options)


def saying(text: str, rate: float = RATE, chats: int = 1, messages: int = 0) -> Case:
    history = texts.history(messages)
    return Case(lambda: [replying(lambda: tokens(text, rate), messages=history) for _ in range(chats)], text)


def calling(function: Any, name: str, calls: Sequence[dict[str, Any]], text: str = "") -> Case:
    async def events() -> AsyncGenerator[Any, None]:
        for index, args in enumerate(calls):
            yield ToolCallDelta(index, name, json.dumps(args))

    return Case(lambda: [replying(events, tools=[function])], text)


def one_block(unit: Callable[[int], str], head: str, foot: str, scale: int) -> Case:
    return saying(texts.filled(unit, LENGTH * scale, head, foot))


def reasoning(scale: int) -> Case:
    async def events() -> AsyncGenerator[Any, None]:
        async for token in tokens(texts.answer(RATE * scale).removesuffix(texts.END), RATE):
            yield ReasoningDelta(token)
        yield f"Done {texts.END}"

    return Case(lambda: [replying(events)])


def arguments(scale: int) -> Case:
    def store(rows: list[str]) -> int:
        """Store rows."""
        return len(rows)

    async def events() -> AsyncGenerator[Any, None]:
        rows = [f"row {n:012}" for n in range(LENGTH * scale // 20)]
        async for token in tokens(json.dumps({"rows": rows}), RATE):
            yield ToolCallDelta(0, "store", token)

    return Case(lambda: [replying(events, tools=[store])])


def show_button(n: int) -> ipywidgets.Button:
    """Show a button."""
    return ipywidgets.Button(description=f"Button {n} here")


def widgets(scale: int) -> Case:
    numbers = range(30 * scale)
    text = "\n".join(f"Button {n} here" for n in numbers)
    return calling(show_button, "show_button", [{"n": n} for n in numbers], text)


def printing(scale: int) -> Case:
    def shout(lines: int) -> None:
        """Print many lines."""
        for n in range(lines):
            print("line", n)

    return calling(shout, "shout", [{"lines": 10_000 * scale}])


def frame(scale: int) -> Case:
    import pandas as pd

    data = pd.DataFrame({"n": range(100_000 * scale)}).assign(label="penguin")

    def rows() -> Any:
        """Show the data."""
        return ui.Table(data)

    return calling(rows, "rows", [{}], "penguin")


async def branches(scale: int) -> Case:
    """Every turn has two answers."""
    reply = ["An answer"]

    async def events() -> AsyncGenerator[str, None]:
        yield reply[0]

    chat = replying(events)
    turns = 30 * scale
    for turn in range(turns):
        await chat.ask(f"Question {turn}")
        reply[0] = texts.HISTORY_END if turn == turns - 1 else "Another answer"
        chat.regenerate()
        await chat.wait()
    reply[0] = f"Done {texts.END}"
    return Case(lambda: [chat])


def long_history(scale: int) -> Case:
    return saying(texts.answer(100), messages=500 * scale)


def controls(scale: int) -> Case:
    """ "Ask" calls a gated tool. Anything else streams until it is stopped."""

    @tool(needs_approval=True)
    def gated() -> None:
        """Wait for a click."""
        stamp("started")

    async def model(request: Request) -> AsyncGenerator[Any, None]:
        if request.messages[-1]["role"] == "tool":
            yield "Allowed"
        elif request.messages[-1]["content"] == "Ask":
            yield ToolCallDelta(0, "gated", "{}")
        else:
            try:
                async for token in tokens(texts.answer(40_000), 200):
                    yield token
            finally:
                stamp("closed")

    return Case(lambda: [Chat(model, tools=[gated])])


CASES: dict[str, Callable[[int], Case | Awaitable[Case]]] = {
    "code": partial(
        one_block, lambda n: f"total_{n} = scale(rows[{n}], 'kg')  # step\n", "```python\n", "```"
    ),
    "list": partial(one_block, lambda n: f"- Item {n} has **bold** and `code` in it\n", "", ""),
    "table": partial(one_block, lambda n: f"| {n} | *Adelie* | 3700.7 |\n", "| n | a | b |\n|-|-|-|\n", ""),
    "paragraph": partial(one_block, lambda n: f"Sentence {n} goes on with **bold** words and more. ", "", ""),
    "cjk": partial(one_block, lambda n: f"第{n}步按**物种**分组并计算平均体重", "", ""),
    "maths": partial(
        one_block, lambda n: f"Case {n} is $\\frac{{x_{{{n}}}}}{{2}}$ or $\\sqrt{{y}}$.\n\n", "", ""
    ),
    "reasoning": reasoning,
    "arguments": arguments,
    "widgets": widgets,
    "printing": printing,
    "rows": frame,
    "chats": lambda scale: saying(texts.answer(600), 200, chats=scale),
    "branches": branches,
    "history": long_history,
    "slow-load": long_history,
    "into-history": lambda messages: saying(texts.answer(1_500), 200, messages=messages),
    "controls": controls,
}


class Stage:
    """Holds one case at a time, so that a kernel can go through them all."""

    def __init__(self) -> None:
        self.chats: list[Chat] = []

    async def prepare(self, name: str, scale: int) -> None:
        case = CASES[name](scale)
        self.case = case if isinstance(case, Case) else await case

    def show(self) -> object:
        self.chats = self.case.chats()
        if len(self.chats) == 1:
            return self.chats[0]
        return ipywidgets.VBox([chat.widget for chat in self.chats])

    def send(self) -> None:
        for chat in self.chats:
            chat.send("Go")

    def close(self) -> None:
        while self.chats:
            self.chats.pop().close()
