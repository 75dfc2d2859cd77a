"""What the model reads of a value: no more than the person sees, and with its meaning."""

import enum
import sqlite3
from collections import deque, namedtuple
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from types import MappingProxyType
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
import plotly.express as px
import pydantic
import pytest
from pydantic import BaseModel, Field, RootModel, SecretStr, computed_field, field_serializer

from cellside import tool, ui
from tests.support.chats import opened, run_one, strict_json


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


@dataclass(frozen=True)
class Login:
    user: Any = "ada"
    key: str = field(default="hunter2", repr=False)


class Account(BaseModel, frozen=True):
    user: str = "ada"
    key: str = Field("hunter2", repr=False, serialization_alias="apiKey")

    @computed_field(repr=False)
    def header(self) -> str:
        return f"Bearer {self.key}"


@pydantic.dataclasses.dataclass(frozen=True)
class Checked:
    user: str = "ada"
    key: str = field(default="hunter2", repr=False)
    pin: str = Field("hunter2", repr=False)


class Holder(BaseModel):
    held: Any = Field(serialization_alias="Held")


class Rows(BaseModel):
    rows: Iterable[int]


def computing(value):
    class Computing(BaseModel):
        @computed_field
        def held(self) -> Any:
            return value

    return Computing()


PACKINGS = {
    "alone": lambda value: value,
    "deque": lambda value: deque([value]),
    "dataclass": lambda value: Login([value]),
    "model": lambda value: Holder(held=value),
    "deep in a model": lambda value: Holder(held={1: [0, Holder(held=(value,))]}),
    "set in a model": lambda value: Holder(held={value}),
    "computed": computing,
    "root model": lambda value: RootModel[list[Any]]([value]),
}
packed = pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)


@packed
@pytest.mark.parametrize("kind", [Login, Account, Checked])
async def test_a_field_that_is_kept_out_of_the_repr_is_neither_sent_nor_saved(kind, pack, tmp_path):
    chat = opened(tools=[tool(lambda: pack(kind()), name="get")])
    assert '{"user":"ada"}' in (await chat.call("get")).model_content
    chat.save(path := tmp_path / "thread.json")
    assert "ada" in path.read_text() and "hunter2" not in path.read_text()


async def test_a_model_is_still_written_by_its_own_rules():
    class Public(BaseModel):
        name: str

    class Private(Public):
        password: str

    class Session(BaseModel):
        owner: Public
        token: str
        secret: SecretStr
        note: str = Field(exclude=True)

        @field_serializer("token", when_used="json")
        def mask(self, token):
            return "masked"

    session = Session(owner=Private(name="ada", password="p"), token="t", secret="s", note="n")
    assert strict_json(await sent(session)) == session.model_dump(mode="json")


@packed
async def test_an_iterator_is_not_used_up_wherever_it_is(pack):
    rows = iter([1, 2])
    assert "list_iterator" in await sent(pack(rows))
    assert list(rows) == [1, 2]


async def test_an_iterable_field_is_not_used_up():
    assert "rows" in strict_json(await sent(model := Rows(rows=[1, 2])))
    assert list(model.rows) == [1, 2]


@packed
@pytest.mark.parametrize("nan", [float("nan"), np.float32("nan")])
async def test_nan_stays_visible_wherever_it_is(nan, pack):
    assert '"NaN"' in await sent(pack(nan))


Fit = namedtuple("Fit", "slope error")
Colour = enum.Enum("Colour", "RED GREEN")
Unit = enum.Enum("Unit", {"METRE": "m"})


@pytest.mark.parametrize("pack", [lambda value: {"Held": value}, lambda value: Holder(held=value)])
@pytest.mark.parametrize(
    ("value", "read"),
    [
        (Fit(2.1, 0.03), {"slope": 2.1, "error": 0.03}),
        ([*pd.DataFrame({"a": ["x"]}).itertuples()], [{"Index": 0, "a": "x"}]),
        ([Colour.RED, Unit.METRE], ["RED (1)", "m"]),
        (dict.fromkeys(range(3000)).keys(), [*range(3000)]),
        ({"a": 1}.items(), [["a", 1]]),
        (MappingProxyType({Colour.GREEN: 1}), {"GREEN (2)": 1}),
        ([timedelta(days=400), timedelta(hours=-1)], ["400 days, 0:00:00", "-1:00:00"]),
        (np.float32(0.1), 0.1),
        (np.array([[0.1, 0.2]], "f4"), [[0.1, 0.2]]),
        (np.array(["2020-01-31", "NaT"], "M8[D]"), ["2020-01-31", "NaT"]),
        (np.timedelta64(90, "m"), "1:30:00"),
    ],
)
async def test_common_values_keep_their_meaning(value, read, pack):
    assert strict_json(await sent(pack(value))) == {"Held": read}


async def test_a_models_own_form_for_a_duration_stands():
    class Lap(BaseModel):
        took: timedelta

        @field_serializer("took")
        def seconds(self, took):
            return took.total_seconds()

    assert await sent(Lap(took=timedelta(minutes=1))) == '{"took":60.0}'


async def test_a_named_tuple_that_holds_a_table_keeps_its_names():
    read = strict_json(await sent(Fit(pd.DataFrame({"name": ["Ada"]}), 3)))
    assert "Ada" in read["slope"] and read["error"] == 3


@pytest.mark.parametrize(
    ("query", "read"), [("select 1 a, 2 b", {"a": 1, "b": 2}), ("select 1 a, 2 a", [["a", 1], ["a", 2]])]
)
async def test_database_rows_are_read_by_name_and_a_cursor_is_left_alone(query, read):
    with closing(sqlite3.connect(":memory:")) as db:
        db.row_factory = sqlite3.Row
        cursor = db.execute(query)
        assert "Cursor: not read" in await sent(cursor)
        assert strict_json(await sent(cursor.fetchall())) == [read]


@pytest.mark.parametrize("rows", [(n for n in [1]), map(int, "1"), zip([1], strict=True)])
async def test_the_model_is_told_why_it_has_no_items(rows):
    assert "should return a list" in await sent(rows)
    assert len([*rows]) == 1


async def test_a_plotly_figure_is_read_as_its_titles_and_points():
    text = await sent(px.bar(pd.DataFrame({"g": ["a", "b"], "v": [10.5, 20]}), x="g", y="v", title="Sales"))
    assert "Title: Sales" in text and 'bar\n  x: ["a","b"]\n  y: [10.5,20.0]' in text
    text = await sent(px.line(y=np.arange(100_000)))
    assert "y (first 60 of 100,000): [0,1," in text and len(text) < 1_000


async def test_long_cells_get_the_room_that_a_table_has_left():
    assert "x" * 500 in await sent(pd.DataFrame({"text": ["x" * 500]}))
    text = await sent(pd.DataFrame({"text": ["x" * 5000] * 10, "n": range(10)}))
    assert text.count("x" * 700 + "… (5,000 characters)") == 10 and len(text) < 8_200
