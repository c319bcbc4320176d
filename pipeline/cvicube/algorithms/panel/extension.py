"""Large data is clustered on a sample, whose labels are then extended to every row."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from cvicube.algorithms.foreign import attach
from cvicube.algorithms.knn_graph import KnnGraph
from cvicube.algorithms.panel.spaces import Space, space
from cvicube.core.arrays import Floats, Ints
from cvicube.core.sampling import random_rows
from cvicube.geometry import Partition, Points, encode
from cvicube.geometry.distances import between

Rule = Callable[[Floats], Ints]
SAMPLE = 2_000
_BLOCK_VALUES = 4_000_000


def panel_rows(n: int) -> Ints:
    """Return the rows that the panel clusters. It takes no seed, so a name gives one clustering."""
    return random_rows(n, SAMPLE, "panel")


def extend(points: Points, rows: Ints, labels: Ints, where: Space | None = None) -> Ints:
    """Label all the points, given the labels that `rows` have in a space of theirs, by default the given one.

    Under a metric other than the Euclidean, each follows the nearest of those rows.
    """
    if len(rows) == points.n:
        return labels
    if points.metric != "euclidean":
        extended = np.full(points.n, -1)
        extended[rows] = labels
        return attach(points, extended, extended < 0)
    where = where or space(points.subset(rows), "given")
    extended = np.concatenate(list(map(_best_rule(where.points, labels), _projected(points, where))))
    extended[rows] = labels
    return encode(extended)


def placed(points: Points, name: str) -> Points:
    """Return all the points in one of the panel's spaces, or as they are if that is the given one."""
    if name == "given":
        return points
    sample = points.subset(panel_rows(points.n))
    if (where := space(sample, name)) is space(sample, "given"):
        return points
    names = pd.Index([f"PC{axis + 1}" for axis in range(where.points.d)])
    return Points(np.concatenate(list(_projected(points, where))), features=names)


def _projected(points: Points, where: Space) -> Iterator[Floats]:
    """Yield the points' places, in blocks."""
    count = 1 + points.n * max(points.d, where.points.n) // _BLOCK_VALUES
    return (where.project(points.values[block]) for block in np.array_split(np.arange(points.n), count))


def _best_rule(points: Points, labels: Ints) -> Rule:
    """Of the nearest centroid, the likeliest Gaussian and the nearest other point, take what best gives the labels."""
    sample = Partition(points, labels)
    rules = [_nearest(sample.centroids.positions, np.arange(sample.k)), _likeliest(sample)]
    reproduced = [*(rule(points.X) for rule in rules), labels[KnnGraph.of(points).nearest(1)[0][:, 0]]]
    rules.append(_nearest(points.X, labels))
    return rules[np.argmax([np.mean(found == labels) for found in reproduced])]


def _nearest(known: Floats, labels: Ints) -> Rule:
    return lambda Z: labels[between(Z, known)[:, : len(known)].argmin(axis=1)]


def _likeliest(sample: Partition) -> Rule:
    residuals, d = sample.centroids.residuals, sample.points.d
    pooled = residuals.T @ residuals / sample.n + 1e-9 * np.eye(d)
    covariances = [(residuals[rows].T @ residuals[rows] + pooled) / len(rows) for rows in sample.members]
    whitening = np.linalg.inv(np.linalg.cholesky(covariances)).mT
    offsets = np.log(sample.sizes) + np.linalg.slogdet(whitening).logabsdet

    def rule(Z: Floats) -> Ints:
        squares = np.square((Z - sample.centroids.positions[:, None]) @ whitening).sum(axis=2)
        return (offsets[:, None] - squares / 2).argmax(axis=0)

    return rule
