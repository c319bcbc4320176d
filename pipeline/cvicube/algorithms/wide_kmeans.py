"""k-means from the points' squared distances, for data with many features.

A point's squared distance to a centroid is its mean squared distance to the members, less half of theirs to each other.
So a step costs n for each point that moves, however many the features. Its starts and steps are those of `kmeans`.
"""

import math

import numpy as np

from cvicube.algorithms.submatrices import part_of
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.geometry import Points, Views, encode
from cvicube.geometry.points import MAX_MATRIX_POINTS
from cvicube.jit import in_parallel, inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, full, load, minimum, store, total, where
from cvicube.jit.random import shuffle, uniform
from cvicube.jit.steps import sum_of_row


def is_wide(views: Views, runs: int) -> bool:
    """Whether the matrix of distances repays its cost, for so many starts times clusters. Resamples share it."""
    n, d = views.points.n, views.points.d
    fits = n <= min(max(5_000, d), MAX_MATRIX_POINTS)
    repays = views.n < n or n <= runs * (100 if 2 * d >= n else 20)
    return d >= max(64, n / 10) and fits and views.dropped is None and repays


def wide_kmeans(views: Views, k: int, seeds: Seeds, starts: int, spread: bool, limits: tuple[int, float]) -> Ints:
    """Return each view's labels. `limits` holds the most iterations, and the movement at which centres are settled."""
    squares = views.points.shared(_squares, lambda: _squares(views.points))

    def cluster(v: int) -> Ints:
        part = part_of(squares, views.rows[v])
        return encode(_tightest(part, k, seeds[v], starts, spread, limits[0], limits[1] / views.d))

    return np.stack(in_parallel(cluster, range(views.count), views.count > 1 and 300 < views.n < 3_000))


def _squares(points: Points) -> Floats:
    """Rounding off the last bits gives back the ties between whole numbers that taking roots had broken."""
    distances = points.under("euclidean").padded_distances
    squares = np.zeros_like(distances)
    np.square(distances[:, : points.n], out=squares[:, : points.n])
    bits = squares.view(np.int64)
    bits += 8
    bits &= -16
    return squares


@kernel
def _tightest(squares: Floats, k: int, seed: np.uint64, starts: int, spread: bool, most: int, settled: float) -> Ints:
    n, width = squares.shape
    best, labels, order, lowest = integers(n), integers(n), integers(n), math.inf
    to_centres, sums, scratch, tallies = empty(k, width), empty(k, width), empty(width), empty(3, k)
    totals, variance = zeros(width), 0.0
    for i in range(n):
        totals[i] = sum_of_row(squares, i)
        variance += totals[i] / (2 * n * n)
    for start in range(starts):
        for i in range(n):
            order[i], labels[i] = i, k - 1
        if spread:
            _spread_centres(squares, k, seed, start << 32, order, scratch)
        else:
            shuffle(order, k, seed, start << 32)
        for c in range(k):
            for i in range(0, n, WIDTH):
                store(load(squares, order[c], i), to_centres, c, i)
                store(load(totals, i) * (1.0 if c == k - 1 else 0.0), sums, c, i)
        movement = inertia = math.inf
        for iteration in range(most):
            changed, inertia = _assign(squares, to_centres, labels, sums, scratch)
            if (iteration and not changed) or movement <= settled * variance:
                break
            movement = _move_centres(labels, sums, to_centres, tallies)
        if inertia < lowest or not start:
            lowest = inertia
            for i in range(n):
                best[i] = labels[i]
    return best


@inline
def _spread_centres(squares: Floats, k: int, seed: np.uint64, nth: int, centres: Ints, closest: Floats) -> None:
    """Greedy k-means++: draw a few points by squared distance, and keep the best."""
    n, trials, potential = len(squares), 2 + int(math.log(k)), 0.0
    for i in range(0, n, WIDTH):
        store(math.inf, closest, i)
    for c in range(k):
        lowest = math.inf
        for t in range(trials if c else 1):
            luck = uniform(seed, nth + c * trials + t)
            point, left = 0 if c else int(luck * n), luck * potential
            while point + 1 < n and closest[point] <= left:
                point, left = point + 1, left - closest[point]
            sums = full(0.0)
            for i in range(0, n, WIDTH):
                sums += minimum(load(squares, point, i), load(closest, i))
            if total(sums) < lowest:
                lowest, centres[c] = total(sums), point
        for i in range(0, n, WIDTH):
            store(minimum(load(squares, centres[c], i), load(closest, i)), closest, i)
        potential = lowest


@inline
def _assign(squares: Floats, to_centres: Floats, labels: Ints, sums: Floats, found: Floats) -> tuple[bool, float]:
    """Move each point to its nearest centre. `sums[c, i]` is point i's summed squared distance to cluster c."""
    n, changed, inertia = len(squares), False, 0.0
    for i in range(0, n, WIDTH):
        nearest, closest = full(0.0), full(math.inf)
        for c in range(len(sums)):
            square = load(to_centres, c, i)
            nearest, closest = where(square < closest, c, nearest), minimum(square, closest)
        store(nearest, found, i)
    for j in range(n):
        old, new = labels[j], int(found[j])
        inertia += to_centres[new, j]
        if new != old:
            labels[j], changed = new, True
            for i in range(0, n, WIDTH):
                store(load(sums, old, i) - load(squares, j, i), sums, old, i)
                store(load(sums, new, i) + load(squares, j, i), sums, new, i)
    return changed, inertia


@inline
def _move_centres(labels: Ints, sums: Floats, to_centres: Floats, tallies: Floats) -> float:
    """Set the squared distances to the centroids, and return the squared movement. An empty cluster stays put."""
    sizes, within, before, movement = tallies[0], tallies[1], tallies[2], 0.0
    for c in range(len(sums)):
        sizes[c] = within[c] = before[c] = 0.0
    for i, c in enumerate(labels):
        sizes[c], within[c], before[c] = sizes[c] + 1, within[c] + sums[c, i], before[c] + to_centres[c, i]
    for c in range(len(sums)):
        if sizes[c]:
            share, variance = 1 / sizes[c], within[c] / (2 * sizes[c] * sizes[c])
            movement += before[c] * share - variance
            for i in range(0, len(labels), WIDTH):
                store(load(sums, c, i) * share - variance, to_centres, c, i)
    return movement
