"""The self-organising map, on a line of k nodes."""

import math
from typing import Literal

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.kmeans import Count
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.geometry import Views
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, absolute, exp, full, load, minimum, store, where
from cvicube.jit.random import shuffle
from cvicube.jit.steps import assign, number_by_appearance

_FIRST_RATE, _LAST_RATE = 0.9, 0.01


def som(
    views: Views, k: int, seeds: Seeds, neighbourhood: Literal["bubble", "gaussian"] = "bubble", steps: Count = 10_000
) -> Fit:
    """A self-organising map on a line of k nodes, which start on random points and learn online.

    The points come round in one shuffled order. The rate falls linearly from 0.9 to 0.01, the radius from k/2 to 0.
    """
    return Fit(_som(views.columns, views.n, k, seeds, neighbourhood == "gaussian", steps))


@kernel
def _som(columns: Floats, n: int, k: int, seeds: Seeds, gaussian: bool, steps: int) -> Ints:
    """A step waits for the one before, so the lanes run over views: each trains its own map."""
    count, d, width = columns.shape
    seen = min(n, max(steps, k))
    labels, order, names = integers(count, n), integers(n), integers(k)
    sequence, nodes, centres, found = zeros(seen, d, WIDTH), zeros(k, d, WIDTH), empty(k, d), empty(width)
    for first in range(0, count, WIDTH):
        lanes = min(WIDTH, count - first)
        for lane in range(lanes):
            for i in range(n):
                order[i] = i
            shuffle(order, seen, seeds[first + lane], 0)
            for j in range(d):
                for i in range(seen):
                    sequence[i, j, lane] = columns[first + lane, j, order[i]]
                for c in range(k):
                    nodes[c, j, lane] = sequence[seen - 1 - c, j, lane]
        _train(sequence, nodes, gaussian, steps)
        for lane in range(lanes):
            for c in range(k):
                for j in range(d):
                    centres[c, j] = nodes[c, j, lane]
            assign(columns[first + lane], centres, found)
            number_by_appearance(found, labels[first + lane], names)
    return labels


@inline
def _train(sequence: Floats, nodes: Floats, gaussian: bool, steps: int) -> None:
    k, d, _ = nodes.shape
    i = 0
    for step in range(steps):
        left = 1 - step / steps
        rate, radius = _LAST_RATE + (_FIRST_RATE - _LAST_RATE) * left, k / 2 * left
        winner, closest = full(0.0), full(math.inf)
        for c in range(k):
            square = full(0.0)
            for j in range(d):
                difference = load(sequence, i, j, 0) - load(nodes, c, j, 0)
                square += difference * difference
            winner, closest = where(square < closest, c, winner), minimum(square, closest)
        for c in range(k):
            away = absolute(winner - c)
            pull = rate * exp(away * away * (-0.5 / radius**2)) if gaussian else where(away < radius, rate, 0.0)
            for j in range(d):
                node = load(nodes, c, j, 0)
                store(node + pull * (load(sequence, i, j, 0) - node), nodes, c, j, 0)
        i = i + 1 if i + 1 < len(sequence) else 0
