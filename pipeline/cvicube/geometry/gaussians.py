"""The Gaussian mixture that a partition defines: each cluster's share of the points, mean and covariance."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.core.status import Status, Undefined
from cvicube.geometry.centroids import sum_by_cluster
from cvicube.geometry.partition import Partition

Covariance = Literal["full", "diagonal", "spherical", "pooled"]


class Likelihood(NamedTuple):
    mixture: float  # the log-likelihood of the points
    complete: float  # that of the points with their labels
    parameters: int


def likelihood(p: Partition, covariance: Covariance) -> Likelihood:
    d = p.points.d
    mixture, complete = np.full(p.n, -np.inf), 0.0
    for rows, (squares, log_det) in zip(p.members, _components(p, covariance), strict=True):
        log_density = math.log(len(rows) / p.n) - (d * math.log(2 * math.pi) + log_det + squares) / 2
        complete += log_density[rows].sum()
        np.logaddexp(mixture, log_density, out=mixture)
    shapes = {"full": p.k * d * (d + 1) // 2, "diagonal": p.k * d, "spherical": p.k, "pooled": 1}[covariance]
    return Likelihood(mixture.sum(), complete, p.k * (d + 1) - 1 + shapes)


def feature_variances(p: Partition) -> Floats:
    """k x d: the variance of each feature in each cluster, with the cluster's size as divisor."""
    return sum_by_cluster(np.square(p.centroids.residuals.T, order="C"), p.labels, p.k) / p.sizes[:, None]


def cluster_shapes(p: Partition) -> list[tuple[Floats, float]]:
    """For each cluster, the d x d map to axes on which its covariance is the identity, and its log determinant."""
    whiten, log_det_total = p.points.whitening
    shapes = []
    for rows in p.members:
        residuals = p.whitened_residuals[rows]
        variances, axes = np.linalg.eigh(residuals.T @ residuals)
        variances = p.full_rank(variances, f"the covariance of a cluster of size {len(rows)}") / len(rows)
        shapes.append((whiten @ axes / np.sqrt(variances), log_det_total + np.log(variances).sum()))
    return shapes


def _components(p: Partition, covariance: Covariance) -> Iterator[tuple[Floats, float]]:
    """For each cluster, every point's squared Mahalanobis distance to it, and its covariance's log determinant."""
    X, means, d = p.points.centred, p.centroids.positions, p.points.d
    if covariance == "full":
        for mean, (whiten, log_det) in zip(means, p.shared(cluster_shapes), strict=True):
            whitened = (X - mean) @ whiten
            yield np.einsum("ij,ij->i", whitened, whitened), log_det
        return
    if covariance == "diagonal":
        variances = p.shared(feature_variances)
    else:
        each = p.centroids.squares / p.sizes if covariance == "spherical" else np.full(p.k, p.within_ss / p.n)
        variances = np.broadcast_to(each[:, None] / d, (p.k, d))
    if not variances.all():
        raise Undefined("a cluster has no variance in some direction, so the likelihood has no bound", Status.SINGULAR)
    for mean, variance in zip(means, variances, strict=True):
        yield np.square(X - mean) @ (1 / variance), np.log(variance).sum()
