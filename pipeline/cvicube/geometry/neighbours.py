"""The one search for nearest neighbours. It is exact under every metric."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry.strips import Strip, in_parts
from cvicube.jit import kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, anywhere, load, maximum, minimum, positions, store, where

if TYPE_CHECKING:
    from cvicube.geometry.points import Points


class Neighbours(NamedTuple):
    """[i, m] is about the m-th neighbour of point i. Of two at the same distance, the earlier point comes first."""

    rows: Ints
    distances: Floats


def search(points: "Points", count: int) -> Neighbours:
    def one_part(strips: Iterator[Strip]) -> list[Neighbours]:
        return [in_strip(strip, count) for strip in strips]

    return joined(neighbours for part in in_parts(points, one_part) for neighbours in part)


def joined(parts: Iterable[Neighbours]) -> Neighbours:
    return Neighbours(*map(np.concatenate, zip(*parts, strict=True)))


def in_strip(strip: Strip, count: int) -> Neighbours:
    return Neighbours(*_search_strip(*strip, count))


@kernel
def _search_strip(strip: Floats, column: int, asking: Ints, count: int) -> tuple[Ints, Floats]:
    """Keep a sorted list for each lane, and insert into all the lanes' lists at once."""
    rows, distances = integers(len(asking), count), empty(len(asking), count)
    best, who, own = empty(count + 1, WIDTH), empty(count + 1, WIDTH), zeros(WIDTH)
    for i in range(0, len(asking), WIDTH):
        width = min(WIDTH, len(asking) - i)
        for lane in range(width):
            own[lane] = asking[i + lane]
        for m in range(count + 1):
            store(where(positions(0) < (width if m else 0), math.inf, -math.inf), best, m, 0)  # spare lanes take none
            store(0.0, who, m, 0)
        for j in range(len(strip)):
            new = where(load(own, 0) == j, math.inf, load(strip, j, column + i))
            for m in range(min(count, j + 1), 0, -1):
                here, before = load(best, m, 0), load(best, m - 1, 0)
                if not anywhere(new < here):
                    break
                store(minimum(maximum(new, before), here), best, m, 0)
                store(where(new < before, load(who, m - 1, 0), where(new < here, j, load(who, m, 0))), who, m, 0)
        for lane in range(width):
            for m in range(count):
                rows[i + lane, m], distances[i + lane, m] = who[m + 1, lane], best[m + 1, lane]
    return rows, distances
