"""Points with labels, and the cached statistics that internal indices are formulas over."""

from collections.abc import Callable, Hashable, Iterator
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from cvicube.core.arrays import Bools, Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.status import Status, Undefined
from cvicube.geometry.agreement import pairs_within
from cvicube.geometry.centroids import Centroids, SparseCentroids, sum_by_cluster
from cvicube.geometry.distances import between
from cvicube.geometry.forms import Summed
from cvicube.geometry.neighbours import Neighbours
from cvicube.geometry.pairs import Means, Pairs, means_from, silhouette_widths, summarise
from cvicube.geometry.points import RANK_TOLERANCE, Points, singular

T = TypeVar("T")

MAX_CLUSTERS = 5_000  # for statistics with an entry for each pair of clusters
_USUAL_NEIGHBOURS = 25  # what most indices ask for at most, so that one search serves them
_STRIP_VALUES = 2_000_000


class Partition:
    """`labels` are 0..k-1 with none unused, as `encode` and the algorithms give them."""

    def __init__(self, points: Points, labels: Ints) -> None:
        self.points, self.labels = points, labels
        self.measured_labels = labels  # those of the points that values by point are about
        self.sizes = np.bincount(labels)
        self.n, self.k = points.n, len(self.sizes)
        self._shared: dict[Hashable, Any] = {}

    def shared(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """Return `compute(self, *arguments)`, computed once for all the indices that ask."""
        key = (compute, arguments) if arguments else compute
        if key not in self._shared:
            self._shared[key] = compute(self, *arguments)
        return self._shared[key]

    @cached
    def members(self) -> list[Ints]:
        """The rows of each cluster."""
        return np.split(np.argsort(self.labels, kind="stable"), np.cumsum(self.sizes)[:-1])

    @cached
    def pairs(self) -> Pairs:
        self._limit_clusters()
        return summarise(self.points, self.labels, self.k)

    @cached
    def pair_counts(self) -> tuple[int, int]:
        """How many pairs of points share a cluster, and how many do not."""
        within = pairs_within(self.sizes)
        return within, self.n * (self.n - 1) // 2 - within

    @cached
    def pair_sums(self) -> tuple[float, float]:
        """The sum of the distances within clusters, and of those between clusters."""
        sums = self.pairs.sums.tolist()
        within = sum(row.pop(c) for c, row in enumerate(sums))
        return within / 2, sum(map(sum, sums)) / 2

    @cached
    def silhouette_widths(self) -> Floats:
        """(b - a) / max(a, b) for each point; 0 for one that is alone in its cluster."""
        return silhouette_widths(self._means.own_mean, self._means.other_mean, self.measured_labels, self.sizes)

    @cached
    def cluster_silhouettes(self) -> Floats:
        """Each cluster's mean silhouette width."""
        return self.cluster_means(self.silhouette_widths)

    @cached
    def nearest_cluster(self) -> Ints:
        """For each point, the other cluster to which its mean distance is least."""
        return self._means.other.astype(np.int64)

    @cached
    def _means(self) -> Pairs | Means:
        """A mean of squared distances, as under the cosine, follows from a centroid with no pass over the pairs."""
        form, parts = self.points.form, []
        if not (isinstance(form, Summed) and form.is_squared):
            return self.pairs
        squares = (Partition(Points(X), self.labels)._squares_to_clusters() for X in form.roots)
        for (rows, sums), *less in zip(*squares, strict=True):
            sums -= sum(other for _, other in less)
            sums[sums < form.noise * self.sizes[:, None]] = 0.0
            parts.append(means_from(sums, self.labels[rows], self.sizes))
        return Means(*map(np.concatenate, zip(*parts, strict=True)))

    def _squares_to_clusters(self) -> Iterator[tuple[slice, Floats]]:
        for rows, strip in self.strips_to_centroids():
            strip[self.labels[rows], np.arange(strip.shape[1])] = self.centroids.to_own[rows]  # 0 among duplicates
            yield rows, np.square(strip) * self.sizes[:, None] + self.centroids.squares[:, None]

    def neighbours(self, count: int) -> Neighbours:
        """Return the nearest neighbours of the measured points."""
        rows, distances = self.points.neighbours(max(count, _USUAL_NEIGHBOURS))
        return Neighbours(rows[:, :count], distances[:, :count])

    def strangers(self, count: int) -> Bools:
        """[i, m]: whether the m-th neighbour of point i is in another cluster."""
        return self.shared(_strangers, count)

    def total(self, by_point: Floats) -> float:
        """Sum a value over the points. An index that reduces in this way, or the next, also runs on a `Sample`."""
        return np.add.reduce(by_point)

    def cluster_means(self, by_point: Floats) -> Floats:
        return np.bincount(self.labels, by_point) / self.sizes

    @cached
    def centroids(self) -> Centroids:
        return self.points.centroids(self.labels, self.sizes)

    @cached
    def centroid_distances(self) -> Floats:
        """k x k."""
        self._limit_clusters()
        return between(self.centroids.positions, self.centroids.positions)[:, : self.k]

    @cached
    def to_centroids(self) -> Floats:
        """k x n: the distance from each centroid to each point."""
        return self._padded_to_centroids[:, : self.n]

    @cached
    def sums_to_centroids(self) -> Floats:
        """[a, b]: the summed distance from the points of cluster a to the centroid of b."""
        if self.n * self.k <= _STRIP_VALUES:
            return sum_by_cluster(self._padded_to_centroids, self.labels, self.k)
        strips = self.strips_to_centroids()
        return reduce(np.add, (sum_by_cluster(strip, self.labels[rows], self.k) for rows, strip in strips))

    def strips_to_centroids(self) -> Iterator[tuple[slice, Floats]]:
        """Yield `to_centroids` for a few rows at a time, in bounded memory."""
        self._limit_clusters()
        step = _STRIP_VALUES // self.k
        for start in range(0, self.n, step):
            rows = slice(start, min(start + step, self.n))
            yield rows, np.ascontiguousarray(self._centroids_to(rows)[:, : rows.stop - start])

    @cached
    def _padded_to_centroids(self) -> Floats:
        self._limit_clusters(min(MAX_CLUSTERS, 500_000_000 // self.n))
        return self._centroids_to(slice(0, self.n))

    def _centroids_to(self, rows: slice) -> Floats:
        if isinstance(self.centroids, SparseCentroids):
            return self.centroids.to_rows(rows)
        return between(self.centroids.positions, self.points.centred[rows])

    @cached
    def within_ss(self) -> float:
        """The sum of squared distances to the own centroid: tr W."""
        return sum(self.centroids.squares.tolist())

    @cached
    def between_ss(self) -> float:
        return float(self.sizes @ np.square(self.centroids.positions).sum(axis=1))

    @cached
    def whitened_residuals(self) -> Floats:
        """Each point less its centroid, on axes where the total scatter matrix T is the identity."""
        whiten = self.points.whitening[0]  # first, as it may be undefined
        return self.centroids.fresh_residuals() @ whiten

    @cached
    def within_scatter(self) -> Floats:
        """W, on the axes where T is the identity."""
        return self.whitened_residuals.T @ self.whitened_residuals

    @cached
    def within_spectrum(self) -> Floats:
        """The eigenvalues of inv(T) W, ascending. Determinants and traces of W, B and T follow from them."""
        return np.linalg.eigvalsh(self.within_scatter)

    def full_rank(self, spectrum: Floats, matrix: str = "the within-cluster scatter matrix") -> Floats:
        """Return ascending eigenvalues, unless the least is only rounding noise."""
        noise = max(RANK_TOLERANCE * len(spectrum) * spectrum[-1], 1e-28)
        if spectrum[0] <= noise:
            raise singular(matrix, np.sum(spectrum > noise), len(spectrum))
        return spectrum

    def _limit_clusters(self, limit: int = MAX_CLUSTERS) -> None:
        if self.k > limit:
            raise Undefined(f"it takes at most {limit:,} clusters at this size, not {self.k:,}", Status.SKIPPED)


def _strangers(p: Partition, count: int) -> Bools:
    return p.labels[p.neighbours(count).rows] != p.measured_labels[:, None]
