"""Reading a call's arguments, whole or while they stream."""

import re
from typing import Literal

import jiter

from .base import JsonObject, encodable

ArgumentStatus = Literal["streaming", "complete"]

_UNFINISHED_NUMBER = re.compile(rb"(?<=\d)(\.|[eE][+-]?)\Z")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+("?)|[{}\[\],:]|true|false|null|(?<=\d)\s', re.DOTALL)


def parse_strictly(text: str) -> JsonObject:
    """The only parse that is ever executed. Empty text means no arguments."""
    value = jiter.from_json(encodable(text).encode(), allow_inf_nan=False) if text.strip() else {}
    if not isinstance(value, dict):
        raise ValueError("expected an object")
    return value


def _parse_prefix(data: bytes) -> JsonObject | None:
    # jiter drops "1." altogether, which would make a number vanish between 1 and 1.5.
    if (unfinished := _UNFINISHED_NUMBER.search(data, max(0, len(data) - 2))) is not None:
        in_string = len(re.findall(rb'"', re.sub(rb"\\.", b"", data))) % 2
        data = data if in_string else data[: unfinished.start()]
    try:
        value = jiter.from_json(data, partial_mode="trailing-strings") if data.strip() else {}
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def parse_partly(text: str) -> JsonObject:
    """The best parse of the text so far. Past a fault it is that of the longest sound prefix."""
    data = encodable(text).encode()
    if (whole := _parse_prefix(data)) is not None:
        return whole
    best: JsonObject = {}
    sound, broken = 0, len(data)
    while broken - sound > 1:
        middle = (sound + broken) // 2
        if (parsed := _parse_prefix(data[:middle])) is None:
            broken = middle
        else:
            best, sound = parsed, middle
    return best


def closed_values(text: str) -> int:
    """How many top-level values have closed: a string at its quote, a number at the next delimiter."""
    depth = closed = 0
    in_value = False
    for token in _TOKEN.finditer(text):
        first = text[token.start()]
        depth += (first in "{[") - (first in "}]")
        if depth == 1 and first == ":":
            in_value = True
        elif in_value and depth <= 1 and (first != '"' or token[1]):
            in_value = False
            closed += 1
    return closed
