"""Dunn's index: the least separation of two clusters over the greatest size of one, measured in 6 x 3 ways."""

from typing import Literal

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.geometry import Partition
from cvicube.indices.base import Index, declare

Between = Literal["min", "max", "mean", "cen", "cmean", "hausdorff"]
Within = Literal["max", "mean", "cen"]


def dunn(p: Partition, between: Between = "min", within: Within = "max") -> float:
    """The least separation of two clusters over the greatest size of one (Dunn, 1974; Bezdek and Pal, 1998)."""
    return p.shared(_least_separation, between) / p.shared(_greatest_size, within)


def off_diagonal(table: Floats) -> Floats:
    k = len(table)
    return table.ravel()[1:].reshape(k - 1, k + 1)[:, :k]


def _least_separation(p: Partition, between: Between) -> float:
    match between:
        case "min":
            table = p.pairs.mins
        case "max":
            table = p.pairs.maxes
        case "mean":
            table = p.pairs.sums / (p.sizes * p.sizes[:, None])
        case "cen":
            table = p.centroid_distances
        case "cmean":
            table = (p.sums_to_centroids + p.sums_to_centroids.T) / (p.sizes + p.sizes[:, None])
        case "hausdorff":
            table = np.maximum(p.pairs.farthest_nearest, p.pairs.farthest_nearest.T)
    return float(off_diagonal(table).min())


def _greatest_size(p: Partition, within: Within) -> float:
    match within:
        case "max":
            return max(p.pairs.maxes.diagonal().tolist())
        case "mean":
            sums = zip(p.pairs.sums.diagonal().tolist(), p.sizes.tolist(), strict=True)
            return max(summed / max(size * (size - 1), 1) for summed, size in sums)
        case "cen":
            return 2 * max(p.centroids.spreads.tolist())


for _between in ("min", "max", "mean", "cen", "cmean", "hausdorff"):
    for _within in ("max", "mean", "cen"):
        _name = "dunn" if (_between, _within) == ("min", "max") else f"dunn_{_between}_{_within}"
        _params = {"between": _between, "within": _within}
        declare(
            Index(_name, dunn, _params, needs="coordinates" if {_between, _within} & {"cen", "cmean"} else "distances")
        )
