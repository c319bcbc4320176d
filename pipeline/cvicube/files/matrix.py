"""Measurements with the names of their rows and columns, dense or sparse."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import is_sparse

ROW = "row"  # the name of the index when the points have no ids


@dataclass(frozen=True)
class Matrix:
    values: Any  # float64: an array, or a SciPy CSR array with one entry a cell
    ids: pd.Index
    features: pd.Index

    @classmethod
    def of(cls, values: Any, ids: pd.Index | None = None, features: pd.Index | None = None) -> "Matrix":
        """Take any dense or sparse numbers. Rows and columns without names are numbered from 1."""
        if values.ndim != 2 or values.dtype.kind not in "biuf":
            raise ValueError(f"the values must be a matrix of real numbers, not {values.dtype} of shape {values.shape}")
        if is_sparse(values):
            from scipy.sparse import csr_array

            values = csr_array(values, dtype=float)
            if not values.has_canonical_format:
                values = values.copy()  # the arrays may be the caller's own
                values.sum_duplicates()
        else:
            values = np.asarray(values, float)
        n, d = values.shape
        numbers = pd.RangeIndex(1, d + 1).astype(str) if features is None else features
        return cls(values, row_numbers(n) if ids is None else ids, numbers)

    @property
    def stored(self) -> np.ndarray:
        """All the values, or those that a sparse matrix stores."""
        return self.values.data if is_sparse(self.values) else self.values

    def where(self, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows and columns of the cells marked in `stored`, row by row."""
        if not is_sparse(self.values):
            return np.nonzero(marked)  # type: ignore[return-value]
        at = np.flatnonzero(marked)
        return np.searchsorted(self.values.indptr, at, side="right") - 1, self.values.indices[at]

    def place(self, row: int, column: int) -> str:
        return f"row {str(self.ids[row])!r}, column {str(self.features[column])!r}"

    def rows(self, keep: np.ndarray) -> "Matrix":
        return replace(self, values=self.values[keep], ids=self.ids[keep])

    def columns(self, keep: np.ndarray) -> "Matrix":
        return replace(self, values=self.values[:, keep], features=self.features[keep])

    def transposed(self) -> "Matrix":
        return Matrix.of(self.values.T, self.features.rename("id"), self.ids.rename(None))

    def dense(self) -> np.ndarray:
        return self.values.toarray() if is_sparse(self.values) else self.values


def row_numbers(n: int) -> pd.Index:
    return pd.RangeIndex(1, n + 1, name=ROW)
