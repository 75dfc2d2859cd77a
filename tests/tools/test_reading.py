"""What the model reads of a value: no more than the person sees, and with its meaning."""

import ipywidgets as widgets
import pytest

from cellside import tool, ui
from tests.support.chats import run_one


async def sent(value):
    return (await run_one(tool(lambda: value, name="get"))).model_content


@pytest.mark.parametrize(
    "pack",
    [
        lambda box: box,
        lambda box: {"form": box},
        lambda box: ui.Card(ui.Row(box)),
        lambda box: {b"\xff": box},
    ],
    ids=["alone", "dict", "node", "repr"],
)
async def test_the_model_reads_only_what_a_widget_shows(pack):
    def secret(**layout):
        return widgets.Text("hunter2", description="Key", layout=layout)

    controls = [
        widgets.Dropdown(options={"prod": "postgres://u:hunter2@h/db"}, description="DB"),
        widgets.SelectMultiple(options={"eu": "hunter2"}, value=["hunter2"], description="Zones"),
        widgets.Password("hunter2", description="Key"),
        secret(display="none"),
        secret(visibility="hidden"),
        widgets.HBox([secret()], layout={"display": "none"}),
        widgets.Stack([secret(), widgets.IntText(3, description="Page")], selected_index=1),
    ]
    text = await sent(pack(widgets.VBox(controls)))
    assert "'DB' = 'prod'" in text and "'Zones' = ('eu',)" in text and "'Page' = 3" in text
    assert "hunter2" not in text
