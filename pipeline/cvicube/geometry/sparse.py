"""Kernels on sparse rows. Their time and memory follow the number of values that are not zero.

A sum over all features is found from the stored ones by subtraction. Where that would lose digits, as for duplicates or
far from the origin, the one sum is taken again from differences.
"""

import math
from typing import Any

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import cached
from cvicube.geometry.distances import EUCLIDEAN, SIZES, allocate, mirror
from cvicube.jit import in_parallel, inline, kernel, threads
from cvicube.jit.arrays import empty, zeros

_CANCELLED = 1e-4  # a difference this small, relative to its parts, has lost four digits

Parts = tuple[Any, Any, Floats]  # where each row starts, each value's column, and the values


def is_sparse(X: Any) -> bool:
    return hasattr(X, "nnz")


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


class Indexed:
    """Sparse rows, with what every block of distances to them needs."""

    def __init__(self, X: Any, terms: int) -> None:
        self.X, self.terms, self.rows = X, terms, _parts(X)
        self.totals = _totals(self.rows, terms)

    @cached
    def by_feature(self) -> Parts:
        return _parts(self.X.tocsc())

    def summed_differences(self, other: "Indexed") -> Floats:
        """As `distances.summed_differences`. It is quickest from a few rows to many."""
        out, lower = allocate(len(self.totals), len(other.totals)), self is other
        inputs = self.rows, other.rows, other.by_feature, self.totals, other.totals, self.terms, lower
        shares = threads() if out.size > 1_000_000 else 1
        in_parallel(lambda share: _pairs(*inputs, share, shares, out), range(shares), worthwhile=shares > 1)
        if lower:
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
def _totals(rows: Parts, terms: int) -> Floats:
    starts, _, values = rows
    totals = zeros(len(starts) - 1)
    for i in range(len(totals)):
        for p in range(starts[i], starts[i + 1]):
            totals[i] += abs(values[p]) if terms == SIZES else values[p] * values[p]
    return totals


@kernel
def _pairs(
    rows: Parts,
    others: Parts,
    by_feature: Parts,
    totals: Floats,
    other_totals: Floats,
    terms: int,
    lower: bool,
    share: int,
    shares: int,
    out: Floats,
) -> None:
    """Only features that both rows store make their sum differ from the two totals."""
    (starts, features, values), (firsts, holders, held) = rows, by_feature
    for i in range(share, len(totals), shares):
        shared, count = out[i], i + 1 if lower else len(other_totals)
        for j in range(count):
            shared[j] = 0.0
        for p in range(starts[i], starts[i + 1]):
            x, sign = values[p], math.copysign(1.0, values[p])
            for q in range(firsts[features[p]], firsts[features[p] + 1]):
                if holders[q] >= count:
                    break
                shared[holders[q]] += min(abs(x), max(sign * held[q], 0.0)) if terms == SIZES else x * held[q]
        for j in range(count):
            both = totals[i] + other_totals[j]
            shared[j] = both - 2 * shared[j]
            if shared[j] < _CANCELLED * both:
                shared[j] = _merged(rows, i, others, j, terms)
        if terms == EUCLIDEAN:
            for j in range(count):
                shared[j] = math.sqrt(shared[j])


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
