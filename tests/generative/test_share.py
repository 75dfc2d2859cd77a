from datetime import date

import anywidget
import ipywidgets as w
import pytest
import traitlets

from cellside import Chat, ScriptedModel, share
from tests.generative.cards import last_call, run


class Map(anywidget.AnyWidget):
    _esm = "export default {}"
    zoom = traitlets.Int(3, max=10).tag(sync=True)
    center = traitlets.List(traitlets.Float(), [0.0, 0.0]).tag(sync=True)
    clicks = traitlets.Int(0, read_only=True).tag(sync=True)
    token = traitlets.Unicode("secret")


async def test_the_model_hears_of_a_change_only_when_its_knowledge_is_stale():
    slider = w.IntSlider(20, max=80, description="Bins:")
    model = ScriptedModel([{"tool": "update_bins", "args": {"value": 500}}, "a", "b", "c", "d"])
    chat = Chat(model, tools=[share(slider)])

    async def heard(text):
        start = len(model.requests)
        await chat.ask(text)
        return str(model.requests[start].messages[-1]["content"])

    assert '{"value": 20}' in await heard("first")
    assert slider.value == 80 and last_call(chat).model_content == 'Bins is now {"value": 80}'
    assert await heard("second") == "second"
    slider.value = 7
    assert '{"value": 7}' in await heard("third")
    assert await heard("fourth") == "fourth"


@pytest.mark.parametrize(
    ("make", "schema", "sent", "value"),
    [
        (lambda: w.FloatSlider(max=2), {"type": "number", "maximum": 2}, 1.5, 1.5),
        (lambda: w.FloatLogSlider(min=0, max=3), {"minimum": 1, "maximum": 1000}, 500, 500),
        (w.IntRangeSlider, {"items": {"type": "integer", "minimum": 0, "maximum": 100}}, [1, 2], (1, 2)),
        (w.Checkbox, {"type": "boolean"}, True, True),
        (w.DatePicker, {"format": "date"}, "2030-01-02", date(2030, 1, 2)),
        (lambda: w.Dropdown(options=[("A", int), ("B", str)]), {"enum": ["A", "B"]}, "B", str),
        (lambda: w.Dropdown(options=[1, 2]), {"enum": ["1", "2"]}, 2, 2),
        (lambda: w.SelectMultiple(options={"A": 1, "B": 2}), {"type": "array"}, ["B"], (2,)),
    ],
)
async def test_traits_are_typed(make, schema, sent, value):
    tool = share(widget := make())
    assert schema.items() <= tool.spec()["function"]["parameters"]["properties"]["value"].items()
    chat = await run(tool, {"value": sent})
    assert last_call(chat).done and widget.value == value


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({"center": [1, 2], "zoom": 11}, "should not be greater than 10"),
        ({"center": [1, 2], "zoom": "far"}, "expected an int"),
        ({"clicks": 1}, "'clicks' can't be set. These can: center, zoom"),
        ({"token": "x"}, "can't be set"),
        ({"_esm": "alert(1)"}, "can't be set"),
    ],
)
async def test_a_refused_update_changes_nothing(args, message):
    chat = await run(share(widget := Map()), args)
    assert last_call(chat).is_error and message in last_call(chat).model_content
    assert (widget.center, widget.zoom) == ([0, 0], 3)
    sent = str(chat.model.requests[-1])
    assert '"clicks": 0' in sent and "secret" not in sent


async def test_related_traits_change_together():
    slider, menu = w.IntSlider(5, max=10), w.Dropdown(options=["a", "b"], value="b")
    await run(share(slider, traits=["value", "min", "max"]), {"value": 150, "min": 100, "max": 200})
    assert (slider.min, slider.value, slider.max) == (100, 150, 200)
    tool = share(menu, traits=["value", "options"])
    await run(tool, {"value": "z", "options": ["x", "y"]})
    assert (menu.options, menu.value) == (("a", "b"), "b")
    await run(tool, {"value": "y", "options": ["x", "y"]})
    assert menu.value == "y" and tool.parameters.schema["properties"]["value"]["enum"] == ["x", "y"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: share(3), "takes an ipywidget"),
        (lambda: share(w.Password()), "secret"),
        (lambda: share(w.HTML()), "any HTML"),
        (lambda: share(w.VBox()), "traits="),
        (lambda: share(w.Text(), traits=["valeu"]), "no trait 'valeu'"),
    ],
)
def test_a_bad_declaration_fails_at_once(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
