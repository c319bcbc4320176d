"""Relative indices of how the clusters change when each feature is left out in turn."""

from collections.abc import Iterator

import numpy as np

from cvicube.core.arrays import Ints
from cvicube.geometry import Agreement, Partition, Resampling
from cvicube.geometry.distances import between
from cvicube.geometry.strips import sums_to_clusters
from cvicube.indices.base import relative
from cvicube.indices.reproducibility import several_clusters


@relative(greater_is_better=False, cost="features")
def apn(r: Resampling) -> float:
    """The mean share of a point's cluster that parts from it when a feature is left out (Datta and Datta, 2003)."""
    p = several_clusters(r)
    return 1 - float(np.mean([np.square(table).sum(axis=1) @ (1 / p.sizes) for _, table in _overlaps(r)])) / p.n


@relative(greater_is_better=False, rule="knee", cost="features")
def ad(r: Resampling) -> float:
    """The mean distance between a point's cluster with all features and with one left out (Datta and Datta, 2003)."""
    p, means = r.partition, []
    for labels, table in _overlaps(r):
        sums = np.array([np.bincount(labels, row) for row in p.shared(sums_to_clusters)])
        means.append((table * sums / np.outer(p.sizes, table.sum(axis=0))).sum() / p.n)
    return float(np.mean(means))


@relative(greater_is_better=False, cost="features")
def adm(r: Resampling) -> float:
    """How far a point's centroid moves, on average, when a feature is left out (Datta and Datta, 2003)."""
    p, means = several_clusters(r), []
    centroids = p.centroids.positions
    for labels, table in _overlaps(r):
        moved = Partition(r.points, labels).centroids.positions
        means.append((table * between(centroids, moved)[:, : len(moved)]).sum() / p.n)
    return float(np.mean(means))


def _overlaps(r: Resampling) -> Iterator[tuple[Ints, Ints]]:
    """For each feature, the labels without it, and the table of the whole's clusters against them."""
    return ((labels, Agreement(r.labels, labels).table) for labels in r.without_each_feature)
