import json
import re
from datetime import date
from typing import Literal

import jsonschema
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ipywidgets import IntProgress, jslink
from pydantic import BaseModel

from cellside import Chat, ScriptedModel, present, prompt_user, ui
from cellside.generative.schema import props_of
from cellside.thread.messages import ToolCall
from cellside.ui.wire import draw
from tests.generative.cards import drawn, last_call, node, run, use, walk
from tests.support.providers import SERVERS, Call, Reply

SALES = pd.DataFrame(
    {"shop": pd.Categorical(["Narvik", "Sola", "Narvik"], ordered=True), "revenue": [1200, 80, 150]}
)
DASHBOARD = node(
    "Card",
    node("Fact", label="Total", data="sales", column="revenue", aggregate="sum"),
    node(
        "Row", node("Chart", data="sales", x="shop", y=["revenue"]), node("Table", data="sales", page_size=2)
    ),
    node("Table", columns=["a", "b"], rows=[["x", 1], ["y", 2]]),
    node("Form", node("DatePicker", label="Day", name="day"), action="save"),
    node("Carousel", node("Badge", text='a "{" b', tone="success")),
    title="Sales",
)


def save(values):
    """Keep the form."""


async def test_data_is_drawn_by_name_and_its_values_never_reach_the_model():
    chat = await run(present(data={"sales": SALES}, actions=[save]), DASHBOARD)
    assert (await drawn(chat, "Fact"))["value"] == "1,430"
    assert (await drawn(chat, "Chart"))["series"][0]["y"] == [1350, 80]
    assert await use(chat, "Table", {"page": 1}) == {"rows": [["Narvik", "150"]]}
    request = chat.model.requests[-1]
    assert request.messages[-1]["content"] == "Shown to the user."
    sent = json.dumps([request.tools, request.messages])
    assert "sales, 3 rows: shop (Enum), revenue (Int64)" in sent and "save: Keep the form." in sent
    assert "Narvik" not in sent and "1200" not in sent


async def test_props_that_a_model_fills_in_with_nothing_are_ignored():
    empty = dict.fromkeys(["key", "action", "color", "sort_by", "column", "title", "text", "value"], "")
    empty |= {"rows": [], "where": [], "children": [], "stacked": False}
    layout = node(
        "Col",
        node("Chart", **empty | {"data": "sales", "x": "shop", "y": ["revenue"]}),
        node("Table", **empty | {"data": "", "columns": ["a"], "rows": [[1]]}),
        node("Fact", **empty | {"label": "Typed", "value": "7", "data": ""}),
        node("Fact", **empty | {"label": "Rows", "data": "sales"}),
    )
    chat = await run(present({"sales": SALES}), layout)
    assert chat.model.requests[-1].messages[-1]["content"] == "Shown to the user."
    assert (await drawn(chat, "Fact", label="Rows"))["value"] == "3"


@pytest.mark.parametrize(
    ("cells", "aggregate", "figure"),
    [
        ([2024, 1], "max", "2024"),
        ([2024, 1], "sum", "2,025"),
        (pd.to_timedelta([150, 30], "s"), "sum", "3 minutes"),
    ],
)
async def test_a_fact_reads_as_a_headline(cells, aggregate, figure):
    fact = node("Fact", label="It", data="d", column="c", aggregate=aggregate)
    chat = await run(present(data={"d": pd.DataFrame({"c": cells})}), fact)
    assert (await drawn(chat, "Fact"))["value"] == figure


async def test_only_the_person_learns_that_a_filter_matched_nothing():
    fact = node("Fact", label="Rows", data="sales", where=[{"column": "shop", "value": "narvik"}])
    chat = await run(present(data={"sales": SALES}), fact)
    assert (await drawn(chat, "Fact"))["detail"] == "No row has shop == 'narvik'."
    assert chat.model.requests[-1].messages[-1]["content"] == "Shown to the user."


async def test_an_action_gets_checked_values_and_is_logged():
    seen = []
    chat = await run(present(data={"sales": SALES}, actions={"save": seen.append}), DASHBOARD)
    before = await drawn(chat, "Form", **{"$action": ...})
    with pytest.raises(ui.FieldError, match="Enter a date"):
        await use(chat, "Form", {"day": "soon"})
    await use(chat, "Form", {"day": "2030-01-02"})
    assert seen == [{"day": date(2030, 1, 2)}]
    await chat.wait()
    assert [entry.payload for entry in last_call(chat).interactions] == [
        {"action": "save", "value": {"day": "2030-01-02"}}
    ]
    assert await drawn(chat, "Form") == before


async def test_reserved_keys_may_have_a_dollar_and_a_button_can_carry_the_forms_action():
    seen = []
    button = {"$type": "Button", "$key": "k", "$action": "save", "label": "Go"}
    layout = {"$type": "Form", "children": [node("Checkbox", label="ok"), button]}
    chat = await run(present(actions={"save": seen.append}), layout)
    await use(chat, "Button", {"ok": True})
    assert seen == [{"ok": True}]


class Goal(BaseModel):
    by: date


async def test_a_users_component_is_typed_and_made_once():
    made = []

    def Gauge(value: int, goal: Goal, kind: Literal["thin"] = "thin"):
        """A dial."""
        widget = IntProgress(value)
        made.append((widget, jslink((widget, "value"), (IntProgress(), "value")), goal.by))
        return widget

    def Frame(children):
        return ui.Card(children, title="Framed")

    tool = present(components=[Gauge, Frame], actions={"go": print})
    gauge = node("Gauge", value=42, goal={"by": "2030-01-02"})
    layout = node(
        "Col", gauge, node("Frame", node("Button", label="Go", action="go")), node("Text", text="x" * 200)
    )
    jsonschema.validate(layout, tool.parameters.schema)
    assert "Gauge(value*, goal*, kind) A dial." in tool.description
    chat = await run(tool, layout, delay=0.005)
    await use(chat, "Button")
    await drawn(chat, "Widget")
    ((widget, link, day),) = made
    assert (widget.value, day) == (42, date(2030, 1, 2)) and widget.comm and link.comm
    chat.close()
    assert widget.comm is None


def Broken(size: int = 0):
    return 1 / size


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (node("Blink"), "(Blink): there is no such component. Use Header, "),
        (node("Widget", model_id="abc"), "no such component"),
        (node("Display", data={"text/html": "<b>"}), "no such component"),
        (node("Placeholder", text="x"), "no such component"),
        ({"text": "x"}, 'needs a "type"'),
        (7, "a node or a string"),
        (node("Text", txt="x"), "no prop 'txt'. The props are: text, tone, bold"),
        (node("Text", text="x", tone="loud"), "tone: Input should be 'neutral'"),
        (node("Text", "child", text="x"), "takes no children"),
        (node("Button", label="x", on_click="print"), "no prop 'on_click'"),
        (node("Button", label="x", action="os.system"), "no action 'os.system'. The actions are: save"),
        (node("Button", label="x"), "do nothing without an action"),
        (node("Form", node("Input", label="x")), "needs an action"),
        (node("Table", data="SALES"), "no data named 'SALES'. The names are: sales"),
        (node("Table", data="sales.head()"), "no data named"),
        (
            node("Table", data="sales", columns=["profit"]),
            "no column 'profit'. The columns are: shop, revenue",
        ),
        (node("Chart", data="sales", x="shop", y="revenue * 2"), "no column 'revenue * 2'"),
        (node("Table", columns=["a"], rows=[[1], [1, 2]]), "row 2 has 2 cells"),
        (node("Fact", label="x", data="sales", column="shop", aggregate="sum"), "sum of the text column"),
        (node("Image", src="javascript:alert(1)"), "src: use an http or https URL"),
        (node("Tabs", "a", labels=["A", "B"]), "2 labels but 1 children"),
        (node("Broken"), "ZeroDivisionError"),
        (node("Broken", size="big"), "size: Input should be a valid integer"),
    ],
)
async def test_a_bad_node_is_a_placeholder_and_the_model_is_told(bad, message):
    tool = present(data={"sales": SALES}, actions=[save], components=[Broken])
    chat = await run(tool, node("Col", "fine", bad))
    told = last_call(chat).model_content
    assert "- children[1]" in told and message in told
    assert [child["$type"] for child in (await drawn(chat, "Col"))["children"]] == ["Text", "Placeholder"]


async def test_the_model_is_told_that_a_remote_image_waits():
    chat = await run(present(), node("Image", src="https://example.invalid/a.png"))
    assert "not loaded until the user clicks" in last_call(chat).model_content


async def test_limits():
    deep = node("Text", text="x")
    for _ in range(64):
        deep = node("Col", deep)
    for layout, limit in [(deep, "64 levels"), (node("Col", *["x"] * 10_000), "10,000 nodes")]:
        chat = await run(present(), layout)
        assert f"limit of {limit}" in last_call(chat).model_content
        assert limit in (await drawn(chat, "Placeholder"))["text"]


class Keeper:
    """The one action that a render function needs of a call."""

    def __init__(self):
        self.kept = {}

    def keep(self, call, key, factory):
        return self.kept.setdefault(key, factory())


def render(tool, text, keeper, **state):
    call = ToolCall(id="c", name=tool.name, args_text=text, actions=keeper, **{"status": "running", **state})
    return draw(tool.look.renderer.function(call), pytest.fail)


def test_every_prefix_draws_and_nothing_half_written_shows():
    tool, keeper, text = present(data={"sales": SALES}, actions=[save]), Keeper(), json.dumps(DASHBOARD)
    stages = []
    for end in range(len(text) + 1):
        drawing = render(tool, text[:end], keeper)
        kinds = [item["$type"] for item in walk(drawing.nodes)]
        if kinds not in stages[-1:]:
            stages.append(kinds)
        assert not [item for item in walk(drawing.nodes) if "$action" in item and item["$type"] != "Table"]
    final = ["Card", "Fact", "Row", "Chart", "Table", "Table", "Form", "DatePicker", "Carousel", "Badge"]
    assert stages == [["Progress"], *(final[:count] for count in range(1, len(final) + 1))]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(["", "sales", "shop", "revenue", "save", "sum", "line", "month", "<script>"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["column", "value"]), inner),
    max_leaves=3,
)  # fmt: skip
SOUND = {"text": "x", "label": "x", "options": ["a"], "labels": ["a"], "data": "sales", "action": "save"}


@st.composite
def layouts(pick, depth=2):
    name = pick(st.sampled_from([*ui.COMPONENTS, "Table", "Chart", "Form", "Widget"]))
    props = props_of(ui.COMPONENTS.get(name, ui.Text))
    damage = pick(
        st.dictionaries(st.sampled_from([*props, "type", "key", "action", "children"]), VALUES, max_size=2)
    )
    children = (
        pick(st.lists(layouts(depth - 1), max_size=3)) if depth and name in ("Col", "Form", "Tabs") else []
    )
    sound = {
        prop: value for prop, value in SOUND.items() if prop in props or (prop, name) == ("action", "Form")
    }
    return node(name, *children, **sound) | damage


@settings(max_examples=300)
@given(st.lists(layouts(), max_size=3), st.integers(0, 300), st.sampled_from([present, prompt_user]))
def test_any_layout_gives_strict_json_and_each_placeholder_is_reported(children, cut, make):
    tool, layout = (
        make(data={"sales": pl.DataFrame(SALES.to_dict("list"))}, actions=[save]),
        node("Col", *children),
    )
    render(tool, json.dumps(layout)[:cut], Keeper())
    nodes = render(tool, json.dumps(layout), Keeper(), args_done=True, status="complete").nodes
    json.dumps(nodes, allow_nan=False)
    kinds = {item["$type"] for item in walk(nodes)}
    assert kinds <= {*ui.COMPONENTS, "Placeholder"}
    if make is present and "Placeholder" in kinds:
        assert "not shown" in tool(**layout)


def test_the_schema_has_every_prop_in_under_3000_tokens():
    import litellm

    for make in (present, prompt_user):
        tool = make(data={"sales": SALES}, actions=[save])
        names = set(tool.parameters.schema["properties"]) - {"type", "action", "children"}
        assert names == {prop for kind in ui.COMPONENTS.values() for prop in props_of(kind)}
        assert all(re.fullmatch(r"[a-z_]+", name) for name in names)
        assert litellm.token_counter(text=json.dumps(tool.spec())) < 3000


@pytest.mark.parametrize("provider", SERVERS)
async def test_the_schema_survives_each_provider(provider):
    tool = present(data={"sales": SALES}, actions=[save])
    with provider(Reply(calls=[Call("present", DASHBOARD)]), "Done") as server:
        chat = Chat(server.model, options=server.options, tools=[tool, prompt_user()])
        reply = await chat.ask("Show")
        assert server.refused == []
    assert reply.tool_calls[0].model_content == "Shown to the user."
    sent = json.dumps(server.requests[0]["tools"])
    # Once for the root and once for its children, in each of the two tools.
    assert all(sent.count(f'"{prop}": {{') >= 4 for prop in ("children", "rows", "where", "tone"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": SALES}, "dict from name to DataFrame"),
        ({"data": {"key": "sk-1"}}, r"data\['key'\] is no table"),
        ({"actions": [lambda: 1]}, "distinct name"),
        ({"components": {"Card": Broken}}, "built-in"),
        ({"components": {"Thing": lambda type: 1}}, "reserve"),
    ],
)
def test_a_bad_declaration_fails_at_once(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        present(**options)


async def test_each_call_reads_the_frame_as_it_is_then():
    df = pd.DataFrame({"v": [1]})
    chat = Chat(ScriptedModel([]), tools=[present(data={"df": df})])
    for value in (1, 2):
        df.loc[0, "v"] = value
        await chat.call("present", node("Fact", label="v", data="df", column="v", aggregate="max"))
        assert (await drawn(chat, "Fact"))["value"] == str(value)
