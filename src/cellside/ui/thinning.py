"""Fewer points for the same picture. Extremes and outliers always stay."""

import math
import random
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import pairwise


def finite(values: list[float]) -> list[float]:
    """The values that can be drawn."""
    return values if math.isfinite(sum(values)) else list(filter(math.isfinite, values))


def thin_line(xs: list[float], ys: list[float], budget: int) -> Sequence[int]:
    """The first, lowest, highest and last point of each narrow strip. `xs` ascends."""
    if len(xs) <= budget:
        return range(len(xs))
    strips = budget // 4
    width = xs[-1] / strips - xs[0] / strips
    edges = [0, *(bisect_left(xs, xs[0] + width * at) for at in range(1, strips)), len(xs)]
    kept: set[int] = set()
    for start, stop in pairwise(edges):
        strip = ys[start:stop]
        if present := finite(strip):
            last = len(strip) - 1 - strip[::-1].index(present[-1])
            marks = (strip.index(present[0]), strip.index(min(present)), strip.index(max(present)), last)
            kept.update(start + mark for mark in marks)
        elif strip:
            kept.add(start)  # A missing value, so that the line breaks here.
    return sorted(kept)


def thin_cloud(xs: list[float], ys: list[float], budget: int) -> Sequence[int]:
    """A point in every occupied cell of a grid, the extremes, and a seeded sample that shows density."""
    if len(xs) <= budget:
        return range(len(xs))
    side = math.isqrt(budget // 2)
    left, right, bottom, top = min(xs), max(xs), min(ys), max(ys)
    across, up = (right / side - left / side) or 1, (top / side - bottom / side) or 1
    cells = [(x - left) // across * (side + 1) + (y - bottom) // up for x, y in zip(xs, ys, strict=True)]
    kept = set(dict(zip(cells, range(len(cells)), strict=True)).values())
    kept.update((xs.index(left), xs.index(right), ys.index(bottom), ys.index(top)))
    kept.update(random.Random(0).sample(range(len(xs)), max(budget - len(kept), 0)))
    return sorted(kept)


def bin_edges(low: float, high: float, bins: int | None, whole: bool) -> list[float]:
    """Exactly `bins` equal bins, or by default about 25 with round edges."""
    if not math.isfinite(high * 4 - low * 4):  # Edges beyond these would overflow.
        return [low, high]
    if low == high:
        return [low - 0.5, high + 0.5]
    if bins:
        return [low + (high / bins - low / bins) * at for at in range(bins)] + [high]
    rough = max(high / 30 - low / 30, math.ulp(max(abs(low), abs(high))) * 1e3)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    step = max(step, 1) if whole else step
    edges = [float(f"{step * at:.15g}") for at in range(int(low // step) - 1, int(high // step) + 3)]
    return edges[bisect_right(edges, low) - 1 : bisect_right(edges, high) + 1]


def bin_counts(values: list[float], edges: list[float]) -> list[int]:
    """Each bin holds its left edge, and the last its right edge too."""
    counts = Counter(map(partial(bisect_right, edges[1:-1]), values))
    return [counts[at] for at in range(len(edges) - 1)]
