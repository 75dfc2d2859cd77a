"""A filter's value is read in the terms of its column."""

import operator
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from dateutil.tz import tzoffset
from hypothesis import given, settings
from hypothesis import strategies as st

from cellside import ui
from tests.ui.drawn import OSLO, wire

SIZES = ["low", "medium", "high"]
OPERATORS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge,
}  # fmt: skip


def kept(column, op, value, make=None):
    """The numbers of the rows that pass."""
    make = make or (pl.DataFrame if isinstance(column, pl.Series) else pd.DataFrame)
    data = make({"c": column, "n": list(range(len(column)))})
    table = wire(ui.Table(data, columns="n", where=[("c", op, value)], page_size=100))
    return [int(n) for (n,) in table["rows"]]


@pytest.mark.parametrize(
    ("column", "op", "value", "rows"),
    [
        (pd.Categorical([*SIZES, None], SIZES, ordered=True), ">=", "medium", [1, 2]),
        (pl.Series(SIZES, dtype=pl.Enum(SIZES)), "<", "high", [0, 1]),
        (pd.cut([15, 1, np.nan, 7], [0, 5, 10, 20]), ">", "(0, 5]", [0, 3]),
        (pd.Categorical([3, 2, 1], [3, 2, 1], ordered=True), ">", 2, [2]),
        (pd.Categorical([4, 6, None]), "==", 4, [0]),
        (pd.Categorical([1, 2, 9, 10]), ">", 2, [2, 3]),
        (pd.to_timedelta([2, 10, None], unit="D"), ">", timedelta(days=5), [1]),
        (pl.Series([timedelta(2), timedelta(10)]), "<", "5 days", [0]),
        (pd.period_range("2023-12", periods=3, freq="M"), ">=", "2024-01-01", [1, 2]),
        (pd.period_range("2023-12", periods=3, freq="M"), "==", pd.Period("2024", "Y"), [1, 2]),
        (pd.period_range("2024Q1", periods=3, freq="Q-MAR"), "==", "2024Q2", [1]),
        (pd.date_range("2024-01-31", periods=2, tz=tzoffset(None, 3600)), "<=", "2024-01", [0]),
        (["2023-12", "2024-01"], ">=", "2024-01-01", [1]),
        (pd.period_range("2024-01", periods=6, freq="M"), "==", "2024-Q1", [0, 1, 2]),
        (pd.period_range("2024", periods=3, freq="Y-MAR"), "==", "2025", [1]),
        (["2024-01-05 10:00:00+01:00", "2024-07-01 00:30:00+02:00"], "==", "2024-07-01", [1]),
        (["2024-01-05", "2024-02-05T10:00:00Z", ""], ">=", "2024-02", [1]),
        (["2024-01-05", "9999-12-31"], "==", date.max, [1]),
        (pl.Series([date(2024, 1, 5), date.max]), "<", "9999", [0]),
        (pl.Series([datetime(2024, 1, 5)], dtype=pl.Datetime("ns")), "<=", "9999-12-31", [0]),
        (["2024-01-31", "n/a"], "==", "n/a", [1]),
        (pl.Series([0, 7], dtype=pl.UInt32), ">", -1, [0, 1]),
        (pl.Series([0, 7], dtype=pl.Int8), "<", 1000, [0, 1]),
        (pl.Series([True, False]), "<", True, [1]),
        (["a", "None", None], "in", ["a", None], [0, 2]),
        ([1, 2, 3], "in", np.array([1, 3]), [0, 2]),
        (["a", "b"], "in", pd.Series(["b"]).unique(), [1]),
    ],
)
def test_each_type_is_compared_as_itself(column, op, value, rows):
    assert kept(column, op, value) == rows


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ([1, 2, "n/a", 10], 5, "5 cannot be compared with the text column 'c'. Convert"),
        ([*range(1500), "n/a"], 1498, "the text column"),
        (["15/06/2023", "02/01/2024"], "2024-01-01", "the text column"),
        (["2024-01-31", "n/a"], "2024-02", "the column 'c' holds something other than dates"),
        (["2024-01-31"], "02/01/2024", "'02/01/2024' cannot be compared with the time column"),
        (["9", "10", "100"], "50", "the text column"),
        (pd.to_timedelta([1], unit="D"), 5, "the duration column"),
        (pd.Categorical(SIZES, SIZES, ordered=True), "huge", "'huge' is not one of the ordered categories"),
    ],
)
def test_an_order_that_would_mislead_is_refused(column, value, message):
    with pytest.raises(ValueError, match=message):
        kept(column, ">", value)


MOMENTS = st.datetimes(datetime(2023, 12, 29), datetime(2024, 1, 3)).map(lambda at: at.replace(microsecond=0))
WRITERS = [lambda at: at, lambda at: at.replace(tzinfo=OSLO), datetime.date, datetime.isoformat, str]
SPANS = ["%Y", "%Y-%m", "%Y-%m-%d"]


@settings(max_examples=60)
@given(
    st.lists(MOMENTS, min_size=1, max_size=6),
    st.sampled_from(WRITERS),
    st.sampled_from([*OPERATORS]),
    MOMENTS,
    st.sampled_from(SPANS),
)
def test_a_day_a_month_or_a_year_stands_for_all_of_its_moments(moments, write, op, bound, form):
    expected = [n for n, at in enumerate(moments) if OPERATORS[op](f"{at:{form}}", f"{bound:{form}}")]
    column = [*map(write, moments), None]
    for make in (dict, pd.DataFrame, pl.DataFrame):
        assert kept(column, op, f"{bound:{form}}", make) == expected


def test_a_quarter(frame):
    days = [date(2024, 9, 30), date(2024, 10, 1), date(2024, 12, 31), date(2025, 1, 1)]
    assert kept(days, "==", "2024-Q4", frame) == [1, 2]


def test_a_filter_that_matches_nothing_is_shown():
    data, where = {"shop": ["a"], "v": [1]}, [("shop", "==", "A")]
    notes = [wire(kind(data, where=where))["note"] for kind in (ui.Table, ui.Chart)]
    assert notes == ["No row has shop == 'A'."] * 2
