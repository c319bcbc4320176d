"""Three ways to look at one data set, since nobody knows beforehand in which its classes are compact."""

from collections.abc import Callable

import numpy as np

from cvicube.core.arrays import Bools, Floats
from cvicube.core.caching import cached
from cvicube.geometry import Points, Splits, Views

Transform = Callable[[Floats], Floats]

SPACES = ("given", "rescaled", "profiles")
MAX_AXES = 16
_SKEWED = 0.75
_LIKE_SCALES = 1.5  # features whose spreads are within this factor gain nothing from rescaling
_PROFILES_FROM = 5  # features
_CLIP = 3.0  # standard deviations


class Space:
    """Transformed points on their leading principal axes, at a total variance of 1."""

    def __init__(self, X: Floats, varying: Bools, transform: Transform) -> None:
        """`X` holds the features that `varying` marks: a constant one says nothing."""
        from scipy.linalg import eigh

        Z = transform(X)
        self.varying, self._transform, self._mean = varying, transform, Z.mean(axis=0)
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

    def project(self, X: Floats) -> Floats:
        """Place further rows in this space."""
        return (self._transform(X[:, self.varying]) - self._mean) @ self._axes

    @cached
    def whole(self) -> Views:
        return Splits(self.points, seed=0).whole


def space(points: Points, name: str) -> Space:
    """Return one of `SPACES`. One that would add nothing for these points is the given space itself."""

    def build() -> Space:
        varying = (points.X[0] != points.X).any(axis=0) | points.identical
        X = points.X if varying.all() else points.X[:, varying]
        if name == "given":
            return Space(X, varying, lambda rows: rows - X[0])
        transform = _rescaling(X) if name == "rescaled" else _profiling(X)
        made = Space(X, varying, transform) if transform else None
        return made if made and not made.points.identical else space(points, "given")

    return points.shared((space, name), build)


def _rescaling(X: Floats) -> Transform | None:
    """Skewed amounts go on a log scale. Then each feature is standardised, and its extremes are pulled in."""
    logged, spreads = _skewed_amounts(X), (X - X[0]).std(axis=0)
    if X.shape[1] < _PROFILES_FROM and not logged.any() and spreads.max() < _LIKE_SCALES * spreads.min():
        return None
    knees = _knee(X[:, logged], axis=0)

    def unskewed(rows: Floats) -> Floats:
        out = rows - X[0]
        out[:, logged] = np.arcsinh(rows[:, logged] / knees) - np.arcsinh(X[0, logged] / knees)
        return out

    Z = unskewed(X)
    mean, spreads = Z.mean(axis=0), _or_one(Z.std(axis=0))
    return lambda rows: ((unskewed(rows) - mean) / spreads).clip(-_CLIP, _CLIP)


def _profiling(X: Floats) -> Transform | None:
    """Each row becomes the direction in which it departs from the mean row, so that distances are correlations."""
    if X.shape[1] < _PROFILES_FROM:
        return None
    knee = _knee(X, axis=None) if _skewed_amounts(X.reshape(-1, 1))[0] else None

    def levels(rows: Floats) -> Floats:
        return rows if knee is None else np.arcsinh(rows / knee)

    mean = levels(X).mean(axis=0)

    def profiles(rows: Floats) -> Floats:
        Z = levels(rows) - mean
        Z -= Z.mean(axis=1, keepdims=True)
        return Z / _or_one(Z.std(axis=1, keepdims=True))

    return profiles


def _skewed_amounts(X: Floats) -> Bools:
    Z = X - X.mean(axis=0)
    Z /= _or_one(Z.std(axis=0))
    return ((Z * Z * Z).mean(axis=0) > _SKEWED) & ((X < 0).mean(axis=0) < 0.2)


def _knee(X: Floats, axis: int | None) -> Floats:
    """Return where arcsinh turns from a line to a logarithm: a third of the positive values' geometric mean."""
    positive = X > 0
    return np.exp(np.log(np.where(positive, X, 1.0)).sum(axis=axis) / _or_one(positive.sum(axis=axis))) / 3


def _or_one(divisors: Floats) -> Floats:
    return np.where(divisors > 0, divisors, 1.0)
