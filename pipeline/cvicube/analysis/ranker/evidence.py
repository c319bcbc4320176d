"""Kernels for the ranker's features. None passes over all pairs, since each runs a thousand times on one data set.

Each returns the values that the names above it list. Greater is better for all of them.
"""

import math

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.jit import kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, exp, full, load, maximum, store
from cvicube.jit.steps import cholesky, mahalanobis

GRAPH = ("uncut", "uncut_near", "worst_seal", "mean_seal", "modularity", "worst_valley", "mean_valley", "peak_valley")


@kernel
def along_graph(
    labels: Ints, sizes: Ints, neighbours: Ints, lengths: Floats, radii: Floats, tree: Ints, gaps: Floats
) -> Floats:
    """How few of the neighbour graph's edges leave each cluster, and how sparse the densest way out is."""
    (n, count), k = neighbours.shape, len(sizes)
    leaving, way_out, typical, peak, near = zeros(k), np.full(k, np.inf), zeros(k), np.full(k, np.inf), 0.0
    for i in range(n):
        a = labels[i]
        typical[a] += radii[i] / sizes[a]
        peak[a] = min(peak[a], radii[i])
        for rank in range(count):
            j = neighbours[i, rank]
            if labels[j] != a:
                near += rank < 3
                for c in (a, labels[j]):
                    leaving[c] += 0.5
                    way_out[c] = min(way_out[c], max(lengths[i, rank], radii[i], radii[j]))
    for edge in range(n - 1):
        i, j = tree[0, edge], tree[1, edge]
        if labels[i] != labels[j]:
            for c in (labels[i], labels[j]):
                way_out[c] = min(way_out[c], max(gaps[edge], radii[i], radii[j]))
    seals, valleys = -np.log(leaving / (count * sizes) + 2e-3), np.log(way_out / typical)
    cut, depth = leaving.sum() / (count * n), np.log(way_out / peak).min()
    modularity = 1 - cut - np.square(sizes / n).sum()
    uncut, uncut_near = -math.log(cut + 1e-3), -math.log(near / (3 * n) + 1e-3)
    return np.array([uncut, uncut_near, seals.min(), seals.mean(), modularity, valleys.min(), valleys.mean(), depth])


TREE = ("nothing_hidden", "weakest_split", "split_margin", "whole_branches")


@kernel
def along_tree(labels: Ints, k: int, ends: Ints, heights: Floats) -> Floats:
    """The highest merge inside a cluster, the lowest of the k - 1 highest between clusters, and how many are cut."""
    hidden, cut, count = heights.min(), empty(len(heights)), 0
    for edge in range(len(heights)):
        if labels[ends[0, edge]] == labels[ends[1, edge]]:
            hidden = max(hidden, heights[edge])
        else:
            cut[count], count = heights[edge], count + 1
    weakest = np.sort(cut[:count])[count - (k - 1)]
    return np.array([-hidden, weakest, weakest - hidden, -math.log(count / (k - 1))])


CENTRES = (
    "margin",
    "worst_margin",
    "nearest_own",
    "worst_dip",
    "mean_dip",
    "dip_evidence",
    "worst_apart",
    "mean_apart",
)


@kernel
def between_centres(labels: Ints, sizes: Ints, to_centroids: Floats, apart: Floats) -> Floats:
    """A silhouette from centroids and, on the line between each two, the dip in the middle and the separation."""
    k, n = len(sizes), len(labels)
    margins, at_home, midway, squares, own = zeros(k), zeros(k, k), zeros(k, k), zeros(k, k), 0.0
    per_square = 0.5 / (apart * apart + 1e-18)
    for i in range(n):
        a, other = labels[i], math.inf
        home = to_centroids[a, i]
        for b in range(k):
            away = to_centroids[b, i]
            along = 0.5 + (home * home - away * away) * per_square[a, b]  # 0 at its own centroid, 1 at the other
            at_home[a, b] += abs(along) < 0.2
            midway[a, b] += abs(along - 0.5) < 0.2
            squares[a, b] += along * along
            other = min(other, away if b != a else math.inf)
        margins[a] += (other - home) / (max(other, home) + 1e-18)
        own += home <= other
    dips, separations, evidence = np.full(k, np.inf), np.full(k, np.inf), math.inf
    for a in range(k):
        for b in range(k):
            if a != b:
                ends, middle = min(at_home[a, b], at_home[b, a]), midway[a, b] + midway[b, a]
                spread = math.sqrt(squares[a, b] / sizes[a]) + math.sqrt(squares[b, a] / sizes[b])
                dips[a] = min(dips[a], math.log((ends + 1) / (middle + 1)))
                separations[a] = min(separations[a], -math.log(spread + 0.02))
                evidence = min(evidence, math.asinh((ends - middle) / math.sqrt(ends + middle + 1)))
    margin, worst = margins.sum() / n, (margins / sizes).min()
    return np.array([margin, worst, own / n, dips.min(), dips.mean(), evidence, separations.min(), separations.mean()])


GAUSSIANS = ("likelihood", "bic", "icl", "certainty", "light_tails", "symmetry", "like_volumes")


@kernel
def as_gaussians(labels: Ints, sizes: Ints, columns: Floats, centres: Floats, residuals: Floats) -> Floats:
    """How well a Gaussian for each cluster fits, against one for all, on the principal axes that `columns` holds.

    Each covariance is drawn toward the pooled one, so that a tiny cluster cannot fit perfectly.
    """
    (d, width), k, n = columns.shape, len(sizes), len(labels)
    factors, pooled, offsets, volumes, single = zeros(k, d, d), zeros(d, d), empty(k), zeros(k), 0.0
    for i in range(n):
        for a in range(d):
            for b in range(a + 1):
                factors[labels[i], a, b] += residuals[i, a] * residuals[i, b]
    for c in range(k):
        pooled += factors[c] / n
    for a in range(d):
        variance = np.square(columns[a]).sum() / n + 1e-18
        pooled[a, a] += 1e-3 * variance
        single -= (math.log(variance) + 1) / 2
    for c in range(k):
        factors[c] = (factors[c] + d * pooled) / (sizes[c] + d)
        cholesky(factors[c])
        for a in range(d):
            volumes[c] += math.log(factors[c, a, a])
        offsets[c] = math.log(sizes[c] / n) - volumes[c]
    densities, solved, peaks, sums = empty(k, width), empty(d, WIDTH), empty(width), empty(width)
    for i in range(0, n, WIDTH):
        peak, summed = full(-math.inf), full(0.0)
        for c in range(k):
            density = offsets[c] - 0.5 * mahalanobis(columns, i, centres, c, factors[c], solved)
            store(density, densities, c, i)
            peak = maximum(density, peak)
        for c in range(k):
            summed += exp(load(densities, c, i) - peak)
        store(peak, peaks, i)
        store(summed, sums, i)
    soft, hard, radius, squares, leans = -single, -single, 0.0, 0.0, zeros(k, d)
    for i in range(n):
        c = labels[i]
        square = 2 * max(offsets[c] - densities[c, i], 0.0)
        soft, hard = soft + (peaks[i] + math.log(sums[i])) / n, hard + densities[c, i] / n
        radius, squares = radius + math.sqrt(square) / n, squares + square / n
        for a in range(d):
            leans[c, a] += residuals[i, a] * square / math.sqrt(pooled[a, a])
    penalty = (k - 1) * (d + 1) * (d + 2) / 4 * math.log(n) / n
    certainty, lean = -math.log(max(soft - hard, 0.0) + 1e-3), np.sqrt(np.square(leans).sum(axis=1)).sum() / n
    tails = radius * radius / (squares + 1e-18)
    return np.array(
        [soft, soft - penalty, hard - penalty, certainty, tails, -math.log(lean + 0.01), -volumes.std() / d]
    )


@kernel
def agreements(labels: Ints, k: int, others: Ints) -> Floats:
    """Return the adjusted Rand index of `labels` with each row of `others`. All have at most k clusters."""
    count, n = others.shape
    tables, result, pairs = integers(count, k, k), empty(count), n * (n - 1.0)
    for i in range(n):
        for v in range(count):
            tables[v, labels[i], others[v, i]] += 1
    for v in range(count):
        both = first = second = -float(n)
        for a in range(k):
            row = column = 0
            for b in range(k):
                both, row, column = both + tables[v, a, b] ** 2, row + tables[v, a, b], column + tables[v, b, a]
            first, second = first + row * row, second + column * column
        result[v] = (both - first * second / pairs) / ((first + second) / 2 - first * second / pairs)
    return result
