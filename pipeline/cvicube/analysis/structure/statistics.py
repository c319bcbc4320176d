"""Signs of clusters. Most take a stack (data set, point, axis), which holds the data and then its null draws."""

import numpy as np

from cvicube.algorithms.kmeans import kmeans
from cvicube.analysis.structure.kernels import LEAST_GROUP, between_centres, joined_branches
from cvicube.core.arrays import Floats, Ints
from cvicube.core.seeds import seeds_for
from cvicube.geometry import Points, Views
from cvicube.geometry.graphs import spanning_tree

KS = (2, 3, 5, 9, 16, 30)
_PROBES = 100


def partition_statistics(stack: Floats) -> Floats:
    """Return (statistic, k, data set): the tightness, deepest valley, separation and widest gap of k-means' clusters.

    A k that is too large for so few points repeats the one before.
    """
    stack, views = np.ascontiguousarray(stack), _views(stack)
    ks = [k for k in KS if k == 2 or 3 * k <= views.n]
    rows = [[between_centres(X, labels, k) for X, labels in zip(stack, _labels(views, k), strict=True)] for k in ks]
    found = np.array(rows + rows[-1:] * (len(KS) - len(ks))).transpose(2, 0, 1)
    found[0] = -np.log(found[0] / (views.n * stack.var(axis=1).sum(axis=1) + 1e-300) + 1e-4)
    return found


def kmeans_labels(stack: Floats, k: int) -> Ints:
    return _labels(_views(stack), k)


def _views(stack: Floats) -> Views:
    count, n, d = stack.shape
    return Views(Points(stack.reshape(-1, d)), np.arange(count * n).reshape(count, n), 0)


def _labels(views: Views, k: int) -> Ints:
    return kmeans(views, k, seeds_for(views.count, k), starts=3 if k <= 5 else 1).labels


def neighbour_statistics(stack: Floats) -> Floats:
    """Return (statistic, data set): how near the nearest neighbours are, and how near the further ones."""
    n = stack.shape[1]
    probes, lengths = stack[:, :: -(-n // _PROBES)], np.square(stack).sum(axis=2)
    squares = (lengths[:, None] - 2 * probes @ stack.transpose(0, 2, 1)).astype(np.float32)
    squares = np.sort(squares, axis=2)[..., [min(3, n // 3), max(min(10, n // 3), n // 12)]]
    return -0.5 * np.log(np.maximum(squares + np.square(probes).sum(axis=2)[..., None], 0) + 1e-5).mean(axis=1).T


def marginal_valleys(X: Floats) -> Floats:
    """Return the deepest valley in each column's histogram, in standard errors."""
    (n, d), bins = X.shape, 36
    ordered = np.sort(X, axis=0)
    low, high = ordered[n // 100], ordered[-1 - n // 100]
    places = np.floor((X - low) / np.where(high > low, high - low, 1) * (bins - 1e-9)).clip(-1, bins).astype(np.int64)
    counts = np.bincount((places + 1 + (bins + 2) * np.arange(d)).ravel(), minlength=d * (bins + 2)).reshape(d, -1)
    below, deepest = counts[:, :-1].cumsum(axis=1), np.zeros(d)
    for width in (2, 4, 8, 12):
        heights = np.sqrt(2 * (below[:, width:] - below[:, :-width]) + 0.75)
        left, right = np.maximum.accumulate(heights, axis=1), np.maximum.accumulate(heights[:, ::-1], axis=1)[:, ::-1]
        deepest = np.maximum(deepest, (np.minimum(left, right) - heights).max(axis=1))
    return deepest


def bimodality(X: Floats) -> Floats:
    """Return each column's log of 2 / (kurtosis - skewness² - 1): 0 for a Gaussian, and infinite for two values."""
    Z = X - X.mean(axis=0)
    Z /= Z.std(axis=0) + 1e-300
    squares = Z * Z
    return -np.log(np.maximum((squares * squares).mean(axis=0) - (squares * Z).mean(axis=0) ** 2 - 1, 0) / 2 + 1e-3)


def density_gaps(X: Floats) -> Floats:
    """Return how distinct the density tree's best two branches are, how many are distinct, and 1 / the dimension.

    The tree is HDBSCAN's, so the branches may have any shape. Of two that join, the less distinct one counts.
    """
    points, n = Points(X), len(X)
    distances = points.padded_distances
    nearest = points.neighbours(10).distances + 1e-4
    cores = nearest[:, min(LEAST_GROUP - 2, n // 4)]
    parents, lengths = spanning_tree(distances, np.r_[cores, np.zeros(distances.shape[1] - n)])
    order = 1 + np.argsort(lengths[1:], kind="stable")  # the first point is the root
    sizes, sums, excesses = joined_branches(order, parents, np.log(lengths + 1e-300), np.log(cores)).transpose(2, 0, 1)
    lesser, measures = sizes.min(axis=1), np.array([sums, sums / sizes, excesses]).min(axis=2)
    best = measures[:, lesser >= min(max(LEAST_GROUP, n // 50), n // 3)].max(axis=1, initial=0)
    rises = measures[1, lesser >= LEAST_GROUP]
    distinct = rises.max(initial=0), np.sum(rises > np.log(2)), np.sum(rises > np.log(3))
    inverse_dimension = np.log(nearest[:, -1:] / nearest[:, 2:-1]).mean() if n > 4 else 0.0
    return np.r_[np.log1p(np.r_[best, distinct]), inverse_dimension]
