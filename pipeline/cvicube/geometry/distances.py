"""Sums over the differences of two points. Unlike dot products, they are exact far from the origin."""

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.jit import in_parallel, inline, kernel, threads
from cvicube.jit.arrays import empty, zeros
from cvicube.jit.lanes import WIDTH, Lanes, absolute, full, load, minimum, padded, sqrt, store

# What is summed over the features: squares (with or without a root at the end), sizes, or sizes of at most 1.
EUCLIDEAN, SQUARES, SIZES, CLIPPED = range(4)

# Past this many features, a distance costs more to compute again than to copy.
MANY_FEATURES = 32


def between(A: Floats, B: Floats) -> Floats:
    """Return the Euclidean distances from each row of A to each row of B, with the last axis padded for lanes."""
    return summed_differences(A, B, EUCLIDEAN)


def summed_differences(A: Floats, B: Floats, terms: int) -> Floats:
    """Return that sum for each row of A and each row of B, with the last axis padded for lanes."""
    if len(A) <= WIDTH < len(B) and A.shape[1] > MANY_FEATURES:  # lanes over the few, which saves transposing B
        return transposed(summed_differences(B, A, terms), len(A))
    out, fill = allocate(len(A), len(B)), (_euclidean, _squares, _sizes, _clipped)[terms]
    if len(A) * B.size < 5_000_000:
        fill(A, B, out, 0, 1, False)
    else:
        lower, shares = A is B and A.shape[1] > MANY_FEATURES, threads()
        in_parallel(lambda share: fill(A, B, out, share, shares, lower), range(shares))
        if lower:
            mirror(out)
    return out


def allocate(rows: int, columns: int) -> Floats:
    """Return an empty block whose rows are padded for lanes and start on a cache line.

    A large one comes from NumPy, whose huge pages are several times quicker to touch and to stride over.
    """
    if rows * columns < 1_000_000:
        return _allocate(rows, columns)
    width = _allocate(0, columns).shape[1]
    memory = np.empty(rows * width + 8)
    start = -memory.ctypes.data // 8 % 8
    return memory[start : start + rows * width].reshape(rows, width)


def padded_copy(block: Floats) -> Floats:
    out = allocate(*block.shape)
    out[:, : block.shape[1]], out[:, block.shape[1] :] = block, 0.0
    return out


def transposed(block: Floats, columns: int) -> Floats:
    """Return the first so many columns as the rows of a padded block."""
    out = allocate(columns, len(block))
    _transpose(block, out)
    return out


def mirror(matrix: Floats) -> None:
    """Copy the lower triangle over the upper."""
    shares = threads()
    in_parallel(lambda share: _mirror(matrix, share, shares), range(shares), worthwhile=len(matrix) > 1_000)


def rounding_noise(d: int) -> float:
    """Return the size below which one minus a cosine says nothing about the points."""
    return (d + 8) * 2.3e-16


@kernel
def _allocate(rows: int, columns: int) -> Floats:
    return empty(rows, padded(columns))


@kernel
def _transpose(block: Floats, out: Floats) -> None:
    for first in range(0, len(block), WIDTH):
        for j in range(len(out)):
            for lane in range(WIDTH):
                out[np.uint64(j), np.uint64(first + lane)] = block[
                    np.uint64(min(first + lane, len(block) - 1)), np.uint64(j)
                ]


@kernel
def _mirror(matrix: Floats, share: int, shares: int) -> None:
    n = len(matrix)
    for first in range(share * WIDTH, n, shares * WIDTH):
        for start in range(first, n, 4 * WIDTH):
            for i in range(first, min(first + WIDTH, n)):
                for j in range(np.uint64(max(start, i)), np.uint64(min(start + 4 * WIDTH, n))):
                    matrix[i, j] = matrix[j, i]


# Each kernel gives `_fill` a constant, so that its innermost loop is compiled without a test.
@kernel
def _euclidean(A: Floats, B: Floats, out: Floats, share: int, shares: int, lower: bool) -> None:
    _fill(A, B, out, zeros(A.shape[1], WIDTH), share, shares, lower, EUCLIDEAN)


@kernel
def _squares(A: Floats, B: Floats, out: Floats, share: int, shares: int, lower: bool) -> None:
    _fill(A, B, out, zeros(A.shape[1], WIDTH), share, shares, lower, SQUARES)


@kernel
def _sizes(A: Floats, B: Floats, out: Floats, share: int, shares: int, lower: bool) -> None:
    _fill(A, B, out, zeros(A.shape[1], WIDTH), share, shares, lower, SIZES)


@kernel
def _clipped(A: Floats, B: Floats, out: Floats, share: int, shares: int, lower: bool) -> None:
    _fill(A, B, out, zeros(A.shape[1], WIDTH), share, shares, lower, CLIPPED)


@inline
def _fill(A: Floats, B: Floats, out: Floats, panel: Floats, share: int, shares: int, lower: bool, terms: int) -> None:
    """Fill one thread's share of `out`, or of its `lower` triangle, six rows by a lane's width at a time."""
    d, last = A.shape[1], len(A) - 1
    for i in range(share * WIDTH, len(B), shares * WIDTH):
        for lane in range(min(WIDTH, len(B) - i)):
            for j in range(d):
                panel[j, lane] = B[i + lane, j]
        for r0 in range(i if lower else 0, last + 1, 6):
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
            s0 = s1 = s2 = s3 = s4 = s5 = full(0.0)
            for j in range(d):
                x = load(panel, j, 0)
                s0, s1, s2 = _add(s0, x - A[r0, j], terms), _add(s1, x - A[r1, j], terms), _add(s2, x - A[r2, j], terms)
                s3, s4, s5 = _add(s3, x - A[r3, j], terms), _add(s4, x - A[r4, j], terms), _add(s5, x - A[r5, j], terms)
            if terms == EUCLIDEAN:
                s0, s1, s2, s3, s4, s5 = sqrt(s0), sqrt(s1), sqrt(s2), sqrt(s3), sqrt(s4), sqrt(s5)
            store(s0, out, r0, i)
            store(s1, out, r1, i)
            store(s2, out, r2, i)
            store(s3, out, r3, i)
            store(s4, out, r4, i)
            store(s5, out, r5, i)


@inline
def _add(sums: Lanes, difference: Lanes, terms: int) -> Lanes:
    if terms <= SQUARES:
        return sums + difference * difference
    return sums + (absolute(difference) if terms == SIZES else minimum(absolute(difference), 1.0))  # 1 for a NaN
