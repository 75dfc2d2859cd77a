import pytest

from cellside.models import ModelError, ReasoningDelta, ScriptedModel, Source, TextDelta, ToolCallDelta
from tests.support.providers.drive import Conversation


async def test_each_step_plays_one_turn_in_pieces():
    calls = [{"tool": "weather", "args": {"city": "Longyearbyen"}}, {"tool": "clock"}]
    model = ScriptedModel([["Let me look that up", *calls], "Cold"])
    conversation = Conversation()
    step = await conversation.step(model, "Weather?")
    assert step.text == "Let me look that up"
    assert step.calls == [("weather", '{"city": "Longyearbyen"}'), ("clock", "{}")]
    assert len(step.of(TextDelta)) > 1 and len(step.of(ToolCallDelta)) > 4
    assert (await conversation.step(model)).text == "Cold"
    assert [len(request.messages) for request in model.requests] == [1, 4]
    with pytest.raises(ModelError, match=r"no turn left \(it had 2\)"):
        await conversation.step(model, "More")


async def test_events_mix_with_calls():
    turn = [
        ReasoningDelta("Hmm"),
        {"tool": "b", "args": '{"cut'},
        ToolCallDelta(0, "a", "{}"),
        Source("https://a.org"),
    ]
    step = await Conversation().step(ScriptedModel([turn]), "Go")
    assert step.calls == [("b", '{"cut'), ("a", "{}")]
    assert (step.events[0], step.events[-1]) == (turn[0], turn[-1])


@pytest.mark.parametrize(
    ("turns", "message"),
    [
        ("Hello", "list of turns"),
        (["Fine", 3], "Turn 2"),
        ([[["Nested"]]], "holds a list"),
        ([{"name": "clock"}], "has the key 'name'"),
        ([{"args": {}}], "needs the name"),
        ([{"tool": "clock", "args": [1]}], "Give a dict"),
        ([{"tool": "clock", "args": {"at": object()}}], "not JSON"),
    ],
)
def test_a_bad_script_is_refused_at_once(turns, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ScriptedModel(turns)
