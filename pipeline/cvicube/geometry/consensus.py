"""How often two points are clustered together, among the resamples that drew both (Monti et al., 2003)."""

import math

import numpy as np
from numpy.typing import NDArray

from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import cached
from cvicube.jit import in_parallel, inline, kernel, threads
from cvicube.jit.arrays import empty, integers

Short = NDArray[np.int16]  # sixteen of these are compared at once, and they keep many resamples small in memory

STEPS = 100  # of the distribution of consensus, from 0 to 1
MAX_LABEL = np.iinfo(np.int16).max


class CoClustering:
    """`found[v, i]` is the label of point i in resample v, or -1 if it was not drawn. No n x n array is kept."""

    def __init__(self, found: NDArray[np.integer]) -> None:
        if max(len(found), found.max()) > MAX_LABEL:
            raise ValueError(f"consensus takes at most {MAX_LABEL:,} resamples, and as many clusters in each")
        self.found, self.n = np.ascontiguousarray(found, np.int16), found.shape[1]

    def subset(self, rows: Ints) -> "CoClustering":
        return CoClustering(self.found[:, rows])

    def between(self, rows: Ints, others: Ints) -> Floats:
        """Return the consensus of each of `rows` with each of `others`; 0 for a pair that was never drawn together."""
        return _consensus(self.subset(rows).found, self.subset(others).found)

    @cached
    def histogram(self) -> Ints:
        """How many pairs have a consensus of 0, and in each of (0, 0.01], ..., (0.99, 1]."""
        shares = threads() if self.n > 1_000 else 1
        return np.sum(in_parallel(lambda share: _histogram(self.found, share, shares), range(shares), shares > 1), 0)

    @property
    def cdf(self) -> Floats:
        """The share of pairs whose consensus is at most 0, 0.01, ..., 1, of those that were ever drawn together."""
        return self.histogram.cumsum() / self.histogram.sum()

    @property
    def area(self) -> float:
        """The area under the CDF, in steps of 0.01 as ConsensusClusterPlus takes it."""
        return float(self.cdf[1:].mean())

    @property
    def pac(self) -> float:
        """The proportion of ambiguous clustering: the share of pairs with a consensus above 0.1 and at most 0.9."""
        return float(self.histogram[STEPS // 10 + 1 : 9 * STEPS // 10 + 1].sum() / self.histogram.sum())

    def with_clusters(self, anchors: Ints, labels: Ints) -> Floats:
        """[i, c]: the mean consensus of point i with the other `anchors` whose label is c; NaN if there is none."""
        members, anchored = np.eye(labels.max() + 1)[labels], self.subset(anchors).found
        blocks = np.array_split(np.arange(self.n), 1 + self.n * len(anchors) // 1_000_000)
        sums = np.concatenate([_consensus(self.subset(rows).found, anchored) @ members for rows in blocks])
        sizes = np.tile(members.sum(axis=0), (self.n, 1))
        sums[anchors, labels] -= (anchored >= 0).any(axis=0)
        sizes[anchors, labels] -= 1
        return sums / np.where(sizes > 0, sizes, np.nan)


@inline
def _count(mine: Short, i: int, theirs: Short, stop: int, together: Short, drawn: Short) -> None:
    """Count the resamples in which point i was with each of the first `stop` of `theirs`, and those that drew both."""
    for j in range(stop):
        together[j] = drawn[j] = 0
    for v in range(len(mine)):
        own, row = mine[v, i], theirs[v]
        if own >= 0:
            for j in range(stop):
                together[j] += row[j] == own
                drawn[j] += row[j] >= 0


@kernel
def _consensus(mine: Short, theirs: Short) -> Floats:
    n, others = mine.shape[1], theirs.shape[1]
    consensus, together, drawn = empty(n, others), np.empty(others, np.int16), np.empty(others, np.int16)
    for i in range(n):
        _count(mine, i, theirs, others, together, drawn)
        for j in range(others):
            consensus[i, j] = together[j] / max(drawn[j], 1)
    return consensus


@kernel
def _histogram(found: Short, share: int, shares: int) -> Ints:
    n = found.shape[1]
    histogram, together, drawn = integers(STEPS + 1), np.empty(n, np.int16), np.empty(n, np.int16)
    for i in range(share, n, shares):
        _count(found, i, found, i, together, drawn)
        for j in range(i):
            if drawn[j]:
                histogram[math.ceil(STEPS * together[j] / drawn[j])] += 1
    return histogram
