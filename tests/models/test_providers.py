"""What is particular to one provider: odd streams, searches, caching, media and schemas."""

import json
from typing import Any, Literal

import pytest
from pydantic import BaseModel, Field, TypeAdapter

from cellside.models import ExternalCall, LiteLLMModel, ModelError, Source
from tests.support.providers import (
    AnthropicServer,
    Call,
    GeminiServer,
    OllamaServer,
    OpenAIChatServer,
    OpenAIResponsesServer,
    Reply,
    Search,
)
from tests.support.providers.base import walk
from tests.support.providers.drive import IMAGE, PIXEL, Conversation, function

pytestmark = pytest.mark.asyncio(loop_scope="session")

PDF = {
    "type": "file",
    "file": {"filename": "paper.pdf", "file_data": "data:application/pdf;base64,JVBERi0xLjQK"},
}
SEARCH_TOOLS = {
    AnthropicServer: {"type": "web_search_20250305", "name": "web_search", "max_uses": 3},
    GeminiServer: {"googleSearch": {}},
    OpenAIResponsesServer: {"type": "web_search"},
}


def connect(server, name=None, **options):
    return LiteLLMModel(name or server.model, **server.options, **options)


def piece(index=0, id=None, name=None, arguments=""):
    return {
        "tool_calls": [
            {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        ]
    }


@pytest.mark.parametrize(
    "raw",
    [
        pytest.param(
            [piece(0, "x", "a", "{}"), piece(0, "y", "b", '{"n":'), piece(0, None, None, "1}")],
            id="one index",
        ),
        pytest.param(
            [piece(0, "x", "a", "{}"), piece(1, "y", "b", '{"n":'), piece(1, "y", "b", "1}")], id="repeats"
        ),
        pytest.param([piece(0, None, "a", "{}"), piece(0, None, "b", '{"n":1}')], id="no ids"),
        pytest.param([piece(0, "x", "a", "{}"), piece(1, "x", "b", '{"n":1}')], id="one id"),
        pytest.param(
            [piece(3, "x", "a", "{"), piece(7, "y", "b", '{"n":1}'), piece(3, None, None, "}")],
            id="interleaved",
        ),
        pytest.param(
            [piece(0, "x", "a", "{}"), piece(1, "y", None, '{"n":'), piece(1, None, "b", "1}")],
            id="late name",
        ),
        pytest.param(
            [
                piece(0, "x", "a", "{}"),
                piece(1, "srvtoolu_1", "web_search", "{}"),
                piece(2, "y", "b", '{"n":1}'),
            ],
            id="server tool",
        ),
    ],
)
async def test_calls_are_told_apart(serve, raw):
    server = serve(OpenAIChatServer, Reply(raw=raw), "Done")
    conversation = Conversation()
    assert (await conversation.step(connect(server), "Go")).calls == [("a", "{}"), ("b", '{"n":1}')]
    assert (await conversation.step(connect(server))).text == "Done"


async def test_an_id_that_the_provider_reuses_is_sent_once(serve):
    server = serve(AnthropicServer, *[Reply(calls=[Call("clock", id="toolu_0")])] * 2, "Done")
    conversation = Conversation()
    for content in ("Go", None, None):
        await conversation.step(connect(server), content)
    first, second = (node["id"] for node in walk(server.requests[2]) if node.get("type") == "tool_use")
    assert first == "toolu_0" != second


@pytest.mark.parametrize("kind", SEARCH_TOOLS)
async def test_a_providers_search_is_drawn_with_its_sources(serve, kind):
    server = serve(kind, Reply("They swim", search=Search("penguins")), "Yes")
    conversation = Conversation(tools=[SEARCH_TOOLS[kind]])
    step = await conversation.step(connect(server), "Search")
    search = step.of(ExternalCall)[-1]
    assert (search.name, search.args, search.done) == ("web_search", {"query": "penguins"}, True)
    assert {call.id for call in step.of(ExternalCall)} == {search.id}
    assert (step.calls, step.of(Source)) == ([], [Source("https://example.org/penguins", "Penguins")])
    assert server.requests[0]["tools"] == [SEARCH_TOOLS[kind]]
    assert (await conversation.step(connect(server), "Sure?")).text == "Yes"


async def test_a_paused_search_goes_on(serve):
    server = serve(AnthropicServer, Reply(search=Search("penguins"), finish="pause_turn"), "They swim")
    conversation = Conversation(tools=[SEARCH_TOOLS[AnthropicServer]])
    assert (await conversation.step(connect(server), "Search")).finish == "pause"
    await conversation.step(connect(server))
    paused = server.requests[1]["messages"][-1]
    assert [block["type"] for block in paused["content"]] == ["server_tool_use", "web_search_tool_result"]


async def test_geminis_malformed_call_is_an_error(serve):
    server = serve(GeminiServer, Reply(finish="MALFORMED_FUNCTION_CALL"))
    with pytest.raises(ModelError, match="tool call that is not valid"):
        await Conversation().step(connect(server, max_retries=0), "Go")


async def test_a_filtered_reply_says_so(serve):
    server = serve(OpenAIChatServer, Reply("I", finish="content_filter"))
    assert (await Conversation().step(connect(server), "Go")).finish == "content-filter"


async def test_only_claude_gets_cache_marks(server, model):
    server.script("Hello")
    await Conversation(messages=[{"role": "system", "content": "Be brief. " * 3000}]).step(model, "Hi")
    marks = sum("cache_control" in node for node in walk(server.requests))
    assert (marks, len(server.requests)) == (2 if isinstance(server, AnthropicServer) else 0, 1)


async def test_a_tools_own_options_pass_through_and_count_as_cache_marks(serve):
    server = serve(AnthropicServer, "Hello")
    tools = [function(name, cache_control={"type": "ephemeral"}) for name in "abc"]
    await Conversation(tools, [{"role": "system", "content": "Be brief"}]).step(connect(server), "Hi")
    assert [tool["cache_control"] for tool in server.requests[0]["tools"]] == [{"type": "ephemeral"}] * 3


async def test_claude_finishes_another_models_turn_without_thinking(serve):
    other, claude = (
        serve(OpenAIChatServer, Reply(calls=[Call("clock")])),
        serve(AnthropicServer, "Noon", "Bye"),
    )
    model = connect(claude, thinking={"type": "enabled", "budget_tokens": 1024})
    conversation = Conversation()
    await conversation.step(connect(other), "Time?")
    await conversation.step(model)
    await conversation.step(model, "Thanks")
    assert ["thinking" in request for request in claude.requests] == [False, True]


async def test_litellms_own_switch_to_responses_is_followed(serve):
    server = serve(OpenAIResponsesServer, Reply(calls=[Call("clock")], reasoning="Hmm"), "Noon")
    model = connect(server, "openai/gpt-5.5", reasoning_effort="low")
    conversation = Conversation()
    await conversation.step(model, "Time?")
    assert (await conversation.step(model)).text == "Noon"
    assert server.requests[0]["store"] is False


async def test_tool_options_are_left_out_when_there_are_no_tools(serve):
    server = serve(OpenAIChatServer, "Hello")
    model = connect(server, parallel_tool_calls=False, temperature=0.25)
    await Conversation(tools=[]).step(model, "Hi")
    assert server.requests[0]["temperature"] == 0.25


async def test_media_becomes_a_note_for_a_model_that_cannot_read_it(serve):
    server = serve(OpenAIChatServer, Reply(calls=[Call("clock")]), "I can't see", "A dot")
    model = connect(server, "openai/my-own-model")
    conversation = Conversation()
    await conversation.step(model, [IMAGE, PDF], result=[IMAGE])
    await conversation.step(model)
    user, _, result = (message.get("content") for message in server.requests[1]["messages"])
    assert "An image was here" in result and "The file paper.pdf was here" in user
    assert [model.accepts(kind) for kind in ("image/png", "application/pdf", "text/csv")] == [
        False,
        False,
        True,
    ]
    await conversation.step(
        connect(server, "openai/my-own-model", model_info={"supports_vision": True}), "Now?"
    )
    assert PIXEL in json.dumps(server.requests[2])


@pytest.mark.parametrize("kind", [AnthropicServer, GeminiServer, OpenAIChatServer, OpenAIResponsesServer])
async def test_a_pdf_reaches_a_model_that_reads_it(serve, kind):
    server = serve(kind, "A paper")
    await Conversation().step(connect(server), [{"type": "text", "text": "Read"}, PDF])
    assert "JVBERi0xLjQK" in json.dumps(server.requests)
    assert connect(server).accepts("application/pdf") and not connect(server).accepts("video/mp4")


async def test_ollama_is_found_through_its_variable_and_says_what_it_reads(ollama):
    ollama.installed["plain"] = ["completion", "tools"]
    ollama.script("I can't see")
    model = LiteLLMModel("ollama/plain", api_key=ollama.options["api_key"])
    assert (await Conversation().step(model, [IMAGE])).text == "I can't see"
    assert not model.accepts("image/png")
    assert LiteLLMModel(OllamaServer.model).accepts("image/png")


class Node(BaseModel):
    label: str
    children: list["Node"] = []


class Awkward(BaseModel):
    pair: tuple[int, str]
    anything: Any
    untyped: list
    weights: dict[str, float]
    count: int = Field(1, gt=0)
    tree: Node | None = None


class Circle(BaseModel):
    shape: Literal["circle"]
    radius: float


class Square(BaseModel):
    shape: Literal["square"]
    side: float


@pytest.mark.parametrize(
    ("annotation", "names", "required"),
    [
        (Node, ["label", "children"], ["label"]),
        (Circle | Square, ["shape", "radius", "side"], ["shape"]),
        (Awkward, list(Awkward.model_fields), ["pair", "anything", "untyped", "weights"]),
    ],
)
async def test_schemas_keep_their_parameters(server, model, annotation, names, required):
    server.script("Fine")
    tool = function("draw", TypeAdapter(annotation).json_schema())
    before = json.dumps(tool)
    await Conversation([tool]).step(model, "Draw")
    declared = next(node for node in walk(server.requests[0]["tools"]) if node.get("name") == "draw")
    schema = declared.get("parameters") or declared["input_schema"]
    assert (list(schema["properties"]), schema["required"]) == (names, required)
    assert json.dumps(tool) == before


async def test_gemini_is_not_told_that_anything_is_an_object(serve):
    server = serve(GeminiServer, "Fine")
    await Conversation([function("draw", Awkward.model_json_schema())]).step(connect(server), "Draw")
    sent = server.requests[0]["tools"][0]["function_declarations"][0]["parameters"]["properties"]
    for node in (sent["anything"], sent["untyped"]["items"], sent["pair"]["items"]):
        assert "string" in [choice["type"] for choice in node["anyOf"]]
    assert "exclusiveMinimum" in sent["count"]["description"]
    assert "number" in sent["weights"]["description"]
