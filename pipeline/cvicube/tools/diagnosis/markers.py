"""The features that mark each cluster."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Floats, Ints
from cvicube.files.formats.single_cell import is_anndata
from cvicube.geometry import Points
from cvicube.tools.inputs import as_points
from cvicube.tools.labelings import aligned

_WIDE = 30  # features, from which only those that are raised mark a cluster, as with genes
_LEAST_VARIANCE = 0.01  # of a feature's whole, so that one that is constant on both sides has a finite effect
_BLOCK_VALUES = 5_000_000


def marking_points(markers: Any, X: Any, points: Points) -> Points:
    """Return the data whose features are ranked, in the order of `points`. Genes say more than an embedding's axes."""
    if markers is None:
        if is_anndata(X) and not points.features.isin(X.var_names).all():
            with suppress(ValueError):  # it has no X, or one with gaps
                return marking_points(X, None, points)
        return points
    other = as_points(markers, use="X")
    rows = np.asarray(aligned(pd.Series(np.arange(other.n), other.ids), points.ids, "markers"))
    if len(rows) != points.n:
        raise ValueError(f"markers has {other.n:,} rows for {points.n:,} points")
    return other if np.array_equal(rows, np.arange(other.n)) else other.subset(rows)


def effects(points: Points, labels: Ints) -> pd.DataFrame:
    """Return, by cluster and feature, the cluster's mean less the rest's, over their pooled standard deviation."""
    from scipy.sparse import csr_array

    k = int(labels.max()) + 1
    if points.metric == "precomputed" or k == 1:
        return pd.DataFrame(index=range(k))
    members = csr_array((np.ones(points.n), (labels, np.arange(points.n))), shape=(k, points.n))
    if points.is_sparse:
        X, names = csr_array(points.values), points.features
        return pd.DataFrame(_effects(members, (members @ X).toarray(), (members @ (X * X)).toarray()), columns=names)
    X, names = _coded(points) if points.metric == "gower" else (points.X, points.features)
    blocks = (block - block[0] for block in np.array_split(X, 1 + X.size // _BLOCK_VALUES, axis=1))  # exact variances
    return pd.DataFrame(np.hstack([_effects(members, members @ V, members @ V**2) for V in blocks]), columns=names)


def strongest(effects: pd.Series, count: int) -> Ints:
    """Return the positions of one cluster's strongest features."""
    strengths = (effects if len(effects) >= _WIDE else effects.abs()).to_numpy(float)
    return np.argsort(-strengths, kind="stable")[: min(count, np.count_nonzero(strengths > 0))]


def _effects(members: Any, sums: Floats, squares: Floats) -> Floats:
    def moments(sums: Floats, squares: Floats, count: Any) -> tuple[Floats, Floats]:
        return sums / count, np.maximum(squares / count - (sums / count) ** 2, 0)

    sizes, n = members.sum(axis=1)[:, None], members.shape[1]
    all_sums, all_squares = sums.sum(axis=0), squares.sum(axis=0)
    inside, within = moments(sums, squares, sizes)
    outside, without = moments(all_sums - sums, all_squares - squares, n - sizes)
    variances = np.maximum((within + without) / 2, _LEAST_VARIANCE * moments(all_sums, all_squares, n)[1])
    varies = variances > 1e-12 * all_squares / n
    return np.where(varies, inside - outside, 0) / np.sqrt(np.where(varies, variances, 1))


def _coded(points: Points) -> tuple[Floats, pd.Index]:
    """A category has a column for each level, and a gap takes its column's mean."""
    table = pd.get_dummies(points.values.set_axis(points.features, axis=1), prefix_sep="=")
    table = table.select_dtypes(["number", "bool"], exclude="timedelta").astype(float)
    return table.fillna(table.mean()).fillna(0.0).to_numpy(), table.columns
