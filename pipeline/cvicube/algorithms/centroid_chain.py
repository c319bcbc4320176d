"""Ward's linkage of many points, from the clusters' centroids. It keeps no distances, so it needs little memory."""

import math

from cvicube.core.arrays import Floats, Ints
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, first_place, full, least, load, minimum, positions, where
from cvicube.jit.steps import copy_point, squared_distances

_SIZE, _BARRED, _HEIGHT, _POINT = range(4)  # the rows of what is known of each cluster


@kernel
def grow_ward(columns: Floats, n: int) -> tuple[Ints, Floats]:
    """Return the ends and heights of `Trees`, by the nearest-neighbour chain. Live clusters fill the first slots."""
    count, d, width = columns.shape
    ends, heights, centroids, facts = integers(count, 2, n - 1), empty(count, n - 1), zeros(d, width), zeros(4, width)
    origin, chain, links = empty(1, d), integers(n), empty(n)
    for v in range(count):
        for i in range(width):
            facts[_SIZE, i], facts[_HEIGHT, i], facts[_POINT, i] = 1.0, 0.0, i
            facts[_BARRED, i] = 0.0 if i < n else math.inf
            for j in range(d):
                centroids[j, i] = columns[v, j, i] - columns[v, j, 0]  # so that they are exact far from the origin
        left, depth, slot = n, 0, 0
        while left > 1:
            facts[_BARRED, slot] = math.inf  # nothing in the chain is nearer than its last link, but by rounding
            copy_point(centroids, slot, origin, 0)
            square, nearest = _nearest(centroids, facts, left, origin, facts[_SIZE, slot])
            if depth == 0 or square < links[depth - 1]:
                chain[depth], links[depth], depth, slot = slot, square, depth + 1, nearest
                continue
            kept, left, depth = chain[depth - 1], left - 1, depth - 1
            ends[v, 0, left - 1], ends[v, 1, left - 1] = facts[_POINT, kept], facts[_POINT, slot]
            heights[v, left - 1] = _merge(centroids, facts, kept, slot, left, math.sqrt(2 * links[depth]))
            for place in range(depth + 1):
                chain[place] = slot if chain[place] == left else chain[place]
            depth = max(depth - 1, 0)
            slot = chain[depth]
    return ends, heights


@inline
def _nearest(centroids: Floats, facts: Floats, left: int, origin: Floats, size: float) -> tuple[float, int]:
    """Return the least rise in the sum of squares from a merge, and the slot that gives it."""
    lowest, slots, here = full(math.inf), full(0.0), positions(0)
    for i in range(0, left, WIDTH):
        sizes = load(facts, _SIZE, i)
        rise = squared_distances(centroids, i, origin, 0) * (sizes * size / (sizes + size)) + load(facts, _BARRED, i)
        slots, lowest = where(rise < lowest, here, slots), minimum(rise, lowest)
        here += WIDTH
    return least(lowest), first_place(lowest, slots, least(lowest))


@inline
def _merge(centroids: Floats, facts: Floats, kept: int, freed: int, last: int, height: float) -> float:
    """Merge two clusters, and move the last into the freed slot. Return the height, which is not below its parts'."""
    height = max(height, facts[_HEIGHT, kept], facts[_HEIGHT, freed])
    size = facts[_SIZE, kept] + facts[_SIZE, freed]
    for j in range(len(centroids)):
        centroids[j, kept] += (centroids[j, freed] - centroids[j, kept]) * (facts[_SIZE, freed] / size)
        centroids[j, freed] = centroids[j, last]
    facts[_SIZE, kept], facts[_BARRED, kept], facts[_HEIGHT, kept] = size, 0.0, height
    for row in range(len(facts)):
        facts[row, freed] = facts[row, last]
    facts[_BARRED, last] = math.inf
    return height
