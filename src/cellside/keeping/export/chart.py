"""A Chart node as an SVG image. Its greys read on light and on dark, since an image can't see the theme."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby

from ...thread.base import JsonObject
from .safety import image_url, text

_COLOURS = "#2f83dc #f28e2b #1fae8e #e15768 #9b6fe0 #d9b923 #62c3e8 #f08fc0 #a1724e #8f959e".split()  # noqa: SIM905
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_INK = "#80868f"
_WIDTH = 640
_LETTER = 6.4
_EPOCH, _DAY = datetime.fromtimestamp(0, UTC), 86_400_000
_TIME_STEPS = (1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 12 * 3600, *(days * 86_400 for days in (1, 2, 7, 15)))
_MONTH_STEPS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 500, 2000)))

Scale = Callable[[float], float]
Point = tuple[float, float | None]


def chart_url(node: JsonObject) -> str:
    return image_url("image/svg+xml", _Chart(node).svg())


def _ticks(low: float, high: float, count: int) -> list[float]:
    """Round values from at most `low` to at least `high`."""
    if low == high:
        low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
    power = 10 ** math.floor(math.log10((high - low) / count))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * count >= high - low)
    return [at * step for at in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _moments(low: float, high: float) -> Iterator[tuple[float, str]]:
    """Round times, in milliseconds, from about `low` to about `high`."""
    span = high - low
    if span < 90 * _DAY:
        step = next(1000 * seconds for seconds in _TIME_STEPS if 1000 * seconds * 6 >= span)
        form = "%Y-%m-%d" if step >= _DAY else "%m-%d %H:%M" if step >= 60_000 else "%H:%M:%S"
        places: list[float] = [at * step for at in range(math.ceil(low / step), int(high // step) + 1)]
        yield from ((x, f"{_EPOCH + timedelta(milliseconds=x):{form}}") for x in places or [low])
        return
    first, last = (
        12 * day.year + day.month - 1 for day in (_EPOCH + timedelta(milliseconds=x) for x in (low, high))
    )
    step = next(months for months in _MONTH_STEPS if months * 8 >= last - first)
    for month in range(first + -first % step, last + 1, step):
        day = datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC)
        yield (day - _EPOCH) / timedelta(milliseconds=1), f"{day:%Y-%m}" if step < 12 else str(day.year)


def _scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda value: start + (end - start) * ((value - low) / (high - low) if high != low else 0.5)


def _label(x: float, y: float, words: str, anchor: str = "middle", turn: int = 0) -> str:
    place = f'transform="translate({x:.1f} {y:.1f}) rotate({turn})"'
    return f'<text {place} text-anchor="{anchor}">{text(_NOT_XML.sub("", words))}</text>'


def _short(words: object, most: int) -> str:
    return str(words) if len(str(words)) <= most else f"{str(words)[: most - 1]}…"


class _Chart:
    def __init__(self, node: JsonObject) -> None:
        self.node, self.kind = node, node["kind"]
        self.series: list[list[Point]] = [
            [(float(x), None if y is None else float(y)) for x, y in zip(one["x"], one["y"], strict=True)]
            for one in node["series"]
        ]
        self.flipped = self.kind == "bar" and bool(node.get("horizontal"))
        self.stacks = self.kind == "histogram" or bool(node.get("stacked"))
        self.bare = self.kind == "sparkline"
        self.names = [_short(name, 28 if self.flipped else 16) for name in node.get("categories", ())]
        self.edges = [float(edge) for edge in node.get("edges", ())]

    def svg(self) -> str:
        node, spans = self.node, list(self._spans())
        values = [end for _, _, _, start, end in spans] or [0.0]
        values += [0.0] if self.kind in ("bar", "area", "histogram") else []
        ticks = [min(values), max(values)] if self.bare else _ticks(min(values), max(values), 5)
        labels = [f"{tick:,.15g}" for tick in ticks]
        width, height = (160, 36) if self.bare else (_WIDTH, 260)
        legend = [] if self.bare or len(self.series) < 2 else list(self._legend())
        top = 3 if self.bare else 26 + (legend[-1][0] + 8 if legend else 0)
        longest = max(map(len, self.names), default=0) * _LETTER
        left = 3 if self.bare else 16 + (longest if self.flipped else max(map(len, labels)) * _LETTER)
        slanted = not (self.flipped or self.bare) and longest * len(self.names) > width - left - 40
        below = 3 if self.bare else 42 + (round(longest * 0.6) if slanted else 0)
        left = max(left, longest * 0.7) if slanted else left
        rows = len(self.names) * (24 if self.stacks else 10 + 14 * len(self.series))
        bottom = top + (rows if self.flipped else height - (6 if self.bare else 68))
        right, height = width - (3 if self.bare else 28), bottom + below

        xs = self.edges or [x for points in self.series for x, _ in points] or [0.0]
        low, high = (-0.5, len(self.names) - 0.5) if self.names else (min(xs), max(xs))
        along = _scale(low, high, *((top, bottom) if self.flipped else (left, right)))
        across = _scale(ticks[0], ticks[-1], *((left, right) if self.flipped else (bottom, top)))

        parts = [mark for _, mark in legend]
        if not self.bare:
            for tick, words in zip(ticks, labels, strict=True):
                at = across(tick)
                line = f"M{at:.1f} {top}V{bottom}" if self.flipped else f"M{left:.1f} {at:.1f}H{right}"
                parts.append(f'<path d="{line}" stroke="{_INK}" opacity="{0.6 if tick == 0 else 0.2}"/>')
                parts.append(
                    _label(at, bottom + 16, words) if self.flipped else _label(left - 6, at + 4, words, "end")
                )
            for x, words in self._places(low, high):
                if self.flipped:
                    parts.append(_label(left - 6, along(x) + 4, words, "end"))
                else:
                    parts.append(
                        _label(along(x), bottom + 16, words, *(("end", -40) if slanted else ("middle", 0)))
                    )
            under, over = str(node.get("x_label", "")), str(node.get("y_label", ""))
            under, over = (over, under) if self.flipped else (under, over)
            parts += [_label((left + right) / 2, height - 6, under), _label(2, top - 13, over, "start")]
        parts += (
            self._bars(spans, along, across)
            if self.kind in ("bar", "histogram")
            else self._lines(along, across)
        )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" '
            f'font-family="system-ui,sans-serif" font-size="11" fill="{_INK}">{"".join(parts)}</svg>'
        )

    def _spans(self) -> Iterator[tuple[int, int, float, float, float]]:
        """For each value: its series, its index, its x, and where it starts and ends."""
        reached: dict[tuple[float, bool], float] = defaultdict(float)
        for number, points in enumerate(self.series):
            for index, (x, y) in enumerate(points):
                if y is not None:
                    start = reached[x, y < 0] if self.stacks else 0.0
                    reached[x, y < 0] = start + y
                    yield number, index, x, start, start + y

    def _legend(self) -> Iterator[tuple[int, str]]:
        x, y = 2.0, 14
        for number, one in enumerate(self.node["series"]):
            name = _short(one["name"], 30)
            if x + (room := 30 + len(name) * _LETTER) > _WIDTH:
                x, y = 2, y + 16
            colour = _COLOURS[number % 10]
            swatch = f'<rect x="{x:.1f}" y="{y - 9}" width="10" height="10" rx="2" fill="{colour}"/>'
            yield y, swatch + _label(x + 15, y, name, "start")
            x += room

    def _places(self, low: float, high: float) -> list[tuple[float, str]]:
        if self.names:
            every = 1 if self.flipped else math.ceil(len(self.names) / 32)
            return [(at, name) for at, name in enumerate(self.names) if at % every == 0]
        if self.node.get("x_type") != "time":
            whole = not self.edges and all(x.is_integer() for points in self.series for x, _ in points)
            ticks = [x for x in _ticks(low, high, 8) if low <= x <= high and not (whole and x % 1)]
            return [(x, f"{x:.15g}") for x in ticks]
        return [(x, words) for x, words in _moments(low, high) if low <= x <= high]

    def _bars(
        self, spans: list[tuple[int, int, float, float, float]], along: Scale, across: Scale
    ) -> Iterator[str]:
        share = 0.75 / (1 if self.stacks else max(1, len(self.series)))
        for number, index, x, start, end in spans:
            first = x - 0.375 + (0 if self.stacks else number * share)
            sides = self.edges[index : index + 2] if self.edges else (first, first + share)
            (a, b), (c, d) = sorted(map(along, sides)), sorted(map(across, (start, end)))
            b = max(b - 1, a + 0.5)
            a, b, c, d = (c, d, a, b) if self.flipped else (a, b, c, d)
            yield f'<path d="M{a:.1f} {c:.1f}H{b:.1f}V{d:.1f}H{a:.1f}z" fill="{_COLOURS[number % 10]}"/>'

    def _lines(self, along: Scale, across: Scale) -> Iterator[str]:
        for number, points in enumerate(self.series):
            colour = _COLOURS[number % 10]
            pen = f'fill="none" stroke="{colour}" stroke-linecap="round" stroke-linejoin="round"'
            for _, group in groupby(points, lambda point: point[1] is None):
                if not (run := [(along(x), across(y)) for x, y in group if y is not None]):
                    continue
                spots = [f"{x:.1f} {y:.1f}" for x, y in run]
                if self.kind == "scatter" or len(run) == 1:
                    yield f'<path d="M{"h0M".join(spots)}h0" {pen} stroke-width="5" opacity="0.75"/>'
                    continue
                if self.kind == "area":
                    outline = f"M{'L'.join(spots)}V{across(0):.1f}H{run[0][0]:.1f}z"
                    yield f'<path d="{outline}" fill="{colour}" opacity="0.16"/>'
                yield f'<path d="M{"L".join(spots)}" {pen} stroke-width="{1 if len(run) > 1000 else 2}"/>'
