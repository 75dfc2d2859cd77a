import enum
import functools
import json
import math
from datetime import date
from typing import Annotated

import pytest
from pydantic import BaseModel, BeforeValidator, Field

from cellside import tool
from tests.support.chats import paused, results_sent, run_one, settled

SECRET = "hunter2-hunter2"


class Login(BaseModel):
    host: str = "db"
    password: str = SECRET
    patience: float = math.inf


LOGIN, HEADERS = Login(), {"Authorization": SECRET}


def connect(
    login: Login = LOGIN,
    api_key: str = SECRET,
    headers: dict = HEADERS,
    dsn: str = f"postgres://me:{SECRET}@db",
    keyword: str = "owl",
):
    return api_key == login.password == SECRET


SCHEMA = {"properties": {"api_key": {"default": SECRET}, "keyword": {"default": "owl"}}}


@pytest.mark.parametrize("parameters", [None, SCHEMA])
async def test_a_secret_default_reaches_the_function_and_nothing_else(parameters, tmp_path):
    chat, call = await paused(tool(connect, parameters=parameters, needs_approval=True))
    call.respond_to_approval(True, args={"keyword": "wren"})
    await chat.wait()
    chat.save(tmp_path / "thread.json")
    request = chat.model.requests[-1]
    assert chat.messages[-1].tool_calls[0].result is True
    assert "wren" in results_sent(chat)[0]
    assert SECRET not in json.dumps([request.tools, request.messages])
    assert SECRET not in (tmp_path / "thread.json").read_text()
    assert request.tools[0]["function"]["parameters"]["properties"]["keyword"]["default"] == "owl"


async def test_a_secret_from_a_factory_is_not_shown():
    def fetch(token: str = Field(default_factory=lambda: SECRET)):
        return token == SECRET

    call = await run_one(fetch)
    assert (call.result, call.input) == (True, {"token": "*" * 10})


async def test_a_key_that_the_model_wrote_is_still_shown():
    assert (await run_one(connect, api_key="mine")).input["api_key"] == "mine"


@pytest.mark.parametrize("parameters", [None, {"properties": {"default": {"default": math.inf}}}])
async def test_a_default_that_json_cannot_hold_is_left_out_but_applied(parameters):
    def clip(default: float = math.inf, fill=math.nan, span=(0, math.inf), login: Login | None = None):
        return default

    declared = tool(clip, parameters=parameters)
    json.dumps(declared.spec(), allow_nan=False)
    assert "default" not in declared.spec()["function"]["parameters"]["properties"].get("span", {})
    assert (await run_one(declared)).result == math.inf


def test_the_numbers_of_an_enum_are_named():
    class Level(enum.Enum):
        """How loud."""

        LOW = enum.auto()
        HIGH = enum.auto()

    def alarm(levels: list[Level], other: Level = Level.LOW): ...

    level = tool(alarm).spec()["function"]["parameters"]["$defs"]["Level"]
    assert level["description"] == "How loud.\n1 = LOW, 2 = HIGH"


@pytest.mark.parametrize(
    ("default", "is_masked"),
    [("reports/quarterly_2024.csv", False), ("price", False), ("sk-abc", True), ("a1b2c3d4e5f6a7b8c9", True)],
)
async def test_a_key_is_masked_only_if_it_looks_like_a_credential(default, is_masked):
    call = await run_one(tool(lambda key=default: key, name="get"))
    assert (call.result, call.input) == (default, {"key": "*" * 10 if is_masked else default})


async def test_what_the_model_wrote_under_another_name_is_never_masked():
    class Job(BaseModel, populate_by_name=True):
        api_key: str = Field(SECRET, alias="apiKey")

    call = await run_one(tool(lambda api_key: 1, name="job", parameters=Job), api_key="theirs")
    assert call.input == {"apiKey": "theirs"}


async def test_a_mask_that_is_handed_back_does_not_run():
    chat, call = await paused(tool(connect, needs_approval=True))
    call.respond_to_approval(True, args={**call.input, "keyword": "wren"})
    assert (await settled(chat)).result is True


async def test_a_dates_own_validator_may_read_digits():
    def on(day: Annotated[date, BeforeValidator(lambda text: f"{text[:4]}-{text[4:6]}-{text[6:]}")]):
        return day

    assert (await run_one(on, day="20240131")).result == date(2024, 1, 31)


async def test_given_parameters_leave_room_for_a_decorator_and_for_names_that_they_allow():
    def query(db, sql):
        return db + sql

    injected = functools.wraps(query)(lambda **values: query("db:", **values))
    assert (await run_one(tool(injected, parameters={"properties": {"sql": {}}}), sql="x")).result == "db:x"
    add = tool(lambda a=0, b=0: a + b, name="add", parameters={"additionalProperties": {"type": "integer"}})
    assert (await run_one(add, a=1, b=2)).result == 3
