"""Indices of the sums of squares within and between clusters, which need no d x d matrix."""

import math

import numpy as np

from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
from cvicube.indices.base import internal


@internal(greater_is_better=False, rule="knee", one_cluster=True)
def trace_w(p: Partition) -> float:
    """tr W: the within-cluster sum of squares (Duda and Hart, 1973)."""
    return p.within_ss


@internal(greater_is_better=False, rule="knee")
def trace_balanced(p: Partition) -> float:
    """The plain mean of the clusters' variances over the total variance: row j1 of Brun et al. (2007)."""
    variances = (squares / size for squares, size in zip(p.centroids.squares.tolist(), p.sizes.tolist(), strict=True))
    return sum(variances) / p.k / (p.points.total_ss / p.n)


@internal(greater_is_better=True)
def calinski_harabasz(p: Partition) -> float:
    """Between-cluster over within-cluster variance, each per degree of freedom (Calinski and Harabasz, 1974)."""
    return (p.between_ss / (p.k - 1)) / (p.within_ss / (p.n - p.k))


@internal(greater_is_better=False, rule="knee", one_cluster=True)
def ball_hall(p: Partition) -> float:
    """The mean over clusters of their mean squared distance to the centroid (Ball and Hall, 1965)."""
    return (p.centroids.squares / p.sizes).sum() / p.k


@internal(greater_is_better=False, rule="knee", one_cluster=True)
def banfeld_raftery(p: Partition) -> float:
    """The sum over clusters of size times log mean squared distance to the centroid (Banfield and Raftery, 1993)."""
    if not p.centroids.squares.all():
        raise Undefined("a cluster has no spread, so its logarithm is infinite", Status.ZERO_DISTANCE)
    return float(p.sizes @ np.log(p.centroids.squares / p.sizes))


@internal(greater_is_better=True)
def ratkowsky_lance(p: Partition) -> float:
    """The root of the features' mean share of variance between clusters, over k (Ratkowsky and Lance, 1978).

    A constant feature has no such share, and is left out.
    """
    between = p.sizes @ np.square(p.centroids.positions)
    total = between + p.sizes @ p.centroids.variances
    return math.sqrt((between[total > 0] / total[total > 0]).mean() / p.k)
