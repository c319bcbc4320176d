"""The kernels that grow trees: Prim's algorithm for single linkage, the nearest-neighbour chain for the others.

The clusters that are left fill the first slots of every array: when one goes, the last takes its slot. Distances are
computed when first needed, so a few rows stay in the CPU's cache where a whole matrix would not.
"""

import math

from cvicube.core.arrays import Floats, Ints
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import (
    WIDTH,
    Lanes,
    absolute,
    first_place,
    full,
    least,
    load,
    maximum,
    minimum,
    padded,
    positions,
    sqrt,
    store,
    where,
)

SINGLE, COMPLETE, AVERAGE, WARD = range(4)
# Where distances come from: the columns, under three metrics, or a matrix.
SQUARED, PLAIN, ABS_COSINE, GIVEN = range(4)


_TOGETHER = 4  # views that take their steps in turn, so that the CPU overlaps one's waiting with another's work


@kernel
def grow_single(columns: Floats, matrix: Floats, rows: Ints, source: int, noise: float) -> tuple[Ints, Floats]:
    """Return the ends and heights of `Trees`. Clusters are runs in Prim's order, so a point joins the one before.

    Edges are listed from the last. Of equal ones that is the one to cut, as a run is near only to what came before it.
    """
    (count, n), d = rows.shape, columns.shape[1]
    ends, heights, width, most = integers(count, 2, n - 1), empty(count, n - 1), padded(n), min(count, _TOGETHER)
    coordinates, origin, to_tree, given = empty(most, d, width), empty(most, d), empty(most, width), zeros(width)
    points, slots = integers(most, n), integers(most)
    for first in range(0, count, most):
        _prim(columns, matrix, rows, source, first, coordinates, origin, to_tree, given, points, slots, ends, heights)
    _finish(heights, noise, source == SQUARED)
    return ends, heights


@kernel
def grow(
    columns: Floats, matrix: Floats, rows: Ints, source: int, noise: float, linkage: int, distances: Floats
) -> tuple[Ints, Floats]:
    """Return the ends and heights of `Trees` for the other linkages. `distances` is room for n padded rows."""
    (count, n), d = rows.shape, columns.shape[1]
    ends, heights, width = integers(count, 2, n - 1), empty(count, n - 1), padded(n)
    coordinates, origin, point, sizes = empty(d, width), empty(d), integers(n), zeros(width)
    books = integers(5, n)
    for v in range(count):
        _begin(columns[v], source, coordinates, point)
        _chain(
            coordinates, matrix, rows[v], source, linkage, origin, point, distances, sizes, books, ends[v], heights[v]
        )
    _finish(heights, noise, source == SQUARED or linkage == WARD)
    return ends, heights


@inline
def _begin(columns: Floats, source: int, coordinates: Floats, point: Ints) -> None:
    for j in range(len(columns)):
        for i in range(0, columns.shape[1], WIDTH):
            store(load(columns, j, i), coordinates, j, i)
    if source == ABS_COSINE:
        _normalise(coordinates)
    for i in range(len(point)):
        point[i] = i


@inline
def _finish(heights: Floats, noise: float, squared: bool) -> None:
    for v in range(len(heights)):
        for e in range(heights.shape[1]):
            height = heights[v, e] if heights[v, e] > noise else 0.0
            heights[v, e] = math.sqrt(height) if squared else height


@inline
def _normalise(coordinates: Floats) -> None:
    """Scale each point to length 1. One at the origin has no direction, and is left at distance 1 from all."""
    for i in range(0, coordinates.shape[1], WIDTH):
        squares = full(0.0)
        for j in range(len(coordinates)):
            squares += load(coordinates, j, i) * load(coordinates, j, i)
        scale = where(squares == 0.0, 0.0, 1.0 / sqrt(squares))
        for j in range(len(coordinates)):
            store(load(coordinates, j, i) * scale, coordinates, j, i)


@inline
def _from_origin(coordinates: Floats, i: int, origin: Floats, source: int) -> Lanes:
    sums = full(0.0)
    if source == ABS_COSINE:
        for j in range(len(origin)):
            sums += load(coordinates, j, i) * origin[j]
        return 1.0 - absolute(sums)
    for j in range(1, len(origin), 2):  # two at a time, as the loop costs as much as its arithmetic
        first, second = load(coordinates, j - 1, i) - origin[j - 1], load(coordinates, j, i) - origin[j]
        sums = sums + first * first + second * second
    if len(origin) % 2:
        last = load(coordinates, len(origin) - 1, i) - origin[len(origin) - 1]
        sums += last * last
    return sqrt(sums) if source == PLAIN else sums


@inline
def _first_least(lowest: Lanes, slots: Lanes) -> tuple[float, int]:
    value = least(lowest)
    return value, first_place(lowest, slots, value)


@inline
def _prim(
    columns: Floats,
    matrix: Floats,
    rows: Ints,
    source: int,
    first: int,
    coordinates: Floats,
    origin: Floats,
    to_tree: Floats,
    given: Floats,
    points: Ints,
    slots: Ints,
    ends: Ints,
    heights: Floats,
) -> None:
    n, together = rows.shape[1], min(len(slots), len(rows) - first)
    for t in range(together):
        _begin(columns[first + t], source, coordinates[t], points[t])
        slots[t] = 0
        for i in range(0, n, WIDTH):
            store(math.inf, to_tree, t, i)
    for left in range(n - 1, 0, -1):
        e = left - 1
        for t in range(together):
            v, slot = first + t, slots[t]
            ends[v, 1, e] = points[t, slot]
            for j in range(origin.shape[1]):
                origin[t, j], coordinates[t, j, slot] = coordinates[t, j, slot], coordinates[t, j, left]
            points[t, slot], to_tree[t, slot] = points[t, left], to_tree[t, left]
        for t in range(together):  # a loop of its own: lanes cannot be loaded while a store to one is under way
            v, remaining, newest = first + t, coordinates[t], origin[t]
            if source == GIVEN:
                for i in range(left):
                    given[i] = matrix[rows[v, ends[v, 1, e]], rows[v, points[t, i]]]
            lowest, nearest, here = full(math.inf), full(0.0), positions(0)
            for i in range(0, left, WIDTH):
                distance = load(given, i) if source == GIVEN else _from_origin(remaining, i, newest, source)
                distance = where(here < left, minimum(distance, load(to_tree, t, i)), math.inf)
                store(distance, to_tree, t, i)
                nearest, lowest = where(distance < lowest, here, nearest), minimum(distance, lowest)
                here += WIDTH
            heights[v, e], slots[t] = _first_least(lowest, nearest)
            ends[v, 0, e] = points[t, slots[t]]


@inline
def _chain(
    coordinates: Floats,
    matrix: Floats,
    rows: Ints,
    source: int,
    linkage: int,
    origin: Floats,
    point: Ints,
    distances: Floats,
    sizes: Floats,
    books: Ints,
    ends: Ints,
    heights: Floats,
) -> None:
    """Follow nearest neighbours until two clusters are each other's, and merge them.

    A cluster gets a row of `distances` when the chain first reaches it. `pool` lists the rows, the `live` ones first.
    """
    row_of, slot_of, pool, place_in_pool, chain = books[0], books[1], books[2], books[3], books[4]
    left, live, depth, slot = len(rows), 0, 0, 0
    for i in range(left):
        row_of[i], pool[i], sizes[i] = -1, i, 1.0
    while left > 1:
        row = row_of[slot]
        if row < 0:
            row = pool[live]
            _start_row(coordinates, matrix, rows, source, linkage, origin, point, slot, left, distances, row)
            for place in range(live):
                distances[row, slot_of[pool[place]]] = distances[pool[place], slot]
            row_of[slot], slot_of[row], place_in_pool[row], live = row, slot, live, live + 1
        height, slot = _nearest(distances, row, left)
        if depth == 0 or height < distances[row, slot_of[chain[depth - 1]]]:
            chain[depth], depth = row, depth + 1
            continue

        kept, left, depth, live = chain[depth - 1], left - 1, depth - 1, live - 1
        joined, freed = slot_of[kept], slot_of[row]
        ends[0, left - 1], ends[1, left - 1], heights[left - 1] = point[joined], point[freed], height
        _merge_rows(distances, kept, row, sizes, joined, freed, left + 1, height, linkage)
        pool[place_in_pool[row]], place_in_pool[pool[live]] = pool[live], place_in_pool[row]
        pool[live] = row
        for place in range(live):  # the merged row is also a column, and the last column fills the freed one
            other = distances[pool[place]]
            other[joined] = distances[kept, slot_of[pool[place]]]
            other[freed] = other[left]
        for j in range(len(origin)):
            coordinates[j, freed] = coordinates[j, left]
        sizes[joined] += sizes[freed]
        point[freed], sizes[freed], row_of[freed] = point[left], sizes[left], row_of[left]
        if row_of[freed] >= 0:
            slot_of[row_of[freed]] = freed
        slot, depth = slot_of[chain[depth - 1] if depth else kept], max(depth - 1, 0)


@inline
def _start_row(
    coordinates: Floats,
    matrix: Floats,
    rows: Ints,
    source: int,
    linkage: int,
    origin: Floats,
    point: Ints,
    slot: int,
    left: int,
    distances: Floats,
    row: int,
) -> None:
    """Fill a row with one point's distances to the points in the other slots."""
    if source == GIVEN:
        for i in range(left):
            given = matrix[rows[point[slot]], rows[point[i]]]
            distances[row, i] = given * given if linkage == WARD else given
    for j in range(len(origin)):
        origin[j] = coordinates[j, slot]
    here = positions(0)
    for i in range(0, left, WIDTH):
        distance = load(distances, row, i) if source == GIVEN else _from_origin(coordinates, i, origin, source)
        store(where(here != slot, distance, math.inf), distances, row, i)
        here += WIDTH


@inline
def _nearest(distances: Floats, row: int, left: int) -> tuple[float, int]:
    lowest, slots, here = full(math.inf), full(0.0), positions(0)
    for i in range(0, left, WIDTH):
        distance = where(here < left, load(distances, row, i), math.inf)
        slots, lowest = where(distance < lowest, here, slots), minimum(distance, lowest)
        here += WIDTH
    return _first_least(lowest, slots)


@inline
def _merge_rows(
    distances: Floats, kept: int, gone: int, sizes: Floats, a: int, b: int, left: int, height: float, linkage: int
) -> None:
    """The Lance-Williams update, for the clusters in slots a and b."""
    if linkage == COMPLETE:
        for i in range(0, left, WIDTH):
            store(maximum(load(distances, kept, i), load(distances, gone, i)), distances, kept, i)
        return
    size_a, size_b = sizes[a], sizes[b]
    for i in range(0, left, WIDTH):
        to_a, to_b = load(distances, kept, i), load(distances, gone, i)
        if linkage == AVERAGE:
            merged = to_a * (size_a / (size_a + size_b)) + to_b * (size_b / (size_a + size_b))
        else:
            size = load(sizes, i)
            merged = (to_a * (size + size_a) + to_b * (size + size_b) - size * height) / (size + (size_a + size_b))
        # Rounding must not bring a merged cluster nearer than both its parts, or the chain could loop.
        store(maximum(merged, minimum(to_a, to_b)), distances, kept, i)
