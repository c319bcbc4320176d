"""Users' labels, matched to the points: one labeling or several, with or without noise."""

from collections.abc import Hashable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from cvicube.algorithms.foreign import attach
from cvicube.core.arrays import Bools, Ints
from cvicube.geometry import Points, encode

Noise = Literal["omit", "nearest", "singletons", "cluster"]


class Labeling(NamedTuple):
    labels: Ints  # of the points that are kept
    kept: Ints | None  # None if they all are
    noise: float  # the share of all points


def several(labels: Any, n: int) -> Mapping[Hashable, Any] | None:
    """Return labelings by name, from a dict, a DataFrame's or array's columns, or a list. None if there is just one."""
    if isinstance(labels, pd.DataFrame) and labels.columns.has_duplicates:
        raise ValueError(f"two labelings are named {labels.columns[labels.columns.duplicated()][0]!r}")
    if isinstance(labels, pd.DataFrame | Mapping):
        return dict(labels.items())
    if isinstance(labels, np.ndarray) and labels.ndim == 2 and labels.shape[1] > 1:
        return dict(enumerate(labels if len(labels) != n else labels.T))
    if isinstance(labels, list | tuple) and labels and isinstance(labels[0], list | np.ndarray | pd.Series):
        return dict(enumerate(labels))
    return None


def aligned(labels: Any, to: Any, what: str = "labels") -> Any:
    """Put a Series in the order of a pandas object's rows, if both have ids. Anything else is matched in order."""
    if labels is None or isinstance(labels, str) or not hasattr(labels, "__iter__"):
        raise ValueError(f"{what} must hold one label a point, not {labels!r}")
    if not isinstance(labels, pd.Series) or not isinstance(to, pd.DataFrame | pd.Series):
        return labels
    if labels.index.equals(to.index):
        return labels
    if any(ids.equals(pd.RangeIndex(len(ids))) for ids in (labels.index, to.index)):
        if labels.index.dtype.kind == to.index.dtype.kind and labels.index.sort_values().equals(to.index.sort_values()):
            fix = "give `.to_numpy()` to match in order, or `.loc[X.index]` to match by row number"
            raise ValueError(f"the {what} and the points number the same rows in different orders; {fix}")
        return labels
    if labels.index.has_duplicates:
        raise ValueError(f"{what}: the id {labels.index[labels.index.duplicated()][0]!r} appears twice")
    if len(absent := to.index[~to.index.isin(labels.index)]):
        raise ValueError(f"{what}: there is none for the id {absent[0]!r}; give `.to_numpy()` to match in order")
    return labels.loc[to.index]


def read_labeling(labels: Any, points: Points | int, noise: Noise, noise_label: Any, what: str = "labels") -> Labeling:
    """`points` may be only their number."""
    labels = labels if hasattr(labels, "shape") else np.fromiter(labels, object)
    codes = encode(labels, points.n if isinstance(points, Points) else points, what)
    if (unplaced := _unplaced(labels, noise_label)) is None:
        return Labeling(codes, None, 0.0)
    share = float(unplaced.mean())
    if noise == "omit":
        return Labeling(encode(codes[~unplaced]), np.flatnonzero(~unplaced), share)
    if noise == "singletons":
        codes = encode(np.where(unplaced, -1 - np.arange(len(codes)), codes))
    elif noise == "nearest":
        if not isinstance(points, Points):
            raise ValueError("noise can join the nearest cluster only if the points are given")
        codes = attach(points, codes, unplaced)
    return Labeling(codes, None, share)


def _unplaced(labels: Any, noise_label: Any) -> Bools | None:
    """Return which points are noise, if any is. Among names, the noise label may be written as text."""
    if noise_label is None:
        return None
    values = np.asarray(labels).ravel()
    unplaced = values == noise_label
    if values.dtype.kind in "OUT":
        unplaced |= values == str(noise_label)
    return unplaced if np.count_nonzero(unplaced) else None
