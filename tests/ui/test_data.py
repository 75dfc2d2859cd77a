"""Tables and charts give the same numbers for every library, and for plain lists."""

import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cellside import ui
from cellside.ui.frames import as_frame
from cellside.ui.summaries import summarize
from tests.ui.drawn import NAN, OSLO, bars, pager, wire


def test_cells_are_exact(frame):
    data = {
        "id": [2**63 - 1, 2024],
        "size": [1234567.891, 0.5],
        "odd": [1.5e-9, math.inf],
        "at": [datetime(2024, 7, 1, 12, tzinfo=OSLO), None],
        "price": [Decimal("0.10"), Decimal("12345678901234567890.12")],
        "ok": [True, False],
    }
    assert wire(ui.Table(frame(data)))["rows"] == [
        ["9223372036854775807", "1234567.891", "1.5e-09", "2024-07-01 12:00:00+02:00", "0.10", "True"],
        ["2024", "0.500", "inf", None, "12345678901234567890.12", "False"],
    ]


def test_sorting_is_stable_and_leaves_gaps_last(frame):
    page = pager(ui.Table(frame({"v": [2.0, NAN, 10.0, 2.0, None], "n": list("abcde")}), page_size=3))
    assert [row[1] for row in page(sort=0) + page(sort=0, page=1)] == list("adcbe")
    assert [row[1] for row in page(sort=0, descending=True)] == list("cad")
    assert [row[1] for row in page(page=1)] == list("de")


@pytest.mark.parametrize("bad", [{"page": 1}, {"page": -1}, {"page": "0"}, {"sort": 1}, {"sort": "value"}])
def test_a_bad_page_request_is_refused(bad):
    with pytest.raises(ValueError, match="The table has no"):
        pager(ui.Table([1, 2]))(**bad)


def test_a_short_table_shows_whole_unless_it_has_a_page_size():
    tables = [ui.Table(range(15)), ui.Table(range(16)), ui.Table(range(15), page_size=10)]
    assert [len(wire(table)["rows"]) for table in tables] == [15, 10, 10]


def test_mixed_and_nested_cells_sort():
    mixed = pd.DataFrame({"v": ["b"] * 200 + [1, None, [2]]})
    assert pager(ui.Table(mixed, page_size=3))(sort=0) == [["1"], ["[2]"], ["b"]]
    assert pager(ui.Table(pl.DataFrame({"v": [[2], [1]]})))(sort=0) == [["[1]"], ["[2]"]]


def test_a_table_keeps_the_rows_that_it_was_given():
    df = pd.DataFrame({"v": [1, 2, 3]})
    page = pager(ui.Table(df, page_size=2))
    df.loc[2, "v"] = 99
    assert page(page=1) == [["3"]]


def test_groups_skip_gaps_and_never_invent_a_zero(frame):
    data = frame({"k": ["b", "b", "a", None], "v": [1.0, NAN, NAN, 4.0]})
    for how, expected in {
        "sum": ["1", None, "4"],
        "mean": ["1", None, "4"],
        "count": ["1", "0", "1"],
    }.items():
        rows = wire(ui.Table(data, group_by="k", columns="v", aggregate=how))["rows"]
        assert rows == [list(pair) for pair in zip(["b", "a", None], expected, strict=True)]
    assert wire(ui.Table(data, aggregate="count"))["rows"] == [["4"]]
    assert wire(ui.Table(data, columns="v", aggregate="sum", where=[("k", "==", "z")]))["rows"] == [[None]]


def test_sums_do_not_overflow(frame):
    assert wire(ui.Table(frame({"v": [2**62] * 4}), columns="v", aggregate="sum"))["rows"] == [[str(2**64)]]
    narrow = pl.DataFrame({"k": [1, 1], "v": pl.Series([2**31 - 1] * 2, dtype=pl.Int32)})
    assert wire(ui.Table(narrow, group_by="k", columns="v", aggregate="sum"))["rows"] == [["1", "4294967294"]]


def test_filters(frame):
    days = [datetime(2024, 1, day, tzinfo=OSLO) for day in (1, 2, 3)]
    data = frame({"n": [1, 2, 3], "k": ["a", None, "c"], "at": days, "on": [day.date() for day in days]})

    def kept(*where):
        return [row[0] for row in wire(ui.Table(data, where=where))["rows"]]

    assert kept(("k", "!=", "a")) == ["3"]
    assert kept(("k", "==", None)) == ["2"]
    assert kept(("k", "in", ["a", "c"]), ("n", ">", "1")) == ["3"]
    assert kept(("at", ">=", "2024-01-02")) == kept(("on", ">=", date(2024, 1, 2))) == ["2", "3"]
    assert kept(("at", "==", "2024-01-01T23:00Z")) == ["2"]
    with pytest.raises(ValueError, match="'x' cannot be compared with the number column 'n'"):
        kept(("n", "<", "x"))


ROWS = st.lists(
    st.tuples(st.sampled_from(["a", "b", None]), st.none() | st.integers(-9, 9).map(float)), min_size=1
)


@settings(max_examples=40)
@given(ROWS, st.sampled_from(["sum", "mean", "median", "min", "max", "count"]), st.booleans())
def test_libraries_agree_with_plain_python(rows, how, descending):
    data = {"k": ["a", *(key for key, _ in rows)], "v": [1.0, *(value for _, value in rows)]}
    query = {"group_by": "k", "columns": "v", "aggregate": how, "sort_by": "v", "descending": descending}
    tables = [wire(ui.Table(make(data), **query))["rows"] for make in (dict, pd.DataFrame, pl.DataFrame)]
    assert tables[0] == tables[1] == tables[2]


def test_bars_say_how_they_were_aggregated(frame):
    data = frame({"month": ["Jan", "Feb", "Jan", None], "shop": list("xxyy"), "v": [1, 2, 3, 4]})
    assert bars(ui.Chart(data, x="month", y="v")) == {"sum of v": {"Jan": 4, "Feb": 2, "(missing)": 4}}
    assert wire(ui.Chart(data, x="month"))["categories"] == ["Jan", "Feb", "(missing)"]
    assert bars(ui.Chart(data, x="month", y="v", color="shop")) == {
        "x": {"Jan": 1, "Feb": 2},
        "y": {"Jan": 3, "(missing)": 4},
    }
    assert bars(ui.Chart(data, x="shop", y="v", sort_by="v", descending=True, limit=1)) == {
        "sum of v": {"y": 7}
    }


def test_many_bars_keep_the_largest_and_say_so(frame):
    chart = wire(ui.Chart(frame({"k": [f"k{n}" for n in range(500)], "v": list(range(500))})))
    assert chart["categories"][0] == "k499"
    assert chart["note"] == "The largest 40 of 500 values of k."


def test_times_keep_their_own_clock(frame):
    # Half past midnight in Oslo is still the previous month and week in UTC.
    data = frame({"at": [datetime(2024, 7, 1, 0, 30, tzinfo=OSLO), None], "v": [1, 2]})
    chart = wire(ui.Chart(data, kind="line"))
    assert chart["series"][0]["x"] == [datetime(2024, 7, 1, 0, 30, tzinfo=UTC).timestamp() * 1000]
    assert chart["x_label"] == "at (Europe/Oslo)"
    assert chart["note"] == "1 missing or infinite value is not drawn."
    for period, label in {"month": "2024-07", "week": "2024-07-01", "quarter": "2024 Q3"}.items():
        assert bars(ui.Chart(data, period=period)) == {"v": {label: 1, "(missing)": 2}}


@pytest.mark.parametrize("write", [str, lambda day: day])
def test_weeks_start_on_monday(frame, write):
    data = frame({"on": [write(date(2024, 1, 3) + timedelta(n)) for n in range(14)]})
    assert bars(ui.Chart(data, x="on", period="week")) == {
        "count": {"2024-01-01": 5, "2024-01-08": 7, "2024-01-15": 2}
    }


def test_thinning_keeps_peaks_gaps_and_outliers(frame):
    rng = np.random.default_rng(0)
    x, y = rng.permutation(50_000), rng.normal(size=50_000)
    y[x == 123], y[x == 124], y[(x > 20_000) & (x < 21_000)] = 99, -99, NAN
    y[x == 40_000] = 50  # Neither the highest nor the lowest.
    data = frame({"x": x.tolist(), "y": y.tolist()})
    for kind in ("line", "scatter"):
        chart = wire(ui.Chart(data, kind=kind))
        points = dict(zip(chart["series"][0]["x"], chart["series"][0]["y"], strict=True))
        assert len(points) <= 3000 and "points drawn" in chart["note"] and "999 missing" in chart["note"]
        assert (points[123], points[124], points[40_000]) == (99, -99, 50)
        assert (None in points.values()) == (kind == "line")


@given(st.lists(st.floats(), min_size=1), st.none() | st.integers(1, 30))
def test_a_histogram_counts_every_finite_value_once(values, bins):
    chart = wire(ui.Chart(values, kind="histogram", bins=bins))
    present = [value for value in values if math.isfinite(value)]
    assert sum(sum(series["y"]) for series in chart["series"]) == len(present)
    assert not present or chart["edges"][0] <= min(present) <= max(present) <= chart["edges"][-1]


def test_histogram_bins_match_numpy(frame):
    values = np.random.default_rng(1).normal(size=1000)
    chart = wire(ui.Chart(frame({"v": values.tolist()}), kind="histogram", bins=12))
    assert chart["series"][0]["y"] == np.histogram(values, 12)[0].tolist()


@pytest.mark.parametrize(
    ("props", "message"),
    [
        ({"x": "nope"}, "no column 'nope'. The columns are: k, v"),
        ({"x": "v", "y": "k"}, "cannot|must be numbers"),
        ({"x": "k", "y": "k", "aggregate": "sum"}, "sum of the text column"),
        ({"x": "k", "y": "v", "color": "v"}, "20 different values"),
        ({"x": "k", "period": "year"}, "other than dates"),
    ],
)
def test_chart_mistakes_are_named(frame, props, message):
    with pytest.raises(ValueError, match=message):
        ui.Chart(frame({"k": ["a"] * 20, "v": list(range(20))}), **props)


def test_pandas_gaps_in_nullable_columns():
    df = pd.DataFrame({"x": [1, 2, 3], "y": pd.array([2**53 + 1, None, 3], dtype="Int64")})
    assert wire(df)["rows"][:2] == [["1", "9007199254740993"], ["2", None]]
    assert wire(ui.Chart(df, kind="line"))["series"][0]["y"][1:] == [None, 3]
    assert wire(pd.Series([0.1], dtype="float32"))["rows"] == [["0.1"]]


def test_pandas_indexes_and_names():
    df = pd.DataFrame({"k": ["a", "a", "b"], "v": [1, 2, 3]})
    assert as_frame(df).columns == ["k", "v"]
    assert as_frame(df.groupby("k").agg(["min", "max"])).columns == ["k", "v / min", "v / max"]
    assert as_frame(df.k.value_counts()).rows() == [("a", 2), ("b", 1)]
    assert as_frame(df.describe()).columns == ["index", "v"]
    assert as_frame(pd.Series([5], index=[2024])).rows() == [(2024, 5)]
    assert as_frame(df.set_index("k", drop=False)).columns == ["k (2)", "k", "v"]
    assert as_frame(pd.DataFrame([[1, 2, 3]], columns=[0, "0", 0])).columns == ["0", "0 (2)", "0 (3)"]
    assert list(df.columns) == ["k", "v"]


@pytest.mark.parametrize(
    "other", [None, "text", [1], {"a": [1]}, np.arange(3), pd.DataFrame, pd.NaT, pl.col("a")]
)
def test_other_objects_are_no_frames(other):
    assert as_frame(other) is None


def test_a_summary_is_bounded():
    assert summarize(pl.DataFrame({"a": [1.5, None], "b": ["x|y", "z"]}), rows=1) == (
        "A table of 2 rows and 2 columns.\nColumns: a (Float64), b (String)\n"
        "First 1 rows:\na | b\n1.5 | x\\|y"
    )
    text = summarize(pd.DataFrame({f"c{n}": ["x" * 9999] * 50 for n in range(500)}))
    assert len(text) < 16_000 and "and 440 more" in text
