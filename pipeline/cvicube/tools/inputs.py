"""Checking the data that every tool takes."""

import math
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Floats
from cvicube.geometry import Points
from cvicube.geometry.centroids import sum_of_squares
from cvicube.geometry.metrics import metric_named

_LARGEST, _SMALLEST = 1e140, 1e-140  # squares, and sums of squares, must fit a float
_MAX_DENSE_VALUES = 500_000_000


def as_points(X: Any, metric: Any = "euclidean") -> Points:
    """Return an array, list or DataFrame as `Points`, or raise a ValueError that names the row and column at fault."""
    if isinstance(X, Points):
        return X
    metric = metric_named(metric)
    values = _as_floats(X, metric)
    if values.ndim == 1:
        values = _square(values) if metric == "precomputed" else values[:, None]
    if values.ndim != 2 or not values.size:
        raise ValueError(f"the data must be a table with a row for each point, but its shape is {values.shape}")
    # One quick pass bounds the greatest value, and a second finds it only if that could matter.
    values = Points(values).values
    size = math.sqrt(sum_of_squares(values.ravel()))
    if metric == "precomputed" or not _SMALLEST * values.size < size <= _LARGEST:
        size = max(values.max(), -values.min())
    if not size <= _LARGEST:
        row, column = np.argwhere(~(np.abs(values) <= _LARGEST))[0]
        fault = "is too large to square" if np.isfinite(values[row, column]) else "is not a finite number"
        raise ValueError(f"{_name(X, 0, row)}, {_name(X, 1, column)}: {values[row, column]} {fault}")
    if 0 < size < _SMALLEST:
        raise ValueError(f"the values are too small to square (at most {size:.3g}); scale them up")
    if metric == "precomputed":
        values = _checked_distances(X, values, size)
    elif isinstance(metric, str) and metric.endswith(("cosine", "correlation")):
        constant = metric.endswith("correlation")
        if (blank := (values == (values[:, :1] if constant else 0)).all(axis=1)).any():
            fault = "is constant" if constant else "is all zeros"
            raise ValueError(f"{_name(X, 0, int(blank.argmax()))} {fault}, so its {metric} distance is undefined")
    ids = X.index if isinstance(X, pd.DataFrame | pd.Series) and len(X) == len(values) else None
    return Points(values, metric, ids=ids, features=X.columns if isinstance(X, pd.DataFrame) else None)


def _as_floats(X: Any, metric: Any) -> Floats:
    if hasattr(X, "toarray"):
        if metric == "precomputed":
            raise ValueError("precomputed distances cannot be sparse: an absent pair is not a distance of 0")
        if X.shape[0] * X.shape[-1] > _MAX_DENSE_VALUES:
            raise ValueError(f"a sparse matrix may have at most {_MAX_DENSE_VALUES:,} cells; reduce its features first")
        X = X.toarray()
    if isinstance(X, pd.DataFrame):
        if text := [name for name, dtype in X.dtypes.items() if dtype.kind not in "biuf"]:
            raise ValueError(f"the column {text[0]!r} is not numeric; drop it, or make it the index")
        return X.to_numpy(np.float64, na_value=np.nan)
    try:
        values = np.ma.filled(X.astype(np.float64), np.nan) if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
        return values.astype(np.float64, casting="unsafe" if values.dtype.hasobject else "same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the data must be a table of real numbers: {error}") from None


def _square(condensed: Floats) -> Floats:
    from scipy.spatial.distance import squareform

    return squareform(condensed)


def _checked_distances(X: Any, distances: Floats, size: float) -> Floats:
    if distances.shape[0] != distances.shape[1]:
        raise ValueError(f"precomputed distances must be a square matrix, but the shape is {distances.shape}")
    noise = 1e-6 * size  # what single precision, or the dot-product identity, leaves behind
    if (off := np.abs(distances.diagonal()) > noise).any():
        row = int(off.argmax())
        raise ValueError(f"{_name(X, 0, row)} is {distances[row, row]:g} from itself; distances need a zero diagonal")
    asymmetry = np.abs(distances - distances.T)
    for fault, wrong in (("is negative", distances < -noise), ("differs from its mirror image", asymmetry > noise)):
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise ValueError(f"{_name(X, 0, row)}, {_name(X, 1, column)}: the distance {fault}")
    tidy = np.maximum(np.minimum(distances, distances.T, out=asymmetry), 0.0, out=asymmetry)
    np.fill_diagonal(tidy, 0.0)
    return tidy


def _name(X: Any, axis: int, position: int) -> str:
    """Count from 1, as a person does, and add the DataFrame's own label."""
    named = isinstance(X, pd.DataFrame) and not isinstance(X.axes[axis], pd.RangeIndex)
    return f"{('row', 'column')[axis]} {position + 1}" + (f" ({X.axes[axis][position]})" if named else "")
