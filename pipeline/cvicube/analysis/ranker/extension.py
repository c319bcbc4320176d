"""From the labels of a sample to labels for every row."""

from collections.abc import Callable

import numpy as np

from cvicube.algorithms.network import Network
from cvicube.analysis.ranker.spaces import Space
from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import Partition
from cvicube.geometry.distances import between

Rule = Callable[[Floats], Ints]
_BLOCK_VALUES = 4_000_000


def extend(X: Floats, rows: Ints, where: Space, labels: Ints) -> Ints:
    """Label all of X, given the labels of `rows`, which are the points of `where`.

    Of three rules, it uses the one that best reproduces those labels: the nearest centroid, the likeliest Gaussian, or
    the nearest other point.
    """
    sample = Partition(where.points, labels)
    rules = [_nearest(sample.centroids.positions, np.arange(sample.k)), _likeliest(sample)]
    reproduced = [*(rule(where.points.X) for rule in rules), labels[Network.of(where.points).nearest(1)[0][:, 0]]]
    rules.append(_nearest(where.points.X, labels))
    rule = rules[np.argmax([np.mean(found == labels) for found in reproduced])]
    blocks = np.array_split(X, 1 + len(X) * max(X.shape[1], len(rows)) // _BLOCK_VALUES)
    extended = np.concatenate([rule(where.project(block)) for block in blocks])
    extended[rows] = labels
    return extended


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
