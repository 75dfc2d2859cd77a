"""What a chart ranks, and the order in which it draws it."""

from datetime import date, timedelta

import pandas as pd
import polars as pl
import pytest

from cellside import ui
from tests.ui.drawn import NAN, bars, wire


def test_a_limit_counts_whole_bars(frame):
    data = frame({"s": list("aabb"), "c": list("xyxy"), "v": [10, 1, 9, 8]})
    top = {"x": "s", "y": "v", "color": "c", "sort_by": "v", "descending": True}
    assert bars(ui.Chart(data, **top, limit=1)) == {"x": {"b": 9}, "y": {"b": 8}}
    assert wire(ui.Chart(data, **top))["categories"] == ["b", "a"]
    assert wire(ui.Chart(data, **top, aggregate="max"))["categories"] == ["a", "b"]
    assert bars(ui.Chart(data, x="s", color="c", sort_by="s", limit=1)) == {"x": {"a": 1}, "y": {"a": 1}}
    assert bars(ui.Chart(data, x="s", color="c", sort_by="count", limit=1)) == {"x": {"a": 1}, "y": {"a": 1}}
    with pytest.raises(ValueError, match="descending needs sort_by"):
        ui.Chart(data, x="s", y="v", descending=True, limit=1)


def test_a_column_that_is_not_drawn_ranks_whole_bars_too(frame):
    data = frame({"s": list("aabb"), "c": list("xyxy"), "v": [1, 1, 1, 1], "cost": [9, 0, 5, 5]})
    chart = ui.Chart(data, x="s", y="v", color="c", sort_by="cost", descending=True, limit=1)
    assert wire(chart)["categories"] == ["b"]


def test_periods_and_split_bars_are_in_order_even_if_no_row_repeats(frame):
    days = [date(2024, 3, 5), date(2024, 1, 9), date(2024, 2, 1)]
    chart = ui.Chart(frame({"d": days, "v": [3, 1, 2]}), period="month")
    assert wire(chart)["categories"] == ["2024-01", "2024-02", "2024-03"]
    years = frame({"year": [2021, 2022, 2020], "c": list("aab"), "v": [1, 2, 3]})
    assert wire(ui.Chart(years, x="year", y="v", color="c"))["categories"] == ["2020", "2021", "2022"]


@pytest.mark.parametrize("write", [lambda months: months, lambda months: months.astype(str)])
def test_many_months_keep_their_order(write):
    months = pd.period_range("2020-01", periods=48, freq="M")
    df = pd.DataFrame({"month": write(months), "v": range(48)})
    assert wire(ui.Chart(df))["categories"] == [*map(str, months)]
    assert wire(ui.Chart(df[::-1], kind="line", x="month", y="v"))["series"][0]["y"] == [*range(48)]


def test_ordered_categories_keep_their_order_beside_a_gap():
    sizes = ["low", "medium", "high"]
    columns = {"size": sizes[::-1], "v": [1.0, NAN, 2.0]}
    for df in (
        pd.DataFrame(columns).astype({"size": pd.CategoricalDtype(sizes, ordered=True)}),
        pl.DataFrame(columns).cast({"size": pl.Enum(sizes)}),
    ):
        assert wire(ui.Chart(df, aggregate="sum"))["categories"] == sizes


def test_dates_as_text_are_times_though_the_first_is_missing(frame):
    chart = wire(ui.Chart(frame({"on": [None, "2024-01-02", "2024-01-01"], "v": [0, 2, 1]}), kind="line"))
    assert (chart["x_type"], chart["series"][0]["y"]) == ("time", [1, 2])


def test_a_line_follows_the_instants_when_the_clock_goes_back():
    at = pd.date_range("2024-11-03 00:30", periods=6, freq="30min", tz="America/New_York")
    assert wire(ui.Chart(pd.Series(range(6), at), kind="line"))["series"][0]["y"] == [*range(6)]


def test_durations_are_drawn_in_a_named_unit(frame):
    data = frame({"k": list("aab"), "wait": [timedelta(minutes=n) for n in (10, 20, 90)]})
    assert bars(ui.Chart(data, aggregate="mean")) == {"mean of wait (minutes)": {"a": 15, "b": 90}}
    line = wire(ui.Chart(data, kind="line", x="wait"))
    assert (line["x_label"], line["series"][0]["x"]) == ("wait (minutes)", [10, 20, 90])
