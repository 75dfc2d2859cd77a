import asyncio
import json
from datetime import date, datetime, time
from typing import Literal

import pytest
from pydantic import BaseModel

from cellside import tool, ui
from cellside.models import ToolCallDelta
from tests.support.chats import opened, results_sent, run_one, scripted, until, use


def add(a: float = 1, b: float = 2):
    return a + b


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ({"tool": "add", "args": '{"a": 5'}, "not a valid JSON object"),
        ({"tool": "add", "args": "{'a': 5}"}, "not a valid JSON object"),
        ({"tool": "add", "args": '{"a": 5}{"a": 6}'}, "not a valid JSON object"),
        ({"tool": "add", "args": "[1]"}, "not a valid JSON object"),
        ({"tool": "add", "args": '{"a": NaN}'}, "not a valid JSON object"),
        ({"tool": "add", "args": '{"a": ' + "[" * 5000 + "]" * 5000 + "}"}, "not a valid JSON object"),
        (use("add", a="five"), "a: Input should be a valid number"),
        (use("add", c=1), "c: Extra inputs"),
        (use("sum.total"), "no tool named 'sum.total'. Available tools: add"),
    ],
    ids=lambda value: str(value)[-24:],
)
async def test_a_bad_call_never_runs_and_the_model_can_retry(call, advice):
    chat = scripted(call, use("add", a=5), "Done", tools=[add])
    bad, good = (await chat.ask("Go")).tool_calls
    assert (bad.status, bad.is_error, bad.timing) == ("complete", True, None)
    assert advice in results_sent(chat)[0]
    assert good.result == 7


class Stay(BaseModel):
    nights: list[date]


def book(
    at: datetime | None = None,
    day: date | Literal["today"] = "today",
    slot: tuple[int, time] | None = None,
    stay: Stay | None = None,
    prices: dict[date, int] | None = None,
    year: int | date = 2030,
):
    return at, year


@pytest.mark.parametrize(
    ("args", "path"),
    [
        ({"at": "2024"}, "at"),
        ({"at": 1.5}, "at"),
        ({"day": "20240101"}, "day"),
        ({"slot": [9, 9]}, "slot.1"),
        ({"stay": {"nights": ["2024-01-01", 0]}}, "stay.nights.1"),
        ({"stay": '{"nights": [0]}'}, "stay.nights.0"),
        ({"prices": {"0": 1}}, "prices.0"),
    ],
    ids=str,
)
async def test_a_number_is_never_read_as_a_unix_time(args, path):
    assert f"book: {path}: Write this in ISO 8601" in (await run_one(book, **args)).model_content


async def test_numbers_beside_dates_pass():
    call = await run_one(book, at="2024-01-01", slot=[9, "09:00"], prices={"2024-01-01": 5}, year=2024)
    assert call.result == (datetime(2024, 1, 1), 2024)


async def test_null_means_the_default_and_json_text_its_value():
    def top(columns: list[str], n: int = 5, limit: int | None = 3, note: str = ""):
        return columns, n, limit, note

    assert (await run_one(top, columns='["a"]', n=None, limit=None, note="[1]")).result == (
        ["a"],
        5,
        None,
        "[1]",
    )
    for columns in None, "[a]":
        assert "columns: Input should be a valid" in (await run_one(top, columns=columns)).model_content


async def test_empty_text_means_no_arguments():
    chat = scripted({"tool": "add", "args": ""}, "Done", tools=[add])
    assert (await chat.ask("Go")).tool_calls[0].result == 3
    assert chat.model.requests[1].messages[1]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("over", [0, 1])
async def test_arguments_are_limited_to_eight_megabytes(over):
    def measure(text: str):
        return len(text)

    size = 8 * 2**20 - len(json.dumps({"text": ""})) + over
    call = await run_one(measure, text="x" * size)
    assert "limit of 8 MB" in call.model_content if over else call.result == size


async def test_a_call_cut_off_by_anothers_size_does_not_run_on_its_defaults():
    turn = [ToolCallDelta(0, "add"), ToolCallDelta(1, "add", " " * (8 * 2**20 + 1))]
    chat = scripted([*turn, ToolCallDelta(0, args_text='{"a": 5}')], "Done", tools=[add])
    assert [call.is_error for call in (await chat.ask("Go")).tool_calls] == [True, True]


async def test_a_renderer_follows_the_arguments_as_they_stream():
    seen = []

    @tool(render=lambda call: seen.append((call.args, call.args_status)) or ui.Text("…"))
    def trip(city: str, days: int, pace: str = "slow"): ...

    stages = [
        ('{"city": "Os', {"city": "Os"}, {"city": "streaming"}),
        ('lo"', {"city": "Oslo"}, {"city": "complete"}),
        (', "days": 1', {"city": "Oslo", "days": 1}, {"city": "complete", "days": "streaming"}),
        ("2 ", {"city": "Oslo", "days": 12}, {"city": "complete", "days": "complete"}),
    ]

    async def model(request):
        if len(request.messages) > 1:
            return
        for piece, *expected in stages:
            yield ToolCallDelta(0, "trip", piece)
            await until(lambda expected=expected: tuple(expected) in seen)
        yield ToolCallDelta(0, "trip", "}")
        await asyncio.sleep(0)

    await opened(model, tools=[trip]).ask("Go")
    args = {"city": "Oslo", "days": 12, "pace": "slow"}
    assert seen[-1] == (args, dict.fromkeys(args, "complete"))
