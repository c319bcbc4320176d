"""The forms that points take once a metric is fitted to them. Each gives blocks of distances, and parts of itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from cvicube.core.arrays import Floats, Ints, is_sparse
from cvicube.core.status import Undefined
from cvicube.geometry import sparse
from cvicube.geometry.directions import directions
from cvicube.geometry.distances import (
    EUCLIDEAN,
    SIZES,
    SQUARES,
    padded_copy,
    rounding_noise,
    summed_differences,
    transposed,
)
from cvicube.jit import kernel
from cvicube.jit.lanes import WIDTH, load, minimum, store, where

Rows = Ints | slice

_PLAIN, _ANGLE, _LINE_ANGLE, _BRAY_CURTIS, _JACCARD = range(5)
# For each metric with a kernel: what is summed over the features, and how that sum becomes a distance.
_KERNELS = {
    **dict.fromkeys(("euclidean", "minkowski", "seuclidean", "mahalanobis"), (EUCLIDEAN, _PLAIN)),
    **dict.fromkeys(("cosine", "correlation", "spearman"), (SQUARES, _ANGLE)),
    **dict.fromkeys(("abs_cosine", "abs_correlation"), (SQUARES, _LINE_ANGLE)),
    "sqeuclidean": (SQUARES, _PLAIN),
    "cityblock": (SIZES, _PLAIN),
    "braycurtis": (SIZES, _BRAY_CURTIS),
    "jaccard": (SIZES, _JACCARD),
}
_DENSE_FROM = 0.25  # the share of non-zeros at which the dense kernel is the quicker
_BLOCK_VALUES = 4_000_000


class Form(ABC):
    @property
    @abstractmethod
    def cost(self) -> float:
        """The time that one distance takes, in features of a Euclidean one."""

    @abstractmethod
    def take(self, rows: Rows) -> Self:
        """Return some of the points, under the metric as it was fitted to all."""

    @abstractmethod
    def to(self, other: Self) -> Floats:
        """Return the distances from each of these points to each of the other's, with the last axis padded."""

    @property
    def is_squared(self) -> bool:
        """Whether these are the squares of Euclidean distances, so that their sums need no pairs."""
        return False


@dataclass(frozen=True, eq=False)
class Given(Form):
    """Distances alone."""

    matrix: Floats
    rows: Ints

    @property
    def cost(self) -> float:
        return 0

    def take(self, rows: Rows) -> Self:
        return replace(self, rows=self.rows[rows])

    def to(self, other: Self) -> Floats:
        if len(self.rows) < len(self.matrix) or (np.diff(self.rows) != 1).any():
            return padded_copy(self.matrix[np.ix_(self.rows, other.rows)])
        return padded_copy(self.matrix) if other is self else transposed(self.matrix[other.rows], len(self.rows))


@dataclass(frozen=True, eq=False)
class Summed(Form):
    """Dense or sparse rows, transformed so that their distance follows from a sum over the differences."""

    rows: Floats | sparse.SparseRows
    offsets: Floats | None  # one number a row that the distance needs too; see `_finish`
    terms: int
    finish: int
    noise: float = 0.0  # the size below which a distance is only rounding

    @property
    def cost(self) -> float:
        return self.rows.cost if isinstance(self.rows, sparse.SparseRows) else self.rows.shape[1]

    @property
    def is_squared(self) -> bool:
        return self.finish == _ANGLE or (self.terms, self.finish) == (SQUARES, _PLAIN)

    @property
    def roots(self) -> list[Any]:
        """If it `is_squared`: those Euclidean coordinates, and perhaps others whose squares count against them."""
        X = self.rows.X if isinstance(self.rows, sparse.SparseRows) else self.rows
        return [X, self.offsets[:, None]] if self.offsets is not None and self.offsets.any() else [X]

    def take(self, rows: Rows) -> Self:
        offsets = None if self.offsets is None else self.offsets[rows]
        return type(self)(self.rows[rows], offsets, self.terms, self.finish, self.noise)

    def to(self, other: Self) -> Floats:
        summed = sparse.summed_differences if isinstance(self.rows, sparse.SparseRows) else summed_differences
        block = summed(self.rows, other.rows, self.terms)  # type: ignore[arg-type]
        if self.offsets is not None and other.offsets is not None:
            _finish(block, self.offsets, np.append(other.offsets, np.zeros(WIDTH)), self.finish, self.noise)
        return block


@dataclass(frozen=True, eq=False)
class FromScipy(Form):
    """Rows under a function, or under a metric that has no kernel here."""

    rows: Any
    metric: Any

    @property
    def cost(self) -> float:
        return 20_000 if callable(self.metric) else 10 * self.rows.shape[1]

    def take(self, rows: Rows) -> Self:
        return replace(self, rows=self.rows[rows])

    def to(self, other: Self) -> Floats:
        from scipy.spatial.distance import cdist

        distances = np.block([[cdist(A, B, self.metric) for B in other._blocks()] for A in self._blocks()])
        if not (distances >= 0).all() or np.isinf(distances).any():
            raise Undefined(f"the metric {self.metric} gives negative, infinite or undefined distances on these points")
        return padded_copy(distances)

    def _blocks(self) -> Any:
        """Sparse rows are made dense a few at a time."""
        if not is_sparse(self.rows):
            return [self.rows]
        step = max(1, _BLOCK_VALUES // self.rows.shape[1])
        return (self.rows[start : start + step].toarray() for start in range(0, self.rows.shape[0], step))


def form_of(X: Any, metric: Any) -> Form:
    """Return dense or sparse coordinates under a metric. A fitted one must have been applied by `standardiser`."""
    if is_sparse(X) and X.nnz > _DENSE_FROM * X.shape[0] * X.shape[1]:
        X = X.toarray()
    if callable(metric) or metric not in _KERNELS or (metric == "braycurtis" and X.min() < 0):
        return FromScipy(X, metric)
    (terms, finish), offsets, noise = _KERNELS[metric], None, 0.0
    if finish in (_ANGLE, _LINE_ANGLE):
        (X, offsets), noise = directions(X, metric), rounding_noise(X.shape[1])
    elif finish != _PLAIN:
        X = (X != 0).astype(np.float64) if finish == _JACCARD else X
        offsets = X.sum(axis=1)
    return Summed(sparse.SparseRows.of(X, terms) if is_sparse(X) else X, offsets, terms, finish, noise)


def standardiser(X: Any, metric: str) -> Callable[[Any], Any]:
    """Return the map, fitted to X, after which `seuclidean` or `mahalanobis` is Euclidean.

    It leaves out the features or directions in which X does not vary.
    """
    (n, d), origin = X.shape, None if is_sparse(X) else X[0].copy()
    if origin is None:
        variances = sparse.moments(X, np.zeros(n, np.int64), np.array([n]))[1][0]
    else:
        variances = (X - origin).var(axis=0)
    scales = np.divide(1, np.sqrt(variances * n / max(n - 1, 1)), out=np.zeros(d), where=variances > 0)
    if metric == "seuclidean":
        return partial(_standardised, origin, scales, None)
    standard = _standardised(origin, scales, None, X)
    _, lengths, axes = np.linalg.svd(standard - standard.mean(axis=0), full_matrices=False)
    kept = lengths > 1e-7 * lengths[0]
    return partial(_standardised, origin, scales, axes[kept].T * (np.sqrt(n - 1) / lengths[kept]))


def _standardised(origin: Floats | None, scales: Floats, axes: Floats | None, X: Any) -> Any:
    if origin is None:
        return sparse.with_values(X, X.data * scales[X.indices])
    standard = ((X.toarray() if is_sparse(X) else X) - origin) * scales
    return standard if axes is None else standard @ axes


@kernel
def _finish(block: Floats, offsets: Floats, others: Floats, finish: int, noise: float) -> None:
    """Turn sums into distances. An offset is a row's total or, for an angle, the mean that a sparse row still has."""
    for i, a in enumerate(offsets):
        for j in range(0, len(others) - WIDTH, WIDTH):
            sums, b = load(block, i, j), load(others, j)
            if finish == _BRAY_CURTIS:
                distance = sums / (a + b)
            elif finish == _JACCARD:
                distance = (sums + sums) / (a + b + sums)
            else:
                distance = sums - (a - b) * (a - b)
                distance = minimum(distance, 2.0 - distance) if finish == _LINE_ANGLE else distance
                distance = where(distance < noise, 0.0, distance)
            store(where(sums == 0.0, 0.0, distance), block, i, j)  # two empty samples are equal
