"""One data set, and what can be computed from it without labels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import Sharing, cached
from cvicube.core.status import Status, Undefined
from cvicube.geometry.centroids import less_their_mean, sum_of_squares
from cvicube.geometry.distances import MANY_FEATURES, between
from cvicube.jit.lanes import WIDTH

MAX_MATRIX_POINTS = 25_000  # 5 GB of distances
RANK_TOLERANCE = 1e-14  # per feature, for eigenvalues of a scatter matrix scaled to about 1


class Points(Sharing):
    """Rows of coordinates under a metric, or with `metric="precomputed"` a square matrix of distances.

    The values are trusted to be finite. Asking for what the input cannot give raises `Undefined`.
    """

    def __init__(
        self,
        values: Any,
        metric: Any = "euclidean",
        *,
        ids: Any = None,
        features: Any = None,
        notes: Iterable[str] = (),
        steps: Iterable[str] = (),
        graph: Any = None,
    ) -> None:
        values = values.toarray() if hasattr(values, "toarray") else values
        self.values = np.require(values, np.float64, ["C", "W", "E"])  # kernels are compiled for this one layout
        self.metric = metric
        self.n = len(values)
        self.notes, self.steps, self.graph = tuple(notes), tuple(steps), graph
        self._ids, self._features = ids, features

    @cached
    def ids(self) -> pd.Index:
        """The rows' names, or else their numbers from 0."""
        return pd.RangeIndex(self.n) if self._ids is None else pd.Index(self._ids)

    @cached
    def features(self) -> pd.Index:
        """The columns' names, or else their numbers from 0. Distances alone have none."""
        if self._features is None:
            return pd.RangeIndex(0 if self.metric == "precomputed" else self.values.shape[1])
        return pd.Index(self._features)

    def replace(self, **changes: Any) -> "Points":
        """Return these points with some of the constructor's arguments changed, and with nothing cached."""
        kept = {"values": self.values, "metric": self.metric, "ids": self._ids, "features": self._features}
        return Points(**kept | {"notes": self.notes, "steps": self.steps, "graph": self.graph} | changes)

    @property
    def has_coordinates(self) -> bool:
        return self.metric != "precomputed"

    @cached
    def X(self) -> Floats:
        if not self.has_coordinates:
            raise Undefined("it needs coordinates, and only distances were given", Status.SKIPPED)
        return self.values

    @cached
    def d(self) -> int:
        return self.X.shape[1]

    def subset(self, rows: Ints) -> "Points":
        values = self.values[rows] if self.has_coordinates else self.values[np.ix_(rows, rows)]
        graph = None if self.graph is None else self.graph[rows][:, rows]
        return self.replace(values=values, ids=self.ids[rows], graph=graph)

    def between(self, rows: Ints, others: Ints) -> Floats:
        """Return the distances from each of `rows` to each of `others`."""
        if not self.has_coordinates:
            return self.values[np.ix_(rows, others)]
        return between(self.X[rows], self.X[others], self.metric)[:, : len(others)]

    def under(self, metric: Any) -> "Points":
        """Return the same points under another metric."""
        if metric == self.metric:
            return self
        return self.shared(("under", metric), lambda: self.replace(values=self.X, metric=metric))

    @cached
    def identical(self) -> bool:
        """Whether all the points coincide."""
        first = self.values[0]
        return bool(first[0] == self.values[-1, 0] and (self.values == first).all())

    @cached
    def padded_distances(self) -> Floats:
        """All pairs' distances, with the last axis padded for lanes."""
        if self.n > MAX_MATRIX_POINTS:
            message = f"it holds all pairs in memory, so takes at most {MAX_MATRIX_POINTS:,} points, not {self.n:,}"
            raise Undefined(message, Status.SKIPPED)
        if not self.has_coordinates:
            return self._distances_to(0, self.n)
        return between(self.X, self.X, self.metric)

    @property
    def distances(self) -> Floats:
        """The n x n matrix of distances."""
        return self.padded_distances[:, : self.n] if self.has_coordinates else self.values

    @property
    def prefers_matrix(self) -> bool:
        """Whether a pass over the pairs should keep them: they are few, already here, or dear to compute."""
        dear = self.has_coordinates and (self.d > MANY_FEATURES or self.metric != "euclidean")
        return self.n <= (10_000 if dear else 1_000) or "padded_distances" in vars(self)

    def strip(self, start: int, stop: int) -> tuple[Floats, int]:
        """Return a padded array with every point's distances to points start..stop, and the column of `start` in it."""
        return (self.padded_distances, start) if self.prefers_matrix else (self._distances_to(start, stop), 0)

    def _distances_to(self, start: int, stop: int) -> Floats:
        if self.has_coordinates:
            return between(self.X, self.X[start:stop], self.metric)
        return np.pad(self.values[:, start:stop], [(0, 0), (0, (start - stop) % WIDTH)])

    @cached
    def euclidean(self) -> Floats:
        """The coordinates, for statistics that only Euclidean space has."""
        X = self.X
        if self.metric != "euclidean":
            raise Undefined("it rests on centroids, which need the Euclidean metric", Status.SKIPPED)
        return X

    @cached
    def centred(self) -> Floats:
        """The Euclidean coordinates less their mean."""
        return less_their_mean(self.euclidean)

    @cached
    def total_ss(self) -> float:
        """The sum of squared distances to the mean."""
        return sum_of_squares(self.centred.ravel())

    @cached
    def whitening(self) -> tuple[Floats, float]:
        """The d x d map to axes on which the total scatter matrix T is the identity, and log det T."""
        X = self.centred
        if self.d >= self.n:
            raise singular("the points' scatter matrix", f"at most {self.n - 1}", self.d)
        scatter = X.T @ X
        scale = np.sqrt(scatter.diagonal())
        scale[scale == 0] = 1.0
        variances, axes = np.linalg.eigh(scatter / scale / scale[:, None])
        if variances[0] <= RANK_TOLERANCE * self.d:
            raise singular("the points' scatter matrix", np.sum(variances > RANK_TOLERANCE * self.d), self.d)
        return axes / np.sqrt(variances) / scale[:, None], float(np.log(variances).sum() + 2 * np.log(scale).sum())


def singular(matrix: str, rank: object, d: int) -> Undefined:
    return Undefined(f"{matrix} has rank {rank}, below the {d} features", Status.SINGULAR)
