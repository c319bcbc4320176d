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
def squared_distances_to_two(columns: Floats, i: int, centres: Floats, a: int, b: int) -> tuple[Lanes, Lanes]:
    """Two centres at a time share each load, and keep the arithmetic units busy."""
    first, second = full(0.0), full(0.0)
    for j in range(len(columns)):
        x = load(columns, j, i)
        to_first, to_second = x - centres[a, j], x - centres[b, j]
        first += to_first * to_first
        second += to_second * to_second
    return first, second


@inline
def nearest_centre(columns: Floats, i: int, centres: Floats) -> tuple[Lanes, Lanes]:
    """Return the nearest centre of the points that start at `i`, and their squared distance to it."""
    nearest, closest = full(0.0), full(math.inf)
    last = len(centres) - 1
    for c in range(0, last + 1, 2):
        after = c + (c < last)
        first, second = squared_distances_to_two(columns, i, centres, c, after)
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
def gram(rows: Floats, scale: float, out: Floats) -> None:
    """Fill the lower triangle of `scale * rows @ rows.T`, four rows at a time so that each load serves four sums."""
    last = len(rows) - 1
    for a0 in range(0, last + 1, 4):
        a1, a2, a3 = min(a0 + 1, last), min(a0 + 2, last), min(a0 + 3, last)
        for b in range(a3 + 1):
            s0 = s1 = s2 = s3 = full(0.0)
            for i in range(0, rows.shape[1], WIDTH):
                x = load(rows, b, i)
                s0, s1 = s0 + x * load(rows, a0, i), s1 + x * load(rows, a1, i)
                s2, s3 = s2 + x * load(rows, a2, i), s3 + x * load(rows, a3, i)
            out[a0, b], out[a1, b] = scale * total(s0), scale * total(s1)
            out[a2, b], out[a3, b] = scale * total(s2), scale * total(s3)


@inline
def cholesky(matrix: Floats) -> None:
    """Overwrite the lower triangle of a positive definite matrix with its factor L."""
    for a in range(len(matrix)):
        for b in range(a + 1):
            sums, whole = full(0.0), b & -WIDTH
            for j in range(0, whole, WIDTH):
                sums += load(matrix, a, j) * load(matrix, b, j)
            rest = matrix[a, b] - total(sums) if whole else matrix[a, b]
            for j in range(whole, b):
                rest -= matrix[a, j] * matrix[b, j]
            matrix[a, b] = rest / matrix[b, b] if b < a else math.sqrt(rest if rest > 1e-300 else 1e-300)


@inline
def mahalanobis(columns: Floats, i: int, centres: Floats, c: int, factor: Floats, solved: Floats) -> Lanes:
    """Return squared distances under the covariance whose Cholesky factor is given. `solved` is (d, WIDTH) scratch."""
    squares = full(0.0)
    for a in range(len(columns)):
        rest, odd = load(columns, a, i) - centres[c, a], full(0.0)  # two sums, as each waits for its last addition
        for b in range(1, a, 2):
            rest -= load(solved, b - 1, 0) * factor[a, b - 1]
            odd += load(solved, b, 0) * factor[a, b]
        if a % 2:
            odd += load(solved, a - 1, 0) * factor[a, a - 1]
        rest = (rest - odd) * (1 / factor[a, a])
        store(rest, solved, a, 0)
        squares += rest * rest
    return squares
