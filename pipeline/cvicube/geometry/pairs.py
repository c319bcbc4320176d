"""The one pass over all pairs of points, which serves the silhouette, Dunn's and Hubert's statistics alike."""

import math
from typing import NamedTuple

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry.points import Points
from cvicube.jit import in_parallel, inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, full, load, maximum, minimum, store, where

# A fixed number, not the number of threads, so that sums are added in the same order on every machine.
_SHARES = 32


class Pairs(NamedTuple):
    """Distances summarised by point (length n) and by pair of clusters (k x k). Sums count each pair both ways."""

    own_mean: Floats  # each point's mean distance to the rest of its cluster; 0 if it is alone
    other_mean: Floats  # its least mean distance to another cluster
    other_min: Floats  # its distance to the nearest point of another cluster
    squares: Floats  # the sum of its squared distances to all points
    sums: Floats
    mins: Floats
    maxes: Floats
    farthest_nearest: Floats  # [a, b]: over the points of a, the greatest distance to the nearest point of b
    nearest_farthest: Floats  # [a, b]: over the points of a, the least distance to the farthest point of b


def summarise(points: Points, labels: Ints, k: int) -> Pairs:
    n = points.n
    members, starts = _group(labels, k)
    by_point = np.empty((4, n))
    if n <= 1_000:
        by_cluster = _nothing_yet(k)
        _add_strip(points.padded_distances, 0, 0, n, labels, members, starts, by_point, by_cluster)
        return _as_pairs(by_point, by_cluster)
    shares = max(1, min(_SHARES, 2_000_000 // k**2))
    step = WIDTH * max(1, 12_000 // n)  # enough work in a strip for threads not to queue for the GIL
    if points.prefers_matrix:
        points.strip(0, WIDTH)  # fills the matrix once, before the threads ask for it

    def one_share(share: int) -> Floats:
        by_cluster = _nothing_yet(k)
        for start in range(share * step, n, shares * step):
            stop = min(start + step, n)
            _add_strip(*points.strip(start, stop), start, stop, labels, members, starts, by_point, by_cluster)
        return by_cluster

    by_cluster, *others = in_parallel(one_share, range(shares))
    for other in others:
        for table, part, combine in zip(by_cluster, other, _COMBINE, strict=True):
            combine(table, part, out=table)
    return _as_pairs(by_point, by_cluster)


def _as_pairs(by_point: Floats, by_cluster: Floats) -> Pairs:
    p, c = by_point, by_cluster
    return Pairs(p[0], p[1], p[2], p[3], c[0], c[1], c[2], c[3], c[4])


_COMBINE = (np.add, np.minimum, np.maximum, np.maximum, np.minimum)


@kernel
def silhouette_widths(own_mean: Floats, other_mean: Floats, labels: Ints, sizes: Ints) -> Floats:
    widths = zeros(len(labels))
    for i, label in enumerate(labels):
        if sizes[label] > 1 and own_mean[i] != other_mean[i]:
            widths[i] = (other_mean[i] - own_mean[i]) / max(own_mean[i], other_mean[i])
    return widths


@kernel
def _nothing_yet(k: int) -> Floats:
    tables = zeros(5, k, k)
    for a in range(k):
        for b in range(k):
            tables[1, a, b] = tables[4, a, b] = math.inf
    return tables


@kernel
def _group(labels: Ints, k: int) -> tuple[Ints, Ints]:
    """Return the points sorted by cluster, and where each cluster starts among them."""
    members, starts = integers(len(labels)), integers(k + 2)
    for label in labels:
        starts[label + 2] += 1
    for c in range(k):
        starts[c + 2] += starts[c + 1]
    for i, label in enumerate(labels):
        members[starts[label + 1]] = i
        starts[label + 1] += 1
    return members, starts


@kernel
def _add_strip(
    distances: Floats,
    column: int,
    start: int,
    stop: int,
    labels: Ints,
    members: Ints,
    starts: Ints,
    by_point: Floats,
    by_cluster: Floats,
) -> None:
    own, reduced, found = zeros(WIDTH), empty(3, WIDTH), empty(4, WIDTH)
    for i in range(start, stop, WIDTH):
        width = min(WIDTH, stop - i)
        for lane in range(width):
            own[lane] = labels[i + lane]
        own_mean, other_mean, other_min, squares = full(0.0), full(math.inf), full(math.inf), full(0.0)
        for c in range(by_cluster.shape[1]):
            sums, nearest, farthest = full(0.0), full(math.inf), full(0.0)
            for member in range(starts[c], starts[c + 1]):
                distance = load(distances, members[member], column + i - start)
                sums, squares = sums + distance, squares + distance * distance
                nearest, farthest = minimum(distance, nearest), maximum(distance, farthest)
            size, inside = starts[c + 1] - starts[c], load(own, 0) == c
            own_mean = where(inside, sums / max(size - 1, 1), own_mean)
            other_mean = where(inside, other_mean, minimum(sums / size, other_mean))
            other_min = where(inside, other_min, minimum(nearest, other_min))
            store(sums, reduced, 0, 0)
            store(nearest, reduced, 1, 0)
            store(farthest, reduced, 2, 0)
            for lane in range(width):
                _add_point(by_cluster, labels[i + lane], c, reduced[0, lane], reduced[1, lane], reduced[2, lane])
        for row, values in enumerate((own_mean, other_mean, other_min, squares)):
            store(values, found, row, 0)
            for lane in range(width):
                by_point[row, i + lane] = found[row, lane]


@inline
def _add_point(tables: Floats, a: int, b: int, summed: float, nearest: float, farthest: float) -> None:
    tables[0, a, b] += summed
    tables[1, a, b] = min(tables[1, a, b], nearest)
    tables[2, a, b] = max(tables[2, a, b], farthest)
    tables[3, a, b] = max(tables[3, a, b], nearest)
    tables[4, a, b] = min(tables[4, a, b], farthest)
