import json

from hypothesis import given
from hypothesis import strategies as st

from cellside.thread.patches import to_wire
from cellside.thread.returning import restored

LEAVES = st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats() | st.text("1a", max_size=3)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab"), inner), max_leaves=8
)


def through_a_browser(value):
    """JavaScript writes 1.0 as 1."""
    text = json.dumps(to_wire(value))
    return json.loads(text, parse_float=lambda it: int(n) if (n := float(it)).is_integer() else n)


@given(VALUES, LEAVES)
def test_what_an_edit_leaves_alone_comes_back_exactly(kept, old):
    original = {"kept": kept, "changed": old}
    edited = through_a_browser(original) | {"changed": "new"}
    assert repr(restored(edited, original)) == repr({"kept": kept, "changed": "new"})


def test_a_long_integer_outlasts_the_removal_of_an_earlier_item_and_a_tick_stays_a_tick():
    original = {"ids": [1, 2**60], "on": 1}
    assert repr(restored({"ids": [str(2**60)], "on": True}, original)) == repr({"ids": [2**60], "on": True})
