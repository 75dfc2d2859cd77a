import pytest

from cellside import ScriptedModel, agent_tool, tool
from cellside.models import ReasoningDelta, Source
from tests.keeping.common import texts
from tests.support.chats import opened, scripted, use


async def test_the_model_is_replayed_and_the_tools_run_for_real(path):
    turns = [ReasoningDelta("Hm"), "Rolling", use("roll", sides=6)], ["Nice", Source("https://example.org")]
    first = scripted(*turns, tools=[tool(lambda sides: 1, name="roll")], path=path)
    await first.call("roll", {"sides": 2})
    await first.ask("Roll")
    before = path.read_bytes()

    chat = opened(ScriptedModel.from_thread(path), tools=[tool(lambda sides: sides, name="roll")])
    reply = await chat.ask("Roll")
    assert [part.type for part in reply.parts] == ["reasoning", "text", "tool-call", "text", "source"]
    assert (reply.text, reply.tool_calls[0].result) == ("Rolling\n\nNice", 6)
    assert path.read_bytes() == before


async def test_only_the_shown_branch_is_replayed(path):
    first = scripted("One", "Two", path=path)
    await first.ask("Go")
    first.regenerate()
    await first.wait()
    assert (await opened(ScriptedModel.from_thread(path)).ask("Go")).text == "Two"


@pytest.mark.parametrize("own_model", [False, True])
async def test_a_sub_agent_takes_turns_only_if_it_shares_the_model(path, own_model):
    async def inner(request):
        yield "Inner"

    helper = agent_tool("helper", "Helps.", model=inner if own_model else None)
    turns = [use("helper", task="Help"), *([] if own_model else ["Inner"]), "Outer"]
    await scripted(*turns, tools=[helper], path=path).ask("Go")
    reply = await opened(ScriptedModel.from_thread(path), tools=[helper]).ask("Go")
    assert (reply.tool_calls[0].result, reply.text) == ("Inner", "Outer")


async def test_an_answer_that_was_stopped_does_not_take_the_next_ones_turn(path):
    first = scripted(use("f"), "Second", tools=[tool(lambda: 1, name="f", needs_approval=True)], path=path)
    first.send("a")
    await first.wait()
    await first.ask("b")

    chat = opened(ScriptedModel.from_thread(path), tools=[tool(lambda: 1, name="f")])
    await chat.ask("a")
    await chat.ask("b")
    assert texts(chat) == ["a", "(The saved answer stops here.)", "b", "Second"]


def test_a_file_with_nothing_to_replay_is_refused(path):
    with pytest.raises(FileNotFoundError):
        ScriptedModel.from_thread(path)
    opened(path=path)
    with pytest.raises(ValueError, match="holds no answer to replay"):
        ScriptedModel.from_thread(path)


async def test_a_student_is_given_the_questions_and_can_regenerate_or_start_again(path):
    teacher = scripted("One", "Two", "Three", path=path)
    for question in ("a", "b", "c"):
        await teacher.ask(question)
    chat = opened(ScriptedModel.from_thread(path))
    assert chat.widget.describe()["view"]["model"]["questions"] == ["a", "b", "c"]
    await chat.ask("a")
    chat.regenerate()
    await chat.wait()
    await chat.ask("b")
    assert texts(chat) == ["a", "One", "b", "Two"]
    chat.clear()
    assert (await chat.ask("a")).text == "One"


async def test_a_script_that_has_run_out_repeats_for_a_regeneration_or_a_new_chat():
    chat = opened(model := ScriptedModel(["One", "Two"]))
    await chat.ask("a")
    await chat.ask("b")
    chat.regenerate()
    await chat.wait()
    assert texts(chat) == ["a", "One", "b", "Two"]
    assert (await opened(model).ask("a")).text == "One"


async def test_a_replay_stays_in_step_after_a_stop_and_a_new_tool(path):
    teacher = scripted(use("f"), "One", "Two", tools=[tool(lambda: 1, name="f")], path=path)
    await teacher.ask("a")
    await teacher.ask("b")
    chat = opened(ScriptedModel.from_thread(path), tools=[tool(lambda: 1, name="f", needs_approval=True)])
    chat.send("a")
    await chat.wait()
    chat.stop()
    chat.tools.add(tool(lambda: 2, name="g"))
    assert (await chat.ask("b")).text == "Two"
