"""The loops behind the statistics: over the lines between clusters' centres, and over the density tree."""

import math

from cvicube.core.arrays import Floats, Ints
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros

LEAST_GROUP = 4  # fewer points are outliers
_BINS = 8  # between two centres


@kernel
def between_centres(X: Floats, labels: Ints, k: int) -> tuple[float, float, float, float]:
    """Return the within-cluster sum of squares, the deepest valley, the mean separation and the widest gap.

    Each point is placed on the line from its own centre, at 0, to each other centre, at 1.
    """
    n, d = X.shape
    sizes, centres, apart = zeros(k), zeros(k, d), zeros(k, k)
    for i in range(n):
        sizes[labels[i]] += 1
    for i in range(n):
        for j in range(d):
            centres[labels[i], j] += X[i, j] / sizes[labels[i]]
    for a in range(k):
        for b in range(k):
            for j in range(d):
                apart[a, b] += _square(centres[a, j] - centres[b, j]) if sizes[a] * sizes[b] else 0.0

    within, squares, reaches, counts = 0.0, zeros(k, k), zeros(k, k), zeros(k, k, 2 * _BINS)
    for i in range(n):
        a = labels[i]
        for j in range(d):
            within += _square(X[i, j] - centres[a, j])
        for b in range(k):
            if apart[a, b]:
                place = 0.0
                for j in range(d):
                    place += (X[i, j] - centres[a, j]) * (centres[b, j] - centres[a, j])
                place /= apart[a, b]
                squares[a, b] += place * place
                reaches[a, b] = max(reaches[a, b], place)
                cell = math.floor((place + 0.5) * _BINS)
                if cell >= 0 and cell < 2 * _BINS:
                    counts[a, b, cell] += 1
                    counts[b, a, 2 * _BINS - 1 - cell] += 1

    separation = widest = 0.0
    for a in range(k):
        variance, gap = 0.0, 1.0
        for b in range(k):
            if apart[a, b]:
                variance = max(variance, (squares[a, b] + squares[b, a]) / max(sizes[a] + sizes[b] - 2, 1.0))
                gap = min(gap, 1 - reaches[a, b] - reaches[b, a])
        separation -= 0.5 * math.log(variance + 1e-3) * sizes[a] / n
        if min(sizes[a], n - sizes[a]) >= LEAST_GROUP:
            widest = max(widest, gap)
    return within, _deepest_valley(counts, apart, empty(k, k), zeros(k)), separation, widest


@inline
def _square(x: float) -> float:
    return x * x


@inline
def _deepest_valley(counts: Floats, apart: Floats, saddles: Floats, peaks: Floats) -> float:
    """Return, in standard errors, how far the density falls on the best path between the two most distinct clusters.

    The density is the count in three bins. A cluster's peak is taken on the line to its best connected neighbour.
    """
    k = len(peaks)
    for a in range(k):
        best = -math.inf
        for b in range(k):
            peak, saddle = 0.0, math.inf
            for start in range(_BINS + 2):
                window = counts[a, b, start] + counts[a, b, start + 1] + counts[a, b, start + 2]
                peak = max(peak, window) if start < _BINS - 2 else peak
                saddle = min(saddle, window) if start >= _BINS - 4 else saddle
            saddles[a, b] = saddle
            if apart[a, b] and saddle - 1e-6 * peak > best:
                best, peaks[a] = saddle - 1e-6 * peak, peak
    for via in range(k):
        for a in range(k):
            for b in range(k):
                saddles[a, b] = max(saddles[a, b], min(saddles[a, via], saddles[via, b]))
    deepest = 0.0
    for a in range(k):
        for b in range(a):
            depth = math.sqrt(2 * min(peaks[a], peaks[b]) + 0.75) - math.sqrt(2 * saddles[a, b] + 0.75)
            deepest = max(deepest, depth)
    return deepest


@kernel
def joined_branches(order: Ints, parents: Ints, heights: Floats, cores: Floats) -> Floats:
    """Return (join, branch, measure), as the edges from the points in `order` to their parents join a tree's branches.

    A point rises by the join's height less its own core distance, both of which are logarithms. The measures are the
    number of points, the sum of their rises, and the sum of what exceeds log 2.
    """
    n = len(parents)
    branches, found = integers(n), zeros(len(order), 2, 3)
    for i in range(n):
        branches[i] = i
    for join in range(len(order)):
        a, b = branches[order[join]], branches[parents[order[join]]]
        for i in range(n):
            if branches[i] == a or branches[i] == b:
                side, rise = int(branches[i] == b), heights[order[join]] - cores[i]
                found[join, side, 0] += 1
                found[join, side, 1] += rise
                found[join, side, 2] += max(rise - math.log(2.0), 0.0)
                branches[i] = a
    return found
