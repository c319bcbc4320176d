"""Signs of clusters. Most take a stack (data set, point, axis), which holds the data and then its null draws."""

import numpy as np

from cvicube.algorithms.kmeans import kmeans
from cvicube.core.arrays import Bools, Floats, Ints
from cvicube.core.seeds import seeds_for
from cvicube.geometry import Points, Views

KS = (2, 3, 5, 9, 16)
_BINS = 8  # between two centres
_PROBES = 150


def partition_statistics(stack: Floats) -> Floats:
    """Return (k, statistic, data set): the tightness, deepest valley and separation of k-means' clusters."""
    rows: list[Floats] = []
    for k in KS:
        rows.append(
            _of_partitions(stack, kmeans_labels(stack, k), k) if k == 2 or 3 * k <= stack.shape[1] else rows[-1]
        )
    return np.array(rows)


def kmeans_labels(stack: Floats, k: int) -> Ints:
    count, n, d = stack.shape
    views = Views(Points(stack.reshape(-1, d)), np.arange(count * n).reshape(count, n), 0)
    return kmeans(views, k, seeds_for(count, k), starts=3).labels


def _of_partitions(stack: Floats, labels: Ints, k: int) -> Floats:
    count, n, _ = stack.shape
    members = 1.0 * (labels[:, None] == np.arange(k)[:, None])
    sizes = members.sum(axis=2)
    centres = members @ stack / np.maximum(sizes, 1)[..., None]
    own = labels + k * np.arange(count)[:, None]
    offsets = stack - centres.reshape(count * k, -1)[own]
    tightness = -np.log(np.square(offsets).sum(axis=(1, 2)) / stack.var(axis=1).sum(axis=1) / n + 1e-4)

    # Each point's place on the line from its own centre, at 0, to each other centre, at 1.
    apart = np.square(centres[:, :, None] - centres[:, None]).sum(axis=3) + 1e-12
    along = offsets @ centres.transpose(0, 2, 1)
    along = (along - np.take_along_axis(along, labels[..., None], 2)) / apart.reshape(-1, k)[own]
    others = ~np.eye(k, dtype=bool) & (sizes[:, None] > 0) & (sizes[..., None] > 0)

    squares = members @ np.square(along)
    spreads = (squares + squares.transpose(0, 2, 1)) / np.maximum(sizes[:, None] + sizes[..., None] - 2, 1)
    separation = -0.5 * np.log(np.where(others, spreads, 0).max(axis=2) + 1e-3)

    bins = (along * _BINS + _BINS / 2).clip(-1, 2 * _BINS).astype(np.int64) + 1  # the outer two are dropped
    width = 2 * _BINS + 2
    cells = (own[..., None] * k + np.arange(k)) * width + bins
    counts = np.bincount(cells.ravel(), minlength=count * k * k * width).reshape(count, k, k, width)[..., 1:-1]
    counts = counts + counts.transpose(0, 2, 1, 3)[..., ::-1]
    return np.array([tightness, _deepest_valley(counts, others), (separation * sizes).sum(axis=1) / n])


def _deepest_valley(counts: Ints, others: Bools) -> Floats:
    """Return, in standard errors, how far the density falls on the best path between the two most distinct clusters."""
    windows = counts[..., :-2] + counts[..., 1:-1] + counts[..., 2:]
    middle = windows.shape[-1] // 2
    saddles = np.where(others, windows[..., middle - 3 : middle + 3].min(axis=3), 0)
    peaks = windows[..., : middle - 1].max(axis=3)
    closest = np.where(others, saddles - 1e-6 * peaks, -np.inf).argmax(axis=2)
    heights = np.take_along_axis(peaks, closest[..., None], 2)
    for via in range(len(saddles[0])):
        saddles = np.maximum(saddles, np.minimum(saddles[:, :, via, None], saddles[:, None, via]))
    depths = np.sqrt(2 * np.minimum(heights, heights.transpose(0, 2, 1)) + 0.75) - np.sqrt(2 * saddles + 0.75)
    return np.where(others, depths, 0).max(axis=(1, 2))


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
    """Return how distinct the best two branches of the density tree are, whatever their shapes, and the dimension.

    A point stands out by the log of the length at which its branch joins another, over its own neighbours' distance.
    The lesser branch is measured by the sum of that, by its mean, and by the sum of what exceeds log 2.
    """
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import pdist, squareform

    n, distances = len(X), squareform(pdist(X)) + 1e-4
    nearest = np.sort(distances, axis=1)[:, 1 : min(n, 11)]
    cores = nearest[:, min(3, n // 4)]
    tree = linkage(squareform(np.maximum(distances, np.maximum.outer(cores, cores)), checks=False), "single")
    branches = [[log] for log in np.log(cores).tolist()]
    best, least = np.zeros(3), min(max(4, n // 50), n // 3)
    for left, right, height, _ in tree.tolist():
        lesser, greater = sorted([branches[int(left)], branches[int(right)]], key=len)
        if len(lesser) >= least:
            sides = np.log(height) - np.array(lesser), np.log(height) - np.array(greater)
            both = [(side.sum(), side.mean(), np.maximum(side - np.log(2), 0).sum()) for side in sides]
            best = np.maximum(best, np.minimum(*both))
        greater += lesser
        branches.append(greater)
    inverse_dimension = np.log(nearest[:, -1:] / nearest[:, 2:-1]).mean() if n > 4 else 0.0
    return np.r_[np.log1p(best), inverse_dimension]
