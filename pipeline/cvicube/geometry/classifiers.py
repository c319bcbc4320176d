"""The four classifiers of the stability index.

Each learns from the first halves and their labels (0..k-1, none unused below the greatest), and returns its labels for
the second halves. A half with one cluster trains a constant classifier.
"""

import math
from collections.abc import Callable

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.status import Status, Undefined
from cvicube.geometry.perceptron import train_and_guess, views_in_lanes
from cvicube.geometry.views import Views
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, full, load, maximum, minimum, positions, store, total, where
from cvicube.jit.steps import assign, cholesky, gram, mahalanobis, squared_distances, sum_of_products, sum_of_row

Classifier = Callable[[Views, Ints, int], Ints]

MAX_LDA_FEATURES = 1_000
_RIDGE = 1e-9


def centroid(halves: Views, labels: Ints, k: int) -> Ints:
    """The nearest class mean."""
    return _by_means(_centred(halves), labels, k, False)


def lda(halves: Views, labels: Ints, k: int) -> Ints:
    """Linear discriminant analysis, with a pooled covariance, a tiny ridge, and the classes' shares as priors."""
    if halves.d > MAX_LDA_FEATURES:
        raise Undefined(f"LDA takes at most {MAX_LDA_FEATURES:,} features, not {halves.d:,}", Status.SKIPPED)
    return _by_means(_centred(halves), labels, k, True)


def perceptron(halves: Views, labels: Ints, k: int) -> Ints:
    """Rosenblatt's rule, one class against the rest, until 5 epochs bring no fewer mistakes, and for at most 100."""
    columns = _centred(halves)
    return train_and_guess(columns, halves.shared("in lanes", lambda: views_in_lanes(columns, halves.n)), labels, k)


def knn(halves: Views, labels: Ints, k: int) -> Ints:
    """The majority of the three nearest points, or the nearest where all three differ."""
    return _vote(halves.shared("three nearest", lambda: _three_nearest_across(halves)), labels)


def _centred(halves: Views) -> Floats:
    return halves.shared("centred", lambda: _standardise(halves.columns, halves.n))


def _three_nearest_across(halves: Views) -> Ints:
    if halves.points.metric == "euclidean":
        return _three_nearest(halves.columns, halves.n)
    firsts, seconds = np.split(halves.rows, 2)
    blocks = (halves.points.distances[np.ix_(second, first)] for first, second in zip(firsts, seconds, strict=True))
    ranks = [0, 1, 2 % halves.n]
    return np.ascontiguousarray([np.argsort(block, kind="stable")[:, ranks].T for block in blocks])


@kernel
def _standardise(columns: Floats, n: int) -> Floats:
    """Centre both halves on the first, and scale all features alike, so that units and origin change nothing."""
    count, d, width = columns.shape
    out = zeros(count, d, width)
    for v in range(count // 2):
        squares = 0.0
        for j in range(d):
            mean = sum_of_row(columns[v], j) / n
            for half in (v, v + count // 2):
                for i in range(0, n, WIDTH):
                    store(where(positions(i) < n, load(columns, half, j, i) - mean, 0.0), out, half, j, i)
            squares += sum_of_products(out[v], j, out[v], j)
        scale = math.sqrt(n * d / squares) if squares else 1.0
        for half in (v, v + count // 2):
            for j in range(d):
                for i in range(0, n, WIDTH):
                    store(load(out, half, j, i) * scale, out, half, j, i)
    return out


@kernel
def _by_means(columns: Floats, labels: Ints, k: int, discriminant: bool) -> Ints:
    halvings, n = len(labels) // 2, labels.shape[1]
    _, d, width = columns.shape
    guesses, taught, found = integers(halvings, n), empty(width), empty(width)
    means, sizes, residuals = empty(k, d), empty(k), empty(d, width)
    pooled, solved = empty(d if discriminant else 0, d), empty(d, WIDTH)
    for v in range(halvings):
        classes = 0
        for i in range(width):
            taught[i] = labels[v, i] if i < n else -1
            classes = max(classes, int(taught[i]) + 1)
        _class_means(columns[v], taught, means[:classes], sizes)
        if discriminant:
            _pooled_covariance(columns[v], taught, n, means[:classes], residuals, pooled)
            cholesky(pooled)
            _discriminate(columns[halvings + v], means[:classes], sizes, pooled, solved, found)
        else:
            assign(columns[halvings + v], means[:classes], found)
        for i in range(n):
            guesses[v, i] = int(found[i])
    return guesses


@inline
def _class_means(columns: Floats, taught: Floats, means: Floats, sizes: Floats) -> None:
    for c in range(len(means)):
        counts = full(0.0)
        for i in range(0, len(taught), WIDTH):
            counts += where(load(taught, i) == c, 1.0, 0.0)
        sizes[c] = total(counts)
        for j in range(len(columns)):
            sums = full(0.0)
            for i in range(0, len(taught), WIDTH):
                sums += where(load(taught, i) == c, load(columns, j, i), 0.0)
            means[c, j] = total(sums) / sizes[c]


@inline
def _pooled_covariance(columns: Floats, taught: Floats, n: int, means: Floats, residuals: Floats, out: Floats) -> None:
    for a in range(len(columns)):
        for i in range(0, len(taught), WIDTH):
            own = full(0.0)
            for c in range(len(means)):
                own = where(load(taught, i) == c, means[c, a], own)
            store(load(columns, a, i) - own, residuals, a, i)
    gram(residuals, 1 / n, out)
    for a in range(len(columns)):
        out[a, a] += _RIDGE * (sum_of_products(columns, a, columns, a) / n + _RIDGE)


@inline
def _discriminate(columns: Floats, means: Floats, sizes: Floats, factor: Floats, solved: Floats, found: Floats) -> None:
    for c in range(len(means)):
        sizes[c] = 2 * math.log(sizes[c])
    for i in range(0, len(found), WIDTH):
        best, lowest = full(0.0), full(math.inf)
        for c in range(len(means)):
            cost = mahalanobis(columns, i, means, c, factor, solved) - sizes[c]
            best, lowest = where(cost < lowest, c, best), minimum(cost, lowest)
        store(best, found, i)


@kernel
def _three_nearest(columns: Floats, n: int) -> Ints:
    """Return (halving, rank, point of the second half): positions in the first half."""
    halvings, d = len(columns) // 2, columns.shape[1]
    neighbours, found, known = integers(halvings, 3, n), empty(3, columns.shape[2]), empty(n, d)
    for v in range(halvings):
        for j in range(d):
            for i in range(n):
                known[i, j] = columns[v, j, i]
        asking = columns[halvings + v]
        for i in range(0, n, WIDTH):
            first = second = third = full(0.0)
            near1 = near2 = near3 = full(math.inf)
            for other in range(n):
                square = squared_distances(asking, i, known, other)
                third = where(square < near2, second, where(square < near3, other, third))
                second = where(square < near1, first, where(square < near2, other, second))
                first = where(square < near1, other, first)
                near3 = minimum(maximum(square, near2), near3)
                near2 = minimum(maximum(square, near1), near2)
                near1 = minimum(square, near1)
            store(first, found, 0, i)
            store(second, found, 1, i)
            store(third if n > 2 else first, found, 2, i)
        for rank in range(3):
            for i in range(n):
                neighbours[v, rank, i] = int(found[rank, i])
    return neighbours


@kernel
def _vote(neighbours: Ints, labels: Ints) -> Ints:
    halvings, _, n = neighbours.shape
    guesses = integers(halvings, n)
    for v in range(halvings):
        for i in range(n):
            first, second, third = (
                labels[v, neighbours[v, 0, i]],
                labels[v, neighbours[v, 1, i]],
                labels[v, neighbours[v, 2, i]],
            )
            guesses[v, i] = first + (second == third) * (second - first)
    return guesses
