"""The one pass over all pairs of points, which serves the silhouette, Dunn's and Hubert's statistics alike."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry.points import Points
from cvicube.geometry.strips import Strip, in_parts
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, full, load, maximum, minimum, store, where

_TABLE_VALUES = 2_000_000  # in the k x k tables of all the parts of a pass
_COMBINE = (np.add, np.minimum, np.maximum, np.maximum, np.minimum)


class Pairs(NamedTuple):
    """Distances summarised by point (length n) and by pair of clusters (k x k). Sums count each pair both ways."""

    own_mean: Floats  # each point's mean distance to the rest of its cluster; 0 if it is alone
    other_mean: Floats  # its least mean distance to another cluster
    other: Floats  # the number of that cluster
    other_min: Floats  # its distance to the nearest point of another cluster
    squares: Floats  # the sum of its squared distances to all points
    sums: Floats
    mins: Floats
    maxes: Floats
    farthest_nearest: Floats  # [a, b]: over the points of a, the greatest distance to the nearest point of b
    nearest_farthest: Floats  # [a, b]: over the points of a, the least distance to the farthest point of b


class Means(NamedTuple):
    """The first fields of `Pairs`, which are all that a silhouette needs."""

    own_mean: Floats
    other_mean: Floats
    other: Floats


def summarise(points: Points, labels: Ints, k: int) -> Pairs:
    def one_part(strips: Iterator[Strip]) -> tuple[Floats, Floats]:
        tables = _nothing_yet(k)
        found = [_add_strip(strip.distances, strip.column, labels[strip.rows], *groups, tables) for strip in strips]
        return np.concatenate(found, axis=1), tables

    groups = _group(labels, k)
    if points.n <= 1_000:
        c = _nothing_yet(k)
        p = _add_strip(points.padded_distances, 0, labels, *groups, c)
    else:
        by_point, by_cluster = zip(*in_parts(points, one_part, most=_TABLE_VALUES // k**2), strict=True)
        p, each = np.concatenate(by_point, axis=1), np.stack(by_cluster, axis=1)
        c = np.array([combine.reduce(tables) for combine, tables in zip(_COMBINE, each, strict=True)])
    return Pairs(p[0], p[1], p[2], p[3], p[4], c[0], c[1], c[2], c[3], c[4])


def means_from(sums: Floats, labels: Ints, sizes: Ints) -> Means:
    """`sums[c, i]` is the summed distance from cluster c to a point whose label is `labels[i]`."""
    own, means = (labels, np.arange(len(labels))), sums / sizes[:, None]
    means[own] = math.inf
    return Means(sums[own] / np.maximum(sizes[labels] - 1, 1), means.min(axis=0), means.argmin(axis=0))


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
def _add_strip(distances: Floats, column: int, labels: Ints, members: Ints, starts: Ints, by_cluster: Floats) -> Floats:
    """Add the strip of the points with these labels to the tables, and return their values by point."""
    own, reduced, found, by_point = zeros(WIDTH), empty(3, WIDTH), empty(5, WIDTH), empty(5, len(labels))
    for i in range(0, len(labels), WIDTH):
        width, other = min(WIDTH, len(labels) - i), full(0.0)
        for lane in range(width):
            own[lane] = labels[i + lane]
        own_mean, other_mean, other_min, squares = full(0.0), full(math.inf), full(math.inf), full(0.0)
        for c in range(by_cluster.shape[1]):
            sums, nearest, farthest = full(0.0), full(math.inf), full(0.0)
            for member in range(starts[c], starts[c + 1]):
                distance = load(distances, members[member], column + i)
                sums, squares = sums + distance, squares + distance * distance
                nearest, farthest = minimum(distance, nearest), maximum(distance, farthest)
            size, inside = starts[c + 1] - starts[c], load(own, 0) == c
            own_mean = where(inside, sums / max(size - 1, 1), own_mean)
            mean = where(inside, math.inf, sums / size)
            other, other_mean = where(mean < other_mean, c, other), minimum(mean, other_mean)
            other_min = where(inside, other_min, minimum(nearest, other_min))
            store(sums, reduced, 0, 0)
            store(nearest, reduced, 1, 0)
            store(farthest, reduced, 2, 0)
            for lane in range(width):
                _add_point(by_cluster, labels[i + lane], c, reduced[0, lane], reduced[1, lane], reduced[2, lane])
        for row, values in enumerate((own_mean, other_mean, other, other_min, squares)):
            store(values, found, row, 0)
            for lane in range(width):
                by_point[row, i + lane] = found[row, lane]
    return by_point


@inline
def _add_point(tables: Floats, a: int, b: int, summed: float, nearest: float, farthest: float) -> None:
    tables[0, a, b] += summed
    tables[1, a, b] = min(tables[1, a, b], nearest)
    tables[2, a, b] = max(tables[2, a, b], farthest)
    tables[3, a, b] = max(tables[3, a, b], nearest)
    tables[4, a, b] = min(tables[4, a, b], farthest)
