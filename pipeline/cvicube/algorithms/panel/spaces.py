"""Five ways to look at one data set, since nobody knows beforehand in which its classes are compact."""

from typing import Any

import numpy as np

from cvicube.algorithms.mixed_coordinates import mixed_coordinates
from cvicube.algorithms.panel import transforms
from cvicube.algorithms.panel.transforms import Transform
from cvicube.core.arrays import Floats, Ints, is_sparse
from cvicube.core.caching import cached
from cvicube.geometry import Points, Splits, Views

_TRANSFORMS = {
    fit.__name__: fit for fit in (transforms.rescaled, transforms.profiles, transforms.normalized, transforms.weighted)
}
SPACES = ("given", *_TRANSFORMS)
IN_WORDS = {
    "rescaled": "with each feature standardised",
    "profiles": "as correlations between centred rows",
    "normalized": "after normalisation",
    "weighted": "on the features that are likeliest to show groups",
}
MAX_AXES = 16
_MOST_DENSE = 20_000_000  # values of a sparse matrix


class Space:
    """Transformed points on their leading principal axes, at a total variance of 1."""

    def __init__(self, X: Floats, columns: Ints, transform: Transform) -> None:
        """`X` holds only those `columns` of the data."""
        from scipy.linalg import eigh

        Z = transform(X)
        self.columns, self._transform, self._mean = columns, transform, Z.mean(axis=0)
        Z = Z - self._mean
        (n, d), size = Z.shape, np.abs(Z).max() or 1.0
        Z /= size
        scatter = Z.T @ Z if d <= n else Z @ Z.T
        kept = min(d, MAX_AXES, max(2, n // 4))
        squares, vectors = eigh(scatter, subset_by_index=[len(scatter) - kept, len(scatter) - 1])
        real = np.flatnonzero(squares >= 1e-12 * squares[-1])[::-1]
        squares, vectors = np.maximum(squares[real], 1e-300), vectors[:, real]
        axes = (vectors if d <= n else Z.T @ vectors / np.sqrt(squares)) * np.sqrt(n / squares.sum())
        self._axes, self.shares = axes / size, squares / max(scatter.trace(), 1e-300)
        self.points = Points(Z @ axes)

    def project(self, X: Any) -> Floats:
        """Place further rows, dense or sparse, in this space."""
        return (self._transform(_dense(X[:, self.columns])) - self._mean) @ self._axes

    @cached
    def whole(self) -> Views:
        return Splits(self.points, seed=0).whole


def space(points: Points, name: str) -> Space:
    """Return one of `SPACES`. One that would add nothing for these points is the given space itself.

    So are all of them under a metric other than the Euclidean: that is the user's own choice of space.
    """

    def build() -> Space:
        if name == "given":
            X, columns = _varying(points)
            return Space(X, columns, lambda rows: rows - X[0])
        if points.metric == "euclidean":
            X, columns = variable(points)
            if (transform := _TRANSFORMS[name](X)) and not (made := Space(X, columns, transform)).points.identical:
                return made
        return space(points, "given")

    return points.shared((space, name), build)


def variable(points: Points) -> tuple[Floats, Ints]:
    """Return the values of the most variable features, and their columns."""

    def select() -> tuple[Floats, Ints]:
        X, columns = _varying(points)
        kept = transforms.variable_features(X)
        return X[:, kept], columns[kept]

    return points.shared(variable, select)


def _varying(points: Points) -> tuple[Floats, Ints]:
    """A constant feature says nothing. Of a large sparse matrix, only the columns most often present are kept."""

    def select() -> tuple[Floats, Ints]:
        X = _coordinates(points)
        columns = np.arange(X.shape[1])
        if is_sparse(X):
            columns = transforms.most_present(X, _MOST_DENSE // points.n)
            X = _dense(X[:, columns])
        varying = (X[0] != X).any(axis=0) | points.identical
        return X if varying.all() else X[:, varying], columns[varying]

    return points.shared(_varying, select)


def _coordinates(points: Points) -> Any:
    if points.metric == "gower":  # under its distance, each combination of categories would be a tight cluster
        return mixed_coordinates(points)
    return points.values if points.metric == "euclidean" else points.embedded().X


def _dense(X: Any) -> Floats:
    return X.toarray() if is_sparse(X) else X
