"""One data set, and what can be computed from it without labels."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Floats, Ints, is_sparse
from cvicube.core.caching import Sharing, cached
from cvicube.core.status import Status, Undefined
from cvicube.geometry import sparse
from cvicube.geometry.centroids import Centroids, SparseCentroids, less_their_mean, sum_of_squares
from cvicube.geometry.distances import MANY_FEATURES
from cvicube.geometry.embedding import classical_scaling
from cvicube.geometry.forms import Form, Given, form_of, standardiser
from cvicube.geometry.gower import Mixed
from cvicube.geometry.neighbours import Neighbours, search

MAX_MATRIX_POINTS = 25_000  # 5 GB of distances
MAX_DENSE_VALUES = 500_000_000  # of a sparse matrix, for what cannot work on it as it is
RANK_TOLERANCE = 1e-14  # per feature, for eigenvalues of a scatter matrix scaled to about 1

_STANDARDISED = ("seuclidean", "mahalanobis")


class Points(Sharing):
    """A data set under a metric. Asking for what it cannot give raises `Undefined`.

    A metric that depends on the data (`gower`, `seuclidean`, `mahalanobis`) is fitted once, and subsets keep that fit.

    Parameters
    ----------
    values : array, sparse matrix or DataFrame
        A row for each point, trusted to be finite. Under `precomputed` they are a symmetric matrix of distances. Under
        `gower` they are a table whose types say which columns are numbers, categories and booleans; it may have gaps.
    metric : str or callable
        A name that `metric_named` returns, or a function of two rows.
    ids, features : sequence, optional
        The names of the rows and of the columns.
    notes, steps : sequence of str
        What a reader should know about the data, and how it was prepared.
    graph : sparse matrix, optional
        The weights of a neighbour graph that came with the data.

    Examples
    --------
    >>> points = Points([[0, 0], [3, 4], [9, 9]], ids=["a", "b", "c"]).subset([0, 1])
    >>> list(points.ids), points.distances.tolist()
    (['a', 'b'], [[0.0, 5.0], [5.0, 0.0]])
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
        self.values: Any
        if metric == "gower":
            self.values = pd.DataFrame(values.toarray() if is_sparse(values) else values)
        elif is_sparse(values):
            self.values = sparse.canonical(values)
        else:
            self.values = np.require(values, np.float64, ["C", "W", "E"])  # kernels are compiled for this one layout
        self.metric, self.n, self.is_sparse = metric, self.values.shape[0], is_sparse(self.values)
        self.has_coordinates = metric not in ("precomputed", "gower")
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
        """Return these points with some of the constructor's arguments changed, and with no distances cached."""
        kept = {"values": self.values, "metric": self.metric, "ids": self._ids, "features": self._features}
        points = Points(**kept | {"notes": self.notes, "steps": self.steps, "graph": self.graph} | changes)
        if not {"values", "metric"} & changes.keys():
            vars(points).update({fit: vars(self)[fit] for fit in ("form", "_standardise") if fit in vars(self)})
        return points

    def subset(self, rows: Ints, *, with_ids: bool = True) -> "Points":
        """Return these rows under the metric as it was fitted to all. Taking their ids is the slowest part."""
        if self.metric == "precomputed":
            values = self.values[np.ix_(rows, rows)]
        else:
            values = self.values.iloc[rows] if self.metric == "gower" else self.values[rows]
        graph = None if self.graph is None else self.graph[rows][:, rows]
        part = self.replace(values=values, ids=self.ids[rows] if with_ids else None, graph=graph)
        if self.metric == "gower":
            part.form = self.form.take(rows)
        elif self.metric in _STANDARDISED:
            part._standardise = self._standardise
        return part

    def under(self, metric: Any) -> "Points":
        """Return the same points under another metric."""
        if metric == self.metric:
            return self
        return self.shared(("under", metric), lambda: self.replace(values=self._coordinates, metric=metric))

    def embedded(self, dimensions: int = 50) -> "Points":
        """Return the points in dense Euclidean coordinates: their own, or else at most so many from scaling."""
        if self.metric == "euclidean" and not self.is_sparse:
            return self

        def embed() -> Points:
            return self.replace(values=classical_scaling(self, dimensions), metric="euclidean", features=None)

        return self.shared(("embedded", dimensions), embed)

    @cached
    def identical(self) -> bool:
        """Whether all the points coincide."""
        if self.is_sparse:
            return sparse.all_rows_equal(self.values)
        if self.metric == "gower" and isinstance(self.form, Mixed):
            return not (np.fmin.reduce(self.form.rows) < np.fmax.reduce(self.form.rows)).any()
        first = self.values[0]
        return bool(first[0] == self.values[-1, 0] and (self.values == first).all())

    # Distances

    @cached
    def form(self) -> Form:
        """What computes the distances."""
        if self.metric == "precomputed":
            return Given(self.values, np.arange(self.n))
        return Mixed.of(self.values) if self.metric == "gower" else self._form_of(self.values)

    def _form_of(self, X: Any) -> Form:
        return form_of(self._standardise(X) if self.metric in _STANDARDISED else X, self.metric)

    @cached
    def _standardise(self) -> Callable[[Any], Any]:
        return standardiser(self.values if self.metric == "seuclidean" else self.X, self.metric)

    @property
    def distances(self) -> Floats:
        """The n x n matrix of distances."""
        return self.values if self.metric == "precomputed" else self.padded_distances[:, : self.n]

    @cached
    def padded_distances(self) -> Floats:
        """The same for kernels, with the last axis padded for lanes."""
        if self.n > MAX_MATRIX_POINTS:
            message = f"it holds all pairs in memory, so takes at most {MAX_MATRIX_POINTS:,} points, not {self.n:,}"
            raise Undefined(message, Status.SKIPPED)
        return self.form.to(self.form)

    @property
    def prefers_matrix(self) -> bool:
        """Whether a pass over the pairs should keep them: they are few, already here, or dear to compute."""
        if self.n <= 1_000 or "padded_distances" in vars(self):
            return True
        return self.form.cost > MANY_FEATURES and self.n <= (5_000 if self.is_sparse else 10_000)

    def between(self, rows: Ints, others: Ints) -> Floats:
        """Return the distances from each of `rows` to each of `others`."""
        return self.padded_between(rows, others)[:, : len(others)]

    def padded_between(self, rows: Ints, others: Ints) -> Floats:
        """The same for kernels."""
        is_known = "padded_distances" in vars(self) and self.form.cost > MANY_FEATURES
        form = Given(self.distances, np.arange(self.n)) if is_known else self.form
        part = form.take(rows)
        return part.to(part if others is rows else form.take(others))

    def distances_from(self, X: Floats) -> Floats:
        """Return the distances from each new row to each of the points, under the metric as it was fitted to these."""
        new = sparse.canonical(X) if is_sparse(self._coordinates) else np.require(X, np.float64, ["C", "W"])
        both = self._form_of(sparse.stacked(new, self.values))  # so that both have the same form
        return both.take(slice(-self.n)).to(both.take(slice(-self.n, None)))[:, : self.n]

    def neighbours(self, count: int) -> Neighbours:
        """Return that many nearest neighbours of each point, or all the others if they are fewer."""
        count, known = min(count, self.n - 1), self._shared.get(search)
        if known is None or known.rows.shape[1] < count:
            known = self._shared[search] = search(self, count)
        return Neighbours(known.rows[:, :count], known.distances[:, :count])

    # Coordinates

    @property
    def _coordinates(self) -> Any:
        if not self.has_coordinates:
            given = "only distances were given" if self.metric == "precomputed" else "Gower's distance has none"
            raise Undefined(f"it needs coordinates, and {given}", Status.SKIPPED)
        return self.values

    @cached
    def d(self) -> int:
        return self._coordinates.shape[1]

    @cached
    def X(self) -> Floats:
        """The coordinates, as a dense array."""
        if self.is_sparse and self.n * self.d > MAX_DENSE_VALUES:
            message = f"it needs a dense table, so takes at most {MAX_DENSE_VALUES:,} values, not {self.n * self.d:,}"
            raise Undefined(f"{message}; reduce the features first", Status.SKIPPED)
        return self.values.toarray() if self.is_sparse else self._coordinates

    @property
    def euclidean(self) -> Any:
        """The dense or sparse coordinates, for statistics that only Euclidean space has."""
        X = self._coordinates
        if self.metric != "euclidean":
            raise Undefined("it rests on centroids, which need the Euclidean metric", Status.SKIPPED)
        return X

    def centroids(self, labels: Ints, sizes: Ints) -> Centroids:
        return (SparseCentroids if self.is_sparse else Centroids)(self.euclidean, labels, sizes)

    @cached
    def centred(self) -> Floats:
        """The Euclidean coordinates less their mean, as a dense array."""
        X = self.euclidean
        return less_their_mean(self.X if self.is_sparse else X)

    @cached
    def to_mean(self) -> Floats:
        """Each point's distance to the mean of all."""
        return self.centroids(np.zeros(self.n, np.int64), np.array([self.n])).to_own

    @cached
    def total_ss(self) -> float:
        """The sum of squared distances to the mean."""
        return sum_of_squares(self.to_mean if self.is_sparse else self.centred.ravel())

    @cached
    def whitening(self) -> tuple[Floats, float]:
        """The d x d map to axes on which the total scatter matrix T is the identity, and log det T."""
        if self.euclidean.shape[1] >= self.n:
            raise singular("the points' scatter matrix", f"at most {self.n - 1}", self.d)
        X = self.centred
        scatter = X.T @ X
        scale = np.sqrt(scatter.diagonal())
        scale[scale == 0] = 1.0
        variances, axes = np.linalg.eigh(scatter / scale / scale[:, None])
        if variances[0] <= RANK_TOLERANCE * self.d:
            raise singular("the points' scatter matrix", np.sum(variances > RANK_TOLERANCE * self.d), self.d)
        return axes / np.sqrt(variances) / scale[:, None], float(np.log(variances).sum() + 2 * np.log(scale).sum())


def nothing_to_cluster() -> Undefined:
    return Undefined("every distance is zero, so there is nothing to cluster", Status.ZERO_DISTANCE)


def singular(matrix: str, rank: object, d: int) -> Undefined:
    return Undefined(f"{matrix} has rank {rank}, below the {d} features", Status.SINGULAR)
