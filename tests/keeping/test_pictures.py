import ipywidgets as widgets
import pytest
from IPython.display import HTML
from matplotlib.figure import Figure

from cellside import tool, ui
from tests.support.chats import opened
from tests.support.providers.base import walk


async def shown(path, content):
    chat = opened(tools=[tool(lambda: content, name="show")], path=path)
    await chat.call("show")
    return chat


def restored(path):
    card = opened(path=path).messages[0].tool_calls[0].card
    assert not card.live
    return [node for node in walk(card.nodes) if "$type" in node]


async def test_a_widget_tree_keeps_its_figures_outputs_and_values(path):
    output = widgets.Output()
    output.outputs = (
        {"output_type": "stream", "name": "stdout", "text": "\x1b[31mred\x1b[0m"},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "Plot"}, "metadata": {}},
    )
    controls = [
        widgets.IntSlider(7, description="bins"),
        widgets.Dropdown(options=[("Gentoo", object())], description="kind"),
        widgets.Checkbox(True, description="log"),
        widgets.Password("hunter2", description="key"),
        widgets.Text("unseen", layout={"display": "none"}),
        widgets.Text("unseen", layout={"visibility": "hidden"}),
    ]
    chat = await shown(path, widgets.Tab([widgets.HBox(controls), output], titles=["In", "Out"]))
    for name in ("a.html", "a.md"):
        chat.export(path.with_name(name))
    chat.close()

    tabs, _, *leaves = restored(path)
    assert tabs["labels"] == ["In", "Out"]
    assert [(n["label"], n.get("value")) for n in leaves if "label" in n] == [
        ("bins", 7),
        ("kind", "Gentoo"),
        ("log", True),
        ("key", None),
    ]
    assert [n.get("text") or n["content"] for n in leaves[-2:]] == ["red", "AAAA"]
    for file in (path, path.with_name("a.html"), path.with_name("a.md")):
        assert b"Gentoo" in file.read_bytes() and b"hunter2" not in file.read_bytes()


@pytest.mark.parametrize("ending", ["close", "take over", "another turn"])
async def test_the_picture_is_of_the_widget_as_the_person_left_it(path, tmp_path, ending):
    chat = await shown(path, ui.Card(slider := widgets.IntSlider(1)))
    slider.value = 42
    if ending == "close":
        chat.close()
    elif ending == "another turn":
        await chat.call("show")
        (copy := tmp_path / "copy").write_bytes(path.read_bytes())
        path = copy
    assert restored(path)[1]["value"] == 42


async def test_a_closed_chat_still_saves_its_pictures(path):
    chat = opened(tools=[tool(lambda: widgets.IntSlider(9), name="show")])
    call = await chat.call("show")
    chat.close()
    assert call.result.comm is None
    chat.save(path)
    assert restored(path)[0]["value"] == 9


async def test_figures_html_and_tables_come_back_and_what_needs_script_says_so(path):
    (figure := Figure(figsize=(1, 1))).subplots()
    scripted = HTML("<div id='plot'></div><script>draw()</script>")
    await shown(path, [figure, HTML("<i>Hi</i>"), ui.Table({"a": [1]}), scripted, widgets.Controller()])
    image, html, table, *absent = restored(path)
    assert (image["media_type"], html["content"], table["rows"]) == ("image/png", "<i>Hi</i>", [["1"]])
    assert [node["text"] for node in absent] == [
        "An interactive figure was shown here.",
        "An interactive Controller was shown here.",
    ]


async def test_no_renderer_runs_for_a_restored_call(path):
    drawn = []
    weather = tool(lambda: 3, name="weather", render=lambda call: drawn.append(1) or ui.Text("Cold"))
    chat = opened(tools=[weather], path=path)
    await chat.call("weather")
    chat.close()
    drawn.clear()
    chat = opened(tools=[weather], path=path)
    chat.renderers.tool("*", lambda call: drawn.append(1))
    await chat.wait()
    assert chat.messages[0].tool_calls[0].card.nodes == [{"$type": "Text", "text": "Cold"}]
    assert drawn == []
