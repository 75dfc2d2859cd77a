"""The kernel's side of apps. The requests are those that the view sends for a page."""

import asyncio
import itertools
import json

import pytest

from cellside import Toolkit, agent_tool, tool, ui
from tests.support.chats import offered, scripted, settled, texts_sent, until, use

tickets = itertools.count()


async def app_of(chat):
    """Has the model show the board, and gives what sends its requests."""
    [call] = (await chat.ask("Go")).tool_calls
    [node] = chat.messages[-1].tool_calls[0].card.nodes

    async def ask(method, ticket=None, **params):
        payload = {"method": method, "params": params, "ticket": ticket or str(next(tickets))}
        return await call.actions.canvas.invoke(node["$action"], payload)

    return ask


def board(*tools):
    return scripted(use("board", topic="chess"), "Shown", "Next", "Last", tools=tools)


async def test_the_page_and_the_private_parts_reach_the_app_alone(toolbox):
    ask = await app_of(chat := board(toolbox()))
    assert "<p>Board</p>" in (await ask("page"))["html"]
    assert (await ask("result"))["_meta"]["private"] == "for the app"
    assert "move" not in offered(chat) and "board" in offered(chat)
    elsewhere = json.dumps([texts_sent(chat), chat.model.requests[-1].tools, chat.widget.describe()])
    assert "Board on chess" in elsewhere
    assert not any(text in elsewhere for text in ["for the app", "<p>", "ui://"])


async def test_a_named_renderer_beats_the_app_and_the_app_beats_the_fallback(toolbox):
    chat = scripted(tools=[toolbox()])
    chat.renderers.tool("*", lambda call: ui.Text("Fallback"))
    assert (await chat.call("board")).card.nodes[0]["$type"] == "App"
    chat.renderers.tool("board", lambda call: ui.Text("Mine"))
    assert (await chat.call("board")).card.nodes[0]["text"] == "Mine"


async def test_an_app_is_not_shown_before_its_gate_has_passed(toolbox):
    chat = board(toolbox(needs_approval=True))
    chat.send("Go")
    assert (await settled(chat)).card is None
    chat.pending[0].respond_to_approval(True)
    assert (await settled(chat)).card.nodes[0]["input"] == {"topic": "chess"}


async def test_an_app_calls_only_what_is_meant_for_it_and_allowed_in_its_chat(toolbox):
    ask = await app_of(chat := board(toolbox(include=["board", "for_model", "erase", "history"])))
    for name in ["for_model", "large"]:
        with pytest.raises(ValueError, match=f"no tool '{name}' for its apps"):
            await ask("call", name=name)
    chat.tools.disable("erase")
    refused = (await ask("call", name="erase", arguments={"what": "it"}))["result"]
    assert refused["isError"] and "is disabled" in refused["content"][0]["text"]
    rows = len(chat.messages)
    assert not (await ask("call", name="move", arguments={"to": 1}))["result"]["isError"]
    assert len(chat.messages) == rows
    assert (await chat.call("history")).result == ["move 1"]


async def test_an_apps_call_of_its_own_tool_draws_no_second_app(toolbox):
    ask = await app_of(chat := board(toolbox()))
    assert (await ask("call", name="board"))["result"]["structuredContent"] == {"cells": 9}
    assert (await settled(chat)).card is None


async def test_an_app_cannot_open_gates_without_end_and_can_take_one_back(toolbox):
    ask = await app_of(chat := board(toolbox(needs_approval={"board": False, "history": False})))
    calls = [ask("call", f"t{n}", name="move", arguments={"to": n}) for n in range(8)]
    assert await asyncio.gather(*calls) == [{"waiting": "move"}] * 8
    with pytest.raises(ValueError, match="8 calls under way"):
        await ask("call", name="move", arguments={"to": 9})
    await ask("cancel", "t0")
    await until(lambda: len(chat.pending) == 7)
    chat.stop()
    assert (await ask("outcome", "t1"))["result"]["isError"]
    assert (await chat.call("history")).result == []


async def test_context_goes_once_to_the_model_of_its_own_conversation(toolbox):
    ask = await app_of(chat := board(server := toolbox()))
    await ask("context", content=[{"type": "text", "text": "Stale"}])
    await ask("context", content=[{"type": "text", "text": "White"}], structuredContent={"turn": 2})
    await chat.ask("Whose turn?")
    assert 'The app of board reports: White\n{"turn": 2}' in texts_sent(chat)[-1]
    assert "Stale" not in texts_sent(chat)[-1]
    await (other := scripted("Hi", tools=[server])).ask("Hello")
    chat.clear()
    await chat.ask("Afresh")
    assert (texts_sent(other), texts_sent(chat), offered(chat)) == (["Hello"], ["Afresh"], offered(other))


async def test_context_stays_out_of_another_branch_and_of_a_chat_with_the_same_toolkit(toolbox):
    ask = await app_of(chat := board(toolbox()))
    await ask("context", content=[{"type": "text", "text": "White"}])
    await (other := scripted("Hi", tools=chat.tools)).ask("Hello")
    chat.edit(chat.messages[0], "No board")
    await chat.wait()
    assert (texts_sent(other), texts_sent(chat)) == (["Hello"], ["No board"])


async def test_an_app_meets_a_gate_that_the_chat_put_on_its_own_copy_of_a_tool(toolbox):
    served = Toolkit(await toolbox().connect())
    ask = await app_of(chat := board(served["board"], tool(served["erase"], needs_approval=True)))
    assert await ask("call", name="erase", arguments={"what": "it"}) == {"waiting": "erase"}
    assert [call.name for call in chat.pending] == ["erase"]


async def test_a_sub_agents_app_cannot_call_what_is_disabled_for_that_sub_agent(toolbox):
    (served := Toolkit(await toolbox().connect())).disable("erase")
    helper = agent_tool("helper", "Helps.", tools=served)
    chat = scripted(use("helper", task="x"), use("board"), "Shown", "Done", tools=[helper])
    await chat.ask("Go")
    [call] = chat.messages[-1].tool_calls[0].messages[-1].tool_calls
    payload = {"method": "call", "params": {"name": "erase", "arguments": {"what": "it"}}, "ticket": "t"}
    refused = (await call.actions.canvas.invoke(call.card.nodes[0]["$action"], payload))["result"]
    assert refused["isError"] and "is disabled" in refused["content"][0]["text"]


async def test_an_ungated_private_tool_leaves_the_gates_of_the_others_in_place(toolbox):
    ask = await app_of(
        chat := board(toolbox(needs_approval=dict.fromkeys(["board", "move", "history"], False)))
    )
    assert not (await ask("call", name="move", arguments={"to": 1}))["result"]["isError"]
    assert await ask("call", name="erase", arguments={"what": "it"}) == {"waiting": "erase"}
    chat.stop()
    assert (await chat.call("history")).result == ["move 1"]


async def test_an_ungated_private_tool_gets_only_valid_arguments(toolbox):
    ask = await app_of(chat := board(toolbox()))
    for arguments in [{"to": "7"}, {}, [7]]:  # The server itself would take the first.
        refused = (await ask("call", name="move", arguments=arguments))["result"]
        assert refused["isError"] and "Invalid arguments for move" in refused["content"][0]["text"]
    assert (await chat.call("history")).result == []


async def heard(observer, event):
    """Wait until the server has recorded `event`."""
    async with asyncio.timeout(10):
        while event not in (await observer.call("history")).result:
            await asyncio.sleep(0.01)


@pytest.mark.parametrize("end", ["stop", "close"])
async def test_stop_and_close_cancel_an_ungated_private_call(toolbox, end):
    ask, observer = await app_of(chat := board(toolbox())), scripted(tools=[toolbox()])
    watching = asyncio.create_task(ask("call", name="watch"))
    await heard(observer, "watching")
    await chat.ask("Next")
    assert not watching.done() and not chat.is_running
    getattr(chat, end)()
    await heard(observer, "watch ended")
    assert (await watching)["result"]["content"][0]["text"] == "The call was cancelled."
