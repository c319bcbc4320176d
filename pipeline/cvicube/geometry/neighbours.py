"""Each point's nearest neighbours."""

import math
from typing import NamedTuple

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry.points import Points
from cvicube.geometry.strips import strips
from cvicube.jit import kernel
from cvicube.jit.arrays import empty
from cvicube.jit.lanes import WIDTH, anywhere, load, maximum, minimum, positions, store, where

_AT_LEAST = 25  # the most that any index asks for by default, so that one search serves them all


class Neighbours(NamedTuple):
    """Row m is about each point's m-th neighbour. Of two at the same distance, the earlier point comes first."""

    rows: Ints
    distances: Floats


def nearest(points: Points, count: int) -> Neighbours:
    """Return that many neighbours of each point, or all the others if they are fewer."""
    searched = min(max(count, _AT_LEAST), points.n - 1)
    rows, distances = points.shared(("neighbours", searched), lambda: _search(points, searched))
    return Neighbours(rows[:count], distances[:count])


def _search(points: Points, count: int) -> Neighbours:
    found = Neighbours(np.empty((count, points.n), np.int64), np.empty((count, points.n)))
    for strip in strips(points):
        _search_strip(*strip, *found)
    return found


@kernel
def _search_strip(strip: Floats, column: int, start: int, stop: int, rows: Ints, distances: Floats) -> None:
    """Keep a sorted list for each lane, and insert into all the lanes' lists at once."""
    count = len(rows)
    best, who = empty(count + 1, WIDTH), empty(count + 1, WIDTH)
    for i in range(start, stop, WIDTH):
        for m in range(count + 1):
            store(math.inf if m else -math.inf, best, m, 0)
            store(0.0, who, m, 0)
        for j in range(len(strip)):
            new = where((positions(i) == j) | (stop - 1 < positions(i)), math.inf, load(strip, j, column + i - start))
            for m in range(min(count, j + 1), 0, -1):
                here, before = load(best, m, 0), load(best, m - 1, 0)
                if not anywhere(new < here):
                    break
                store(minimum(maximum(new, before), here), best, m, 0)
                store(where(new < before, load(who, m - 1, 0), where(new < here, j, load(who, m, 0))), who, m, 0)
        for m in range(count):
            for lane in range(min(WIDTH, stop - i)):
                rows[m, i + lane], distances[m, i + lane] = who[m + 1, lane], best[m + 1, lane]
