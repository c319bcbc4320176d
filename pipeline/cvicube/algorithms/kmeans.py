"""k-means."""

import math
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.wide_kmeans import is_wide, wide_kmeans
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.geometry import Views
from cvicube.jit import in_parallel, inline, kernel
from cvicube.jit.arrays import empty, integers
from cvicube.jit.lanes import WIDTH, anywhere, full, load, positions, store, total, where
from cvicube.jit.seeding import random_centres, spread_centres
from cvicube.jit.steps import mean_variance, nearest_centre, number_by_appearance, sum_of_row

Count = Annotated[int, Ge(1)]
Init = Literal["k-means++", "random"]

_MAX_ITERATIONS = 300
_CHUNK = 512  # points that stay in the CPU's cache between being assigned and being summed
_SETTLED = 1e-4  # the centres' squared movement, over the features' mean variance


def kmeans(views: Views, k: int, seeds: Seeds, starts: Count = 10, init: Init = "k-means++") -> Fit:
    """Lloyd's algorithm, keeping the tightest of several starts. A centre that loses all its points stays put."""
    spread = init == "k-means++"
    if is_wide(views, starts * k):
        return Fit(wide_kmeans(views, k, seeds, starts, spread, (_MAX_ITERATIONS, _SETTLED)))
    columns = views.columns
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
    centres, sums, found, scratch = empty(k, d), empty(k, d + 1), empty(width), empty(3, width)
    order, names, moves, blocks = integers(n), integers(k), empty(2, _CHUNK), integers(_CHUNK // WIDTH)
    for v in range(count):
        points, lowest[v] = columns[v], math.inf
        settled = _SETTLED * mean_variance(points, n)
        for start in range(first, stop):
            if spread:
                spread_centres(points, n, seeds[v], start << 32, centres, scratch)
            else:
                random_centres(points, seeds[v], start << 32, centres, order)
            inertia = _lloyd(points, n, settled, centres, sums, found, moves, blocks)
            if inertia < lowest[v] or start == first:
                lowest[v] = inertia
                number_by_appearance(found, labels[v], names)
    return labels, lowest


@inline
def _lloyd(
    columns: Floats, n: int, settled: float, centres: Floats, sums: Floats, found: Floats, moves: Floats, blocks: Ints
) -> float:
    """Iterate from `centres`, leave the labels in `found`, and return the sum of squared distances.

    `sums[c]` holds cluster c's coordinate sums and then its size. All points start in the last cluster.
    """
    k, d = centres.shape
    for j in range(d + 1):
        for c in range(k - 1):
            sums[c, j] = 0.0
        sums[k - 1, j] = sum_of_row(columns, j) if j < d else n
    for i in range(0, n, WIDTH):
        store(k - 1, found, i)
    movement, squares = math.inf, full(0.0)
    for iteration in range(_MAX_ITERATIONS):
        changed, squares = iteration == 0, full(0.0)
        for start in range(0, n, _CHUNK):
            stop = min(start + _CHUNK, n)
            for i in range(start, stop, WIDTH):
                nearest, square = nearest_centre(columns, i, centres)
                real = positions(i) < n
                store(load(found, i), moves, 0, i - start)
                store(where(real, nearest, k - 1), found, i)
                squares += where(real, square, 0.0)
            changed |= _move_points(columns, start, stop, found, sums, moves, blocks)
        if not changed or movement <= settled:
            break
        movement = 0.0
        for c in range(k):
            if sums[c, d]:
                share = 1 / sums[c, d]
                for j in range(d):
                    mean = sums[c, j] * share
                    movement += (mean - centres[c, j]) * (mean - centres[c, j])
                    centres[c, j] = mean
    return total(squares)


@inline
def _move_points(
    columns: Floats, start: int, stop: int, found: Floats, sums: Floats, moves: Floats, blocks: Ints
) -> bool:
    """Update `sums` for the points whose label was `moves[0]`. The last cluster loses what the others gain."""
    last, d, changed = len(sums) - 1, len(columns), False
    for c in range(last):
        count, size = 0, full(0.0)
        for i in range(start, stop, WIDTH):
            gained = where(load(found, i) == c, 1.0, 0.0) - where(load(moves, 0, i - start) == c, 1.0, 0.0)
            store(gained, moves, 1, count * WIDTH)
            blocks[count], size = i, size + gained
            count += anywhere(gained != 0.0)
        if count:
            changed = True
            for j in range(d):
                gain = full(0.0)
                for block in range(count):
                    gain += load(moves, 1, block * WIDTH) * load(columns, j, blocks[block])
                sums[c, j], sums[last, j] = sums[c, j] + total(gain), sums[last, j] - total(gain)
            sums[c, d], sums[last, d] = sums[c, d] + total(size), sums[last, d] - total(size)
    return changed
