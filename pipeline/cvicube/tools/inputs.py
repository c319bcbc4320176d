"""The one gate for the data that every tool takes: arrays, sparse matrices, DataFrames, AnnData objects and tables."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import is_sparse
from cvicube.core.names import look_up
from cvicube.files import Table
from cvicube.files.formats.single_cell import is_anndata
from cvicube.files.memory import is_plain, is_settled, join_frames, own_column, take_table
from cvicube.files.sheet import Names
from cvicube.geometry import Points
from cvicube.geometry.checks import checked_points
from cvicube.geometry.metrics import metric_named
from cvicube.tools.labelings import aligned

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
    if isinstance(X, str | PathLike):
        raise ValueError(f"the data must be a table, not the name of one; give cvicube.read_table({str(X)!r})")
    if not isinstance(X, _ARRAYS) and (is_anndata(X) or isinstance(X, pd.DataFrame)):
        is_asked = use or columns is not None or any(isinstance(one, str) for one in labels)
        if is_asked or not (is_settled(X, metric) or is_plain(X, labels)):
            return _of_columns(X, labels, metric, use, columns)
    elif use not in (None, "X") or columns is not None:
        raise ValueError("`columns=` applies to a DataFrame or an AnnData, and `use=` to an AnnData")

    if isinstance(X, Table):
        points = checked_points(X.values, metric, ids=X.ids, features=X.features, steps=X.steps, graph=X.graph)
        labels = [look_up("labels", one, X.labels | X.labelings) if isinstance(one, str) else one for one in labels]
    elif isinstance(X, pd.DataFrame):
        is_compressed = all(isinstance(dtype, pd.SparseDtype) for dtype in X.dtypes)
        values = X.sparse.to_coo() if is_compressed else X if metric == "gower" else X.to_numpy()
        points = checked_points(values, metric, ids=X.index, features=X.columns, steps=X.attrs.get("steps", ()))
    elif isinstance(X, pd.Series) and metric != "precomputed":
        points = checked_points(X, metric, ids=X.index)
    else:
        points = X if isinstance(X, Points) else checked_points(X, metric)
    ids = None if isinstance(X, np.ndarray | list) or is_sparse(X) else points.ids
    return points, [None if one is None else aligned(one, ids) for one in labels]


def _of_columns(X: Any, labels: Sequence[Any], metric: Any, use: str | None, columns: Any) -> tuple[Points, list[Any]]:
    """Pass a DataFrame or an AnnData through the rules for files."""
    frame = X if isinstance(X, pd.DataFrame) else X.obs
    matched, keys = list(labels), []
    for i, one in enumerate(labels):
        if one is not None and not isinstance(one, str):
            matched[i], key = join_frames(frame, one) or (aligned(one, frame.index), [])
            keys += key
    given = [column for one in matched for column in _columns_of(one, len(frame))]
    named = [one for one in labels if isinstance(one, str)] + [own_column(frame, one) for one in given]
    table = take_table(X, list(filter(None, named)), given, keys, metric, use, columns)
    ids = table.ids if metric == "precomputed" and len(table.ids) != len(frame) else frame.index[table.rows]
    about = {"features": table.features, "notes": table.notes, "steps": table.steps, "graph": table.graph}

    def of_points(one: Any) -> Any:
        if isinstance(one, str):
            read = table.labels[one].set_axis(ids).rename(one)
            own = frame.loc[:, frame.columns == one].iloc[table.rows]  # with its own type, unless tidying merged labels
            return own[one].set_axis(ids) if own_column(own, read) else read
        if one is None or len(ids) == len(frame) or len(one) != len(frame):
            return one
        return one.iloc[table.rows] if hasattr(one, "iloc") else np.asarray(one)[table.rows]

    return checked_points(table.values, metric, ids=ids, **about), list(map(of_points, matched))


def _columns_of(labels: Any, n: int) -> list[pd.Series]:
    """Return what is evidently one label a row. The rest is refused later, with its reason."""
    if isinstance(labels, pd.DataFrame):
        return [column for _, column in labels.items()] if len(labels) == n else []
    is_column = isinstance(labels, list | np.ndarray | pd.Series | pd.Categorical) and getattr(labels, "ndim", 1) == 1
    return [pd.Series(labels)] if is_column and len(labels) == n else []
