"""The one pass over the points that finds the centroids and the distances to them."""

import math
from typing import Any

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import cached
from cvicube.geometry import sparse
from cvicube.jit import kernel
from cvicube.jit.arrays import empty, zeros
from cvicube.jit.lanes import WIDTH, full, load, total


class Centroids:
    """Positions are relative to the mean of all points."""

    positions: Floats  # k x d
    to_own: Floats  # n: each point's distance to its centroid
    squares: Floats  # k: each cluster's sum of squared distances to its centroid
    spreads: Floats  # k: each cluster's mean distance to its centroid

    def __init__(self, X: Floats, labels: Ints, sizes: Ints) -> None:
        anchors, offsets, self.positions, self.to_own, self.squares, self.spreads = _locate(X, labels, sizes)
        self._frame = X, labels, anchors, offsets

    @cached
    def residuals(self) -> Floats:
        """n x d: each point less its centroid."""
        return self.fresh_residuals()

    def fresh_residuals(self) -> Floats:
        """Return the same without keeping them, as they are as large as the points."""
        return _residuals(*self._frame)

    @cached
    def variances(self) -> Floats:
        """k x d: the variance of each feature in each cluster, with the cluster's size as divisor."""
        return _variances(*self._frame)


class SparseCentroids(Centroids):
    """The same of sparse rows, which only `residuals` makes dense."""

    def __init__(self, X: Any, labels: Ints, sizes: Ints) -> None:
        self.means, self.variances = sparse.moments(X, labels, sizes)
        self.positions = self.means - self.means[0]
        self.positions -= sizes @ self.positions / len(labels)
        squares = sparse.squares_to(X, self.means, labels)
        self.to_own, self.squares = np.sqrt(squares), np.bincount(labels, squares).astype(np.float64)
        self.spreads = np.bincount(labels, self.to_own) / sizes
        self._rows, self._labels = X, labels

    def fresh_residuals(self) -> Floats:
        return self._rows.toarray() - self.means[self._labels]

    def to_rows(self, rows: slice) -> Floats:
        """Return the distance from each centroid to each of these rows."""
        X = self._rows if rows.stop - rows.start == len(self._labels) else self._rows[rows]
        return np.sqrt([sparse.squares_to(X, mean[None]) for mean in self.means])


@kernel
def _locate(X: Floats, labels: Ints, sizes: Ints) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    """A centroid is an offset from one of its own points: exact far from the origin, and zero for duplicates."""
    (n, d), k = X.shape, len(sizes)
    anchors, offsets, positions, seen = empty(k, d), zeros(k, d), empty(k, d), zeros(k)
    to_own, squares, spreads, mean, wide = empty(n), zeros(k), zeros(k), zeros(d), d & -WIDTH
    for i in range(n):
        c = labels[i]
        if not seen[c]:
            seen[c] = 1.0
            for j in range(d):
                anchors[c, j] = X[i, j]
        for j in range(d):
            offsets[c, j] += X[i, j] - anchors[c, j]
    for c in range(k):
        for j in range(d):
            offsets[c, j] /= sizes[c]
            positions[c, j] = anchors[c, j] - X[0, j] + offsets[c, j]
            mean[j] += positions[c, j] * (sizes[c] / n)
    for i in range(n):
        c, square = labels[i], 0.0
        if wide:
            sums = full(0.0)
            for j in range(0, wide, WIDTH):
                residual = load(X, i, j) - load(anchors, c, j) - load(offsets, c, j)
                sums += residual * residual
            square = total(sums)
        for j in range(np.uint64(wide), np.uint64(d)):  # unsigned, which saves a test for negative indices
            square += (X[i, j] - anchors[c, j] - offsets[c, j]) ** 2
        to_own[i] = math.sqrt(square)
        squares[c] += square
        spreads[c] += to_own[i]
    for c in range(k):
        spreads[c] /= sizes[c]
        for j in range(d):
            positions[c, j] -= mean[j]
    return anchors, offsets, positions, to_own, squares, spreads


@kernel
def _residuals(X: Floats, labels: Ints, anchors: Floats, offsets: Floats) -> Floats:
    residuals = empty(len(X), X.shape[1])
    for i, c in enumerate(labels):
        for j in range(X.shape[1]):
            residuals[i, j] = X[i, j] - anchors[c, j] - offsets[c, j]
    return residuals


@kernel
def _variances(X: Floats, labels: Ints, anchors: Floats, offsets: Floats) -> Floats:
    variances, sizes = zeros(len(anchors), X.shape[1]), zeros(len(anchors))
    for i, c in enumerate(labels):
        sizes[c] += 1.0
        for j in range(X.shape[1]):
            residual = X[i, j] - anchors[c, j] - offsets[c, j]
            variances[c, j] += residual * residual
    for c in range(len(anchors)):
        for j in range(X.shape[1]):
            variances[c, j] /= sizes[c]
    return variances


@kernel
def less_their_mean(X: Floats) -> Floats:
    """Measured from the first point, this is exact far from the origin, and a constant feature becomes zero."""
    n, d = X.shape
    centred, mean = empty(n, d), zeros(d)
    for i in range(n):
        for j in range(d):
            mean[j] += X[i, j] - X[0, j]
    for j in range(d):
        mean[j] /= n
    for i in range(n):
        for j in range(d):
            centred[i, j] = X[i, j] - X[0, j] - mean[j]
    return centred


@kernel
def sum_of_squares(values: Floats) -> float:
    """Not BLAS's, whose threads would go on spinning on the cores that the pass over the pairs needs next."""
    sums, rest, wide = full(0.0), 0.0, len(values) & -WIDTH
    for i in range(0, wide, WIDTH):
        sums += load(values, i) * load(values, i)
    for i in range(wide, len(values)):
        rest += values[i] * values[i]
    return total(sums) + rest


@kernel
def sum_by_cluster(values: Floats, labels: Ints, k: int) -> Floats:
    """Return [a, row]: the sum of `values[row]` over the points of cluster a."""
    sums = zeros(k, len(values))
    for i, label in enumerate(labels):
        for row in range(len(values)):
            sums[label, row] += values[row, i]
    return sums
