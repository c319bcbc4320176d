"""The perceptron's kernels. Its steps are sequential but halvings are independent, so each lane trains its own."""

import math

from cvicube.core.arrays import Floats, Ints
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, anywhere, full, load, maximum, minimum, store, where

_EPOCHS, _PATIENCE = 100, 5
_LEARNING, _MISTAKES, _FEWEST, _STALE = range(4)  # the rows of a class's progress


@kernel
def views_in_lanes(columns: Floats, n: int) -> Floats:
    """Return the first halves as (point, feature, view)."""
    halvings, d = len(columns) // 2, columns.shape[1]
    out = zeros(n, d, (halvings + WIDTH - 1) & -WIDTH)
    for v in range(halvings):
        for j in range(d):
            for i in range(n):
                out[i, j, v] = columns[v, j, i]
    return out


@kernel
def train_and_guess(columns: Floats, in_lanes: Floats, labels: Ints, k: int) -> Ints:
    (n, d, lanes), halvings = in_lanes.shape, len(labels) // 2
    taught, classes = zeros(n, lanes), zeros(lanes)
    for v in range(halvings):
        greatest = 0
        for i in range(n):
            taught[i, v], greatest = labels[v, i], max(greatest, labels[v, i])
        classes[v] = greatest + 1
    weights, progress = zeros(k, d + 1, lanes), empty(k, 4, WIDTH)  # the last weight is the bias
    for v in range(0, lanes, WIDTH):
        _train(in_lanes, taught, classes, v, weights, progress)
    guesses, found = integers(halvings, n), empty(columns.shape[2])
    for v in range(halvings):
        for i in range(0, n, WIDTH):
            best, highest = full(0.0), full(-math.inf)
            for c in range(int(classes[v])):
                score = full(weights[c, d, v])
                for j in range(d):
                    score += load(columns, halvings + v, j, i) * weights[c, j, v]
                best, highest = where(highest < score, c, best), maximum(score, highest)
            store(best, found, i)
        for i in range(n):
            guesses[v, i] = int(found[i])
    return guesses


@inline
def _train(in_lanes: Floats, taught: Floats, classes: Floats, v: int, weights: Floats, progress: Floats) -> None:
    (n, d, _), k = in_lanes.shape, len(weights)
    first = 1 if k == 2 else 0  # with two classes, one against the other needs no mirror image
    for c in range(first, k):
        store(where(c < load(classes, v), 1.0, 0.0), progress, c, _LEARNING, 0)
        store(0.0, progress, c, _MISTAKES, 0)
        store(math.inf, progress, c, _FEWEST, 0)
    for _ in range(_EPOCHS):
        for i in range(n):
            for c in range(first, k):  # innermost, so that the CPU overlaps the classes
                even, odd = load(weights, c, d, v), full(0.0)  # two sums, as each waits for its last addition
                for j in range(1, d, 2):
                    even += load(in_lanes, i, j - 1, v) * load(weights, c, j - 1, v)
                    odd += load(in_lanes, i, j, v) * load(weights, c, j, v)
                if d % 2:
                    odd += load(in_lanes, i, d - 1, v) * load(weights, c, d - 1, v)
                sign = where(load(taught, i, v) == c, 1.0, -1.0) * load(progress, c, _LEARNING, 0)
                step = where((even + odd) * sign <= 0.0, sign, 0.0)
                for j in range(d):
                    store(load(weights, c, j, v) + step * load(in_lanes, i, j, v), weights, c, j, v)
                store(load(weights, c, d, v) + step, weights, c, d, v)
                store(load(progress, c, _MISTAKES, 0) + step * step, progress, c, _MISTAKES, 0)
        going_on = False
        for c in range(first, k):
            going_on |= _end_epoch(progress[c])
        if not going_on:
            break


@inline
def _end_epoch(progress: Floats) -> bool:
    mistakes, fewest = load(progress, _MISTAKES, 0), load(progress, _FEWEST, 0)
    stale = where(mistakes < fewest, 0.0, load(progress, _STALE, 0) + 1.0)
    learning = where((mistakes != 0.0) & (stale < _PATIENCE), load(progress, _LEARNING, 0), 0.0)
    store(learning, progress, _LEARNING, 0)
    store(0.0, progress, _MISTAKES, 0)
    store(minimum(mistakes, fewest), progress, _FEWEST, 0)
    store(stale, progress, _STALE, 0)
    return anywhere(learning != 0.0)
