import os

import numpy as np
import pandas as pd
import polars as pl
import pytest

from cellside import kernel_tools
from tests.generative.cards import drawn, last_call, run


class Client:
    def __repr__(self):
        pytest.fail("The listing read a repr.")

    def __getattr__(self, name):
        pytest.fail("The listing read an attribute.")


async def test_the_listing_has_no_values():
    key = "sk-very-secret"
    namespace = {
        "os": os,
        "key": key,
        "config": {key: key},
        "client": Client(),
        "grid": np.zeros((2, 3)),
        "df": pd.DataFrame({"user": pd.Categorical([key], ordered=True)}),
        "lazy": pl.LazyFrame({"a": [1]}).map_batches(pytest.fail),
        "_hidden": 1,
    }
    chat = await run(kernel_tools(namespace=namespace)["list_variables"], {})
    assert last_call(chat).model_content.splitlines() == [
        "key: str",
        "config: dict of 1",
        "client: tests.Client",
        "grid: numpy.ndarray, shape (2, 3), float64",
        "df: pandas.DataFrame, 1 rows: user (Enum)",
        "lazy: polars.LazyFrame, a (Int64)",
        "os: module os",
    ]


async def test_code_is_shown_and_runs_only_as_allowed():
    namespace = {}
    tool = kernel_tools(namespace=namespace)["run_python"]
    denied, edited = await run(tool, {"code": "x = 1"}), await run(tool, {"code": "x = 2"})
    await drawn(denied, "Code", text="x = 1", language="python")
    denied.pending[0].respond_to_approval(approved=False)
    await denied.wait()
    assert "x" not in namespace
    edited.pending[0].respond_to_approval(approved=True, args={"code": "x = 3"})
    await edited.wait()
    assert namespace["x"] == 3
    await drawn(edited, "Code", text="x = 3")


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("x = 2\nprint('hello')\n{'x': x * n}", "{'x': 14}\n\nOutput:\nhello"),
        ("'é'; n;  # quiet", "The code ran, and has no last value."),
        ("import asyncio\nawait asyncio.sleep(0)\nawait asyncio.sleep(0, 'late')", "'late'"),
        ("def f():\n    return n\nf()", "7"),
        ("print('before')\n1 / 0", "Error: ZeroDivisionError: division by zero\n\nOutput:\nbefore"),
        ("raise SystemExit(3)", "Error: SystemExit: 3"),
    ],
)
async def test_code_runs_like_a_cell(code, told):
    chat = await run(kernel_tools(namespace={"n": 7}, needs_approval=False)["run_python"], {"code": code})
    assert last_call(chat).model_content == told


async def test_a_last_frame_is_a_table():
    tools = kernel_tools(namespace={"df": pd.DataFrame({"a": [1, 2]})}, needs_approval=False)
    chat = await run(tools["run_python"], {"code": "df"})
    await drawn(chat, "Table", rows=[["1"], ["2"]])
    assert last_call(chat).model_content.startswith("A table of 2 rows")
