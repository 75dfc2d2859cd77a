import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cellside import Approval, Chat, Message, ToolCall
from cellside.thread.base import Timing, Usage
from cellside.thread.file_reading import decode_thread
from cellside.thread.file_writing import HEADER, Encoder, encode_thread, saved_fields
from cellside.thread.messages import Fault, Interaction, Step
from cellside.thread.parts import Card, ContextPart, DataPart, FilePart, ReasoningPart, SourcePart, TextPart
from tests.keeping.common import VERSION_1, echo, texts
from tests.support.chats import opened

WORDS = st.text(max_size=6) | st.sampled_from(["a", "ab", "a\r\n\u2028\x85\0", "\ufeff😀"])
NUMBERS = st.floats(0.001, 2e9)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 1) | st.integers() | NUMBERS | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=4,
)
OBJECTS = st.dictionaries(st.sampled_from("abc"), JSON, max_size=3)
NODES = st.builds(lambda text, more: {"$type": "Text", "text": text, **more}, WORDS, OBJECTS)
TIMINGS = st.builds(Timing, started=NUMBERS, ended=NUMBERS)
CARDS = st.none() | st.builds(
    Card, nodes=st.lists(NODES, max_size=2), custom=st.booleans(), live=st.just(False)
)
SETTLED = st.sampled_from(["complete", "incomplete"])


def some(items):
    return st.lists(items, max_size=3).map(tuple)


def made(kind, /, **fields):
    return st.fixed_dictionaries(fields).map(lambda values: kind(**values))


def messages(depth):
    call = made(
        ToolCall,
        id=WORDS,
        name=WORDS,
        status=SETTLED,
        args_text=WORDS,
        input=st.none() | OBJECTS,
        timing=st.none() | TIMINGS,
        output=st.dictionaries(st.sampled_from("012"), NODES),
        stored=JSON,
        model_content=st.none() | WORDS | st.lists(OBJECTS, max_size=2),
        card=CARDS,
        approval=st.none()
        | made(Approval, id=st.just("gate"), approved=st.booleans(), options=st.sampled_from([[], ["x"]])),
        interactions=some(made(Interaction, type=st.just("action"), payload=JSON, time=NUMBERS)),
        messages=some(messages(depth - 1)) if depth else st.just(()),
    )
    parts = st.one_of(
        call,
        made(TextPart, text=WORDS, step=st.integers(0, 2)),
        made(ReasoningPart, text=WORDS),
        made(SourcePart, url=WORDS, title=WORDS),
        made(DataPart, id=WORDS, name=WORDS, stored=JSON, card=CARDS),
        made(FilePart, name=WORDS, media_type=WORDS, size=st.integers(0), content=WORDS),
        made(ContextPart, name=WORDS, text=WORDS),
    )
    step = made(
        Step,
        id=WORDS,
        model=WORDS,
        timing=TIMINGS,
        system=st.none() | WORDS,
        tools=some(OBJECTS),
        usage=st.none() | made(Usage, input_tokens=st.integers(0), cost=st.none() | NUMBERS),
        replay=st.none() | OBJECTS,
    )
    return made(
        Message,
        id=WORDS,
        role=st.sampled_from(["user", "assistant", "system"]),
        status=SETTLED,
        parts=some(parts),
        steps=some(step),
        error=st.none() | made(Fault, message=WORDS, kind=WORDS),
        by_hand=st.booleans(),
    )


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(messages(1), st.integers(0, 2), st.integers(0, 9), st.integers(0, 9)), max_size=5))
def test_any_thread_comes_back_after_any_changes(history):
    thread, head, encoder, data = {}, None, Encoder(), HEADER
    for message, slot, parent, shown in history:
        id_, known = f"m{slot}", [None, *thread]
        parent_id = thread[id_].parent_id if id_ in thread else known[parent % len(known)]
        thread[id_] = message.but(id=id_, parent_id=parent_id)
        head = [None, *thread][shown % (len(thread) + 1)]
        data += encoder.encode([thread[id_]], head)
    for written in (data, encode_thread(thread.values(), head)):
        saved = decode_thread(written, "talk.jsonl")
        # As text, since == can't tell True from 1, or see the order of captured output.
        assert [m.model_dump_json() for m in saved.messages.values()] == [
            m.model_dump_json() for m in thread.values()
        ]
        assert saved.head == head


def check_version_1(chat):
    assert texts(chat) == ["Weather in Tromsø?", "Checking.\n\nIt is 3 °C.", "Mail it", "Sent, I think."]
    question, answer, _, last = chat.messages
    assert (question.parts[0].name, question.parts[0].content) == ("notes.txt", "Bring a coat")
    assert [reply.text for reply in answer.siblings] == ["No idea.", answer.text]
    weather, helper = answer.tool_calls
    assert (weather.args, weather.result, weather.done) == ({"city": "Tromsø"}, {"celsius": 3}, True)
    assert weather.card.nodes == [{"$type": "Fact", "label": "Now", "value": "3 °C"}]
    assert weather.output == {"0": {"$type": "Stream", "name": "stdout", "text": "asking\n"}}
    assert [message.text for message in helper.messages] == ["Check it", "Checked."]
    assert answer.steps[0].system == "Be brief."
    assert [spec["function"]["name"] for spec in answer.steps[1].tools] == ["helper", "mail", "weather"]
    assert (last.status, last.tool_calls[0].status) == ("incomplete", "incomplete")
    assert last.tool_calls[0].approval.approved and "part-way" in last.tool_calls[0].model_content
    assert last.tool_calls[0].elapsed < 60
    assert (chat.usage.total_tokens, chat.usage.cost) == (150, 0.25)


AS_SAVED = {
    "clean": lambda data: data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "a byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\xef\xbb\xbf\n" + data.replace(b"\n", b" \n\t\n\n"),
    "no last line end": bytes.rstrip,
    "a torn line": lambda data: data + b'{"type":"message","message":{"id":"\xc3',
    "a torn line that an editor ended": lambda data: data + b'{"type":"mess\r\n\r\n',
    "zeros after a power cut": lambda data: data + b"\0" * 500,
}


@pytest.mark.parametrize("change", AS_SAVED.values(), ids=AS_SAVED)
async def test_a_version_1_file_opens_and_goes_on_however_it_was_saved(path, change):
    path.write_bytes(data := change(VERSION_1.read_bytes().replace(b"\r\n", b"\n")))
    check_version_1(chat := opened(echo, path=path))
    assert path.read_bytes() == data
    await chat.ask("More")
    assert texts(opened(path=path))[3:] == ["Sent, I think.", "More", "Re: More"]


def test_a_file_cut_at_any_byte_keeps_its_whole_lines():
    data = VERSION_1.read_bytes()
    for end in range(len(data)):
        whole = data[: data.rfind(b"\n", 0, end + 1) + 1]
        assert (
            decode_thread(data[:end], "cut").messages.keys() == decode_thread(whole, "whole").messages.keys()
        )


def line(**record):
    return json.dumps(record).encode() + b"\n"


def message(**fields):
    return line(type="message", message={"id": "a", "role": "user", **fields})


CALL = {"type": "tool-call", "id": "c", "name": "f", "status": "complete"}
REFUSED = [
    (b"name,age\nAda,36\n", "is not a cellside thread file"),
    (line(role="user", content="Hi"), "is not a cellside thread file"),
    (b"\x80\x04\x95pickle", "is not UTF-8 text"),
    (HEADER.decode().encode("utf-16"), "is not UTF-8 text"),
    (line(format="cellside-thread", version=2), "newer cellside, in format version 2"),
    (line(format="cellside-thread"), "line 1: its version is None"),
    (HEADER + b'{"type":\n' + message(), "line 2: it is not valid JSON"),
    (HEADER + b'{"type":"head" "id":null}\n', "line 2: it is not valid JSON"),
    (HEADER + message() + b"<<<<<<< HEAD", "line 3: it is not valid JSON"),
    (HEADER + b"[" * 100_000 + b"\n" + message(), "line 2: it is not valid JSON"),
    (HEADER + b"[]\n", "line 2: its record has the wrong shape"),
    (HEADER + line(type="spell"), "no record of type 'spell'"),
    (HEADER + b"\n" + message(role="wizard"), "line 3: role: Input should be"),
    (HEADER + message(parent_id="a"), "not an earlier message"),
    (HEADER + line(type="head", id="b"), "no earlier line holds the message 'b'"),
    (
        HEADER + message() + line(type="change", id="a", edits=[["set", ["parts", 3], 1]]),
        "'parts' is missing",
    ),
    (HEADER + message(parts=[{**CALL, "actions": 1}]), "'actions' has no place"),
    (HEADER + message(parts=[{**CALL, "card": {"live": True}}]), "'live' has no place"),
    (HEADER + message(parts=[{**CALL, "card": {"nodes": [{}]}}]), r"'\$type' is missing"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_bad_file_is_refused_by_cause_and_left_untouched(path, data, cause):
    path.write_bytes(data)
    with pytest.raises(ValueError, match=rf"talk\.jsonl .*{cause}"):
        Chat(path=path)
    assert path.read_bytes() == data
    shutil.copy(VERSION_1, path)
    assert len(opened(path=path).messages) == 4


def test_nothing_in_a_strangers_file_is_live(path):
    nodes = [{"$type": "Col", "children": [{"$type": "App", "title": "x"}]}]
    call = {**CALL, "card": {"nodes": nodes}, "output": {"0": {"$type": "Widget", "model_id": "x"}}}
    file = {"type": "file", "name": "a", "media_type": "image/png", "size": 0, "content": ""}
    path.write_bytes(HEADER + message(parts=[call, {**file, "thumbnail": "https://example.org/a.png"}]))
    call, file = opened(path=path).messages[0].parts
    assert call.card.nodes[0]["children"][0]["$type"] == call.output["0"]["$type"] == "Placeholder"
    assert file.thumbnail is None


async def test_values_that_json_lacks_do_not_stop_the_saving(path):
    def odd():
        """Odd."""
        return {"nan": float("nan"), "huge": 10**30, "text": "\ud83d", "set": {1}, 5: object()}

    chat = opened(echo, tools=[odd], path=path)
    await chat.call("odd")
    await chat.ask("half \ud83d")
    assert texts(opened(path=path)) == ["", "half ?", "Re: half ?"]


def test_every_saved_field_is_documented():
    """A new field changes the format, which older releases then refuse. It must not slip in unnoticed."""
    page = (VERSION_1.parents[2] / "docs" / "thread-format.md").read_text(encoding="utf-8")
    parts = [TextPart, ReasoningPart, SourcePart, DataPart, FilePart, ContextPart, ToolCall]
    records = [Message, Step, Card, Timing, Usage, Fault, *parts]
    assert [name for record in records for name in saved_fields(record) if f"`{name}`" not in page] == []
