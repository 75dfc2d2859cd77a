"""Seeded runs in which models fail, tools misbehave and a person interferes."""

import asyncio
import collections
import contextlib
import gc
import itertools
import json
import random
import threading
import time
from pathlib import Path

import pytest

import cellside
from cellside import Chat, ModelError, ToolContext, agent_tool, human_tool, tool, ui
from cellside.engine.loop import engine
from cellside.models import Finish, TokenUsage, ToolCallDelta
from cellside.thread.history import to_history
from cellside.thread.messages import walk
from tests.support.chats import Mirror, assert_valid_history, opened, until
from tests.support.providers import AnthropicServer, Call, Failure, OpenAIChatServer, Reply

RUNS_PER_CHAT = 5
PACKAGE = Path(cellside.__file__).parent


class Chaos:
    def __init__(self, seed):
        # One each, so that a seed's choices don't depend on how the two threads interleave.
        self.person, self.fate = random.Random(seed), random.Random(f"model {seed}")
        self.numbers = itertools.count()
        self.ran, self.allowed, self.requests = collections.Counter(), set(), []
        self.gated = set()
        self.calm = False
        self.not_mine = leftovers()
        self.tools = self._tools()

    def _tools(self):
        def counted(n):
            self.ran[n] += 1

        @tool(render=lambda call: ui.Text(call.status))
        def prints(n: int, ctx: ToolContext):
            counted(n)
            print(n)
            ctx.emit("seen", n)
            yield float("nan")

        @tool(render=lambda call: 1 / 0)
        def raises(n: int):
            counted(n)
            raise SystemExit(n)

        async def hangs(n: int):
            counted(n)
            await asyncio.Event().wait()

        @tool(timeout=0.01)
        def blocks(n: int):
            counted(n)
            time.sleep(600)

        @tool(executor="thread")
        def grinds(n: int, ctx: ToolContext):
            counted(n)
            for step in range(10 if n % 2 else 10**9):
                ctx.progress(step)
                time.sleep(0.001)
                if ctx.cancelled:
                    return

        @tool(needs_approval=lambda args: True)
        def gated(n: int):
            self.gated.add(n)
            counted(n)

        async def asks(n: int, ctx: ToolContext):
            counted(n)
            return await ctx.human("Sure?")

        @human_tool
        def human(n: int) -> bool: ...

        tools = [prints, raises, hangs, blocks, grinds, gated, asks, human]
        return [*tools, agent_tool("agent", "Helps.", tools=tools)]

    def calls(self):
        names = [
            "prints",
            "raises",
            "hangs",
            "blocks",
            "grinds",
            "gated",
            "asks",
            "human",
            "agent",
            "unknown",
        ]
        for name in self.fate.choices(
            names, [4, 3, 1, 1, 2, 3, 1, 1, 2, 1], k=self.fate.choice([0, 1, 1, 3])
        ):
            text = json.dumps({"task": "Go"} if name == "agent" else {"n": next(self.numbers)})
            yield name, text[:-2] if self.fate.random() < 0.05 else text

    def fault(self):
        return self.fate.choices([None, "429", "cut", "stall", "length"], [16, 1, 1, 1, 1])[0]

    async def model(self, request):
        self.requests.append(request.messages)
        if self.calm:
            yield "Calm"
            return
        fault = self.fault()
        if fault == "429":
            raise ModelError("Rate limited", "rate-limit")
        events = ["Some ", "text"]
        for index, (name, text) in enumerate(self.calls()):
            events += [ToolCallDelta(index, name, text[:4]), ToolCallDelta(index, args_text=text[4:])]
        for event in events[: self.fate.randint(0, len(events))] if fault else events:
            yield event
            await asyncio.sleep(0)
        if fault == "cut":
            raise ModelError("Cut", "stream")
        if fault == "stall":
            await asyncio.Event().wait()
        yield TokenUsage(3, 1)
        yield Finish("length" if fault else "stop")

    def reply(self):
        """The same faults, as a loopback server's turn."""
        if (fault := self.fault()) == "429":
            return Failure(429, retry_after=0)
        end = {"cut": "cut", "stall": "hold"}.get(fault, "complete")
        calls = [Call(name, text) for name, text in self.calls()]
        return Reply("Some text", calls, end=end, finish="length" if fault == "length" else None)

    def start(self, chat):
        questions = [message for message in chat.messages if message.role == "user"]
        act = self.person.choice(["send", "send", "edit", "regenerate"]) if questions else "send"
        if act == "edit":
            chat.edit(self.person.choice(questions), "Edited")
        else:
            chat.send("Go") if act == "send" else chat.regenerate()

    async def meddle(self, chat, pace):
        for _ in range(self.person.randint(0, 8)):
            await asyncio.sleep(self.person.uniform(0, pace))
            dice, yes = self.person.random(), self.person.random() < 0.7
            if dice < 0.08:
                self.start(chat)
            elif dice < 0.12 and chat.messages:
                chat.switch_to(self.person.choice(self.person.choice(chat.messages).siblings))
            for call in chat.pending[:2]:
                if call.name == "gated" and yes:
                    self.allowed.add(call.args["n"])
                # A queued message may have taken over since `pending` was read.
                with contextlib.suppress(ValueError):
                    {"gated": call.respond_to_approval, "asks": call.resume}.get(call.name, call.add_result)(
                        yes
                    )
        chat.stop()
        await chat.wait()

    async def check(self, chat, view):
        await until(lambda: leftovers() <= self.not_mine)
        await chat.wait()
        view.check()
        assert (chat.is_running, chat.pending, chat.messages) == (False, (), chat._session.thread.branch)
        assert set(self.ran.values()) <= {1}
        assert self.gated <= self.allowed
        for message in walk(chat._session.thread.messages.values()):
            assert message.settled
            for call in message.tool_calls:
                assert call.settled
                if call.input and "before the tool ran" in call.model_content:
                    assert call.input.get("n") not in self.ran
        while self.requests:
            assert_valid_history(self.requests.pop())
        assert_valid_history(to_history(chat.messages).messages)


def leftovers():
    def ours(task):
        # LiteLLM keeps workers of its own.
        code = getattr(task.get_coro(), "cr_code", None)
        return code is not None and Path(code.co_filename).is_relative_to(PACKAGE)

    tasks = filter(ours, engine().call(asyncio.all_tasks) | asyncio.all_tasks())
    return {*tasks, *(thread for thread in threading.enumerate() if thread.name == "cellside-tool")}


def outline(chat):
    return [
        (
            m.id,
            m.status,
            m.reason,
            m.text,
            len(m.siblings),
            [(c.status, c.model_content) for c in m.tool_calls],
        )
        for m in walk(chat.messages)
    ]


def assert_file_agrees(chat, path):
    chat.close()
    reopened = Chat(path=path)
    try:
        assert outline(reopened) == outline(chat)
        assert to_history(reopened.messages) == to_history(chat.messages)
    finally:
        reopened.close()


@pytest.mark.parametrize("batch", range(10))
async def test_a_hundred_runs_on_a_model_in_this_process(batch, tmp_path):
    for seed in range(20 * batch, 20 * batch + 20):
        chaos, path = Chaos(seed), tmp_path / f"{seed}.jsonl"
        chat = opened(chaos.model, tools=chaos.tools, max_steps=4, path=path)
        view = Mirror(chat)
        for _ in range(RUNS_PER_CHAT):
            chaos.start(chat)
            await chaos.meddle(chat, pace=0.008)
            await chaos.check(chat, view)
        chaos.calm = True
        assert (await chat.ask("And now?")).text == "Calm"
        await chaos.check(chat, view)
        assert_file_agrees(chat, path)
    gc.collect()  # An exception that nobody retrieved is logged when its future goes.


@pytest.mark.parametrize("kind", [OpenAIChatServer, AnthropicServer])
async def test_thirty_runs_through_litellm(kind, tmp_path):
    for seed in range(6):
        chaos, path = Chaos(seed), tmp_path / f"{seed}.jsonl"
        with kind("Warm", *(chaos.reply() for _ in range(300))) as server, kind(*["Calm"] * 2) as calm:
            chat = opened(server.model, options=server.options, tools=chaos.tools, max_steps=4, path=path)
            view = Mirror(chat)
            await chat.ask("Hello")
            for _ in range(RUNS_PER_CHAT):
                chaos.start(chat)
                await chaos.meddle(chat, pace=0.05)
                await chaos.check(chat, view)
            after = opened(calm.model, options=calm.options, tools=chaos.tools, messages=chat.messages)
            assert (await after.ask("And now?")).text == "Calm"
            assert server.refused == calm.refused == []
            assert_file_agrees(chat, path)
