"""The field's further indices of the scatter within clusters (W), between them (B) and in total (T)."""

import math

import numpy as np

from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
from cvicube.geometry.gaussians import cluster_shapes, feature_variances
from cvicube.indices.base import internal
from cvicube.indices.scatter import det_w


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


@internal(greater_is_better=False, rule="knee", one_cluster=True, cost="matrices")
def scott_symons(p: Partition) -> float:
    """The sum over clusters of size times the log determinant of the covariance (Scott and Symons, 1971)."""
    return p.sizes @ np.array([log_det for _, log_det in p.shared(cluster_shapes)])


@internal(greater_is_better=False, one_cluster=True, cost="matrices")
def ksq_det_w(p: Partition) -> float:
    """k squared times det W (Marriott, 1971)."""
    return p.k**2 * det_w(p)


@internal(greater_is_better=True, rule="knee", one_cluster=True, cost="matrices")
def trace_wib(p: Partition) -> float:
    """tr(inv(W) B), which no linear map of the features changes (Friedman and Rubin, 1967)."""
    return (1 / p.full_rank(p.within_spectrum) - 1).sum()


@internal(greater_is_better=True)
def ratkowsky_lance(p: Partition) -> float:
    """The root of the features' mean share of variance between clusters, over k (Ratkowsky and Lance, 1978).

    A constant feature has no such share, and is left out.
    """
    between = p.sizes @ np.square(p.centroids.positions)
    total = between + p.sizes @ p.shared(feature_variances)
    return math.sqrt((between[total > 0] / total[total > 0]).mean() / p.k)
