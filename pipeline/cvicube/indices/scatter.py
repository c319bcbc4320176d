"""Indices of the scatter matrices: within clusters (W), between them (B) and in total (T = W + B)."""

import math

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.core.status import Undefined
from cvicube.geometry import Partition
from cvicube.indices.base import internal


@internal(greater_is_better=False, rule="knee", one_cluster=True)
def trace_w(p: Partition) -> float:
    """tr W: the within-cluster sum of squares (Duda and Hart, 1973)."""
    return p.within_ss


@internal(greater_is_better=False, rule="knee", one_cluster=True)
def det_w(p: Partition) -> float:
    """det W (Duda and Hart, 1973)."""
    return _representable(math.exp(log_det_w(p)))


@internal(greater_is_better=False, rule="knee", one_cluster=True)
def invariant(p: Partition) -> float:
    """tr(inv(T) W), which no linear map of the features changes (Duda and Hart, 1973)."""
    return sum(p.within_spectrum.tolist())


@internal(greater_is_better=False, rule="knee")
def trace_balanced(p: Partition) -> float:
    """The plain mean of the clusters' variances over the total variance: row j1 of Brun et al. (2007)."""
    variances = (squares / size for squares, size in zip(p.centroids.squares.tolist(), p.sizes.tolist(), strict=True))
    return sum(variances) / p.k / (p.points.total_ss / p.n)


@internal(greater_is_better=False, rule="knee")
def det_balanced(p: Partition) -> float:
    """det U over that of the total covariance, U being the clusters' plain mean covariance: j2 of Brun et al. (2007)."""
    return _representable(math.prod(p.full_rank(p.shared(_balanced_spectrum), "the mean covariance").tolist()))


@internal(greater_is_better=False, rule="knee")
def invariant_balanced(p: Partition) -> float:
    """The trace of the inverse total covariance times the clusters' plain mean covariance: j3 of Brun et al. (2007)."""
    return sum(p.shared(_balanced_spectrum).tolist())


def log_det_w(p: Partition) -> float:
    return sum(map(math.log, p.full_rank(p.within_spectrum).tolist())) + p.points.whitening[1]


def _balanced_spectrum(p: Partition) -> Floats:
    weights = (p.n / p.k / p.sizes)[p.labels]
    return np.linalg.eigvalsh((p.whitened_residuals.T * weights) @ p.whitened_residuals)


def _representable(determinant: float) -> float:
    if determinant < 1e-300:
        raise Undefined("the determinant is too small for a float")
    return determinant
