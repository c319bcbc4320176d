"""Clustering resamples again, with the algorithm that made the labels or else the one that comes closest to them."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cvicube.algorithms import Algorithm, algorithm, expand
from cvicube.analysis.consensus.scheme import Scheme
from cvicube.core.arrays import Ints
from cvicube.core.seeds import rng_for
from cvicube.execution.spreading import spread
from cvicube.geometry import Agreement, Partition, Points, encode
from cvicube.geometry.bootstrap import Stability, bootstrap_rows
from cvicube.geometry.consensus import Short
from cvicube.indices.chance import adjusted_rand

if TYPE_CHECKING:
    from distributed import Client

_DISTINCT_ROWS = 1 - np.exp(-1)  # the share of the rows that a bootstrap sample holds
_CLOSE_ENOUGH = 0.95
_RESOLUTIONS = [1.0, 0.5, 0.25, 0.1, 0.75, 1.5, 2.0]


class Resampled(NamedTuple):
    algorithm: str
    agreement: float  # the adjusted Rand index of the algorithm's own labels with the given ones
    rows: int | None  # in each resample, if they are not bootstrap samples
    stability: Stability


@dataclass(frozen=True)
class _Resampler:
    points: Points
    algorithm: Algorithm
    k: int
    size: int | None  # None for bootstrap samples
    seed: int

    def rows(self, resample: int) -> Ints:
        """Smaller resamples take turns through a shuffled order, so that every point is drawn about as often."""
        if self.size is None:
            return bootstrap_rows(self.points.n, self.seed, resample)
        turn, place = divmod(resample, -(-self.points.n // self.size))
        order = rng_for(self.seed, "resamples", turn).permutation(self.points.n)
        return np.sort(np.roll(order, -place * self.size)[: self.size])

    def labels(self, resample: int, rows: Ints | None = None) -> Short:
        """Return each point's label, or -1 if it was not drawn."""
        rows = self.rows(resample) if rows is None else rows
        scheme = Scheme(self.algorithm, [min(self.algorithm.k or self.k, len(rows))], 1, 1.0, 1.0, self.seed)
        if self.size is None:
            return scheme.labels(self.points, rows[None], first=resample)[0, 0]
        # A sample is clustered as a data set of its own, or the distances of all the points might be kept.
        found = np.full(self.points.n, -1, np.int16)
        found[rows] = scheme.labels(self.points.subset(rows), np.arange(len(rows))[None], first=resample)
        return found

    def agreement(self, labels: Ints) -> float:
        rows = np.arange(self.points.n) if self.size is None else self.rows(0)
        return adjusted_rand(Agreement(encode(labels[rows]), encode(self.labels(0, rows)[rows])))


def resample(
    partition: Partition, given: Algorithm | None, count: int, max_points: int, seed: int, client: "Client | None"
) -> Resampled:
    """Return how well the clusters come back in so many resamples."""
    resampler_of = partial(_resampler, partition, max_points, seed)
    tried = []
    for resampler in map(resampler_of, _candidates(partition.points, given)):
        tried.append((resampler.agreement(partition.labels), resampler))
        if tried[-1][0] >= _CLOSE_ENOUGH:
            break
    agreement, best = max(tried, key=lambda one: one[0])
    found = np.stack(spread(best.labels, range(count), client, "resamples"))
    stability = Stability(partition.labels, found)  # type: ignore[arg-type]
    return Resampled(best.algorithm.name, agreement, best.size, stability)


def _resampler(partition: Partition, max_points: int, seed: int, chosen: Algorithm) -> _Resampler:
    """A graph that came with the data is quick to cluster, and would fall apart in a small sample."""
    points = partition.points
    if points.n <= max_points or (points.graph is not None and chosen.family == "leiden"):
        return _Resampler(points, chosen, partition.k, None, seed)
    return _Resampler(points.replace(graph=None), chosen, partition.k, int(_DISTINCT_ROWS * max_points), seed)


def _candidates(points: Points, given: Algorithm | None) -> list[Algorithm]:
    if given is not None:
        lacks_resolution = given.family == "leiden" and "resolution" not in given.params
        return expand(given, sweep={"resolution": _RESOLUTIONS}) if lacks_resolution else [given]
    has_centres = points.metric == "euclidean" and not points.is_sparse
    names = ["kmeans", "ward"] if has_centres else ["pam"]
    return [*map(algorithm, [*names, "average", "genie"]), *_candidates(points, algorithm("leiden"))]
