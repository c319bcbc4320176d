"""Consensus classes: average linkage on one less the consensus."""

from typing import NamedTuple

import numpy as np

from cvicube.algorithms import algorithm
from cvicube.algorithms.foreign import attach
from cvicube.algorithms.tree import Trees
from cvicube.core.arrays import Bools, Ints
from cvicube.core.caching import cached
from cvicube.geometry import Points, Splits, encode
from cvicube.geometry.consensus import CoClustering


class Classes(NamedTuple):
    labels: Ints
    outliers: Bools  # the points that stood alone or nearly so, and were given to the nearest cluster


class ConsensusTree:
    """The tree of the `anchors`. Each other point joins the class with which its mean consensus is highest."""

    def __init__(self, counts: CoClustering, anchors: Ints) -> None:
        self.counts, self.anchors = counts, anchors

    @cached
    def among_anchors(self) -> CoClustering:
        return self.counts if len(self.anchors) == self.counts.n else self.counts.subset(self.anchors)

    @cached
    def _tree(self) -> Trees:
        distances = 1 - self.counts.between(self.anchors, self.anchors)
        np.fill_diagonal(distances, 0.0)
        trees = algorithm("average").fit(Splits(Points(distances, "precomputed"), 0).whole, 1).trees
        assert trees is not None
        return trees

    def cut(self, k: int) -> Ints:
        """Return every point's class. Points that were always together stay so, so there may be fewer than k."""
        return self._extended(self._cut(k))

    def without_outliers(self, k: int, clusters: int, points: Points) -> Classes:
        """Cut as near to k as gives that many `clusters` that are too large to be outliers."""
        least = least_cluster(len(self.anchors))
        cuts = map(self._cut, sorted(range(clusters, 4 * k + 20), key=lambda pieces: abs(pieces - k)))
        labels = self._extended(min(cuts, key=lambda cut: abs(np.count_nonzero(np.bincount(cut) >= least) - clusters)))
        outliers = (np.bincount(labels[self.anchors]) < least)[labels]
        return Classes(attach(points, labels, outliers), outliers)

    def ordered(self, labels: Ints) -> Ints:
        """Return the anchors by label, and within a label as the leaves of the tree."""
        from scipy.cluster.hierarchy import leaves_list

        leaves = self.anchors[leaves_list(self._tree.linkage())]
        return leaves[np.argsort(labels[leaves], kind="stable")]

    def _cut(self, k: int) -> Ints:
        return self._tree.cut(min(k, len(self.anchors)) if self._tree.heights.any() else 1)[0]

    def _extended(self, of_anchors: Ints) -> Ints:
        if len(of_anchors) == self.counts.n:
            return of_anchors
        labels = np.nan_to_num(self.counts.with_clusters(self.anchors, of_anchors)).argmax(axis=1)
        labels[self.anchors] = of_anchors
        return encode(labels)


def least_cluster(n: float) -> float:
    """Return the size below which a cluster among so many points is taken for outliers."""
    return max(2 + (n >= 30), n / 100)
