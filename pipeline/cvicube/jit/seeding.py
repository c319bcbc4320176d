"""Choosing the points that an iterative algorithm starts from. Both ways use the seed's numbers from the nth on."""

import math

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.jit.lanes import WIDTH, full, load, minimum, positions, store, total, where
from cvicube.jit.policy import inline
from cvicube.jit.random import shuffle, uniform
from cvicube.jit.steps import copy_point, squared_distances


@inline
def random_centres(columns: Floats, seed: np.uint64, nth: int, centres: Floats, order: Ints) -> None:
    """Draw rows without replacement. `order` is scratch, with an entry for each point."""
    for i in range(len(order)):
        order[i] = i
    shuffle(order, len(centres), seed, nth)
    for c in range(len(centres)):
        copy_point(columns, order[c], centres, c)


@inline
def spread_centres(columns: Floats, n: int, seed: np.uint64, nth: int, centres: Floats, scratch: Floats) -> None:
    """Greedy k-means++: draw a few points by squared distance, and keep the best. `scratch` is (3, padded n)."""
    current, best, trial = 0, 1, 2  # the rows that hold each point's squared distance to its nearest centre
    for i in range(0, n, WIDTH):
        store(where(positions(i) < n, math.inf, 0.0), scratch, current, i)
    potential, trials = math.inf, 2 + int(math.log(len(centres)))
    for c in range(len(centres)):
        lowest, chosen = math.inf, 0
        for t in range(trials if c else 1):
            luck = uniform(seed, nth + c * trials + t)
            point = _reaching(scratch, current, n, luck * potential) if c else int(luck * n)
            copy_point(columns, point, centres, c)
            squares = full(0.0)
            for i in range(0, n, WIDTH):
                square = minimum(squared_distances(columns, i, centres, c), load(scratch, current, i))
                store(square, scratch, trial, i)
                squares += square
            if total(squares) < lowest:
                lowest, chosen, best, trial = total(squares), point, trial, best
        copy_point(columns, chosen, centres, c)
        potential, current, best = lowest, best, current


@inline
def _reaching(weights: Floats, row: int, n: int, target: float) -> int:
    """Return the point at which the running sum of weights passes the target."""
    i = 0
    while i + WIDTH < n and total(load(weights, row, i)) <= target:
        target -= total(load(weights, row, i))
        i += WIDTH
    while i + 1 < n and weights[row, i] <= target:
        target -= weights[row, i]
        i += 1
    return i
