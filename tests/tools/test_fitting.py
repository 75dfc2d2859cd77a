"""Partials, wrapped tools and `parameters=`: the model sets only what it is offered."""

import functools
from functools import partial
from typing import Annotated

import pytest
from pydantic import BaseModel, ConfigDict, Field

from cellside import Toolkit, agent_tool, human_tool, stub_tool, tool, ui
from tests.support.chats import paused, run_one

SQL = {"properties": {"sql": {"type": "string", "maxLength": 5}}}
BOTH = {"properties": {**SQL["properties"], "conn": {"default": "main"}}, "required": ["sql", "conn"]}


class Query(BaseModel):
    model_config = ConfigDict(extra="allow")
    sql: str


def query(sql, conn="main", admin=False, **more):
    return sql, conn, admin, more


def properties(declared):
    return list(declared.spec()["function"]["parameters"]["properties"])


@pytest.mark.parametrize("parameters", [SQL, BOTH, Query, {"allOf": [SQL]}])
@pytest.mark.parametrize("name", ["conn", "admin", "region"])
async def test_the_model_cannot_set_what_is_bound_or_undeclared(parameters, name):
    declared = tool(partial(query, conn="readonly", region="eu"), parameters=parameters)
    assert name not in properties(declared)
    refused = await run_one(declared, sql="x", **{name: "mine"})
    assert f"{name}: There is no such parameter" in refused.model_content
    call = await run_one(declared, sql="x", limit=1)
    assert call.result == ("x", "readonly", False, {"region": "eu", "limit": 1})


async def test_the_same_holds_for_an_override_a_copy_and_a_decorators_own_parameter():
    @functools.wraps(lambda sql: sql)
    def wrapper(*args, admin=False, **keywords): ...

    kit = Toolkit(tool(lambda sql: sql, name="query", parameters=SQL))
    kit.override("query", query)
    for declared in kit["query"], tool(tool(query), parameters=SQL), tool(wrapper, name="w", parameters=SQL):
        assert (await run_one(declared, sql="x")).done
        assert "no such parameter" in (await run_one(declared, sql="x", admin=True)).model_content


@pytest.mark.parametrize("parameters", [None, BOTH])
async def test_a_partial_of_a_tool_keeps_every_option(parameters):
    @tool(
        name="ask_db",
        description="Ask.",
        parameters=parameters,
        to_model_output=lambda call: "redacted",
        render=lambda call: ui.Text("Drawn"),
        provider_options={"strict": False},
    )
    def run(conn: str, sql: Annotated[str, Field(max_length=5)]):
        return conn

    for bound in partial(run, conn="readonly"), partial(run, "readonly"):
        declared = tool(bound)
        spec = declared.spec()
        assert (declared.name, spec["function"]["description"], spec["strict"]) == ("ask_db", "Ask.", False)
        assert properties(declared) == ["sql"]
        call = await run_one(declared, sql="x")
        assert (call.result, call.model_content) == ("readonly", "redacted")
        assert "Drawn" in str(call.card.nodes)
        assert (await run_one(declared, sql="too long")).is_error
        assert (await run_one(declared, sql="x", conn="main")).is_error


async def test_a_partial_of_a_human_tool_still_asks_a_person():
    @human_tool
    def ask(question: str, language: str) -> int: ...

    _, call = await paused(tool(partial(ask, language="en")), question="How many?")
    assert call.form == {"type": "integer"}


@pytest.mark.parametrize(
    ("wrapped", "fix"),
    [
        (partial(tool(query, parameters=Query), sql="x"), "'sql' is bound.*parameters= without it"),
        (partial(stub_tool(query), conn="x"), "no body to wrap"),
        (partial(agent_tool("helper", "Helps."), task="x"), "no body to wrap"),
        (functools.wraps(human_tool(query))(lambda **keywords: None), "no body to wrap"),
    ],
)
def test_what_cannot_be_inherited_is_refused(wrapped, fix):
    with pytest.raises(TypeError, match=fix):
        tool(wrapped)


async def test_a_function_gets_the_whole_model_however_it_was_declared():
    def annotated(q: Query, retries: int = 0):
        return q

    class Database:
        @tool(parameters=Query)
        def run(self, q: Query):
            return q

    kit = Toolkit(tool(query, parameters=Query))
    kit.override("query", lambda q: q)
    for declared in (
        tool(lambda q: q, name="bare", parameters=Query),
        tool(tool(annotated), parameters=Query),
        tool(partial(tool(annotated, parameters=Query), retries=1)),
        Database().run,
        kit["query"],
    ):
        assert (await run_one(declared, sql="x")).result == Query(sql="x")


@pytest.mark.parametrize(
    ("function", "parameters", "fix"),
    [
        (lambda *numbers: 0, None, r"\*numbers. Take a list"),
        (lambda *args, **keywords: 0, None, "functools.wraps"),
        (lambda sql, conn: 0, SQL, r"must take \(sql\).*'conn'"),
        (lambda: 0, Query, "one parameter annotated Query"),
    ],
)
def test_what_could_never_be_called_fails_at_declaration(function, parameters, fix):
    with pytest.raises(TypeError, match=f"'f'.*{fix}"):
        tool(function, name="f", parameters=parameters)
