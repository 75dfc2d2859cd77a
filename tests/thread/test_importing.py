import pytest

from cellside import tool, ui
from tests.support.chats import results_sent, scripted, texts_sent, use


def asks(*ids):
    function = {"name": "pay", "arguments": '{"n": 1}'}
    calls = [{"id": id_, "type": "function", "function": function} for id_ in ids]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def answers(id_, content):
    return {"role": "tool", "tool_call_id": id_, "content": content}


USER = {"role": "user", "content": "Pay"}


async def test_a_starting_history_is_drawn_and_sent_but_never_executed():
    ran = []
    pay = tool(lambda n: ran.append(n), name="pay", render=lambda call: ui.Text(f"Got {call.result}"))
    history = [USER, asks("0", "0"), answers("0", "A"), answers("0", "B"), asks("0", "1"), answers("1", None)]
    chat = scripted("Done", tools=[pay], messages=[{"role": "system", "content": "Rules"}, *history])
    await chat.ask("More")
    first, second, unanswered, empty = results_sent(chat)
    assert (first, second, empty, ran, texts_sent(chat)[0]) == ("A", "B", "", [], "Rules")
    assert "may or may not have run" in unanswered
    assert "Got A" in str(chat.messages[2].tool_calls[0].card.nodes)


async def test_another_chats_messages_give_the_same_request():
    original = scripted(["Hm", use("one")], "Done", "Next", tools=[tool(lambda: 1, name="one")])
    await original.ask("Go")
    copy = scripted("Next", messages=original.messages)
    for chat in (original, copy):
        await chat.ask("More")
    assert copy.model.requests[-1].messages == original.model.requests[-1].messages


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("Hi", "expected a dict"),
        ({"content": "Hi"}, "no 'role' key"),
        ({"role": "robot", "content": "Hi"}, "'robot'"),
        ({"role": "user", "content": ""}, "empty"),
        ({"role": "user", "content": 3}, "can't be read"),
        (answers("9", "Orphan"), "'9'"),
        ({"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]}, "data: URLs"),
    ],
)
def test_a_bad_entry_is_refused_by_its_place(entry, cause):
    with pytest.raises(ValueError, match=rf"messages\[1\].*{cause}"):
        scripted(messages=[USER, entry])


async def test_a_text_file_in_a_history_is_read_as_text():
    file = {"filename": "a.csv", "file_data": "data:text/csv;base64,YSxi"}
    chat = scripted("Yes", messages=[{"role": "user", "content": [{"type": "file", "file": file}]}])
    await chat.ask("Seen?")
    assert "\na,b\n" in texts_sent(chat)[0]
