import pytest
from openai.types.chat import ChatCompletionMessage

from cellside import tool, ui
from tests.support.chats import results_sent, scripted, texts_sent, use


def asks(*ids):
    function = {"name": "pay", "arguments": '{"n": 1}'}
    calls = [{"id": id_, "type": "function", "function": function} for id_ in ids]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def answers(id_, content):
    return {"role": "tool", "tool_call_id": id_, "content": content}


USER = {"role": "user", "content": "Pay"}
IMAGE = "data:image/png;base64,iVBORw0KGgo="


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
        ({"role": "user", "content": {"type": "text", "text": "Hi"}}, "a list of parts, not dict"),
        ({"role": "user", "content": ["Hi"]}, "a part is a dict"),
        ({"role": "assistant", "content": 0}, "a list of parts, not int"),
        ({"role": "user", "content": "See", "images": ["iVBORw0KGgo="]}, "'images'.*image_url"),
        ({"role": "assistant", "content": None, "audio": {"id": "a"}}, "'audio'"),
        (answers("9", "Orphan"), "'9'"),
        ({"role": "tool", "tool_name": "pay", "content": "Orphan"}, "no call of pay"),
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


async def continued(*history):
    chat = scripted("Done", messages=[USER, *history])
    await chat.ask("More")
    return chat


@pytest.mark.parametrize(
    "reply", [{"content": None, "refusal": "No"}, {"content": [{"type": "refusal", "refusal": "No"}]}]
)
async def test_a_refusal_is_what_the_assistant_said(reply):
    assert texts_sent(await continued({"role": "assistant", **reply})) == ["Pay", "No", "More"]


@pytest.mark.parametrize("key", ["reasoning_content", "reasoning", "thinking"])
async def test_reasoning_and_citations_stay_in_the_thread(key):
    cited = [{"type": "url_citation", "url_citation": {"url": "https://example.com", "title": "A"}}]
    chat = await continued({"role": "assistant", "content": "Yes", key: "Hm", "annotations": cited})
    thought, said, source = chat.messages[1].parts
    assert (thought.text, said.text, source.url) == ("Hm", "Yes", "https://example.com")
    assert texts_sent(chat) == ["Pay", "Yes", "More"]


@pytest.mark.parametrize(
    ("content", "sent"),
    [
        (0, "0"),
        (False, "false"),
        ([], "[]"),
        ({"größe": 3}, '{"größe": 3}'),
        ([{"type": "file", "name": "a"}], '[{"type": "file", "name": "a"}]'),
        ([{"type": "image_url", "image_url": IMAGE}], [{"type": "image_url", "image_url": {"url": IMAGE}}]),
    ],
)
async def test_a_result_may_be_any_json_value(content, sent):
    assert results_sent(await continued(asks("0"), answers("0", content))) == [sent]


async def test_results_without_ids_are_matched_by_name_and_order():
    calls = [{"function": {"name": name, "arguments": {}}} for name in ("a", "b", "b", "c")]
    chat = await continued(
        {"role": "assistant", "content": "", "tool_calls": calls},
        {"role": "tool", "tool_name": "c", "content": "4"},
        *({"role": "tool", "content": content} for content in "123"),
        {"role": "assistant", "content": None, "function_call": {"name": "old", "arguments": "{}"}},
        {"role": "function", "name": "old", "content": "5"},
    )
    assert results_sent(chat) == list("12345")


async def test_an_sdks_objects_are_read_whole_or_inside_a_dict():
    reply = ChatCompletionMessage(**asks("0"))
    by_hand = {"role": "assistant", "tool_calls": reply.tool_calls}
    assert results_sent(await continued(reply, answers("0", "A"), by_hand, answers("0", "B"))) == ["A", "B"]


async def test_an_empty_system_message_is_skipped_and_an_image_may_be_a_bare_url():
    picture = {"role": "user", "content": [{"type": "image_url", "image_url": IMAGE}]}
    chat = await continued({"role": "system", "content": ""}, picture)
    assert texts_sent(chat) == ["Pay", [{"type": "image_url", "image_url": {"url": IMAGE}}], "More"]
