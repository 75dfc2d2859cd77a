"""The five wire formats again, this time with the engine writing the history."""

import asyncio
import itertools
import json

import pytest

from cellside import Chat, LiteLLMModel, ModelError, present, prompt_user, provider_tool
from tests.support.providers import SERVERS, AnthropicServer, Call, Failure, OpenAIChatServer, Reply, Search
from tests.support.providers.base import walk

CALLS = [Call("weather", {"city": "Oslo"}), Call("weather", {"city": "Lima"})]


def weather(city: str) -> str:
    """Look up the weather."""
    return f"Sunny in {city}"


def clock() -> str:
    """Tell the time."""
    return "Noon"


@pytest.fixture
def open_chat():
    chats = []

    def start(server, tools=(weather, clock)):
        chats.append(Chat(server.model, options=server.options, tools=tools))
        return chats[-1]

    yield start
    for chat in chats:
        chat.close()


async def test_parallel_calls_with_signed_reasoning(server, open_chat):
    server.script(Reply(calls=CALLS, reasoning="First the sky"), "Both sunny")
    reply = await open_chat(server).ask("Weather?")
    assert [call.result for call in reply.tool_calls] == ["Sunny in Oslo", "Sunny in Lima"]
    assert (reply.text, reply.usage.input_tokens, reply.usage.output_tokens) == ("Both sunny", 200, 40)
    [signature] = getattr(server, "signatures", ["First the sky"])
    assert signature in json.dumps(server.requests[1])


async def test_two_calls_at_index_zero_that_finish_with_stop(serve, open_chat):
    calls = [Call("weather", {"city": "Oslo"}, "a", index=0), Call("weather", {"city": "Lima"}, "b", index=0)]
    server = serve(OpenAIChatServer, Reply(calls=calls, finish="stop"), "Both sunny")
    reply = await open_chat(server).ask("Weather?")
    assert [call.result for call in reply.tool_calls] == ["Sunny in Oslo", "Sunny in Lima"]
    assert [message.get("tool_call_id") for message in server.requests[1]["messages"][-2:]] == ["a", "b"]


async def test_a_call_that_streams_no_arguments(server, open_chat):
    server.script(Reply(calls=[Call("clock", "")]), "It is noon")
    [call] = (await open_chat(server).ask("Time?")).tool_calls
    history = {key: value for key, value in server.requests[1].items() if key != "tools"}
    calls = [node for node in walk(history) if node.get("name") == "clock"]
    [replayed] = [node[key] for node in calls for key in ("arguments", "input", "args") if key in node]
    assert call.result == "Noon" and replayed in ({}, "{}")


async def test_stop_during_a_tool_then_send_again(server, open_chat):
    started = asyncio.Event()

    async def slow() -> None:
        """Take a long time."""
        started.set()
        await asyncio.sleep(60)

    server.script(Reply(calls=[Call("slow")], reasoning="This will take a while"), "Never mind")
    chat = open_chat(server, [slow])
    chat.send("Go")
    await started.wait()
    chat.stop()
    await chat.wait()
    assert (await chat.ask("Skip it")).text == "Never mind"
    assert "interrupted" in json.dumps(server.requests[1]).lower()


async def test_stop_drops_the_connection_and_the_thread_goes_on(server, open_chat):
    server.script(Reply("Let me see", [CALLS[0]], "Hmm", end="hold"), "Never mind")
    chat = open_chat(server)
    chat.send("Go")
    assert await asyncio.to_thread(server.holding.wait, 60)
    chat.stop()
    assert await asyncio.to_thread(server.disconnected.wait, 10)
    await chat.wait()
    assert (await chat.ask("Skip it")).text == "Never mind"


async def test_a_cut_stream_keeps_the_partial_reply(server, open_chat):
    server.script(Reply("Once upon", end="cut"), Failure(429, retry_after=0), "a time")
    chat = open_chat(server)
    with pytest.raises(ModelError, match="broke off"):
        await chat.ask("A story")
    assert [message.text for message in chat.messages] == ["A story", "Once upon"]
    assert (await chat.ask("Go on")).text == "a time"


async def test_a_paused_search_goes_on_by_itself(serve, open_chat):
    server = serve(AnthropicServer, Reply(search=Search("penguins"), finish="pause_turn"), "They swim")
    reply = await open_chat(
        server, [provider_tool({"type": "web_search_20250305", "name": "web_search"})]
    ).ask("Go")
    assert (reply.text, [call.args for call in reply.tool_calls]) == ("They swim", [{"query": "penguins"}])
    assert "sealed-page" in json.dumps(server.requests[1])


async def test_the_recursive_layout_tools_are_accepted(server, open_chat):
    server.script("Fine")
    await open_chat(server, [present(), prompt_user()]).ask("Hi")
    declared = [
        node for node in walk(server.requests[0]["tools"]) if node.get("name") in ("present", "prompt_user")
    ]
    assert [bool((node.get("parameters") or node["input_schema"])["properties"]) for node in declared] == [
        True
    ] * 2
    assert len(json.dumps(declared)) < 100_000  # Inlining the references must not blow them up.


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(SERVERS, 2)))
async def test_switching_model(serve, open_chat, first, second):
    one = serve(first, Reply(calls=CALLS, reasoning="First thoughts"), "Both sunny", "Bye")
    two = serve(second, Reply(calls=[Call("clock")], reasoning="Second thoughts"), "It is noon")
    chat = open_chat(one)
    await chat.ask("Weather?")
    chat.model = LiteLLMModel(two.model, **two.options)
    assert (await chat.ask("Time?")).text == "It is noon"
    chat.model = LiteLLMModel(one.model, **one.options)
    assert (await chat.ask("Thanks")).text == "Bye"
    assert "Sunny in Lima" in json.dumps(two.requests[0]) and "Noon" in json.dumps(one.requests[2])
    assert "First thoughts" not in json.dumps(two.requests)
