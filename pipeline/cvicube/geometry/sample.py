"""A partition of many points, whose pairs and neighbours are measured exactly from a sample of every cluster."""

from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.seeds import rng_for
from cvicube.geometry.neighbours import Neighbours, in_strip, joined
from cvicube.geometry.pairs import Means, means_from
from cvicube.geometry.partition import Partition
from cvicube.geometry.strips import Strip, cluster_sums, in_parts

SAMPLE_SIZE = 2_000
_LEAST_IN_A_CLUSTER = 30
_NEIGHBOURS = 90  # the most that any index asks for by default


class SampledPairs(NamedTuple):
    """The fields of `Pairs` that a sample can estimate. It says little about extremes."""

    squares: Floats
    sums: Floats


class Sample(Partition):
    """Values by point are about `rows` only, and exact for them. Totals and means estimate those of all points.

    Each cluster gives its share of about `size` rows, and a small one more than its share.
    """

    def __init__(self, whole: Partition, seed: int = 0, size: int = SAMPLE_SIZE) -> None:
        super().__init__(whole.points, whole.labels)
        self._limit_clusters()
        least = max(2, min(_LEAST_IN_A_CLUSTER, size // self.k))
        self.counts = np.minimum(np.maximum(np.round(self.sizes * size / self.n).astype(np.int64), least), self.sizes)
        self._whole, self._rng = whole, rng_for(seed, "sampled rows")
        drawn = zip(whole.members, self.counts, strict=True)
        self.rows = np.concatenate([np.sort(self._rng.choice(rows, count, replace=False)) for rows, count in drawn])
        self.measured_labels = self.labels[self.rows]
        self.weights = (self.sizes / self.counts)[self.measured_labels]

    def replicates(self, count: int) -> Iterator["Sample"]:
        """Yield the sample under bootstrap weights, whose spread is that of its estimates (Rao and Wu, 1988)."""
        _ = self.silhouette_widths  # measured once, for all the copies
        shrink = np.sqrt(1 - self.counts / self.sizes)[self.measured_labels]  # a cluster that is all here has no error
        counts, firsts = (values[self.measured_labels] for values in (self.counts, self.counts.cumsum() - self.counts))
        is_drawn = np.arange(len(counts)) != firsts  # each cluster draws one less than its count
        for _ in range(count):
            times = np.bincount((firsts + self._rng.integers(counts))[is_drawn], minlength=len(counts))
            replicate = copy(self)
            replicate.weights = self.weights * (1 + shrink * (times * counts / np.maximum(counts - 1, 1) - 1))
            for weighted in ("pairs", "pair_sums", "cluster_silhouettes"):
                vars(replicate).pop(weighted, None)
            yield replicate

    def with_one_row_on_a_border(self) -> "Sample":
        """Return the sample as if one row had half its neighbours in another cluster. Less than that it cannot see."""
        changed, (sums, (rows, distances)), i = copy(self), self._measured, self.weights.argmax()
        if self.weights[i] > 1:
            rows = rows.copy()
            rows[i, ::2] = self.rows[np.argmax(self.measured_labels != self.measured_labels[i])]
            changed._measured, changed._shared = (sums, Neighbours(rows, distances)), {}
        return changed

    def total(self, by_point: Floats) -> float:
        return float(self.weights @ by_point)

    def cluster_means(self, by_point: Floats) -> Floats:
        return np.bincount(self.measured_labels, self.weights * by_point) / self.sizes

    def neighbours(self, count: int) -> Neighbours:
        rows, distances = self._measured[1] if count <= _NEIGHBOURS else self.shared(_measure, count)[1]
        return Neighbours(rows[:, :count], distances[:, :count])

    @cached
    def pairs(self) -> Any:
        weighted = self._measured[0][:-1] * self.weights
        return SampledPairs(self._measured[0][-1], np.add.reduceat(weighted.T, self.counts.cumsum() - self.counts))

    @cached
    def centroids(self) -> Any:
        return self._whole.centroids

    @cached
    def _means(self) -> Means:
        return means_from(self._measured[0][:-1], self.measured_labels, self.sizes)

    @cached
    def _measured(self) -> tuple[Floats, Neighbours]:
        return _measure(self, _NEIGHBOURS)


def _measure(sample: Sample, count: int) -> tuple[Floats, Neighbours]:
    """Return the rows' `cluster_sums` and nearest neighbours, from one pass."""
    visit = partial(_one_part, sample.labels, sample.k, min(count, sample.n - 1))
    sums, neighbours = zip(*(one for part in in_parts(sample.points, visit, sample.rows) for one in part), strict=True)
    return np.hstack(sums), joined(neighbours)


def _one_part(labels: Ints, k: int, count: int, strips: Iterator[Strip]) -> list[tuple[Floats, Neighbours]]:
    return [(cluster_sums(strip, labels, k), in_strip(strip, count)) for strip in strips]
