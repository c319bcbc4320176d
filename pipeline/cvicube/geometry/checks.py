"""What users' values must be before they are trusted as points."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Floats, is_sparse
from cvicube.geometry.centroids import sum_of_squares
from cvicube.geometry.metrics import BY_ANGLE
from cvicube.geometry.points import Points

_LARGEST, _SMALLEST = 1e140, 1e-140  # squares, and sums of squares, must fit a float
_DOMINANT = 0.95  # of the variance
_HARDLY_COUNT = ", so the others hardly count. If the features differ in their units, standardize them."
_IN_UNITS = ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski")  # metrics that a large unit rules


def checked_points(X: Any, metric: Any, *, with_notes: bool = True, **about: Any) -> Points:
    """Return `Points(X, metric, **about)`, or raise a ValueError that names the row and column at fault."""
    if metric == "gower":
        return _checked_mixed(Points(X, metric, **about))
    if is_sparse(X) and metric == "precomputed":
        raise ValueError("precomputed distances cannot be sparse: an absent pair is not a distance of 0")
    values = X if is_sparse(X) else _as_floats(X)
    if values.ndim == 1:
        values = _square(values) if metric == "precomputed" else values.reshape(-1, 1)
    if values.ndim != 2 or not min(values.shape):
        raise ValueError(f"the data must be a table with a row for each point, but its shape is {values.shape}")
    points = Points(values, metric, **about)
    size = _checked_size(points)
    if metric == "precomputed":
        return points.replace(values=_checked_distances(points, size), features=None)
    if with_notes and metric in _IN_UNITS and not points.is_sparse:
        points.notes += _dominant_feature(points)
    elif metric in BY_ANGLE:
        _check_directions(points)
    return points


def _as_floats(X: Any) -> Floats:
    try:
        values = np.ma.filled(X.astype(np.float64), np.nan) if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
        return values.astype(np.float64, casting="unsafe" if values.dtype.hasobject else "same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f'the data must be real numbers, or a DataFrame under `metric="gower"`: {error}') from None


def _square(condensed: Floats) -> Floats:
    from scipy.spatial.distance import squareform

    return squareform(condensed)


def _checked_size(points: Points) -> float:
    """Return a bound on the values. One quick pass gives it, and a second finds the greatest only if it matters."""
    values = points.values.data if points.is_sparse else points.values.ravel()
    size = math.sqrt(sum_of_squares(values))
    if points.metric == "precomputed" or not _SMALLEST * values.size < size <= _LARGEST:
        size = max(values.max(initial=0), -values.min(initial=0))
    if not size <= _LARGEST:
        at = int((~(np.abs(values) <= _LARGEST)).argmax())
        place = (
            [its[at] for its in points.values.tocoo().coords]
            if points.is_sparse
            else divmod(at, values.size // points.n)
        )
        fault = "is too large to square" if np.isfinite(values[at]) else "is not a finite number"
        offer = '; `metric="gower"` takes gaps' * (math.isnan(values[at]) and points.has_coordinates)
        raise ValueError(f"{_cell(points, *place)}: {values[at]} {fault}{offer}")
    if 0 < size < _SMALLEST:
        raise ValueError(f"the values are too small to square (at most {size:.3g}); scale them up")
    return size


def _checked_mixed(points: Points) -> Points:
    table = points.values
    if table.empty:
        raise ValueError(f"the data must be a table with a row for each point, but its shape is {table.shape}")
    if len(infinite := np.argwhere(table.isin([np.inf, -np.inf]).to_numpy(bool))):
        raise ValueError(f"{_cell(points, *infinite[0])}: the value is infinite")
    if (blank := table.isna().all(axis=1).to_numpy()).any():
        raise ValueError(f"{_row(points, int(blank.argmax()))} has no value, so no distance to it is defined")
    return points


def _check_directions(points: Points) -> None:
    highest, lowest = points.values.max(axis=1), points.values.min(axis=1)
    if points.is_sparse:
        highest, lowest = highest.toarray().ravel(), lowest.toarray().ravel()
    by_angle = points.metric.endswith("cosine")
    if (blank := (highest == lowest) & ((highest == 0) | (not by_angle))).any():
        fault = "is all zeros" if by_angle else "is constant"
        raise ValueError(f"{_row(points, int(blank.argmax()))} {fault}, so its {points.metric} distance is undefined")


def _checked_distances(points: Points, size: float) -> Floats:
    distances = points.values
    if distances.shape[0] != distances.shape[1]:
        raise ValueError(f"precomputed distances must be a square matrix, but the shape is {distances.shape}")
    noise = 1e-6 * size  # what single precision, or the dot-product identity, leaves behind
    if (off := np.abs(distances.diagonal()) > noise).any():
        row = int(off.argmax())
        raise ValueError(f"{_row(points, row)} is {distances[row, row]:g} from itself; distances need a zero diagonal")
    asymmetry = np.abs(distances - distances.T)
    for fault, wrong in (("is negative", distances < -noise), ("differs from its mirror image", asymmetry > noise)):
        if wrong.any():
            raise ValueError(f"{_cell(points, *np.argwhere(wrong)[0])}: the distance {fault}")
    tidy = np.maximum(np.minimum(distances, distances.T, out=asymmetry), 0.0, out=asymmetry)
    np.fill_diagonal(tidy, 0.0)
    return tidy


def _dominant_feature(points: Points) -> tuple[str, ...]:
    """Return a note if one feature holds nearly all the variance. A glance at a few rows clears most data."""
    n, d = points.values.shape
    for rows, share in ((points.values[:: n // 16 + 1], 0.7), (points.values, _DOMINANT)):
        centred = rows - rows.sum(axis=0) / len(rows)
        squares = np.einsum("ij,ij->j", centred, centred)
        most, total = squares.argmax(), squares.sum()
        if d == 1 or squares[most] <= share * total:
            return ()
    name = most + 1 if isinstance(points.features, pd.RangeIndex) else repr(points.features[most])
    if str(name).lower() in ("'pc1'", "'pca1'"):
        return ()  # components are meant to differ in variance
    held = f"Feature {name} holds {math.floor(1000 * squares[most] / total) / 10:g}% of the variance"
    return (held + _HARDLY_COUNT,)


def notes_after_steps(notes: Iterable[str], points: Points) -> list[str]:
    """Return the notes with their remark on the variance made again, for the points that a pipeline's steps gave."""
    again = _dominant_feature(points) if points.metric in _IN_UNITS and not points.is_sparse else ()
    return [*(note for note in notes if not note.endswith(_HARDLY_COUNT)), *again]


def _row(points: Points, row: int) -> str:
    return "row " + _position(points.ids, row)


def _cell(points: Points, row: int, column: int) -> str:
    return f"{_row(points, row)}, column {_position(points.features, column)}"


def _position(names: pd.Index, position: int) -> str:
    """Count from 1, as a person does, and add the name if there is one."""
    return f"{position + 1}" + ("" if isinstance(names, pd.RangeIndex) else f" ({names[position]})")
