"""k-medoids, which needs nothing but distances."""

import math
from typing import Literal

import numpy as np

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.kmeans import Count
from cvicube.algorithms.submatrices import view_distances
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.geometry import Views, encode
from cvicube.jit import in_parallel, inline, kernel
from cvicube.jit.arrays import empty, integers
from cvicube.jit.lanes import WIDTH, load, maximum, minimum, store
from cvicube.jit.random import shuffle

_EAGER = 8 * WIDTH  # candidates that are weighed before the best of them is swapped in


def pam(views: Views, k: int, seeds: Seeds, starts: Count = 3, init: Literal["build", "random"] = "build") -> Fit:
    """Partitioning around medoids, under any metric, keeping the cheapest of several starts.

    The first start is Kaufman and Rousseeuw's BUILD and SWAP, unless `init="random"`. The others begin at random
    medoids and swap as soon as that gains, as FasterPAM does (Schubert and Rousseeuw, 2021).
    """

    def cheapest(v: int) -> Ints:
        distances = view_distances(views, v)
        runs = in_parallel(
            lambda start: _k_medoids(distances, k, seeds[v], start, init == "build" and start == 0),
            range(starts),
            views.n > 1_000,
        )
        return encode(min(runs, key=lambda run: run[1])[0])

    return Fit(np.stack([cheapest(v) for v in range(views.count)]))


@kernel
def _k_medoids(distances: Floats, k: int, seed: np.uint64, start: int, build: bool) -> tuple[Ints, float]:
    """Return each point's medoid, numbered 0..k-1, and the sum of their distances."""
    n, width = distances.shape
    medoids, nearest, first, second = integers(n), integers(n), empty(n), empty(n)
    changes = empty(k + 1, width)
    for i in range(n):
        medoids[i], first[i], second[i] = i, math.inf, math.inf
    if build:
        _build(distances, medoids, k, first, changes)
    else:
        shuffle(medoids, k, seed, start << 32)
    cost = _assign(distances, medoids, k, nearest, first, second)
    step, low, unchanged = n if build else _EAGER, 0, 0
    while unchanged < n:
        high = min(low + step, n)
        _weigh_swaps(distances, low, high, nearest, first, second, changes)
        least, leaving, entering = -1e-12 * cost, -1, -1
        for i in range(low, high):
            for c in range(k):
                if changes[k, i] + changes[c, i] < least:
                    least, leaving, entering = changes[k, i] + changes[c, i], c, i
        unchanged += high - low
        if entering >= 0:
            medoids[leaving], unchanged = entering, 0
            cost = _assign(distances, medoids, k, nearest, first, second)
        low = high % n
    return nearest, cost


@inline
def _build(distances: Floats, medoids: Ints, k: int, first: Floats, costs: Floats) -> None:
    """Add, one at a time, the medoid that leaves the least cost. Of equals it takes the last, as R's `pam` does."""
    n = len(distances)
    for c in range(k):
        for i in range(0, n, WIDTH):
            store(0.0, costs, 0, i)
        for j in range(n):
            for i in range(0, n, WIDTH):
                store(load(costs, 0, i) + minimum(load(distances, j, i), first[j]), costs, 0, i)
        medoids[c] = 0
        for i in range(n):
            medoids[c] = i if costs[0, i] <= costs[0, medoids[c]] else medoids[c]
        for j in range(n):
            first[j] = min(first[j], distances[medoids[c], j])


@inline
def _assign(distances: Floats, medoids: Ints, k: int, nearest: Ints, first: Floats, second: Floats) -> float:
    """Find each point's nearest medoid and its distances to the nearest two, and return the cost."""
    cost = 0.0
    for j in range(len(distances)):
        closest, runner_up, own = math.inf, math.inf, 0
        for c in range(k):
            distance = distances[medoids[c], j]
            own = c if distance < closest else own
            closest, runner_up = min(distance, closest), min(max(distance, closest), runner_up)
        nearest[j], first[j], second[j], cost = own, closest, runner_up, cost + closest
    return cost


@inline
def _weigh_swaps(
    distances: Floats, low: int, high: int, nearest: Ints, first: Floats, second: Floats, changes: Floats
) -> None:
    """Swapping candidate i for medoid c changes the cost by `changes[-1, i] + changes[c, i]`: what the points gain
    that are nearer to i, and what those of c lose."""
    k = len(changes) - 1
    for c in range(k + 1):
        for i in range(low, high, WIDTH):
            store(0.0, changes, c, i)
    for j in range(len(distances)):
        own, closest, spare = nearest[j], first[j], second[j] - first[j]
        for i in range(low, high, WIDTH):
            further = load(distances, j, i) - closest
            store(load(changes, k, i) + minimum(further, 0.0), changes, k, i)
            store(load(changes, own, i) + minimum(maximum(further, 0.0), spare), changes, own, i)
