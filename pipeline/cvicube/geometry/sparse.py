"""Kernels on sparse rows. Their time and memory follow the number of values that are not zero.

A sum over all features is found from the stored ones by subtraction. Where that would lose digits, as for duplicates or
far from the origin, the one sum is taken again from differences.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cvicube.core.arrays import Floats, Ints, is_sparse
from cvicube.core.caching import cached
from cvicube.geometry.distances import EUCLIDEAN, SIZES, allocate, mirror, transposed
from cvicube.jit import in_parallel, inline, kernel, threads
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, anywhere, load, sqrt, store

_CANCELLED = 1e-4  # a difference this small, relative to its parts, has lost four digits

Parts = tuple[Any, Any, Floats]  # where each row starts, each value's column, and the values


def canonical(X: Any) -> Any:
    """Return a CSR array of floats with sorted columns and no stored zeros. The input is never changed."""
    from scipy.sparse import csr_array

    X = csr_array(X, dtype=np.float64)
    if not (X.has_canonical_format and X.data.all()):
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    return X


def with_values(X: Any, values: Floats) -> Any:
    return type(X)((values, X.indices, X.indptr), X.shape)


def stacked(A: Any, B: Any) -> Any:
    """Return the rows of A and then those of B, which are both sparse or both dense."""
    if not is_sparse(B):
        return np.vstack([A, B])
    from scipy.sparse import vstack

    return vstack([A, B], format="csr")


def all_rows_equal(X: Any) -> bool:
    if np.ptp(np.diff(X.indptr)):
        return False
    return not any(np.ptp(part.reshape(X.shape[0], -1), axis=0).any() for part in (X.indices, X.data))


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Some rows of a matrix. Taking them copies nothing, as a pass over the pairs does it for every strip."""

    whole: Any
    parts: Parts
    chosen: Ints
    totals: Floats  # for each of these rows, the sum of its terms

    @classmethod
    def of(cls, X: Any, terms: int) -> Self:
        totals = with_values(X, np.abs(X.data) if terms == SIZES else np.square(X.data)) @ np.ones(X.shape[1])
        return cls(X, _parts(X), np.arange(X.shape[0]), totals)

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(self.whole, self.parts, self.chosen[rows], self.totals[rows])

    @property
    def cost(self) -> float:
        n, d = self.whole.shape
        return 20 + 16 * (self.whole.nnz / n) ** 2 / d

    @property
    def X(self) -> Any:
        return self.whole if np.array_equal(self.chosen, np.arange(self.whole.shape[0])) else self.whole[self.chosen]

    @cached
    def as_columns(self) -> tuple[Parts, Ints, Floats, Parts]:
        """What `_pairs` needs of the rows that head a block's columns."""
        return self.parts, self.chosen, np.append(self.totals, np.zeros(WIDTH)), _parts(self.X.tocsc())


def summed_differences(A: SparseRows, B: SparseRows, terms: int) -> Floats:
    """As `distances.summed_differences`."""
    if len(A.chosen) > len(B.chosen):  # the kernel is quickest from a few rows to many
        return transposed(summed_differences(B, A, terms), len(A.chosen))
    out = allocate(len(A.chosen), len(B.chosen))
    inputs, shares = (A.parts, A.chosen, A.totals, *B.as_columns, terms, A is B), threads() if out.size > 1e6 else 1
    in_parallel(lambda share: _pairs(*inputs, share, shares, out), range(shares), worthwhile=shares > 1)
    if A is B:
        mirror(out)
    return out


def moments(X: Any, labels: Ints, sizes: Ints) -> tuple[Floats, Floats]:
    """Return each cluster's means and variances, k x d. A feature that is constant in a cluster has exactly none."""
    return _moments(_parts(X), labels, sizes, X.shape[1])


def squares_to(X: Any, centres: Floats, which: Ints | None = None, weights: Floats | None = None) -> Floats:
    """Return each row's squared distance to `centres[which[row]]`, or to the only one. Features may have weights."""
    which = np.zeros(X.shape[0], np.int64) if which is None else which
    weights = np.ones(X.shape[1]) if weights is None else np.array(weights)
    return _squares_to(_parts(X), centres, np.square(centres) @ weights, which, weights)


def _parts(X: Any) -> Parts:
    """One signature for all matrices. Unsigned indices need no test for being negative."""
    columns = X.indices.astype(np.int32, copy=False).view(np.uint32)
    return X.indptr.astype(np.uint64), columns, np.require(X.data, requirements=["C", "W"])


@kernel
def _pairs(
    rows: Parts,
    chosen: Ints,
    totals: Floats,
    others: Parts,
    other_chosen: Ints,
    other_totals: Floats,
    by_feature: Parts,
    terms: int,
    lower: bool,
    share: int,
    shares: int,
    out: Floats,
) -> None:
    """Only features that both rows store make their sum differ from the two totals."""
    (starts, features, values), (firsts, holders, held) = rows, by_feature
    passed = integers(len(firsts) if lower else 0)
    for i in range(share, len(out), shares):
        shared, count = out[i], i + 1 if lower else len(other_chosen)
        for j in range(0, count, WIDTH):
            store(0.0, shared, j)
        for p in range(starts[chosen[i]], starts[chosen[i] + 1]):
            x, first, stop = values[p], firsts[features[p]], firsts[features[p] + 1]
            if lower:  # up to row i, which holds this feature too
                while holders[first + np.uint64(passed[features[p]])] < i:
                    passed[features[p]] += 1
                stop = first + np.uint64(passed[features[p]] + 1)
            size, sign = abs(x), math.copysign(1.0, x)
            if terms == SIZES:
                for q in range(first, stop):
                    shared[holders[q]] += min(size, max(sign * held[q], 0.0))
            else:
                for q in range(first, stop):
                    shared[holders[q]] += x * held[q]
        for j in range(0, count, WIDTH):
            both = totals[i] + load(other_totals, j)
            sums = both - 2.0 * load(shared, j)
            if anywhere(sums < _CANCELLED * both):
                store(sums, shared, j)
                for other in range(j, min(j + WIDTH, count)):
                    if shared[other] < _CANCELLED * (totals[i] + other_totals[other]):
                        shared[other] = _merged(rows, chosen[i], others, other_chosen[other], terms)
                sums = load(shared, j)
            store(sqrt(sums) if terms == EUCLIDEAN else sums, shared, j)


@inline
def _merged(rows: Parts, i: int, others: Parts, j: int, terms: int) -> float:
    p, p_stop, q, q_stop = rows[0][i], rows[0][i + 1], others[0][j], others[0][j + 1]
    total, one = 0.0, np.uint64(1)
    while p < p_stop or q < q_stop:
        from_first = q == q_stop or (p < p_stop and rows[1][p] <= others[1][q])
        from_second = p == p_stop or (q < q_stop and others[1][q] <= rows[1][p])
        difference = (rows[2][p] if from_first else 0.0) - (others[2][q] if from_second else 0.0)
        total += abs(difference) if terms == SIZES else difference * difference
        p, q = p + one if from_first else p, q + one if from_second else q
    return total


@kernel
def _moments(rows: Parts, labels: Ints, sizes: Ints, d: int) -> tuple[Floats, Floats]:
    starts, features, values = rows
    counts, anchors, means = zeros(len(sizes), d), zeros(len(sizes), d), zeros(len(sizes), d)
    for i, c in enumerate(labels):
        for p in range(starts[i], starts[i + 1]):
            j = features[p]
            anchors[c, j] = anchors[c, j] if counts[c, j] else values[p]
            counts[c, j] += 1
            means[c, j] += values[p] - anchors[c, j]
    variances = anchors  # whose memory is no longer needed
    for c, size in enumerate(sizes):
        for j in range(d):
            means[c, j] = anchors[c, j] * (counts[c, j] / size) + means[c, j] / size
            variances[c, j] = (1 - counts[c, j] / size) * means[c, j] * means[c, j]
    for i, c in enumerate(labels):
        for p in range(starts[i], starts[i + 1]):
            residual = values[p] - means[c, features[p]]
            variances[c, features[p]] += residual * residual / sizes[c]
    return means, variances


@kernel
def _squares_to(rows: Parts, centres: Floats, totals: Floats, which: Ints, weights: Floats) -> Floats:
    starts, features, values = rows
    squares = empty(len(which))
    for i, c in enumerate(which):
        stored, rest = 0.0, totals[c]
        for p in range(starts[i], starts[i + 1]):
            weight, centre = weights[features[p]], centres[c, features[p]]
            stored, rest = (
                stored + weight * (values[p] - centre) * (values[p] - centre),
                rest - weight * centre * centre,
            )
        if stored + rest < _CANCELLED * totals[c]:
            rest, place = 0.0, np.int64(starts[i])
            for j in range(len(weights)):
                is_stored = place < np.int64(starts[i + 1]) and features[place] == j
                rest, place = (
                    rest if is_stored else rest + weights[j] * centres[c, j] * centres[c, j],
                    place + is_stored,
                )
        squares[i] = stored + rest
    return squares
