"""The self-organising map, on a line of k nodes."""

import math
from typing import Literal

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.kmeans import Count
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.geometry import Views
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, absolute, exp, full, load, minimum, store, total, where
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
    """A step waits for the one before, so each lane trains the map of its own view.

    With features enough to fill the lanes, they all serve one view.
    """
    count, d, width = columns.shape
    seen, shared = min(n, max(steps, k)), WIDTH if d > WIDTH else 1  # how many lanes a view has
    labels, order, names, depth = integers(count, n), integers(n), integers(k), -(-d // shared)
    sequence, nodes, centres, found = zeros(seen, depth, WIDTH), zeros(k, depth, WIDTH), empty(k, d), empty(width)
    for first in range(0, count, WIDTH // shared):
        group = range(first, min(first + WIDTH // shared, count))
        for v in group:
            for i in range(n):
                order[i] = i
            shuffle(order, seen, seeds[v], 0)
            for j in range(d):
                row, lane = j // shared, j % shared + v - first
                for i in range(seen):
                    sequence[i, row, lane] = columns[v, j, order[i]]
                for c in range(k):
                    nodes[c, row, lane] = sequence[seen - 1 - c, row, lane]
        _train(sequence, nodes, gaussian, steps, shared > 1)
        for v in group:
            for c in range(k):
                for j in range(d):
                    centres[c, j] = nodes[c, j // shared, j % shared + v - first]
            assign(columns[v], centres, found)
            number_by_appearance(found, labels[v], names)
    return labels


@inline
def _train(sequence: Floats, nodes: Floats, gaussian: bool, steps: int, one_view: bool) -> None:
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
            square = full(total(square)) if one_view else square
            winner, closest = where(square < closest, c, winner), minimum(square, closest)
        for c in range(k):
            away = absolute(winner - c)
            pull = rate * exp(away * away * (-0.5 / radius**2)) if gaussian else where(away < radius, rate, 0.0)
            for j in range(d):
                node = load(nodes, c, j, 0)
                store(node + pull * (load(sequence, i, j, 0) - node), nodes, c, j, 0)
        i = i + 1 if i + 1 < len(sequence) else 0
