"""The usual ways to prepare data for clustering. Each is fitted to a table, and can then be applied to further rows.

Each returns None for data to which it would add nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from cvicube.core.arrays import Bools, Floats, Ints

Transform = Callable[[Floats], Floats]

WIDE = 50  # from so many features, they are taken to be of one kind, as genes or pixels are
MAX_FEATURES = 2_000
_SEVERAL = 5  # features
_SKEWED = 0.75
_LIKE_SCALES = 1.5  # features whose spreads are within this factor gain nothing from rescaling
_CLIP = 3.0  # standard deviations


def variable_features(X: Floats) -> Ints:
    """Return the `MAX_FEATURES` columns that vary most, once amounts are at one depth and on a square-root scale."""
    if X.shape[1] <= MAX_FEATURES:
        return np.arange(X.shape[1])
    levels = _root(_at_one_depth(X)) if are_amounts(X) else X
    return greatest(levels.var(axis=0), MAX_FEATURES)


def most_present(sparse: Any, count: int) -> Ints:
    """Return the columns of a CSR matrix that are most often not zero."""
    return greatest(np.bincount(sparse.indices, minlength=sparse.shape[1]), count)


def greatest(values: Floats | Ints, count: int) -> Ints:
    """Return the positions of the greatest values, in order."""
    return np.sort(np.argsort(-values, kind="stable")[:count])


def rescaled(X: Floats) -> Transform | None:
    """Skewed amounts go on a log scale. Then each feature is standardised, and its extremes are pulled in."""
    logged, spreads = skewed_amounts(X), (X - X[0]).std(axis=0)
    if X.shape[1] < _SEVERAL and not logged.any() and spreads.max() < _LIKE_SCALES * spreads.min():
        return None
    knees = geometric_mean(X[:, logged], axis=0) / 3

    def unskewed(rows: Floats) -> Floats:
        out = rows - X[0]
        out[:, logged] = np.arcsinh(rows[:, logged] / knees) - np.arcsinh(X[0, logged] / knees)
        return out

    Z = unskewed(X)
    mean, spreads = Z.mean(axis=0), or_one(Z.std(axis=0))
    return lambda rows: ((unskewed(rows) - mean) / spreads).clip(-_CLIP, _CLIP)


def profiles(X: Floats) -> Transform | None:
    """Each row becomes the direction in which it departs from the mean row, so that distances are correlations.

    Amounts go on a log scale first, and many of them are brought to one depth, as counts need.
    """
    if X.shape[1] < _SEVERAL:
        return None
    if not are_amounts(X):
        return _about_the_mean(X, lambda rows: rows)
    shares = _at_one_depth if X.shape[1] >= WIDE else lambda rows: rows
    knee = geometric_mean(shares(X), axis=None)
    return _about_the_mean(X, lambda rows: np.arcsinh(shares(rows) / knee))


def normalized(X: Floats) -> Transform | None:
    """Of many features, each row is standardised, after a square root if they are amounts.

    Of a few, each feature's range becomes 0 to 1, which favours those that have no long tail.
    """
    if X.shape[1] >= WIDE:
        return (lambda rows: _standard_rows(_root(rows))) if are_amounts(X) else _standard_rows
    if X.shape[1] < _SEVERAL - 1:
        return None
    low, high = np.quantile(X, [0.005, 0.995], axis=0)
    return lambda rows: (rows.clip(low, high) - low) / or_one(high - low)


def weighted(X: Floats) -> Transform | None:
    """The features that are likeliest to show groups count most.

    Of many, the quarter that are most variable and bimodal are kept. Of a few, each counts by the variance that it
    shares with the others, since noise shares none.
    """
    d = X.shape[1]
    prepare = normalized(X) if d >= WIDE else rescaled(X) if d >= _SEVERAL - 1 else None
    if prepare is None:
        return None
    Z = prepare(X)
    spreads = Z.std(axis=0)
    Z = (Z - Z.mean(axis=0)) / or_one(spreads)
    if d < WIDE:
        weights = np.sqrt((np.square(Z.T @ Z / len(Z)).sum(axis=0) - 1).clip(0))
        return lambda rows: prepare(rows) * weights
    squares = Z * Z
    bimodality = (np.square((squares * Z).mean(axis=0)) + 1) / or_one((squares * squares).mean(axis=0))  # Sarle's
    kept = np.argsort(-bimodality * spreads, kind="stable")[: max(d // 4, 40)]
    return _about_the_mean(X, lambda rows: prepare(rows)[:, kept])


def _about_the_mean(X: Floats, levels: Transform) -> Transform:
    mean = levels(X).mean(axis=0)
    return lambda rows: _standard_rows(levels(rows) - mean)


def _standard_rows(rows: Floats) -> Floats:
    Z = rows - rows.mean(axis=1, keepdims=True)
    return Z / or_one(Z.std(axis=1, keepdims=True))


def _at_one_depth(rows: Floats) -> Floats:
    return rows / or_one(np.abs(rows).sum(axis=1, keepdims=True))


def _root(rows: Floats) -> Floats:
    return np.copysign(np.sqrt(np.abs(rows)), rows)


def are_amounts(X: Floats) -> bool:
    """Whether the values, taken together, are skewed and mostly positive. Some of the rows suffice to tell."""
    return bool(skewed_amounts(X[:: 1 + X.size // 200_000].reshape(-1, 1))[0])


def skewed_amounts(X: Floats) -> Bools:
    """Whether each column is skewed to the right and mostly positive."""
    Z = X - X.mean(axis=0)
    Z /= or_one(Z.std(axis=0))
    return ((Z * Z * Z).mean(axis=0) > _SKEWED) & ((X < 0).mean(axis=0) < 0.2)


def geometric_mean(X: Floats, axis: int | None) -> Floats:
    """Return the positive values' geometric mean."""
    positive = X > 0
    return np.exp(np.log(np.where(positive, X, 1.0)).sum(axis=axis) / or_one(positive.sum(axis=axis)))


def or_one(divisors: Floats) -> Floats:
    return np.where(divisors > 0, divisors, 1.0)
