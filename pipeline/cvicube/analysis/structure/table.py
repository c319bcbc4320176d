"""The table of numbers that stands for a data set of any form."""

import numpy as np
import pandas as pd

from cvicube.algorithms.panel.transforms import are_amounts, most_present
from cvicube.analysis.structure.views import PROFILE_FROM, distinct_values
from cvicube.core.arrays import Floats, Ints
from cvicube.core.sampling import random_rows
from cvicube.core.seeds import rng_for
from cvicube.geometry import Points
from cvicube.geometry.metrics import BY_ANGLE

MIN_POINTS = 6
MAX_POINTS = 2000
_SPARSE_FEATURES = 5000  # the most often present, which are made dense


def table_of(points: Points) -> Floats:
    """Return at most `MAX_POINTS` rows, without replicates or constant features."""
    X = coordinates(points if points.n <= MAX_POINTS else points.subset(sampled_rows(points.n)))
    X = X[without_replicates(X)]
    return X[:, (X[0] != X).any(axis=0)]


def sampled_rows(n: int) -> Ints:
    return random_rows(n, MAX_POINTS, "structure")


def coordinates(points: Points) -> Floats:
    """Return the features, or axes that keep the distances if there are none or they could hide the clusters."""
    if points.metric == "gower":
        return np.column_stack([_coded(column) for _, column in points.values.items()])
    if points.is_sparse:
        return points.values[:, most_present(points.values, _SPARSE_FEATURES)].toarray()
    return points.X if points.has_coordinates and not _hides_clusters(points) else points.embedded().X


def _hides_clusters(points: Points) -> bool:
    """Return whether the features may hold much that the metric ignores, such as the rows' scales under an angle.

    The views take those out of skewed amounts. On other axes amounts would have corners, and discrete features gaps.
    """
    if callable(points.metric):
        return True
    if points.metric not in BY_ANGLE or (points.X.min() >= 0 and are_amounts(points.X)):
        return False
    return points.d >= PROFILE_FROM or _is_continuous(points.X)


def without_replicates(X: Floats) -> Ints:
    """Return rows in a shuffled order that does not depend on the given one. Equal rows stay only if chance can
    have made them equal, as it can where all features are discrete."""
    equal: dict[bytes, list[int]] = {}
    for number, row in enumerate(X):
        equal.setdefault(row.tobytes(), []).append(number)
    groups = sorted(equal.values(), key=lambda rows: X[rows[0]].tobytes())
    firsts, times = [rows[0] for rows in groups], min(map(len, groups)) if len(groups) >= 8 else 1
    if 8 <= len(groups) < len(X) and _is_continuous(X[firsts]):
        return rng_for("structure").permutation(firsts)
    return rng_for("structure").permutation([row for rows in groups for row in rows[: len(rows) // times]])


def _is_continuous(X: Floats) -> bool:
    """Return whether some feature tells nearly all these rows apart, and their grid has room for many more."""
    gaps = np.diff(np.sort(X, axis=0), axis=0)
    steps = np.ptp(X, axis=0) / np.where(gaps > 0, gaps, np.inf).min(axis=0)
    return distinct_values(X).max() > 0.8 * len(X) and np.log1p(steps).sum() > np.log(10 * len(X))


def _coded(column: pd.Series) -> Floats:
    """Plain categories are numbered by frequency, which gives them one mode. A gap takes another row's value."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        column = column.cat.codes.where(column.notna())
    elif not pd.api.types.is_numeric_dtype(column):
        column = column.astype(object).map({name: rank for rank, name in enumerate(column.value_counts().index)})
    values = column.to_numpy(float, na_value=np.nan)
    known = values[~np.isnan(values)]
    others = rng_for("structure", column.name).choice(known, len(values)) if len(known) else 0.0
    return np.where(np.isnan(values), others, values)
