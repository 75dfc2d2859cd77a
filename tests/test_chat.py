import asyncio
import gc
import subprocess
import sys
import threading
import weakref

import pytest

from cellside import ActionRequired, Chat, ModelError, ScriptedModel, tool, ui
from cellside.models import Finish
from tests.support.chats import opened, scripted, texts_sent, tidy, until, use  # noqa: F401

gated = tool(lambda: "Ran", name="gated", needs_approval=True)


async def endless(request):
    yield "So far"
    if len(request.messages) == 1:
        await asyncio.Event().wait()


async def test_send_returns_at_once_and_observers_follow_on_the_callers_thread():
    chat, changes = scripted("Hello"), []
    chat.observe(lambda change: changes.append((change.new, threading.current_thread())), "is_running")
    before = chat.messages
    chat.send("Hi")
    await chat.wait()
    assert changes == [(True, threading.current_thread()), (False, threading.current_thread())]
    assert (before, [(m.role, m.text) for m in chat.messages]) == (
        (),
        [("user", "Hi"), ("assistant", "Hello")],
    )


@pytest.mark.parametrize(
    ("turn", "status", "reason"),
    [
        ("Hello", "complete", None),
        ([], "complete", None),
        (["Hel", Finish("length")], "incomplete", "length"),
        (use("missing"), "incomplete", "tool-calls"),
    ],
)
async def test_ask_returns_the_message_and_says_how_it_ended(turn, status, reason):
    reply = await scripted(turn, max_steps=1).ask("Hi")
    assert (reply.role, reply.status, reply.reason) == ("assistant", status, reason)


@pytest.mark.parametrize("end", ["stop", "clear", "close", "send"])
async def test_ask_returns_when_stopped_or_superseded(end):
    chat = opened(endless)
    asking = asyncio.create_task(chat.ask("Hi"))
    await until(lambda: chat.is_running)
    chat.send("Other") if end == "send" else getattr(chat, end)()
    assert (await asking).reason == "cancelled"


@pytest.mark.parametrize("fault", [ModelError("No key", "auth"), KeyError("No key"), SystemExit("No key")])
async def test_ask_raises_when_the_model_fails_but_wait_does_not(fault):
    async def model(request):
        yield "Half"
        raise fault

    chat = opened(model)
    with pytest.raises(ModelError, match="No key"):
        await chat.ask("Hi")
    chat.send("Again")
    await chat.wait()
    assert [message.text for message in chat.messages] == ["Hi", "Half", "Again", "Half"]
    assert chat.messages[-1].reason == "error"


async def test_a_model_that_yields_nonsense_or_is_missing_says_so():
    async def model(request):
        yield 3

    with pytest.raises(ModelError, match="must yield"):
        await opened(model).ask("Hi")
    with pytest.raises(ModelError, match="No model"):
        await opened().ask("Hi")


async def test_a_time_out_stops_the_run():
    chat = opened(endless)
    with pytest.raises(TimeoutError, match=r"0\.05 s"):
        await chat.ask("Hi", timeout=0.05)
    assert (chat.is_running, chat.messages[-1].reason) == (False, "cancelled")


async def test_interrupting_ask_stops_the_run():
    chat = opened(endless)
    asking = asyncio.create_task(chat.ask("Hi"))
    await until(lambda: chat.is_running)
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert (chat.is_running, chat.messages[-1].reason) == (False, "cancelled")


def test_with_no_view_ask_raises_and_the_call_stays_answerable_in_a_later_loop():
    chat = scripted(use("gated"), "Done", tools=[gated])
    with pytest.raises(ActionRequired, match=r"gated.*chat\.pending") as raised:
        asyncio.run(chat.ask("Go"))
    raised.value.calls[0].respond_to_approval(True)
    asyncio.run(chat.wait())
    assert (chat.messages[-1].tool_calls[0].result, chat.messages[-1].text) == ("Ran", "Done")


async def test_an_observer_can_answer_for_ask():
    chat = scripted(use("gated"), "Done", tools=[gated])
    chat.observe(lambda _: [call.respond_to_approval(True) for call in chat.pending], "messages")
    assert (await chat.ask("Go")).tool_calls[0].result == "Ran"


async def test_a_tool_cannot_wait_for_its_own_chat():
    async def again():
        await chat.ask("Again")

    chat = scripted(use("again"), "Done", tools=[again])
    assert "agent_tool" in (await chat.ask("Go")).tool_calls[0].model_content


async def test_a_call_by_hand_shows_but_stays_out_of_the_history():
    double = tool(lambda n: 2 * n, name="double", render=lambda call: ui.Text(f"= {call.result}"))
    chat = scripted("Hello", tools=[double, gated])
    call = await chat.call("double", {"n": 4})
    assert call == chat.messages[0].tool_calls[0]
    assert "= 8" in str(call.card.nodes)
    with pytest.raises(ActionRequired):
        await chat.call("gated")
    with pytest.raises(ValueError, match="There are: double, gated"):
        await chat.call("triple")
    await chat.ask("Hi")
    assert texts_sent(chat) == ["Hi"]


async def test_clear_starts_afresh_and_close_keeps_the_messages_readable():
    chat = scripted("A", "B")
    await chat.ask("a")
    chat.clear()
    assert chat.messages == ()
    await chat.ask("b")
    chat.close()
    assert (texts_sent(chat), len(chat.messages)) == (["b"], 2)
    with pytest.raises(RuntimeError, match="closed"):
        chat.send("c")
    with pytest.raises(RuntimeError, match="closed"):
        chat.clear()
    assert len(chat.messages) == 2


async def test_text_that_no_wire_accepts_does_not_break_the_thread():
    chat = scripted("Bad \ud800 half", "Fine")
    await chat.ask("Odd \udc00")
    assert (await chat.ask("More")).text == "Fine"


def test_bad_use_is_refused_with_its_cause():
    with pytest.raises(TypeError, match="tool"):
        Chat(tool=[])
    with pytest.raises(ValueError, match="max_steps"):
        Chat(max_steps=0)
    with pytest.raises(RuntimeError, match=r"asyncio\.run"):
        scripted().send("Hi")


async def test_a_chat_that_nobody_holds_is_collected():
    def work():
        return 1

    chat = Chat(ScriptedModel([use("work"), "Done"]), tools=[work])
    await chat.ask("Go")
    reference = weakref.ref(chat._session)
    del chat
    await until(lambda: gc.collect() >= 0 and reference() is None)


def test_a_script_that_drops_a_paused_chat_and_exits_prints_nothing():
    program = """
import asyncio, gc
from cellside import Chat, ScriptedModel, ToolContext, tool

async def asks(ctx: ToolContext):
    await ctx.human("Well?")

async def main():
    for one in (tool(lambda: 1, name="asks", needs_approval=True), asks):
        chat = Chat(ScriptedModel([{"tool": "asks"}]), tools=[one])
        chat.send("Go")
        await chat.wait()
        del chat
        gc.collect()

asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_importing_loads_nothing_heavy():
    heavy = "{'litellm', 'ipywidgets', 'IPython', 'narwhals', 'jsonschema', 'mcp', 'importlib.metadata'}"
    code = f"import sys, cellside; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("args", "keywords", "fix"),
    [
        ((), {"tool": []}, "Did you mean tools="),
        ((), {"system_prompt": "Be brief"}, "Did you mean system="),
        ((), {"api_key": "sk-secret"}, "options={'api_key': ...}"),
        (([len],), {}, "tools=[...]"),
    ],
)
def test_a_misplaced_argument_gets_its_fix(args, keywords, fix):
    with pytest.raises(TypeError) as raised:
        Chat(ScriptedModel([]), *args, **keywords)
    assert fix in str(raised.value) and "sk-secret" not in str(raised.value)
