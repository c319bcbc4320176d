"""Steps that several kernels share. `columns` holds one data set as (d, padded n), so that lanes run over points."""

import math

from cvicube.core.arrays import Floats, Ints
from cvicube.jit.lanes import WIDTH, Lanes, full, load, minimum, positions, store, total, where
from cvicube.jit.policy import inline


@inline
def squared_distances(columns: Floats, i: int, centres: Floats, c: int) -> Lanes:
    """From the points that start at `i` to `centres[c]`."""
    squares = full(0.0)
    for j in range(len(columns)):
        difference = load(columns, j, i) - centres[c, j]
        squares += difference * difference
    return squares


@inline
def nearest_centre(columns: Floats, i: int, centres: Floats) -> tuple[Lanes, Lanes]:
    """Return the nearest centre of the points that start at `i`, and their squared distance to it."""
    nearest, closest = full(0.0), full(math.inf)
    last = len(centres) - 1
    for c in range(0, last + 1, 2):  # two at a time share each load, and keep both arithmetic units busy
        after = c + (c < last)
        first, second = full(0.0), full(0.0)
        for j in range(len(columns)):
            x = load(columns, j, i)
            to_first, to_second = x - centres[c, j], x - centres[after, j]
            first += to_first * to_first
            second += to_second * to_second
        better = minimum(first, second)
        nearest = where(better < closest, where(second < first, after, c), nearest)
        closest = minimum(better, closest)
    return nearest, closest


@inline
def assign(columns: Floats, centres: Floats, nearest: Floats) -> None:
    for i in range(0, columns.shape[1], WIDTH):
        store(nearest_centre(columns, i, centres)[0], nearest, i)


@inline
def copy_point(columns: Floats, i: int, centres: Floats, c: int) -> None:
    for j in range(len(columns)):
        centres[c, j] = columns[j, i]


@inline
def sum_of_products(a: Floats, row_a: int, b: Floats, row_b: int) -> float:
    sums = full(0.0)
    for i in range(0, a.shape[1], WIDTH):
        sums += load(a, row_a, i) * load(b, row_b, i)
    return total(sums)


@inline
def sum_of_row(a: Floats, row: int) -> float:
    sums = full(0.0)
    for i in range(0, a.shape[1], WIDTH):
        sums += load(a, row, i)
    return total(sums)


@inline
def mean_variance(columns: Floats, n: int) -> float:
    squares = full(0.0)
    for j in range(len(columns)):
        mean = sum_of_row(columns, j) / n
        for i in range(0, n, WIDTH):
            deviation = where(positions(i) < n, load(columns, j, i) - mean, 0.0)
            squares += deviation * deviation
    return total(squares) / (n * len(columns))


@inline
def number_by_appearance(found: Floats, labels: Ints, names: Ints) -> None:
    """Write labels 0, 1, ... in order of first appearance, so that equal partitions are equal arrays."""
    for c in range(len(names)):
        names[c] = -1
    count = 0
    for i in range(len(labels)):
        c = int(found[i])
        if names[c] < 0:
            names[c] = count
            count += 1
        labels[i] = names[c]


@inline
def cholesky(matrix: Floats) -> None:
    """Overwrite the lower triangle of a positive definite matrix with its factor L."""
    for a in range(len(matrix)):
        for b in range(a + 1):
            rest = matrix[a, b]
            for j in range(b):
                rest -= matrix[a, j] * matrix[b, j]
            matrix[a, b] = rest / matrix[b, b] if b < a else math.sqrt(rest if rest > 1e-300 else 1e-300)


@inline
def mahalanobis(columns: Floats, i: int, centres: Floats, c: int, factor: Floats, solved: Floats) -> Lanes:
    """Return squared distances under the covariance whose Cholesky factor is given. `solved` is (d, WIDTH) scratch."""
    squares = full(0.0)
    for a in range(len(columns)):
        rest = load(columns, a, i) - centres[c, a]
        for b in range(a):
            rest -= load(solved, b, 0) * factor[a, b]
        rest *= 1 / factor[a, a]
        store(rest, solved, a, 0)
        squares += rest * rest
    return squares
