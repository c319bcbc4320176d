"""The one pass over the points that finds the centroids and the distances to them."""

import math
from typing import NamedTuple

from cvicube.core.arrays import Floats, Ints
from cvicube.jit import kernel
from cvicube.jit.arrays import empty, zeros


class Centroids(NamedTuple):
    """Positions are relative to the mean of all points."""

    positions: Floats  # k x d
    residuals: Floats  # n x d: each point less its centroid
    to_own: Floats  # n: the length of that residual
    squares: Floats  # k: each cluster's sum of squared residuals
    spreads: Floats  # k: each cluster's mean distance to its centroid


@kernel
def locate(centred: Floats, labels: Ints, sizes: Ints) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    (n, d), k = centred.shape, len(sizes)
    positions, anchors, residuals = zeros(k, d), empty(k, d), empty(n, d)
    to_own, squares, spreads = empty(n), zeros(k), zeros(k)
    # Measured from one of its own points, a cluster of duplicates has a spread of exactly zero.
    seen = zeros(k)
    for i in range(n):
        c = labels[i]
        if not seen[c]:
            seen[c] = 1.0
            for j in range(d):
                anchors[c, j] = centred[i, j]
        for j in range(d):
            positions[c, j] += centred[i, j] - anchors[c, j]
    for c in range(k):
        for j in range(d):
            positions[c, j] = anchors[c, j] + positions[c, j] / sizes[c]
    for i in range(n):
        c, square = labels[i], 0.0
        for j in range(d):
            residuals[i, j] = residual = centred[i, j] - positions[c, j]
            square += residual * residual
        to_own[i] = math.sqrt(square)
        squares[c] += square
        spreads[c] += to_own[i] / sizes[c]
    return positions, residuals, to_own, squares, spreads


@kernel
def sum_by_cluster(values: Floats, labels: Ints, k: int) -> Floats:
    """Return [a, row]: the sum of `values[row]` over the points of cluster a."""
    sums = zeros(k, len(values))
    for i, label in enumerate(labels):
        for row in range(len(values)):
            sums[label, row] += values[row, i]
    return sums
