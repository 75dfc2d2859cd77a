"""Actions from the browser, given to the widget as its comm would give them."""

import asyncio
import base64
import gzip
import itertools
import queue

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cellside import Chat, ScriptedModel, ToolContext, tool


class Page:
    def __init__(self, chat):
        self.widget, self.replies, self._numbers = chat.widget, queue.Queue(), itertools.count(1)
        self.widget.send = lambda content: (
            self.replies.put(content) if content.keys() & {"value", "error"} else None
        )

    def post(self, content):
        self.widget._handle_custom_msg(content, [])

    async def act(self, action, client="page", number=None):
        self.post({"client": client, "number": number or next(self._numbers), "action": action})
        return await asyncio.to_thread(self.replies.get, timeout=30)


@pytest.fixture
def ran():
    return []


@pytest.fixture
async def chat(ran):
    @tool(needs_approval=True)
    def erase():
        ran.append("erase")

    async def twice(ctx: ToolContext):
        ran.extend([await ctx.human("First?"), await ctx.human("Second?")])

    chat = Chat(ScriptedModel([[{"tool": "erase"}, {"tool": "twice"}], "Done"]), tools=[erase, twice])
    yield chat
    chat.close()
    await chat.wait()  # Lets the paused tool meet its cancellation before the loop goes.


async def test_a_message_that_is_delivered_twice_is_sent_once(chat):
    page = Page(chat)
    send = {"type": "send", "text": "Hi"}
    await page.act(send)
    page.post({"client": "page", "number": 1, "action": send})
    await page.act({"type": "pong"})
    assert [message.role for message in chat.messages] == ["user", "assistant"]


async def test_repeated_stale_and_late_clicks_are_refused_with_their_cause(chat, ran):
    page = Page(chat)
    chat.send("Go")
    await chat.wait()
    erase, twice = chat.pending
    allow = {
        "type": "respond",
        "call": erase.id,
        "question": erase.approval.id,
        "response": {"approved": True},
    }
    assert "error" not in await page.act(allow)
    assert "already answered" in (await page.act(allow, client="other"))["error"]

    yes = {"type": "resume", "call": twice.id, "question": twice.interrupt.id, "value": True}
    assert (await page.act({**yes, "value": "no"}))["fields"] == {"": "Input should be a valid boolean"}
    assert "error" not in await page.act(yes)
    await chat.wait()
    assert "now asks another" in (await page.act(yes))["error"]
    assert "now asks another" in (await page.act({**yes, "question": None}))["error"]

    second = chat.pending[0].interrupt.id
    chat.stop()
    assert "was cancelled" in (await page.act({**yes, "question": second}))["error"]
    assert ran == ["erase"]


async def test_only_the_bundles_own_chunks_can_be_loaded(chat):
    page = Page(chat)
    reply = await page.act({"type": "load-chunk", "name": "maths"})
    assert b"export" in gzip.decompress(base64.b64decode(reply["value"]))
    assert "no chunk" in (await page.act({"type": "load-chunk", "name": "../chat"}))["error"]


def containers(inner):
    return st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    containers,
    max_leaves=5,
)
FIELDS = {
    "sync": ["number"],
    "upload": ["upload", "name", "size", "offset", "data"],
    "invoke": ["part", "question", "ref", "payload"],
    "webmcp": ["name", "args"],
    **dict.fromkeys(["load-chunk", "describe-tool", "forget", "dismiss", "withdraw", "detach"], ("name",)),
    **dict.fromkeys(["edit", "regenerate", "continue", "previous", "inspect"], ("message", "text")),
    **dict.fromkeys(["respond", "result", "decline", "resume"], ("call", "question", "response", "value")),
}


async def test_bad_actions_get_an_answer_and_never_pass_a_gate(chat, ran, caplog):
    page = Page(chat)
    chat.send("Go")
    await chat.wait()
    before = chat.messages
    values = JSON | st.sampled_from([chat.pending[0].id, "erase", {"approved": "yes"}, {"approved": True}])
    shaped = [
        st.fixed_dictionaries({"type": st.just(t), **dict.fromkeys(names, values)})
        for t, names in FIELDS.items()
    ]
    numbers = itertools.count(1)

    @settings(max_examples=400, suppress_health_check=list(HealthCheck))
    @given(st.one_of(JSON, *shaped), JSON)
    def check(action, junk):
        page.post(junk)
        page.post({"client": "page", "number": (number := next(numbers)), "action": action})
        assert page.replies.get(timeout=30)["number"] == number

    await asyncio.to_thread(check)
    assert (ran, chat.messages) == ([], before)
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
