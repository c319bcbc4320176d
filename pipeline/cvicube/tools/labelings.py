"""Users' labels, matched to the points: one labeling or several, with or without noise."""

from collections.abc import Hashable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from cvicube.algorithms.foreign import attach
from cvicube.core.arrays import Bools, Ints
from cvicube.files.matrix import ROW
from cvicube.files.spellings import check_spellings
from cvicube.geometry import Points, encode
from cvicube.geometry.agreement import sizes_of

Noise = Literal["omit", "nearest", "singletons", "cluster"]


class Labeling(NamedTuple):
    labels: Ints  # of the points that are kept, for the indices that look at the points
    kept: Ints | None  # None if they all are
    whole: Ints  # of every point, for the external indices
    placed: Bools | None  # the points that are not noise; None if none is
    sizes: dict[Hashable, int]  # of the clusters as they were given

    @property
    def noise(self) -> float:
        """The share of all points."""
        return 0.0 if self.placed is None else float(np.mean(~self.placed))

    @property
    def rows(self) -> Ints:
        """Where the points that are kept lie among all."""
        return np.arange(len(self.whole)) if self.kept is None else self.kept

    def among(self, points: Points) -> Points:
        return points if self.kept is None else points.subset(self.kept)

    def of(self, rows: Bools) -> "Labeling":
        """Keep only these points."""
        return self._replace(labels=encode(self.whole[rows]), kept=np.flatnonzero(rows))


def several(labels: Any, n: int | None = None) -> Mapping[Hashable, Any] | None:
    """Return labelings by name, from a dict or list or, given n, from a table's columns. None if there is just one."""
    if isinstance(labels, Mapping):
        return dict(labels)
    if isinstance(labels, list | tuple) and labels and isinstance(labels[0], list | np.ndarray | pd.Series):
        return dict(enumerate(labels))
    if n and isinstance(labels, pd.DataFrame):
        if labels.columns.has_duplicates:
            raise ValueError(f"two labelings are named {labels.columns[labels.columns.duplicated()][0]!r}")
        return dict(labels.items())
    if n and isinstance(labels, np.ndarray) and labels.ndim == 2 and labels.shape[1] > 1:
        return dict(enumerate(labels if len(labels) != n else labels.T))
    return None


def aligned(labels: Any, to: Any, what: str = "labels") -> Any:
    """Put pandas labels in the order of an index or of its owner, if both have ids. All else is matched in order."""
    if type(labels) is np.ndarray:
        return labels
    if labels is None or isinstance(labels, str) or not hasattr(labels, "__iter__"):
        raise ValueError(f"{what} must hold one label a point, not {labels!r}")
    ids = to.index if isinstance(to, pd.DataFrame | pd.Series) else to
    if not isinstance(labels, pd.Series | pd.DataFrame) or not isinstance(ids, pd.Index) or labels.index.equals(ids):
        return labels
    if any(map(_only_counts, (labels.index, ids))):
        if labels.index.dtype.kind == ids.dtype.kind and labels.index.sort_values().equals(ids.sort_values()):
            fix = "give `.to_numpy()` to match in order, or `.loc[X.index]` to match by row number"
            raise ValueError(f"the {what} and the points number the same rows in different orders; {fix}")
        return labels
    if labels.index.has_duplicates:
        raise ValueError(f"{what}: the id {labels.index[labels.index.duplicated()][0]!r} appears twice")
    if len(absent := ids[~ids.isin(labels.index)]):
        raise ValueError(f"{what}: there is none for the id {absent[0]!r}; give `.to_numpy()` to match in order")
    return labels.loc[ids]


def _only_counts(ids: pd.Index) -> bool:
    return ids.equals(pd.RangeIndex(len(ids)) + (ids.name == ROW))


def read_labeling(labels: Any, points: Points | int, noise: Noise, noise_label: Any, what: str = "labels") -> Labeling:
    """`points` may be only their number. Under "omit", the external indices count noise as one more cluster."""
    if not isinstance(labels, np.ndarray | pd.Series):
        labels = np.asarray(labels) if hasattr(labels, "shape") else np.fromiter(labels, object)
    codes = encode(labels, points.n if isinstance(points, Points) else points, what)
    values, counts = np.asarray(labels).ravel(), sizes_of(codes)
    names = list(dict.fromkeys(values[:50].tolist()))  # codes are in order of first appearance
    if len(names) != len(counts):
        names = values[np.maximum.accumulate(codes).searchsorted(np.arange(len(counts)))].tolist()
    sizes = dict(zip(names, counts.tolist(), strict=True))
    if values.dtype.kind in "OUT":
        check_spellings(sizes, lambda label: what)
    # Among names, the noise label may be written as text.
    marks = [] if noise_label is None else [one for one in {noise_label, str(noise_label)} if one in sizes]
    if not marks:
        return Labeling(codes, None, codes, None, sizes)
    placed = ~np.isin(codes, [names.index(one) for one in marks])
    labeling = Labeling(codes, None, codes, placed, {name: size for name, size in sizes.items() if name not in marks})
    if noise == "omit":
        return labeling.of(placed)
    if noise == "singletons":
        codes = encode(np.where(placed, codes, -1 - np.arange(len(codes))))
    elif noise == "nearest":
        if not isinstance(points, Points):
            raise ValueError("noise can join the nearest cluster only if the points are given")
        codes = attach(points, codes.copy(), ~placed)
    return labeling._replace(labels=codes, whole=codes)


def on_same_points(labelings: dict[Hashable, Labeling], omit: bool) -> dict[Hashable, Labeling] | None:
    """Return labelings that leave out different points as ones that can be compared, or None if they already can.

    Noise counts as one more cluster, so that none gains by it. With `omit`, what is noise in any is left out of all.
    """
    placed = [
        np.ones(len(one.whole), bool) if one.placed is None else one.placed for one in labelings.values() if one.sizes
    ]
    if all(np.array_equal(one, placed[0]) for one in placed):
        return None
    common = np.logical_and.reduce(placed)
    return {
        name: (one.of(common) if omit else one._replace(labels=one.whole, kept=None)) if one.sizes else one
        for name, one in labelings.items()
    }
