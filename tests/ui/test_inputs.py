"""Data in the shapes that people have it in."""

import sqlite3
from collections import Counter
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from cellside import ui
from tests.ui.drawn import NAN, bars, pager, wire


def rows(data, **props):
    return wire(ui.Table(data, **props))["rows"]


@pytest.mark.parametrize("column", [dict, pd.Series])
def test_labelled_columns_are_paired_by_label(column):
    data = {"a": column({"x": 1, "y": 2}), "b": column({"y": 20, "x": 10})}
    assert rows(data) == [["x", "1", "10"], ["y", "2", "20"]]


def test_series_that_share_their_labels_are_plain_columns():
    totals = pd.Series([1, 2], index=pd.Index(["a", "b"], name="shop"))
    assert bars(ui.Chart({"shop": totals.index, "total": totals})) == {"total": {"a": 1, "b": 2}}
    with pytest.raises(ValueError, match="their rows can't be paired"):
        ui.Table({"a": pd.Series([1, 2], [0, 0]), "b": totals})


def test_many_categorical_ids_are_names():
    df = pd.DataFrame({"zip": pd.Categorical(range(500)), "v": range(500)})
    assert wire(ui.Chart(df))["note"] == "The largest 40 of 500 values of zip."


def test_dicts_rows_and_arrays():
    assert rows(pd.DataFrame({"a": [10, 20], "b": [30, 40]}).to_dict()) == [["10", "30"], ["20", "40"]]
    assert bars(ui.Chart(Counter("aab"))) == {"value": {"a": 2, "b": 1}}
    assert rows([np.array([1, 2]), np.array([3, 4])]) == [["1", "2"], ["3", "4"]]
    assert rows(np.array([1], dtype="m8[D]").astype("m8[ns]")) == [["1 day, 0:00:00"]]
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    assert bars(ui.Chart(database.execute("select 'a' as k, 2 as v").fetchall())) == {"v": {"a": 2}}
    database.close()
    with pytest.raises(ValueError, match="the column 'b' is a dict, where others are lists"):
        ui.Table({"a": [1], "b": {"x": 1}})


def test_records_with_gaps_and_numpy_scalars():
    records = pd.DataFrame({"on": pd.to_datetime(["2024-01-02", None]), "v": [1, 2]}).to_dict("records")
    assert rows(records) == [["2024-01-02", "1"], [None, "2"]]
    assert rows({"on": [date(2024, 1, 2), NAN]}, columns="on", aggregate="max") == [["2024-01-02"]]
    assert rows([np.int8(100)] * 2, columns="value", aggregate="sum") == [["200"]]
    assert rows([np.float32(0.1), np.float32(NAN)], columns="value", aggregate="sum") == [["0.1"]]
    assert rows([Decimal(1), 2.0], columns="value", aggregate="median") == [["1.5"]]
    assert rows([Decimal("1.239")], decimals=2) == [["1.24"]]


def test_an_empty_column_has_no_sum():
    for gap in (None, pd.NaT):
        assert rows(pd.DataFrame({"v": [gap]}), columns="v", aggregate="sum") == [[None]]


def test_labels_that_happen_to_count_from_zero_are_kept():
    counts = pd.Series([0, 0, 0, 1]).value_counts()
    assert rows(counts) == [["0", "3"], ["1", "1"]]
    assert bars(ui.Chart(counts)) == {"count": {"0": 3, "1": 1}}
    assert bars(ui.Chart([5, 9, 7], sort_by="value", descending=True, limit=2)) == {"value": {"1": 9, "2": 7}}


def test_what_sorting_leaves_of_the_row_numbers_is_no_axis():
    df = pd.DataFrame({"s": list("abc"), "v": [1, 5, 3]}).sort_values("v")
    assert wire(ui.Chart(df))["categories"] == list("acb")
    pairs = pd.DataFrame({"a": [5, 6], "b": [7, 8]}, index=pd.Index([0, 1]))
    assert wire(ui.Chart(pairs, kind="line"))["series"][0]["x"] == [5, 6]
    assert wire(ui.Chart(df.v, kind="histogram", bins=1))["series"][0]["y"] == [3]


def test_columns_named_by_a_number_or_by_nothing():
    pivot = pd.DataFrame({0: ["a", "b"], 2024: [1, 2]})
    assert bars(ui.Chart(pivot, x=0, y=2024, sort_by=2024, where=[(2024, ">", 1)])) == {"2024": {"b": 2}}
    unnamed = pl.DataFrame({"": [3, 4], "k": ["a", "a"]})
    assert bars(ui.Chart(unnamed, x="k", y="")) == {"sum of ": {"a": 7}}
    assert bars(ui.Chart(unnamed, x="")) == {"count": {"3": 1, "4": 1}}


def test_a_polars_table_keeps_the_rows_that_it_was_given():
    df = pl.DataFrame({"a": [1, 2], "b": [3, 4]})
    page = pager(ui.Table(df))
    df[0, "a"] = 99
    df.drop_in_place("b")
    assert page() == [["1", "3"], ["2", "4"]]
