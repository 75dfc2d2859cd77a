import asyncio
import traceback

import pytest

from cellside import ModelError, ScriptedModel, Toolkit, agent_tool, human_tool, tool, ui
from cellside.models import TokenUsage
from tests.support.chats import Mirror, opened, paused, results_sent, scripted, settled, until, use


def look(word: str):
    return word.upper()


def agent(*turns, name="helper", **options):
    return agent_tool(name, "Helps.", model=ScriptedModel(turns), **options)


async def test_the_conversation_nests_and_the_parent_reads_only_the_answer():
    inner = ScriptedModel([["Let me see", use("look", word="a")], "It is A"])
    helper = agent_tool("helper", "Helps.", model=inner, tools=[look], system="Be brief")
    chat = scripted(use("helper", task="Find a"), "Done", tools=[helper], system="Outer")
    chat.renderers.tool("look", lambda call: ui.Text("Inherited"))
    view = Mirror(chat)
    [call] = (await chat.ask("Go")).tool_calls
    assert [entry["content"] for entry in inner.requests[0].messages] == ["Be brief", "Find a"]
    assert results_sent(chat) == ["It is A"]
    [nested] = call.messages[1].tool_calls
    assert (nested.result, nested.parent_id) == ("A", call.id)
    assert "Inherited" in str(nested.card.nodes)
    view.check()


async def test_it_uses_the_parents_model_by_default_and_usage_adds_up():
    usage = TokenUsage(10, 1, cost=0.5)
    turns = [[use("helper", task="x"), usage], ["Inner", usage], ["Outer", usage]]
    chat = scripted(*turns, tools=[agent_tool("helper", "Helps.")])
    reply = await chat.ask("Go")
    assert reply.usage == chat.usage
    assert (reply.text, chat.usage.input_tokens, chat.usage.cost) == ("Outer", 30, 1.5)


async def test_sub_agents_run_in_parallel():
    barrier = asyncio.Barrier(2)
    meet = tool(barrier.wait, name="meet")
    helpers = [agent(use("meet"), name, name=name, tools=[meet]) for name in "ab"]
    chat = scripted([use("a", task="x"), use("b", task="y")], "Done", tools=helpers)
    await chat.ask("Go")
    assert results_sent(chat) == ["a", "b"]


async def test_gates_and_human_tools_two_levels_down_can_be_answered():
    @human_tool
    def pick() -> int: ...

    tools = [tool(look, needs_approval=True), pick]
    inner = agent([use("look", word="a"), use("pick")], "Deep", name="inner", tools=tools)
    chat = scripted(
        use("helper", task="x"), "Done", tools=[agent(use("inner", task="y"), "Up", tools=[inner])]
    )
    chat.send("Go")
    await chat.wait()
    gate, question = chat.pending
    assert (chat.messages[-1].status, chat.is_running) == ("requires-action", False)
    gate.respond_to_approval(True)
    question.add_result(4)
    call = await settled(chat)
    assert [call.result for call in call.messages[1].tool_calls[0].messages[1].tool_calls] == ["A", 4]
    assert results_sent(chat) == ["Up"]


async def test_the_hand_off_itself_can_be_gated():
    chat, call = await paused(tool(agent("Inner"), needs_approval=True), task="x")
    assert call.messages == ()
    call.respond_to_approval(True)
    assert (await settled(chat)).result == "Inner"


async def test_stop_reaches_every_level():
    states = []

    async def hang():
        states.append("started")
        try:
            await asyncio.Event().wait()
        finally:
            states.append("cancelled")

    inner = agent(use("hang"), name="inner", tools=[hang])
    chat = scripted(use("helper", task="x"), tools=[agent(use("inner", task="y"), tools=[inner])])
    chat.send("Go")
    await until(lambda: states)
    chat.stop()
    await until(lambda: "cancelled" in states)
    message = chat.messages[-1]
    for _ in range(3):
        [call] = message.tool_calls
        assert (message.reason, call.reason) == ("cancelled", "cancelled")
        message = call.messages and call.messages[-1]


async def test_a_sub_agents_failure_is_an_error_result():
    chat = scripted(use("helper", task="x"), "Done", tools=[agent()])
    assert (await chat.ask("Go")).status == "complete"
    assert "no turn left" in results_sent(chat)[0]


@pytest.mark.parametrize(("depth", "fails"), [(5, False), (6, True), (10**6, True)])
async def test_nesting_is_limited_to_five_levels(depth, fails):
    requests = []

    async def model(request):
        requests.append(request)
        left = int(request.messages[0]["content"])
        turn = use("helper", task=str(left - 1)) if left and len(request.messages) == 1 else "Bottom"
        async for event in ScriptedModel([turn]).stream(request):
            yield event

    kit = Toolkit()
    kit.add(agent_tool("helper", "Helps.", tools=kit))
    reply = await opened(model, tools=kit).ask(str(depth))
    [call] = reply.tool_calls
    assert (reply.status, call.is_error, "limit of 5" in call.model_content) == ("complete", fails, fails)
    assert len(requests) <= 11


KEY = "sk-0123456789abcdef"


@pytest.mark.parametrize("kind", [RuntimeError, ModelError])
@pytest.mark.parametrize("text", [f"Refused {KEY}", "Refused https://host/v1?key=only-in-the-url"])
async def test_what_ends_a_model_of_ones_own_carries_no_key(kind, text, monkeypatch, tmp_path):
    monkeypatch.setenv("OWN_API_KEY", KEY)

    async def failing(request):
        raise kind(text)
        yield

    with pytest.raises(ModelError, match=r"Refused .*\[hidden\]") as raised:
        await opened(failing).ask("Go")
    helper, path = agent_tool("helper", "Helps.", model=failing), tmp_path / "talk.jsonl"
    await (chat := scripted(use("helper", task="x"), "Done", tools=[helper], path=path)).ask("Go")
    assert "Refused" in results_sent(chat)[0]
    told = "".join([*traceback.format_exception(raised.value), *results_sent(chat), path.read_text()])
    assert KEY not in told and "only-in-the-url" not in told


async def test_a_key_in_the_cause_of_a_model_error_is_not_printed(monkeypatch):
    monkeypatch.setenv("OWN_API_KEY", KEY)

    async def failing(request):
        raise ModelError("Refused", "auth") from OSError(KEY)
        yield

    with pytest.raises(ModelError, match=r"^Refused$") as raised:
        await opened(failing).ask("Go")
    assert raised.value.kind == "auth" and KEY not in "".join(traceback.format_exception(raised.value))


def test_a_time_out_that_could_not_apply_is_refused():
    with pytest.raises(TypeError, match="'helper' has no body to run, so it takes no timeout="):
        tool(agent_tool("helper", "Helps."), timeout=5)
