import enum
import json
import math

import pytest
from pydantic import BaseModel, Field

from cellside import tool
from tests.support.chats import paused, results_sent, run_one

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
