"""Preparing the numbers. Each step returns the new matrix and a phrase that says what it did. Sparse stays sparse."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import is_sparse
from cvicube.core.counts import whole_number
from cvicube.core.names import look_up, some
from cvicube.files.matrix import Matrix
from cvicube.files.sheet import count

_MOST_CENTRED, _MOST_DENSE = 20_000_000, 100_000_000  # values that are made dense to be centred: always, and at most
_OF_DIFFERENCES = (None, "euclidean", "sqeuclidean", "seuclidean", "minkowski", "cityblock", "manhattan", "chebyshev")


@dataclass(frozen=True)
class Steps:
    """The steps that were asked for, in their order."""

    transpose: bool = False
    missing: str | None = None
    normalize: bool = False
    log2: bool = False
    top_variable: int | None = None
    standardize: bool = False
    pca: int | None = None

    def __post_init__(self) -> None:
        for name in ("top_variable", "pca"):
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), 1, None)

    def __bool__(self) -> bool:
        return self != Steps()

    def drop_missing(
        self, matrix: Matrix, unlabelled: Callable[[], np.ndarray]
    ) -> tuple[Matrix, np.ndarray, list[str]]:
        """Return what is complete, the positions of its rows, and what was done. A label is one of a row's values."""
        kept = np.arange(len(matrix.ids))
        if not self.missing:
            return matrix, kept, []
        axis = look_up("way to treat missing values", self.missing, {"drop-rows": 0, "drop-columns": 1})
        noun, names = ("feature", matrix.features) if axis else ("row", matrix.ids)
        lacking = np.isin(np.arange(len(names)), matrix.where(~np.isfinite(matrix.stored))[axis])
        what = "values"
        if not axis and (bare := unlabelled()).any():
            what, lacking = "values or labels" if (lacking & ~bare).any() else "labels", lacking | bare
        if lacking.all():
            raise ValueError(f'every {noun} has a missing value, so `missing="{self.missing}"` leaves nothing')
        listed = f" ({some(names[lacking])})" if lacking.any() else ""
        done = [f"dropped {count(int(lacking.sum()), noun)} with missing {what}{listed}"]
        return (matrix.columns(~lacking), kept, done) if axis else (matrix.rows(~lacking), kept[~lacking], done)

    def transform(self, matrix: Matrix, metric: Any) -> tuple[Matrix, list[str]]:
        done = []
        for wanted, step in [
            (self.normalize, normalize),
            (self.log2, log2),
            (self.top_variable, lambda matrix: top_variable(matrix, self.top_variable or 0)),
            (self.standardize, lambda matrix: standardize(matrix, bool(self.pca), metric)),
            (self.pca, lambda matrix: pca(matrix, self.pca or 0)),
        ]:
            if wanted:
                matrix, phrase = step(matrix)
                done.append(phrase)
        return matrix, done


def normalize(matrix: Matrix) -> tuple[Matrix, str]:
    """Scale each row to the median total. A row of zeros stays so."""
    from sklearn import preprocessing

    _refuse_negative(matrix, "normalize")
    _refuse_gaps(matrix, "normalize")
    totals = matrix.values.sum(axis=1)
    median = np.median(totals[totals > 0]) if totals.any() else 1.0
    values = preprocessing.normalize(matrix.values, norm="l1")
    values *= median
    return replace(matrix, values=values), f"scaled each row to a total of {median:,.6g}, the median library size"


def log2(matrix: Matrix) -> tuple[Matrix, str]:
    _refuse_negative(matrix, "log2")
    logs = matrix.stored + 1
    return _with_stored(matrix, np.log2(logs, out=logs)), "took log2(x + 1)"


def top_variable(matrix: Matrix, n: int) -> tuple[Matrix, str]:
    keep = np.sort(np.argsort(-_variances(matrix), kind="stable")[:n])
    return matrix.columns(keep), f"kept the {len(keep):,} most variable of {count(len(matrix.features), 'feature')}"


def standardize(matrix: Matrix, centred_later: bool, metric: Any) -> tuple[Matrix, str]:
    """A large sparse matrix is only scaled, as centring would fill it, unless the metric depends on the origin."""
    size, needs_origin = math.prod(matrix.values.shape), metric not in _OF_DIFFERENCES
    if is_sparse(matrix.values) and not centred_later and (size <= _MOST_CENTRED or needs_origin):
        if size > _MOST_DENSE:
            fix = "give `top_variable=` or `pca=` too"
            raise ValueError(
                f"`standardize=True` would fill a sparse matrix of {size:,} values under this metric; {fix}"
            )
        matrix = replace(matrix, values=matrix.dense())
    values, sd = matrix.values, np.sqrt(_variances(matrix))
    if is_sparse(values):
        constant = (values.max(axis=0) - values.min(axis=0)).toarray().ravel() == 0
        matrix = _with_stored(matrix, values.data / np.where(constant, np.inf, sd)[values.indices])
    else:
        constant = np.nanmax(values, axis=0) == np.nanmin(values, axis=0)
        matrix = _with_stored(matrix, (values - np.nanmean(values, axis=0)) / np.where(constant, np.inf, sd))
    to = "variance 1, with no centring" if is_sparse(values) and not centred_later else "mean 0 and variance 1"
    aside = f" (constant, so 0: {some(matrix.features[constant])})" if constant.any() else ""
    return matrix, f"scaled each feature to {to}{aside}"


def pca(matrix: Matrix, n: int) -> tuple[Matrix, str]:
    """Both solvers are exact, so dense and sparse values give the same components."""
    from sklearn.decomposition import PCA

    _refuse_gaps(matrix, "pca")
    least = min(matrix.values.shape)
    if n > least:
        raise ValueError(
            f"`pca={n}` is more components than a table of {len(matrix.ids):,} by {len(matrix.features):,} has"
        )
    whole = n == least or (not is_sparse(matrix.values) and least <= max(500, 10 * n))
    fitted = PCA(n, svd_solver="full" if whole else "arpack", random_state=0)
    scores = fitted.fit_transform(matrix.dense() if whole else matrix.values)
    done = f"kept {count(n, 'principal component')} ({fitted.explained_variance_ratio_.sum():.0%} of the variance)"
    components = pd.Index([f"PC{j + 1}" for j in range(n)])
    return Matrix(scores, matrix.ids, components), done


def _variances(matrix: Matrix) -> np.ndarray:
    if not is_sparse(matrix.values):
        return np.nanvar(matrix.values, axis=0)
    from sklearn.utils.sparsefuncs import mean_variance_axis

    return mean_variance_axis(matrix.values, axis=0)[1]


def _with_stored(matrix: Matrix, stored: np.ndarray) -> Matrix:
    old = matrix.values
    return replace(matrix, values=type(old)((stored, old.indices, old.indptr), old.shape) if is_sparse(old) else stored)


def _refuse_negative(matrix: Matrix, step: str) -> None:
    if (negative := matrix.stored < 0).any():
        row, column = (places[0] for places in matrix.where(negative))
        cell = f"{matrix.place(row, column)} is {matrix.values[row, column]:g}"
        raise ValueError(f"`{step}=True` takes no negative value, but {cell}; logs already?")


def _refuse_gaps(matrix: Matrix, step: str) -> None:
    if np.isnan(matrix.stored.sum()):
        raise ValueError(f'`{step}=` takes no missing value; give `missing="drop-rows"` or `missing="drop-columns"`')
