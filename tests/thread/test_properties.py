import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from cellside import Message, ToolCall
from cellside.thread.base import Timing
from cellside.thread.history import Historian, to_history
from cellside.thread.messages import Step
from cellside.thread.parts import Card, FilePart, TextPart
from cellside.thread.patches import diff, to_wire
from tests.support.chats import apply_patch

words = st.text('ab"\\\n{}[],: é😀', max_size=5)
keys = st.sampled_from(["a", "b", "length", "0", 'q"'])


def trees(leaves):
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner), max_leaves=8
    )


scalars = st.none() | st.booleans() | st.integers() | words
anything = trees(scalars | st.floats() | st.just("a\ud800"))
objects = st.dictionaries(keys, anything, max_size=2)
calls = st.builds(
    ToolCall,
    id=words,
    name=st.just("f"),
    status=st.sampled_from(["running", "complete"]),
    args_text=words,
    is_error=st.booleans(),
    input=st.none() | objects,
    card=st.none() | st.builds(Card, nodes=st.lists(objects, max_size=2)),
    model_content=words,
)
messages = st.builds(
    Message,
    id=words,
    role=st.just("assistant"),
    parts=st.lists(calls | st.builds(TextPart, text=words), max_size=3).map(tuple),
)


def as_json(value):
    """As text, where true and 1 differ."""
    return json.dumps(value, sort_keys=True, allow_nan=False)


@settings(max_examples=150)
@given(st.lists(anything, min_size=2, max_size=3) | st.lists(messages, min_size=2, max_size=3))
@example([list(range(50)), list(range(1, 60)), [1], [True]])
def test_applying_each_difference_gives_the_new_value(versions):
    state = to_wire(versions[0])
    for old, new in zip(versions, versions[1:], strict=False):  # noqa: RUF007
        state = apply_patch(state, diff(old, new))
        assert as_json(state) == as_json(to_wire(new))


def test_growing_text_costs_only_what_was_added():
    old = Message(role="assistant", parts=(TextPart(text="Long" * 1000),))
    new = old.with_part(0, TextPart(text=old.text + "er"))
    assert diff(old, new) == [[("parts", 0, "text"), "er", 1]]


def spoil(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            spoil(item)
        value.clear()


@given(
    st.lists(messages, min_size=4, max_size=4), st.lists(st.lists(st.integers(0, 5)), min_size=2, max_size=4)
)
def test_a_history_that_builds_on_the_last_is_the_same_as_a_fresh_one(replies, branches):
    step = Step(model="m", timing=Timing.start(), replay={"signature": "s"})
    picture = FilePart(name="a.png", media_type="image/png", size=1, content="AA==")
    pool = [*replies[:2], *(reply.but(steps=(step,)) for reply in replies[2:])]
    pool += [Message(role="user", parts=(part,)) for part in (picture, TextPart(text="Hi"))]
    historian = Historian()
    for number, picks in enumerate(branches):
        arguments = [pool[pick] for pick in picks], "System" * (number % 2), number // 2
        history = historian.write(*arguments)
        assert history == to_history(*arguments)
        spoil(history.messages)  # A model may change its request.


def extends(later, earlier):
    if isinstance(earlier, dict):
        return all(key in later and extends(later[key], value) for key, value in earlier.items())
    if isinstance(earlier, list):
        return len(later) >= len(earlier) and all(map(extends, later, earlier))
    if isinstance(earlier, str):
        return later.startswith(earlier)
    return isinstance(later, int | float) if type(earlier) in (int, float) else later is earlier


def streaming(text):
    return ToolCall(id="1", name="f", status="running", args_text=text)


@settings(max_examples=200)
@given(
    st.dictionaries(keys, trees(scalars | st.floats(allow_nan=False, allow_infinity=False))),
    st.booleans(),
    st.sampled_from([None, 1]),
)
@example({"a": [-1.5e-20, "1.", "😀"], "b": 1e300}, True, None)
def test_partial_arguments_never_go_backwards(args, ascii_only, indent):
    text = json.dumps(args, ensure_ascii=ascii_only, indent=indent)
    earlier, closed = {}, set()
    for end in range(len(text) + 1):
        call = streaming(text[:end])
        assert extends(call.args, earlier), text[:end]
        complete = {key for key, status in call.args_status.items() if status == "complete"}
        assert complete >= closed
        assert all(call.args[key] == args[key] for key in complete)
        earlier, closed = call.args, complete
    assert (earlier, closed) == (args, set(args))


@given(st.text('{}[]":,\\ae1.-tu\ud800', max_size=12))
def test_text_that_goes_wrong_keeps_what_was_read(tail):
    call = streaming('{"kept": "yes", "x' + tail)
    assert (call.args["kept"], call.args_status["kept"]) == ("yes", "complete")
