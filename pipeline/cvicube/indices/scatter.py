"""Indices of the d x d scatter matrices: within clusters (W), between them (B) and in total (T = W + B)."""

import math

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.status import Undefined
from cvicube.geometry import Partition
from cvicube.geometry.gaussians import cluster_shapes
from cvicube.indices.base import internal
from cvicube.jit import kernel
from cvicube.jit.arrays import empty
from cvicube.jit.steps import cholesky


@internal(greater_is_better=False, rule="knee", one_cluster=True, cost="matrices")
def det_w(p: Partition) -> float:
    """det W (Duda and Hart, 1973)."""
    return _representable(math.exp(log_det_w(p)))


@internal(greater_is_better=False, one_cluster=True, cost="matrices")
def ksq_det_w(p: Partition) -> float:
    """k squared times det W (Marriott, 1971)."""
    return p.k**2 * det_w(p)


@internal(greater_is_better=False, rule="knee", cost="matrices")
def det_balanced(p: Partition) -> float:
    """The determinant of the clusters' plain mean covariance over that of the total: j2 of Brun et al. (2007)."""
    return _representable(math.exp(_log_det(p, p.shared(_mean_covariance), "the mean covariance")))


@internal(greater_is_better=False, rule="knee", one_cluster=True, cost="matrices")
def scott_symons(p: Partition) -> float:
    """The sum over clusters of size times the log determinant of the covariance (Scott and Symons, 1971)."""
    return p.sizes @ np.array([log_det for _, log_det in p.shared(cluster_shapes)])


@internal(greater_is_better=False, rule="knee", one_cluster=True, cost="matrices")
def invariant(p: Partition) -> float:
    """tr(inv(T) W), which no linear map of the features changes (Duda and Hart, 1973)."""
    return sum(p.within_scatter.diagonal().tolist())


@internal(greater_is_better=False, rule="knee", cost="matrices")
def invariant_balanced(p: Partition) -> float:
    """The trace of the inverse total covariance times the clusters' plain mean covariance: j3 of Brun et al. (2007)."""
    return sum(p.shared(_mean_covariance).diagonal().tolist())


@internal(greater_is_better=True, rule="knee", one_cluster=True, cost="matrices")
def trace_wib(p: Partition) -> float:
    """tr(inv(W) B), which no linear map of the features changes (Friedman and Rubin, 1967)."""
    return (1 / p.full_rank(p.within_spectrum) - 1).sum()


def log_det_w(p: Partition) -> float:
    return _log_det(p, p.within_scatter, "the within-cluster scatter matrix") + p.points.whitening[1]


def _mean_covariance(p: Partition) -> Floats:
    """U, on the axes where the total covariance is the identity."""
    return _weighted(p.whitened_residuals, p.labels, p.sizes).T @ p.whitened_residuals


def _log_det(p: Partition, matrix: Floats, name: str) -> float:
    log_det, least_pivot = _pivots(matrix)
    if least_pivot < 1e-6:  # only eigenvalues tell a small pivot from rounding noise
        p.full_rank(np.linalg.eigvalsh(matrix), name)
    return log_det


@kernel
def _weighted(residuals: Floats, labels: Ints, sizes: Ints) -> Floats:
    n, d = residuals.shape
    weighted = empty(n, d)
    for i in range(n):
        weight = n / (len(sizes) * sizes[labels[i]])
        for j in range(d):
            weighted[i, j] = weight * residuals[i, j]
    return weighted


@kernel
def _pivots(matrix: Floats) -> tuple[float, float]:
    """Return the log determinant, and the least pivot of the Cholesky factorisation."""
    d = len(matrix)
    factor, log_det, least = empty(d, d), 0.0, math.inf
    for a in range(d):
        for b in range(a + 1):
            factor[a, b] = matrix[a, b]
    cholesky(factor)
    for a in range(d):
        log_det, least = log_det + 2 * math.log(factor[a, a]), min(least, factor[a, a] ** 2)
    return log_det, least


def _representable(determinant: float) -> float:
    if determinant < 1e-300:
        raise Undefined("the determinant is too small for a float")
    return determinant
