"""Whatever a person does, in whatever order, histories stay valid and no tool runs twice or unapproved."""

import asyncio
import itertools
import json

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from cellside import Chat, ToolContext, human_tool, tool
from cellside.models import ToolCallDelta
from tests.support.chats import Mirror, assert_valid_history


class Conversation(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.runner = asyncio.Runner()
        self.numbers = itertools.count()
        self.ran, self.approved, self.requests, self.seen, self.plan = [], set(), [], [], []

        def free(n: int):
            self.ran.append(n)

        async def asks(n: int, ctx: ToolContext):
            self.ran.append(n)
            return await ctx.human("Sure?")

        @human_tool
        def human(n: int) -> bool: ...

        tools = [free, asks, human, tool(free, name="gated", needs_approval=True)]
        self.chat = Chat(self.model, tools=tools)
        self.view = Mirror(self.chat)

    async def model(self, request):
        self.requests.append(request.messages)
        yield "Text"
        for index, name in enumerate(self.plan.pop() if self.plan else ()):
            yield ToolCallDelta(index, name, json.dumps({"n": next(self.numbers)}))

    def do(self, action, wait=True):
        async def act():
            action()
            if wait:
                await self.chat.wait()

        self.runner.run(act())
        self.seen += [call for call in self.chat.pending if call not in self.seen]

    @rule(
        steps=st.lists(st.lists(st.sampled_from(["free", "asks", "human", "gated"]), max_size=3), max_size=2),
        wait=st.booleans(),
    )
    def send(self, steps, wait):
        self.plan += steps
        self.do(lambda: self.chat.send("Go"), wait)

    @rule()
    def stop(self):
        self.do(self.chat.stop)

    @rule(back=st.integers(0, 3), yes=st.booleans(), wait=st.booleans())
    def answer(self, back, yes, wait):
        """A call that waits, or one that used to."""
        if not self.seen:  # No precondition, because what has been seen by now depends on timing.
            return
        call = self.seen[-1 - back % len(self.seen)]
        action = {"gated": call.respond_to_approval, "human": call.add_result, "asks": call.resume}[call.name]

        def act():
            if call.id in [waiting.id for waiting in self.chat.pending]:
                action(yes)
                self.approved |= {call.args["n"]} if yes else set()
            else:
                with pytest.raises(ValueError, match=r"already answered|cancelled"):
                    action(yes)

        self.do(act, wait)

    @invariant()
    def holds(self):
        self.view.check()
        assert len(set(self.ran)) == len(self.ran)
        while self.requests:
            assert_valid_history(self.requests.pop())
        for call in (call for message in self.chat.messages for call in message.tool_calls if call.settled):
            ran = (call.input or {}).get("n") in self.ran
            if call.name == "gated" and ran:
                assert call.args["n"] in self.approved
            if "before the tool ran" in call.model_content:
                assert not ran
            if call.done and call.name != "human":
                assert ran

    def teardown(self):
        self.do(self.chat.close)
        self.runner.close()


TestConversation = Conversation.TestCase
TestConversation.settings = settings(max_examples=50, stateful_step_count=20)
