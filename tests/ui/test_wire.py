import json
import subprocess
import sys
from datetime import date
from functools import partial

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellside import ui
from cellside.ui.wire import draw
from cellside.ui.wire_schema import wire_schema


def embed(obj):
    return [{"$type": "Display", "text": repr(obj)}]


def ref_of(content):
    (ref,) = draw(content, embed).handlers
    return ref


def handler_of(content):
    (handler,) = draw(content, embed).handlers.values()
    return handler


def test_a_tree_is_flat_json_without_defaults():
    tree = ui.Card(ui.Fact("Now", 0.1 + 0.2), "plain", None, [{1}, ui.Divider(key=7)], title="Oslo")
    assert draw(tree, embed).nodes == [
        {
            "$type": "Card",
            "title": "Oslo",
            "children": [
                {"$type": "Fact", "label": "Now", "value": "0.3"},
                {"$type": "Text", "text": "plain"},
                {"$type": "Display", "text": "{1}"},
                {"$type": "Divider", "$key": "7"},
            ],
        }
    ]


def test_every_component_matches_the_wire_schema():
    nodes = [
        *(kind("x") for kind in (ui.Header, ui.Text, ui.Caption, ui.Markdown, ui.Code, ui.Badge, ui.Alert)),
        *(kind("x") for kind in (ui.Card, ui.Col, ui.Row, ui.Box, ui.Carousel, ui.ListView)),
        *(kind("x", on_change=print) for kind in (ui.Input, ui.Checkbox, ui.Slider)),
        *(kind("x", {"One": 1}, value=1) for kind in (ui.Select, ui.RadioGroup)),
        *(
            ui.Fact("a", 1),
            ui.Icon("sun"),
            ui.Image(b"\x89PNG"),
            ui.Progress(1, 2),
            ui.Divider(),
            ui.Spacer(),
        ),
        *(ui.Tabs("x", labels=["a"]), ui.ListViewItem(title="a", on_click=print), ui.Table([1, 2])),
        *(ui.Chart([1, 2]), ui.Form(on_submit=print), ui.Button("x"), ui.DatePicker("x", value=date.min)),
    ]
    drawn = draw(nodes, embed).nodes
    assert {node["$type"] for node in drawn} == set(ui.COMPONENTS)
    validator = jsonschema.Draft202012Validator(wire_schema())
    for node in drawn:
        validator.validate(node)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ui.Card(titel="x"), "titel"),
        (lambda: ui.Text("a", "b"), "takes 1 positional"),
        (lambda: ui.Image("javascript:alert(1)"), "http or https"),
        (lambda: ui.Image("data:image/svg+xml;base64,AA"), "PNG"),
        (lambda: ui.Progress(float("nan")), "finite"),
        (lambda: ui.Select("s", ["a"], value="b"), "not one of the options"),
        (lambda: ui.Select("s", [1, "1"]), "repeated"),
        (lambda: ui.Slider("s", min=5, max=1), "less than max"),
        (lambda: ui.Form(ui.Form()), "inside another Form"),
        (lambda: ui.Form(ui.Input("a"), ui.Checkbox("a")), "named 'a'"),
        (lambda: ui.Button("b", submit=True), "in no Form"),
        (lambda: ui.Tabs("a", "b", labels=["A"]), "2 children but 1 labels"),
        (lambda: [ui.Text("a", key=1), ui.Text("b", key=1)], "key '1'"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw(make(), embed)


def test_limits():
    tree = ui.Text("leaf")
    for _ in range(63):
        tree = ui.Col(tree)
    assert draw(tree, embed).nodes
    with pytest.raises(ValueError, match="64 levels"):
        draw(ui.Col(tree), embed)
    assert len(draw(["x"] * 10_000, embed).nodes) == 10_000
    with pytest.raises(ValueError, match="10,000 nodes"):
        draw(["x"] * 10_001, embed)
    cycle = []
    cycle.append(cycle)
    with pytest.raises(ValueError, match="limit of 64"):
        draw(cycle, embed)


def test_a_generator_of_children_draws_every_time():
    tree = ui.Row(ui.Badge(n) for n in range(2))
    assert [len(draw(tree, embed).nodes[0]["children"]) for _ in range(2)] == [2, 2]


def test_refs_survive_a_render_in_which_other_things_changed():
    clicks = []

    def render():
        return ui.Card(ui.Text(len(clicks)), ui.Button("Go", on_click=lambda: clicks.append(1)))

    before = ref_of(render())
    handler_of(render())(None)
    assert clicks == [1]
    assert ref_of(render()) == before


@pytest.mark.parametrize(
    "button",
    [
        lambda row: ui.Button("Delete", on_click=lambda: print(row)),
        lambda row: ui.Button("Delete", on_click=lambda row=row: print(row)),
        lambda row: ui.Button("Delete", on_click=partial(print, row)),
        lambda row: ui.Button("Delete", on_click=print, value=row),
        lambda row: ui.Button(str(row), on_click=print),
    ],
)
@pytest.mark.parametrize("rows", [("a", "b"), ({"id": 1}, {"id": 2}), (object(), object())])
def test_a_ref_never_reaches_the_control_that_took_its_place(button, rows):
    assert ref_of(button(rows[0])) == ref_of(button(rows[0])) != ref_of(button(rows[1]))


async def test_callbacks_get_what_they_ask_for_and_return_nothing():
    seen = []

    async def later(value):
        seen.append(value)
        return object()

    assert handler_of(ui.Button("a", on_click=lambda row=3: seen.append(row) or object()))("forged") is None
    assert await handler_of(ui.Button("b", on_click=later))("forged") is None
    handler_of(ui.Select("c", {"Low": 1, "High": 2}, on_change=seen.append))("High")
    assert seen == [3, "b", 2]
    assert not draw(ui.Button("d", on_click=print, disabled=True), embed).handlers


def booking(on_submit):
    return ui.Form(
        ui.Row(ui.Input("Name", name="name", required=True), ui.Input("n", kind="number", min=1)),
        ui.DatePicker("day", min=date(2030, 1, 1)),
        ui.RadioGroup("size", {"Small": 1, "Large": 2}),
        ui.Slider("level", max=10),
        ui.Checkbox("paid", value=True, disabled=True),
        on_submit=on_submit,
    )


def test_a_form_gives_python_values_by_name():
    seen = []
    sent = {
        "name": "Ada",
        "n": str(2**63 + 1),
        "day": "2030-02-03",
        "size": "Large",
        "level": 4,
        "paid": False,
    }
    handler_of(booking(seen.append))(sent)
    assert seen == [
        {"name": "Ada", "n": 2**63 + 1, "day": date(2030, 2, 3), "size": 2, "level": 4, "paid": True}
    ]


def test_a_form_refuses_bad_values_by_field():
    submit = handler_of(booking(pytest.fail))
    with pytest.raises(ui.FieldError) as caught:
        submit({"name": " ", "n": "nan", "day": "2020-01-01", "size": "Huge", "level": 11, "paid": True})
    assert caught.value.fields == {
        "name": "This is required.",
        "n": "Enter a finite number.",
        "day": "Choose 2030-01-01 or later.",
        "size": "Choose one of the options.",
        "level": "Enter at most 10.",
    }
    with pytest.raises(ValueError, match="form has changed"):
        submit({"name": "Ada"})


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


@given(st.sampled_from(["name", "n", "day", "size", "level"]), JSON)
def test_any_payload_is_refused_or_well_typed(name, value):
    seen = []
    sent = {"name": "Ada", "n": "1", "day": "2030-01-01", "size": "Small", "level": 1, "paid": True}
    try:
        handler_of(booking(seen.append))(sent | {name: value})
    except ui.FieldError as error:
        assert list(error.fields) == [name]
    else:
        kinds = {
            "name": str,
            "n": int | float | None,
            "day": date | None,
            "size": int | None,
            "level": int | float,
        }
        assert isinstance(seen[0][name], kinds[name]) and not isinstance(seen[0][name], bool)


def test_lone_surrogates_do_not_reach_the_wire():
    nodes = draw([ui.Text("a\ud800"), ui.Table([{"c": "\udfff"}])], embed).nodes
    assert b"a?" in json.dumps(nodes, ensure_ascii=False).encode()


def test_import_and_plain_data_need_no_frame_library():
    code = """
import sys
from cellside import ui
ui.Table([{"a": 1}]), ui.Chart([1, 2])
assert not {"narwhals", "pandas", "numpy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
