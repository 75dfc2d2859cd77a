import asyncio
import itertools
import sys
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from ipywidgets import IntSlider, Password, VBox
from matplotlib import pyplot
from matplotlib.figure import Figure
from pydantic import BaseModel

from cellside import ToolResult, tool
from tests.support.chats import Mirror, results_sent, run_one, scripted, strict_json, use


def returning(value, **options):
    return tool(lambda: value, name="get", **options)


class Reading(BaseModel):
    level: float


@pytest.mark.parametrize(("value", "text"), [(None, "null"), (False, "false"), (0, "0"), ("", "")])
async def test_empty_values_are_results(value, text):
    call = await run_one(returning(value))
    assert (call.done, call.has_result, call.result, call.model_content) == (True, True, value, text)


async def test_other_values_go_as_json_and_python_keeps_the_object():
    value = {"day": date(2026, 1, 2), "n": np.int64(3), "v": np.array([1.5]), "é": (1,)}
    call = await run_one(returning(value))
    assert call.result is value
    assert strict_json(call.model_content) == {"day": "2026-01-02", "n": 3, "v": [1.5], "é": [1]}


@pytest.mark.parametrize(
    ("value", "word"),
    [
        (float("nan"), "NaN"),
        ({"top": [float("inf")]}, "Infinity"),
        (np.float32("nan"), "NaN"),
        (Reading(level=float("-inf")), "-Infinity"),
    ],
)
async def test_nan_and_infinity_stay_visible_in_strict_json(value, word):
    chat = scripted(use("get"), "Done", tools=[returning(value)])
    view = Mirror(chat)
    [call] = (await chat.ask("Go")).tool_calls
    assert word in str(strict_json(call.model_content))
    assert word in call.preview
    view.check()


def looped():
    outer = []
    outer.append([outer])
    return outer


class Hostile:
    def __repr__(self):
        raise RuntimeError("no repr")

    def __getattr__(self, name):
        raise RuntimeError("no attributes")


@pytest.mark.parametrize(
    "make",
    [looped, Hostile, itertools.count, lambda: b"\xff", lambda: "\ud800", lambda: 10**5000],
    ids=["loop", "hostile", "endless", "bytes", "surrogate", "huge"],
)
async def test_a_value_that_is_hard_to_read_is_still_a_result(make):
    call = await run_one(tool(lambda: make(), name="get"))
    assert call.done
    assert call.model_content


async def test_an_iterator_inside_a_result_is_not_used_up():
    call = await run_one(returning({"rows": iter([1, 2])}))
    assert list(call.result["rows"]) == [1, 2]


@pytest.mark.parametrize("library", [pd, pl])
async def test_a_million_rows_are_a_summary_and_a_paged_table(library):
    frame = library.DataFrame({"n": np.arange(1_000_000)})
    call = await run_one(returning(frame))
    assert call.result is frame
    assert "1,000,000" in call.model_content
    assert len(call.model_content) < 2_000
    assert [node["$type"] for node in call.card.nodes] == ["Table"]
    assert len(str(call.card.nodes)) < 20_000


@pytest.mark.parametrize(("size", "is_cut"), [(32_000, False), (32_001, True), (5_000_000, True)])
async def test_a_long_result_is_cut_for_the_model_alone(size, is_cut):
    call = await run_one(returning("x" * size))
    assert len(call.result) == size
    assert call.model_content.count("x") == 32_000
    assert ("Cut" in call.model_content) == is_cut
    assert len(call.preview) < 33_000


async def test_a_figure_goes_as_an_image():
    figure = Figure()
    figure.subplots().plot([1, 2])
    call = await run_one(returning(figure))
    assert call.model_content[-1]["image_url"]["url"].startswith("data:image/png;base64,iVBOR")
    assert call.card.nodes[0]["media_type"] == "image/png"


async def test_a_widget_is_described_without_its_secrets():
    box = VBox([IntSlider(7, description="Bins"), Password("hunter2", description="Key")])
    call = await run_one(returning(box))
    assert "'Bins' = 7" in call.model_content
    assert "hunter2" not in call.model_content
    assert call.card.nodes == [{"$type": "Widget", "model_id": box.model_id}]


async def test_model_content_beats_the_converter_which_beats_the_value():
    def convert(call):
        return f"converted {call.result}"

    explicit = returning(ToolResult(1, model_content="explicit"), to_model_output=convert)
    failed = returning(ToolResult("bad", is_error=True), to_model_output=convert)
    assert (await run_one(explicit)).model_content == "explicit"
    assert (await run_one(returning(1, to_model_output=convert))).model_content == "converted 1"
    assert (await run_one(failed)).model_content == "Error: bad"


async def test_a_converter_that_raises_warns_and_falls_back():
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        call = await run_one(returning(5, to_model_output=lambda call: 1 / 0))
    assert (call.done, call.model_content) == (True, "5")


async def test_what_was_sent_is_reused_whatever_changes_later():
    value = [1]
    image = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]
    picture = tool(lambda: ToolResult(None, model_content=image), name="picture")
    chat = scripted([use("get"), use("picture")], "Done", "Again", tools=[returning(value), picture])
    await chat.ask("Go")
    value.append(2)
    image[0]["image_url"]["url"] = "changed by the tool"
    results_sent(chat)[1][0]["image_url"]["url"] = "changed by the model"
    await chat.ask("More")
    text, [piece] = results_sent(chat)
    assert (text, piece["image_url"]["url"]) == ("[1]", "data:image/png;base64,AAAA")


async def test_an_artifact_is_for_the_view_alone():
    call = await run_one(returning(ToolResult("ok", artifact=pd.DataFrame({"private": [1]}))))
    assert (call.result, call.model_content) == ("ok", "ok")
    assert "private" in str(call.card.nodes)


def recurse():
    return recurse()


def fail():
    raise KeyError("mass")


async def cancel_itself():
    raise asyncio.CancelledError


@pytest.mark.parametrize("executor", [None, "thread"])
@pytest.mark.parametrize(
    ("body", "summary"),
    [
        (fail, "KeyError: 'mass'"),
        (lambda: sys.exit(3), "SystemExit: 3"),
        (recurse, "RecursionError"),
        (lambda: next(iter([])), "StopIteration"),
        (cancel_itself, "CancelledError"),
    ],
)
async def test_the_person_gets_the_traceback_and_the_model_type_and_message(body, summary, executor):
    call = await run_one(tool(body, name="body", executor=executor))
    assert (call.status, call.is_error, call.done) == ("complete", True, False)
    assert summary in call.model_content
    assert "Traceback" not in call.model_content
    assert "test_results.py" in call.traceback
    assert "src/cellside" not in call.traceback


@pytest.mark.parametrize(("rows", "read"), [(12, 12), (60, 60), (61, 10)])
async def test_the_model_reads_a_short_table_whole(rows, read):
    def totals():
        return pd.DataFrame({"month": [f"month {number}" for number in range(rows)]})

    assert (await run_one(totals)).model_content.count("\nmonth ") == read


def kinds(nodes):
    return [kind for node in nodes for kind in (node["$type"], *kinds(node.get("children", ())))]


@pytest.mark.parametrize(
    "pack",
    [
        lambda fig, ax: (fig, ax),
        lambda fig, ax: (fig, "Done"),
        lambda fig, ax: {"n": 1, "plot": ax},
        lambda fig, ax: {"plots": [fig]},
        lambda fig, ax: [{"plot": fig}],
        lambda fig, ax: {"inner": {"plot": fig}},
    ],
)
async def test_a_figure_among_other_values_is_shown_and_read_once(pack):
    def plot():
        return pack(*pyplot.subplots())

    call = await run_one(plot)
    assert kinds([*call.output.values(), *(call.card.nodes if call.card else ())]).count("Display") == 1
    assert [piece["type"] for piece in call.model_content] == ["text", "image_url"]


async def test_a_dict_that_holds_a_table_shows_it_and_is_still_json_for_the_model():
    call = await run_one(returning({"rows": 2, "top": pd.DataFrame({"name": ["Ada", "Bo"]})}))
    assert kinds(call.card.nodes) == ["Row", "Fact", "Caption", "Table"]
    assert (read := strict_json(call.model_content))["rows"] == 2 and "Ada" in read["top"]


@pytest.mark.parametrize(
    ("value", "read"),
    [
        (pd.Series([*map(str, range(500)), None], dtype="string").unique(), [*map(str, range(500)), None]),
        (pd.DataFrame({"a": [], "b": []}).columns, ["a", "b"]),
        (pd.to_datetime(["2024-01-31", None]), ["2024-01-31T00:00:00", None]),
        ({"latest": pd.NaT}, {"latest": None}),
    ],
)
async def test_what_pandas_gives_besides_frames_is_read_whole(value, read):
    assert strict_json((await run_one(returning(value))).model_content) == read


async def test_a_styled_table_is_read_as_it_is_shown():
    styled = pd.DataFrame({"share": [0.25], "secret": ["s3"]}).style.format("{:.0%}", "share")
    content = (await run_one(returning(styled.hide(["secret"], axis=1)))).model_content
    assert "25%" in content and "s3" not in content
