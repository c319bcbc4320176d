"""k-means."""

import math
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

from cvicube.algorithms.fit import Fit
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.geometry import Views
from cvicube.jit import in_parallel, inline, kernel
from cvicube.jit.arrays import empty, integers
from cvicube.jit.lanes import WIDTH, anywhere, full, load, positions, store, total, where
from cvicube.jit.seeding import random_centres, spread_centres
from cvicube.jit.steps import mean_variance, nearest_centre, number_by_appearance

Count = Annotated[int, Ge(1)]
Init = Literal["k-means++", "random"]

_MAX_ITERATIONS = 300
_SETTLED = 1e-4  # the centres' squared movement, over the features' mean variance


def kmeans(views: Views, k: int, seeds: Seeds, starts: Count = 10, init: Init = "k-means++") -> Fit:
    """Lloyd's algorithm, keeping the tightest of several starts. A centre that loses all its points stays put."""
    columns, spread = views.columns, init == "k-means++"
    if columns.size * k < 200_000 or starts == 1:
        return Fit(_tightest(columns, views.n, k, seeds, 0, starts, spread)[0])
    runs = in_parallel(lambda start: _tightest(columns, views.n, k, seeds, start, start + 1, spread), range(starts))
    best = np.argmin([inertia for _, inertia in runs], axis=0)
    return Fit(np.stack([runs[start][0][v] for v, start in enumerate(best)]))


@kernel
def _tightest(
    columns: Floats, n: int, k: int, seeds: Seeds, first: int, stop: int, spread: bool
) -> tuple[Ints, Floats]:
    count, d, width = columns.shape
    labels, lowest = integers(count, n), empty(count)
    centres, sums, found, scratch = empty(k, d), empty(k, d + 1, WIDTH), empty(width), empty(3, width)
    order, names = integers(n), integers(k)
    for v in range(count):
        points, lowest[v] = columns[v], math.inf
        settled = _SETTLED * mean_variance(points, n)
        for start in range(first, stop):
            if spread:
                spread_centres(points, n, seeds[v], start << 32, centres, scratch)
            else:
                random_centres(points, seeds[v], start << 32, centres, order)
            inertia = _lloyd(points, n, settled, centres, sums, found)
            if inertia < lowest[v] or start == first:
                lowest[v] = inertia
                number_by_appearance(found, labels[v], names)
    return labels, lowest


@inline
def _lloyd(columns: Floats, n: int, settled: float, centres: Floats, sums: Floats, found: Floats) -> float:
    """Iterate from `centres`, leave the labels in `found`, and return the sum of squared distances.

    `sums[c]` holds cluster c's coordinate sums and then its count, lane by lane. Only points that move touch it.
    """
    k, d = centres.shape
    for c in range(k):
        for j in range(d + 1):
            store(0.0, sums, c, j, 0)
    for i in range(0, n, WIDTH):
        store(-1.0, found, i)
    movement, squares = math.inf, full(0.0)
    for _ in range(_MAX_ITERATIONS):
        changed, squares = False, full(0.0)
        for i in range(0, n, WIDTH):
            nearest, square = nearest_centre(columns, i, centres)
            real = positions(i) < n
            now, before = where(real, nearest, -1.0), load(found, i)
            squares += where(real, square, 0.0)
            if anywhere(now != before):
                changed = True
                store(now, found, i)
                for c in range(k):
                    gained = where(now == c, 1.0, 0.0) - where(before == c, 1.0, 0.0)
                    if k == 2 or anywhere(gained != 0.0):
                        for j in range(d):
                            store(load(sums, c, j, 0) + gained * load(columns, j, i), sums, c, j, 0)
                        store(load(sums, c, d, 0) + gained, sums, c, d, 0)
        if not changed or movement <= settled:
            break
        movement = 0.0
        for c in range(k):
            size = total(load(sums, c, d, 0))
            if size:
                share = 1 / size
                for j in range(d):
                    mean = total(load(sums, c, j, 0)) * share
                    movement += (mean - centres[c, j]) * (mean - centres[c, j])
                    centres[c, j] = mean
    return total(squares)
