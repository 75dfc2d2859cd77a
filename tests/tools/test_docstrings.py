from dataclasses import dataclass
from functools import partial
from typing import Annotated

import pytest
from pydantic import Field

from cellside import ToolContext, tool


def described(function, **options):
    spec = tool(function, **options).spec()["function"]
    properties = spec["parameters"]["properties"].items()
    return spec["description"], {name: p["description"] for name, p in properties if "description" in p}


@pytest.mark.parametrize(
    ("text", "left", "moved"),
    [
        ("Args:\n    x: Far\n        east.\n\nAsk first.", "Ask first.", {"x": "Far\neast."}),
        (
            "Args:\n    x (float): East.\n\nReturns:\n    Kelvin.\n\nNote:\n    Slow.\n\nExamples:\n    f(1)",
            "Returns:\n    Kelvin.\n\nNote:\n    Slow.\n\nExamples:\n    f(1)",
            {"x": "East."},
        ),
        (
            ":param x: East.\n:returns: Kelvin.\n\nAsk first.",
            ":returns: Kelvin.\n\nAsk first.",
            {"x": "East."},
        ),
        (":param x: East.\n\nAsk first.", "Ask first.", {"x": "East."}),
        (
            "Parameters\n----------\nx, y : float\n    In km.\n\nNotes\n-----\nSlow.",
            "Notes\n-----\nSlow.",
            {"x": "In km.", "y": "In km. (float)"},
        ),
        (
            'Parameters\n----------\nx : float, in metres\n    East.\ny : {"a","b"}, default "a"',
            "",
            {"x": "East. (float, in metres)", "y": '({"a","b"}, default "a")'},
        ),
        ("Parameters:\n- x (float): East.\n- `y`: North.", "", {"x": "East.", "y": "North."}),
        (
            "Args:\n    x: East.\n    z: Gone.\n    y - north",
            "Args:\n    z: Gone.\n    y - north",
            {"x": "East."},
        ),
        ("select * where id =\n:id\n\n:param: x\n::", "select * where id =\n:id\n\n:param: x\n::", {}),
    ],
)
def test_what_is_not_moved_to_a_parameter_stays_in_the_description(text, left, moved):
    def f(x: float, y=None): ...

    f.__doc__ = f"Measure.\n\n{text}"
    assert described(f) == (f"Measure.\n\n{left}".strip(), moved)


def test_hidden_parameters_go_unmentioned_and_given_ones_keep_their_entries():
    def query(sql: str, conn: str, ctx: ToolContext):
        """Query.

        Args:
            sql: One statement.
            conn: Which database.
            ctx: For progress.
        """

    bound = partial(query, conn="readonly")
    assert described(bound) == ("Query.", {"sql": "One statement."})
    given = described(bound, parameters={"properties": {"sql": {}}})
    assert given == ("Query.\n\nArgs:\n    sql: One statement.", {})


def test_a_callable_object_is_described_by_its_class_and_its_call():
    class Search:
        """Search the wiki."""

        def __call__(self, text: Annotated[str, Field(description="Keywords.")]):
            """Args:
            text: In English.
            """

    @dataclass
    class Client:
        key: str = "sk-1234"

        def __call__(self): ...

    assert described(Search()) == ("Search the wiki.", {"text": "Keywords.\nIn English."})
    assert described(Client()) == ("", {})
