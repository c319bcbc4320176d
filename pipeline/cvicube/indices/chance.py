"""External indices that allow for the agreement which chance alone gives."""

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.geometry import Agreement
from cvicube.geometry.agreement import heaviest_matching
from cvicube.indices.base import external


@external(greater_is_better=True)
def adjusted_rand(a: Agreement) -> float:
    """Rand's index, scaled so that chance gives 0 and equal partitions give 1 (Hubert and Arabie, 1985)."""
    both, truth, labels, pairs = a.pairs
    if both == truth == labels:
        return 1.0
    return 2 * (pairs * both - truth * labels) / (pairs * (truth + labels) - 2 * truth * labels)


@external(greater_is_better=True)
def pair_sets(a: Agreement) -> float:
    """The matched clusters' overlap, each pair counting alike; chance gives 0 (Rezaei and Fränti, 2016)."""
    most = max(len(a.class_sizes), len(a.cluster_sizes))
    if most == 1:
        return 1.0
    matched = _matched(a.table / np.maximum(a.class_sizes[:, None], a.cluster_sizes))
    by_size = (sorted(sizes.tolist(), reverse=True) for sizes in (a.class_sizes, a.cluster_sizes))
    expected = sum(map(min, *by_size)) / a.n
    return max(0.0, (matched - expected) / (most - expected))


@external(greater_is_better=True)
def normalized_accuracy(a: Agreement) -> float:
    """The classes' mean share of points in their matched cluster; an even spread gives 0 (Gagolewski, 2025)."""
    return (_matched(a.table / a.class_sizes[:, None]) - 1) / (len(a.class_sizes) - 1)


def _matched(weights: Floats) -> float:
    return heaviest_matching(weights if len(weights) <= weights.shape[1] else np.ascontiguousarray(weights.T))
