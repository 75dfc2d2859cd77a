import enum
import sys
import typing
from datetime import date
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from pydantic import Field

from cellside import human_tool, tool
from tests.support.chats import run_one


class Size(enum.IntEnum):
    SMALL = 1
    LARGE = 2


def schema(function):
    return tool(function).spec()["function"]["parameters"]


async def test_a_default_inside_a_field_makes_the_parameter_optional():
    def f(
        a: Annotated[int, Field(default=5)],
        b: int = Field(5, description="Rows.", ge=1, alias="other"),
        c: int = Field(None),
        d: list[int] = Field(default_factory=list),  # noqa: B008
        e: int = Field(description="Needed."),
    ):
        return a, b, c, d

    assert schema(f)["required"] == ["e"]
    assert schema(f)["properties"]["b"] == {
        "type": "integer",
        "default": 5,
        "description": "Rows.",
        "minimum": 1,
    }
    assert (await run_one(f, e=1)).result == (5, 5, None, [])
    assert (await run_one(f, e=1, b=0)).is_error


def test_a_string_in_annotated_describes_the_parameter():
    def f(a: Annotated[int, "Rows."], b: Annotated[int, "Columns."] | None = None): ...

    assert [spec["description"] for spec in schema(f)["properties"].values()] == ["Rows.", "Columns."]


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="pydantic takes it from 3.12 on")
def test_a_refused_typed_dict_names_the_one_that_works():
    class Row(typing.TypedDict):
        a: int

    def takes(rows: list[Row]): ...

    def gives() -> Row: ...

    for declare in lambda: tool(takes), lambda: human_tool(gives):
        with pytest.raises(TypeError, match=r"typing_extensions\.TypedDict"):
            declare()


@pytest.mark.parametrize(
    ("default", "sent", "expected"),
    [
        (np.float64(0.5), 0.2, 0.2),
        (np.int64(3), "4", 4),
        (np.True_, False, False),
        (0, 0.05, 0.05),
        (0, 3.0, 3),
        (0, 2**60 + 1, 2**60 + 1),
        (date(2020, 1, 1), "2021-02-03", date(2021, 2, 3)),
        (Path("out"), "in", Path("in")),
        (Size.SMALL, 2, Size.LARGE),
        (None, "any", "any"),
        ((6, 4), [1, 2], [1, 2]),
    ],
    ids=repr,
)
async def test_a_default_implies_the_type(default, sent, expected):
    def f(x=default):
        return x

    result = (await run_one(f, x=sent)).result
    assert (result, type(result)) == (expected, type(expected))
    assert (await run_one(f)).result is default


@pytest.mark.parametrize(
    "default", [pd.DataFrame({"a": [1]}), np.mean, len, float, {"a": np.ones(2)}], ids=type
)
async def test_a_default_with_no_json_form_hides_its_parameter(default):
    def f(data=default, n=1, /):
        return data is default, n

    assert list(schema(f)["properties"]) == ["n"]
    assert (await run_one(f, n=2)).result == (True, 2)
    assert (await run_one(f, data="df")).is_error
