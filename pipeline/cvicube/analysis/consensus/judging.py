"""Which k is more stable than it would be in one population with the data's covariance, as M3C asks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.random import Generator

from cvicube.analysis.consensus.partition import least_cluster
from cvicube.analysis.consensus.scheme import Scheme
from cvicube.analysis.structure import verdict
from cvicube.analysis.structure.merging import ONE_POPULATION
from cvicube.core.arrays import Bools, Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.seeds import rng_for, seed_for
from cvicube.execution.spreading import spread
from cvicube.geometry import Points
from cvicube.geometry.consensus import STEPS, CoClustering, Short
from cvicube.geometry.embedding import classical_scaling
from cvicube.geometry.metrics import BY_ANGLE
from cvicube.models import Model
from cvicube.models.nulls import gaussian_null, rotations

if TYPE_CHECKING:
    from distributed import Client

LEVEL = 0.05
RESAMPLES = 25
SHARE = 0.5  # with more of the points, a long Gaussian cloud is often cut as stably as two groups are

_FLOOR = 0.05  # instabilities well below this count as equally good
_LEAST_SPREAD = 0.25  # of the references' log instabilities, so that a k at which they all agree does not dominate
_SIGNED_METRICS = {"euclidean", "sqeuclidean", "seuclidean", "mahalanobis", "minkowski", "cityblock", "chebyshev"}
_SIGNED_METRICS |= set(BY_ANGLE)
_BY_DISTANCE = ("kmeans", "pam", "single", "complete", "average", "ward", "leiden")


class Steadiness(NamedTuple):
    """Each array's last axis is k."""

    instability: Floats  # how often two resamples disagree on a pair, over how often they would by chance
    clusters: Ints  # the median number that a resample has, outliers apart

    @classmethod
    def of(cls, found: Short) -> "Steadiness":
        """Take the labels by k, resample and point."""
        return cls(*map(np.array, zip(*map(_steadiness, found), strict=True)))

    def best(self, eligible: Bools) -> int | None:
        """Return the place of the most stable k that has several clusters, if any.

        Groups of clusters can be as stable as the clusters, so a finer partition is allowed a little more instability.
        """
        eligible = eligible & (self.clusters > 1)
        costs = (self.instability + _FLOOR) / np.sqrt(np.maximum(self.clusters, 1))
        return int(np.where(eligible, costs, np.inf).argmin()) if eligible.any() else None


@dataclass(frozen=True)
class Judgement:
    """The half-samples of the data, in the first row, and of each reference."""

    halves: Steadiness
    structure: float  # the p-value of the structure verdict

    @property
    def passed(self) -> Bools:
        """For each k. A flat or skewed cloud is also cut more stably than a Gaussian, so the verdict has a veto."""
        return (self.pvalues <= LEVEL) & (self.structure <= ONE_POPULATION)

    @cached
    def _stability(self) -> Floats:
        return -np.log(self.halves.instability + _FLOOR)

    @property
    def rcsi(self) -> Floats:
        """M3C's relative cluster stability index: the references' mean log instability, less the data's."""
        return self._stability[0] - self._stability[1:].mean(axis=0)

    @cached
    def pvalues(self) -> Floats:
        """For each k, how often a reference stands out as far at its own best k. So they allow for trying many k."""
        scores = (self._stability - self._stability.mean(axis=0)) / (self._stability.std(axis=0) + _LEAST_SPREAD)
        scores[self.halves.clusters < 2] = -np.inf
        return (1 + (scores[1:].max(axis=1)[:, None] >= scores[0]).sum(axis=0)) / len(scores)


def judge(points: Points, scheme: Scheme, references: int, client: "Client | None" = None) -> Judgement:
    """Put the data and each reference through the same resampling."""
    scheme, structure = replace(scheme, resamples=RESAMPLES, share=SHARE), verdict(points).pvalue
    if points.is_sparse or points.metric not in _SIGNED_METRICS:
        # A Gaussian draw is not a count or a category, so both sides are judged in coordinates from scaling.
        points, scheme = points.embedded(), replace(scheme, feature_share=1.0)
    if _sees_only_distances(scheme) and points.metric == "euclidean" and points.d > points.n:
        points = Points(classical_scaling(points, points.n))  # the same distances, in fewer coordinates
        null: Callable[[Generator], Floats] = partial(_rotated, points.X)
    else:
        null = partial(_drawn, gaussian_null(points.X))
    rows = spread(
        partial(_judged, points.replace(graph=None), null, scheme), range(references + 1), client, "references"
    )
    return Judgement(Steadiness(*map(np.array, zip(*rows, strict=True))), structure)


def _sees_only_distances(scheme: Scheme) -> bool:
    return (
        scheme.feature_share == 1
        and scheme.algorithm.family in _BY_DISTANCE
        and "metric" not in scheme.algorithm.params
    )


def _rotated(scores: Floats, rng: Generator) -> Floats:
    return rotations(scores, 1, rng)[0]


def _drawn(model: Model, rng: Generator) -> Floats:
    return model.draw(1.0, rng)[0]


def _judged(points: Points, null: Callable[[Generator], Floats], scheme: Scheme, draw: int) -> Steadiness:
    if draw:
        points = points.replace(values=null(rng_for(scheme.seed, "reference", draw)))
    scheme = replace(scheme, seed=seed_for(scheme.seed, "judged", draw))
    return Steadiness.of(np.concatenate([scheme.cluster(points, batch) for batch in scheme.batches(points)], axis=1))


def _steadiness(found: Short) -> tuple[float, int]:
    """Outliers count as not drawn, so shedding them is never stable."""
    width = int(found.max()) + 1
    sizes = np.array([np.bincount(row[row >= 0], minlength=width) for row in found])
    least = least_cluster(sizes.sum() / len(found))
    clusters = int(np.median((sizes >= least).sum(axis=1)))
    if clusters < 2:
        return 1.0, clusters
    counts = CoClustering(np.where(np.take_along_axis(sizes, found, axis=1) >= least, found, -1)).histogram
    shares, consensus = counts / counts.sum(), np.arange(STEPS + 1) / STEPS
    mean = shares @ consensus
    return float(shares @ (consensus * (1 - consensus)) / (mean * (1 - mean))), clusters
