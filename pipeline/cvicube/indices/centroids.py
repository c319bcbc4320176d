"""Indices of the distances from points to centroids, and between centroids."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Gt

from cvicube.core.arrays import Floats
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
from cvicube.geometry.centroids import sum_by_cluster
from cvicube.indices.base import internal


@internal(greater_is_better=False)
def davies_bouldin(p: Partition, q: Annotated[float, Gt(0)] = 1.0) -> float:
    """The clusters' mean overlap with their worst neighbour: summed spreads over distance (Davies and Bouldin, 1979).

    A spread is the power mean, of order `q`, of the distances to the centroid.
    """
    spreads = p.centroids.spreads
    if q != 1:
        unit = p.centroids.to_own.max() or 1.0
        spreads = unit * (np.bincount(p.labels, (p.centroids.to_own / unit) ** q) / p.sizes) ** (1 / q)
    return mean_worst_overlap(p.shared(centroid_gaps), spreads)


@internal(greater_is_better=True)
def pbm(p: Partition) -> float:
    """(Total over within-cluster distance, times the widest centroid gap, over k) squared (Pakhira et al., 2004)."""
    return (p.points.to_mean.sum() / (p.sizes @ p.centroids.spreads) * p.centroid_distances.max() / p.k) ** 2


@internal(greater_is_better=False)
def xie_beni(p: Partition) -> float:
    """The mean squared distance to the own centroid over the least one between centroids (Xie and Beni, 1991)."""
    return p.within_ss / p.n / p.shared(centroid_gaps).min() ** 2


@internal(greater_is_better=True)
def wemmert_gancarski(p: Partition) -> float:
    """1 less the mean ratio of the distances to the own and the next centroid, by cluster (Wemmert et al., 2000)."""
    to_other = np.empty(p.n)
    for rows, strip in p.strips_to_centroids():
        strip[p.labels[rows], np.arange(strip.shape[1])] = math.inf
        to_other[rows] = strip.min(axis=0)
    return np.maximum(p.sizes - np.bincount(p.labels, p.centroids.to_own / to_other), 0).sum() / p.n


@internal(greater_is_better=False, cost="pairs")
def cop(p: Partition) -> float:
    """A cluster's spread over the least radius that covers it from outside, averaged (Gurrutxaga et al., 2010)."""
    covering = p.pairs.nearest_farthest.min(axis=0, where=~np.eye(p.k, dtype=bool), initial=math.inf)
    return p.sizes @ (p.centroids.spreads / covering) / p.n


@internal(greater_is_better=False)
def sd(p: Partition, alpha: Annotated[float, Gt(0)] | None = None) -> float:
    """The clusters' mean scattering times `alpha`, plus how crowded their centroids are (Halkidi et al., 2000).

    The paper's `alpha` is the crowding of the candidate with most clusters. By default it is this partition's own.
    """
    distances = p.centroid_distances
    crowding = distances.max() / p.shared(centroid_gaps).min() * (1 / distances.sum(axis=1)).sum()
    return (alpha or crowding) * p.shared(_scattering)[0] + crowding


@internal(greater_is_better=False)
def s_dbw(p: Partition) -> float:
    """Mean scattering, plus the density midway between centroids over that at them (Halkidi and Vazirgiannis, 2001).

    Where neither centroid has a point nearby, as is usual with many features, their density counts as one point.
    """
    scattering, radius = p.shared(_scattering)
    at_centroid, midway = np.zeros((2, p.k, p.k))  # [a, b]: the points of a near b's centroid, and midway to it
    for rows, strip in p.strips_to_centroids():
        labels, squares = p.labels[rows], np.square(strip)
        sides = squares + np.square(p.centroids.to_own[rows])
        to_midpoints = sides / 2 - np.square(p.centroid_distances[:, labels]) / 4  # Apollonius
        for counts, near in ((at_centroid, squares < radius**2), (midway, to_midpoints < radius**2)):
            counts += sum_by_cluster(near.astype(float, order="C"), labels, p.k)
    density, pairs = at_centroid + at_centroid.diagonal(), np.triu_indices(p.k, 1)
    return scattering + ((midway + midway.T) / np.maximum(density, density.T).clip(1))[pairs].mean()


def _scattering(p: Partition) -> tuple[float, float]:
    """Return the clusters' mean norm of their features' variances over that of all points, and S_Dbw's radius."""
    unit = p.points.total_ss / p.n  # keeps fourth powers within a float
    variances = p.centroids.variances / unit
    norms, total = np.linalg.norm(variances, axis=1), p.sizes @ (variances + p.centroids.positions**2 / unit) / p.n
    return norms.mean() / np.linalg.norm(total), math.sqrt(norms.sum() * unit) / p.k


def centroid_gaps(p: Partition) -> Floats:
    """The distances between centroids, with an infinite diagonal, for formulas that divide by them."""
    gaps = p.centroid_distances.copy()
    gaps.flat[:: p.k + 1] = math.inf
    if gaps.min() <= 1e-14 * math.sqrt(p.within_ss / p.n):  # what rounding leaves of a zero
        raise Undefined("two clusters have the same centroid", Status.ZERO_DISTANCE)
    return gaps


def least_centroid_distance(p: Partition) -> float:
    return p.centroid_distances[~np.eye(p.k, dtype=bool)].min()


def mean_worst_overlap(gaps: Floats, spreads: Floats) -> float:
    return ((spreads + spreads[:, None]) / gaps).max(axis=1).sum() / len(spreads)
