"""The one gate for the data that every tool takes: arrays, sparse matrices, DataFrames, AnnData objects and tables."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Floats
from cvicube.core.names import look_up
from cvicube.files import Table
from cvicube.files.formats.single_cell import is_anndata
from cvicube.files.matrix import is_sparse
from cvicube.files.memory import is_settled, join_frames, own_column, take_table
from cvicube.files.sheet import Names
from cvicube.geometry import Points
from cvicube.geometry.centroids import sum_of_squares
from cvicube.geometry.metrics import metric_named
from cvicube.tools.labelings import aligned

_LARGEST, _SMALLEST = 1e140, 1e-140  # squares, and sums of squares, must fit a float
_DOMINANT = 0.95  # of the variance
_IN_UNITS = ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski")  # metrics that a large unit rules
_ARRAYS = (np.ndarray, list, Points)


def as_points(X: Any, metric: Any = "euclidean", *, use: str | None = None, columns: Names | None = None) -> Points:
    """Return the data as `Points`, or raise a ValueError that names the row and column at fault.

    A DataFrame's features are found as a file's are, unless `columns` names them. `use` chooses an AnnData's matrix.
    """
    return labelled_points(X, [], metric, use=use, columns=columns)[0]


def labelled_points(
    X: Any, labels: Sequence[Any], metric: Any = "euclidean", *, use: str | None = None, columns: Names | None = None
) -> tuple[Points, list[Any]]:
    """Return the points, and each of `labels` in their order: a column's name, a labeling, a frame of them, or None."""
    metric = metric_named(metric)
    if not isinstance(X, _ARRAYS) and (is_anndata(X) or isinstance(X, pd.DataFrame)):
        if use or columns is not None or any(isinstance(one, str) for one in labels) or not is_settled(X, metric):
            return _of_columns(X, labels, metric, use, columns)
    elif use not in (None, "X") or columns is not None:
        raise ValueError("`columns=` applies to a DataFrame or an AnnData, and `use=` to an AnnData")

    if isinstance(X, Table):
        points = _checked(X.values, metric, ids=X.ids, features=X.features, steps=X.steps, graph=X.graph)
        labels = [look_up("labels", one, X.labels | X.labelings) if isinstance(one, str) else one for one in labels]
    elif isinstance(X, pd.DataFrame):
        is_compressed = all(isinstance(dtype, pd.SparseDtype) for dtype in X.dtypes)
        values = X.sparse.to_coo() if is_compressed else X if metric == "gower" else X.to_numpy()
        points = _checked(values, metric, ids=X.index, features=X.columns, steps=X.attrs.get("steps", ()))
    elif isinstance(X, pd.Series) and metric != "precomputed":
        points = _checked(X, metric, ids=X.index)
    else:
        points = X if isinstance(X, Points) else _checked(X, metric)
    ids = None if isinstance(X, np.ndarray | list) or is_sparse(X) else points.ids
    return points, [None if one is None else aligned(one, ids) for one in labels]


def _of_columns(X: Any, labels: Sequence[Any], metric: Any, use: str | None, columns: Any) -> tuple[Points, list[Any]]:
    """Pass a DataFrame or an AnnData through the rules for files."""
    frame = X if isinstance(X, pd.DataFrame) else X.obs
    matched, keys = list(labels), []
    for i, one in enumerate(labels):
        if one is not None and not isinstance(one, str):
            matched[i], key = join_frames(frame, one) or (aligned(one, frame.index), None)
            keys += [key] if key else []
    given = [column for one in matched for column in _columns_of(one, len(frame))]
    named = [one for one in labels if isinstance(one, str)] + [own_column(frame, one) for one in given]
    table = take_table(X, list(filter(None, named)), given, keys, metric, use, columns)
    ids = table.ids if metric == "precomputed" and len(table.ids) != len(frame) else frame.index[table.rows]
    about = {"features": table.features, "notes": table.notes, "steps": table.steps, "graph": table.graph}

    def of_points(one: Any) -> Any:
        if isinstance(one, str):
            return table.labels[one].set_axis(ids)
        if one is None or len(ids) == len(frame) or len(one) != len(frame):
            return one
        return one.iloc[table.rows] if hasattr(one, "iloc") else np.asarray(one)[table.rows]

    return _checked(table.values, metric, ids=ids, **about), list(map(of_points, matched))


def _columns_of(labels: Any, n: int) -> list[pd.Series]:
    """Return what is evidently one label a row. The rest is refused later, with its reason."""
    if isinstance(labels, pd.DataFrame):
        return [column for _, column in labels.items()] if len(labels) == n else []
    is_column = isinstance(labels, list | np.ndarray | pd.Series | pd.Categorical) and getattr(labels, "ndim", 1) == 1
    return [pd.Series(labels)] if is_column and len(labels) == n else []


def _checked(X: Any, metric: Any, **about: Any) -> Points:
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
    if metric in _IN_UNITS and not points.is_sparse:
        points.notes += _dominant_feature(points)
    elif isinstance(metric, str) and metric.endswith(("cosine", "correlation", "spearman")):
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
    return (f"{held}, so the others hardly count. If the features differ in their units, standardize them.",)


def _row(points: Points, row: int) -> str:
    return "row " + _position(points.ids, row)


def _cell(points: Points, row: int, column: int) -> str:
    return f"{_row(points, row)}, column {_position(points.features, column)}"


def _position(names: pd.Index, position: int) -> str:
    """Count from 1, as a person does, and add the name if there is one."""
    return f"{position + 1}" + ("" if isinstance(names, pd.RangeIndex) else f" ({names[position]})")
