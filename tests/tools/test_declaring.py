import enum
import functools
import inspect
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from cellside import ToolContext, external_tool, human_tool, provider_tool, stub_tool, tool, ui
from cellside.models import ExternalCall, Source
from tests.support.chats import offered, paused, results_sent, run_one, scripted, use


class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"


class Address(BaseModel):
    city: str
    floor: int = 0


async def spec_sent(function):
    chat = scripted("Hi", tools=[function])
    await chat.ask("Go")
    return chat.model.requests[0].tools[0]


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    city: Where to look.",
        "Parameters\n----------\ncity : str\n    Where to look.",
        ":param city: Where to look.",
    ],
    ids=["google", "numpy", "rest"],
)
async def test_the_schema_comes_from_hints_and_the_docstring(section):
    def weather(city: str, unit: Literal["C", "F"] = "C", days: Annotated[int, Field(ge=1)] = 1): ...

    weather.__doc__ = f"Get the weather.\n\n{section}"
    assert (await spec_sent(weather))["function"] == {
        "name": "weather",
        "description": "Get the weather.",
        "parameters": {
            "type": "object",
            "additionalProperties": False,
            "required": ["city"],
            "properties": {
                "city": {"type": "string", "description": "Where to look."},
                "unit": {"type": "string", "enum": ["C", "F"], "default": "C"},
                "days": {"type": "integer", "minimum": 1, "default": 1},
            },
        },
    }


async def test_a_json_schema_validates_and_supplies_defaults():
    schema = {"properties": {"n": {"type": "integer"}, "by": {"default": 2}}, "required": ["n"]}
    scale = tool(lambda n, by: n * by, name="scale", parameters=schema)
    assert (await run_one(scale, n=4)).result == 8
    assert "'x' is not of type 'integer'" in (await run_one(scale, n="x")).model_content
    with pytest.raises(ValueError, match=r"scale.*not a valid JSON Schema"):
        tool(lambda n: n, name="scale", parameters={"properties": {"n": {"type": "whole"}}})


async def test_a_pydantic_model_arrives_whole_or_as_its_fields():
    @tool(parameters=Address)
    def whole(address: Address):
        return address

    @tool(parameters=Address)
    def fields(city, floor):
        return city, floor

    assert (await run_one(whole, city="Oslo")).result == Address(city="Oslo")
    assert (await run_one(fields, city="Oslo")).result == ("Oslo", 0)


def double(n: int, /):
    return 2 * n


class Doubler:
    def __call__(self, n: int):
        return 2 * n

    def method(self, n: "int"):
        return 2 * n


@dataclass
class Point:
    n: int


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (double, 6),
        (Doubler(), 6),
        (Doubler().method, 6),
        (functools.cache(double), 6),
        (functools.partial(lambda n, by: n * by, by=2), 6),
        (Point, Point(3)),
    ],
)
async def test_any_ordinary_callable_works(function, expected):
    declared = tool(function, name="f")
    assert list(declared.spec()["function"]["parameters"]["properties"]) == ["n"]
    assert (await run_one(declared, n=3)).result == expected


async def test_odd_parameters_get_a_correct_schema():
    def f(_x: int, b=5, *args, model_config: str = "m", **kw):
        return _x, b, model_config

    properties = (await spec_sent(f))["function"]["parameters"]["properties"]
    assert {name: spec["type"] for name, spec in properties.items()} == {
        "_x": "integer",
        "b": "number",
        "model_config": "string",
    }
    assert (await run_one(f, _x=1)).result == (1, 5, "m")


def test_what_cannot_be_described_fails_at_declaration():
    def query(sql: str, db: sqlite3.Connection): ...

    with pytest.raises(TypeError, match=r"'query'.*'db'.*functools.partial"):
        tool(query)


@pytest.mark.parametrize("name", ["has space", "größe", "x" * 65, "<lambda>", "name\n"])
def test_a_name_that_providers_refuse_fails_at_declaration(name):
    with pytest.raises(ValueError, match="name="):
        tool(double, name=name)


@pytest.mark.parametrize(
    "options",
    [
        {"need_approval": True},
        {"needs_approval": "yes"},
        {"needs_approval": None},
        {"executor": "process"},
        {"timeout": 0},
        {"display": "wide"},
        {"render_text": "Working"},
        {"to_model_output": "text"},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises((TypeError, ValueError), match=f"'double'.*{next(iter(options))}="):
        tool(double, **options)


async def test_the_function_gets_real_values_with_defaults():
    def book(day: date, size: Size, to: Address, note: str = "none"):
        return day, size, to, note

    call = await run_one(book, day="2026-02-03", size="large", to={"city": "Oslo"})
    assert call.result == (date(2026, 2, 3), Size.LARGE, Address(city="Oslo"), "none")
    assert tuple(call.args.values()) == call.result


async def test_an_iterable_parameter_is_not_used_up_before_the_tool_runs():
    def total(numbers: Iterable[int], rows: list[Iterable[int]]):
        return sum(numbers), [sum(row) for row in rows]

    assert (await run_one(total, numbers=[1, 2], rows=[[3, 4]])).result == (3, [7])
    assert "Invalid arguments" in (await run_one(total, numbers=["x"], rows=[])).model_content


async def test_a_default_is_the_object_itself_as_in_a_plain_call():
    basket = []

    def add(item: str, to: list[str] = basket):
        to.append(item)

    await run_one(add, item="egg")
    assert basket == ["egg"]
    assert tool(add).spec()["function"]["parameters"]["properties"]["to"]["default"] == ["egg"]


async def test_the_context_is_hidden_from_the_model():
    def work(ctx: ToolContext, n: int):
        return isinstance(ctx, ToolContext)

    assert list((await spec_sent(work))["function"]["parameters"]["properties"]) == ["n"]
    assert (await run_one(work, n=1)).result is True


def test_a_decorated_function_stays_callable():
    assert tool(double)(4) == 8
    assert inspect.signature(tool(double)) == inspect.signature(double)


@pytest.mark.parametrize(
    "wrap", [lambda f: f, lambda f: functools.partial(f, folder="out")], ids=["renamed", "partial"]
)
async def test_a_tool_made_from_a_gated_tool_keeps_the_gate(wrap):
    @tool(needs_approval=True, executor="thread")
    def erase(name: str, folder: str = "."): ...

    _, call = await paused(tool(wrap(erase), name="remove"), name="a")
    assert call.approval.is_open
    assert call.kind == "backend"
    assert (await run_one(tool(wrap(erase), name="remove", needs_approval=False), name="a")).done


async def test_a_renamed_human_tool_still_asks_a_person():
    @human_tool
    def pick() -> int: ...

    _, call = await paused(tool(pick, name="choose"))
    assert call.form == {"type": "integer"}
    with pytest.raises(TypeError, match="no body"):
        pick()


async def test_a_stub_is_offered_only_once_it_is_bound():
    @stub_tool
    def later(n: int): ...

    with pytest.raises(RuntimeError, match="override"):
        later(1)
    chat = scripted(use("later", n=1), "No", use("later", n=1), "Yes", tools=[later])
    assert (await chat.ask("Go")).tool_calls[0].is_error
    assert offered(chat) == []
    chat.tools.override("later", lambda n: n + 1)
    assert (await chat.ask("Go")).tool_calls[0].result == 2
    assert offered(chat) == ["later"]


async def test_an_external_tool_only_draws():
    search = external_tool("search", render=lambda call: ui.Text(f"Found {call.result}"))
    chat = scripted([ExternalCall("1", "search", {"q": "x"}, "it"), "Done"], tools=[search])
    reply = await chat.ask("Go")
    assert offered(chat) == []
    assert "Found it" in str(reply.tool_calls[0].card.nodes)


async def test_provider_specs_and_options_pass_through():
    spec = {"type": "web_search_20250305", "name": "web_search", "max_uses": 2}
    cached = tool(double, name="zeta", provider_options={"cache_control": {"type": "ephemeral"}})
    turn = [ExternalCall("1", "web_search", {"query": "x"}, "hits"), "Yes", Source("https://example.org")]
    chat = scripted(turn, tools=[provider_tool(spec), cached])
    reply = await chat.ask("Go")
    function, provider = chat.model.requests[0].tools
    assert (provider, function["cache_control"]) == (spec, {"type": "ephemeral"})
    assert [part.type for part in reply.parts] == ["tool-call", "text", "source"]
    assert len(chat.model.requests) == 1


async def test_a_model_that_wants_a_provider_tool_run_here_is_told_no():
    chat = scripted(use("bash"), "Done", tools=[provider_tool({"type": "bash_20250124", "name": "bash"})])
    await chat.ask("Go")
    [result] = results_sent(chat)
    assert "no body that can run here" in result
