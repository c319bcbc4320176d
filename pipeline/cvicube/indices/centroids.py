"""Indices of the distances from points to centroids, and between centroids."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Gt

from cvicube.core.arrays import Floats
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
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
