"""The Gaussian mixture that a partition defines: each cluster's share of the points, mean and covariance."""

import math
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.core.status import Status, Undefined
from cvicube.geometry import sparse
from cvicube.geometry.centroids import SparseCentroids
from cvicube.geometry.partition import Partition

Covariance = Literal["full", "diagonal", "spherical", "pooled"]

_BLOCK_VALUES = 50_000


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
    d = p.points.d
    if covariance == "full":
        for c, (whiten, log_det) in enumerate(p.shared(cluster_shapes)):
            yield _squares(p, c, lambda residuals, whiten=whiten: _row_squares(residuals @ whiten)), log_det
        return
    if covariance == "diagonal":
        variances = p.centroids.variances
    else:
        each = p.centroids.squares / p.sizes if covariance == "spherical" else np.full(p.k, p.within_ss / p.n)
        variances = np.broadcast_to(each[:, None] / d, (p.k, d))
    if not variances.all():
        raise Undefined("a cluster has no variance in some direction, so the likelihood has no bound", Status.SINGULAR)
    for c, variance in enumerate(variances):
        if isinstance(p.centroids, SparseCentroids):
            squares = sparse.squares_to(p.points.values, p.centroids.means[c, None], weights=1 / variance)
        else:
            squares = _squares(p, c, lambda residuals, variance=variance: np.square(residuals) @ (1 / variance))
        yield squares, np.log(variance).sum()


def _squares(p: Partition, c: int, of: Callable[..., Floats]) -> Floats:
    """Apply `of` to the points less a centroid, few enough at a time to stay in the cache."""
    X, step = p.points.centred, max(256, _BLOCK_VALUES // p.points.d)
    return np.concatenate([of(X[start : start + step] - p.centroids.positions[c]) for start in range(0, p.n, step)])


def _row_squares(X: Floats) -> Floats:
    return np.einsum("ij,ij->i", X, X)
