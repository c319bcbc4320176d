"""Dunn's index: the least separation of two clusters over the greatest size of one, measured in 6 x 3 ways."""

import math
from typing import Literal, get_args

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import Partition
from cvicube.indices.base import Index, declare
from cvicube.jit import kernel

Between = Literal["min", "max", "mean", "cen", "cmean", "hausdorff"]
Within = Literal["max", "mean", "cen"]
_CENTROIDAL = {"cen", "cmean"}


def dunn(p: Partition, between: Between = "min", within: Within = "max") -> float:
    """The least separation of two clusters over the greatest size of one (Dunn, 1974; Bezdek and Pal, 1998)."""
    separations = p.shared(_by_centroids if between in _CENTROIDAL else _by_pairs)[0]
    sizes = p.shared(_by_centroids if within in _CENTROIDAL else _by_pairs)[1]
    return separations[between] / sizes[within]


def _by_pairs(p: Partition) -> tuple[dict[str, float], dict[str, float]]:
    pairs = p.pairs
    least, greatest, mean, hausdorff, diameter, mean_size = _extremes(
        pairs.mins, pairs.maxes, pairs.sums, pairs.farthest_nearest, p.sizes
    )
    return {"min": least, "max": greatest, "mean": mean, "hausdorff": hausdorff}, {"max": diameter, "mean": mean_size}


def _by_centroids(p: Partition) -> tuple[dict[str, float], dict[str, float]]:
    apart, to_other = _centroid_extremes(p.centroids.positions, p.sums_to_centroids, p.sizes)
    return {"cen": apart, "cmean": to_other}, {"cen": 2 * max(p.centroids.spreads.tolist())}


@kernel
def _extremes(mins: Floats, maxes: Floats, sums: Floats, farthest_nearest: Floats, sizes: Ints) -> tuple[float, ...]:
    least = greatest = mean = hausdorff = math.inf
    diameter = mean_size = 0.0
    for a, size in enumerate(sizes):
        diameter, mean_size = max(diameter, maxes[a, a]), max(mean_size, sums[a, a] / max(size * (size - 1), 1))
        for b in range(a):
            least, greatest = min(least, mins[a, b]), min(greatest, maxes[a, b])
            mean = min(mean, sums[a, b] / (size * sizes[b]))
            hausdorff = min(hausdorff, max(farthest_nearest[a, b], farthest_nearest[b, a]))
    return least, greatest, mean, hausdorff, diameter, mean_size


@kernel
def _centroid_extremes(centroids: Floats, sums: Floats, sizes: Ints) -> tuple[float, float]:
    apart = to_other = math.inf
    for a in range(len(sizes)):
        for b in range(a):
            square = 0.0
            for j in range(centroids.shape[1]):
                square += (centroids[a, j] - centroids[b, j]) ** 2
            apart, to_other = min(apart, square), min(to_other, (sums[a, b] + sums[b, a]) / (sizes[a] + sizes[b]))
    return math.sqrt(apart), to_other


for _between in get_args(Between):
    for _within in get_args(Within):
        _name = "dunn" if (_between, _within) == ("min", "max") else f"dunn_{_between}_{_within}"
        _params = {"between": _between, "within": _within}
        declare(
            Index(
                _name,
                dunn,
                _params,
                cost="pairs",
                needs="coordinates" if {_between, _within} & _CENTROIDAL else "distances",
            )
        )
