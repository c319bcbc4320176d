"""What a test measures, on the data and on each draw alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cvicube.algorithms import Algorithm
from cvicube.core.arrays import Ints
from cvicube.core.seeds import rng_for
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Agreement, Partition, Points, Splits
from cvicube.geometry.ranks import concordance, goodman_kruskal
from cvicube.indices import Index, Scores, measure
from cvicube.study import fit_and_score

MAX_PROBES = 500


@dataclass(frozen=True)
class Statistic:
    name: str
    greater_is_better: bool
    of: Callable[[Splits, Any], float]  # given a data set and its known classes, if it has any
    method: str = ""  # how the data set is clustered first, in words


def _within_over_total(p: Partition) -> float:
    """The within-cluster sum of squares over the total."""
    return p.within_ss / p.points.total_ss


WITHIN_OVER_TOTAL = Index("within_over_total", _within_over_total, greater_is_better=False, one_cluster=True)


def of_clusters(index: Index, algorithm: Algorithm, k: int | None) -> Statistic:
    """An index of the clusters that the algorithm finds."""

    def of(splits: Splits, classes: Ints | None) -> float:
        if index.kind != "external" or classes is None:
            return _only(fit_and_score(splits, algorithm, k, [index])[1])
        # Shuffling the classes leaves the points, and so their clusters, as they were.
        labels = splits.whole.shared("labels", lambda: algorithm.fit(splits.whole, k).labels[0])
        return _only(measure([index], None, Agreement(classes, labels)))

    return Statistic(index.name, index.greater_is_better, of, algorithm.name + (f" with k = {k}" if k else ""))


def of_classes(index: Index) -> Statistic:
    """An internal index of the known classes. Nothing is clustered."""

    def of(splits: Splits, classes: Ints) -> float:
        return _only(measure([index], Partition(splits.points, classes)))

    return Statistic(index.name, index.greater_is_better, of)


def of_tree(algorithm: Algorithm) -> Statistic:
    """Goodman and Kruskal's gamma between the pairs' ranks and the levels at which the hierarchy joins them."""
    from scipy.cluster.hierarchy import cophenet
    from scipy.spatial.distance import squareform

    def of(splits: Splits, classes: Ints | None) -> float:
        trees = algorithm.fit(splits.whole, 1).trees
        assert trees is not None
        ranks = squareform(splits.points.distances, checks=False)
        return goodman_kruskal(*concordance(ranks, cophenet(trees.linkage())))

    return Statistic("cophenetic_gamma", True, of, f"{algorithm.name} linkage")


def _hopkins(splits: Splits, classes: Ints | None) -> float:
    points, rng = splits.points, rng_for(splits.seed, "hopkins")
    X = points.X[:, np.ptp(points.X, axis=0) > 0]
    (n, d), count = X.shape, min(MAX_PROBES, -(-points.n // 10))
    rows = rng.choice(n, count, replace=False)
    probes = rng.uniform(X.min(axis=0), X.max(axis=0), (count, d))
    from_probes, from_points = map(Points(X, points.metric).distances_from, (probes, X[rows]))
    from_points[np.arange(count), rows] = np.inf
    nearest = np.array([from_probes.min(axis=1), from_points.min(axis=1)])
    if not nearest.any():
        raise Undefined("every distance is zero", Status.ZERO_DISTANCE)
    empty, occupied = np.sum((nearest / nearest.max()) ** d, axis=1)
    return float(empty / (empty + occupied))


HOPKINS = Statistic("hopkins", True, _hopkins)


def _only(scores: Scores) -> float:
    if scores.problems:
        raise scores.problems[0]
    return scores.values[0]
