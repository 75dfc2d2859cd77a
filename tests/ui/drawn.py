"""Reads a table or a chart as the view gets it."""

import json
from zoneinfo import ZoneInfo

import pytest

from cellside.ui.wire import draw

NAN = float("nan")
OSLO = ZoneInfo("Europe/Oslo")


def wire(node):
    (drawn,) = draw(node, pytest.fail).nodes
    return json.loads(json.dumps(drawn, allow_nan=False))


def pager(node):
    (handler,) = draw(node, pytest.fail).handlers.values()
    return lambda **request: handler({"page": 0, **request})["rows"]


def bars(node):
    chart = wire(node)
    return {
        series["name"]: {
            chart["categories"][int(x)]: y for x, y in zip(series["x"], series["y"], strict=True)
        }
        for series in chart["series"]
    }
