"""Indices of neighbours, which do not favour round clusters."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from cvicube.core.arrays import Floats
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
from cvicube.indices.base import internal

Count = Annotated[int, Ge(1), Le(1_000)]
Average = Literal["min", "smooth_min", "mean", "smooth_max", "max"]


@internal(greater_is_better=False, needs="distances", rule="knee", cost="neighbours")
def connectivity(p: Partition, neighbours: Count = 10) -> float:
    """The sum over points of 1/m for each m-th neighbour that is in another cluster (Handl et al., 2005)."""
    strangers = p.strangers(neighbours)
    return p.total(strangers @ (1 / np.arange(1, strangers.shape[1] + 1)))


@internal(greater_is_better=True, needs="distances", rule="knee", cost="neighbours")
def wcnn(p: Partition, neighbours: Count = 25) -> float:
    """The share of the points' near neighbours that are in their own cluster (Gagolewski et al., 2021)."""
    _require_larger_clusters(p, neighbours)
    return 1 - p.total(p.strangers(neighbours).sum(axis=1)) / (p.n * neighbours)


@internal(greater_is_better=True, needs="distances", rule="knee", cost="neighbours")
def dunn_owa(
    p: Partition, neighbours: Count = 25, between: Average = "smooth_min", within: Average | Literal["one"] = "one"
) -> float:
    """DuNN: an average of near neighbours' distances across clusters, over one within them (Gagolewski et al., 2021).

    If no neighbour is in another cluster, each point's distance to the nearest other cluster stands in.
    """
    _require_larger_clusters(p, neighbours)
    strangers, distances = p.strangers(neighbours), p.neighbours(neighbours).distances
    separation = _average(distances[strangers] if strangers.any() else p.pairs.other_min, between)
    return separation if within == "one" else separation / _average(distances[~strangers], within)


@internal(greater_is_better=False, needs="distances", cost="neighbours")
def cvnn(p: Partition, neighbours: Count = 5) -> float:
    """A cluster's worst share of neighbours in others, plus the mean distance within clusters (Liu et al., 2013).

    The paper divides both terms by their greatest value among the candidates. To score one partition alone, the first
    stays a share, and the second is divided by its value at k = 1.
    """
    separation = p.cluster_means(p.strangers(neighbours).mean(axis=1)).max()
    return separation + (p.pair_sums[0] / p.pair_counts[0]) / (sum(p.pair_sums) / sum(p.pair_counts))


@internal(greater_is_better=True, needs="distances", rule="knee")
def separation_index(p: Partition, share: Annotated[float, Ge(0), Le(1)] = 0.1) -> float:
    """The mean distance to another cluster, over the tenth of the points that are closest to one (Hennig, 2019)."""
    count = max(1, int(p.n * share))
    return np.partition(p.pairs.other_min, count - 1)[:count].mean()


def _require_larger_clusters(p: Partition, neighbours: int) -> None:
    if (smallest := p.sizes.min()) <= neighbours:
        raise Undefined(f"a cluster has size {smallest}, and each must exceed {neighbours=}", Status.TOO_FEW_POINTS)


def _average(values: Floats, how: Average) -> float:
    """A smooth extreme weighs the 15 most extreme values by half a bell curve, whose standard deviation is 5."""
    if not len(values):
        raise Undefined("no point has a neighbour in its own cluster")
    if how in ("min", "mean", "max"):
        return getattr(values, how)()
    sign, count = 1 if how == "smooth_min" else -1, min(15, len(values))
    weights = np.exp(-0.5 * (np.arange(count) / 5) ** 2)
    return sign * np.sort(np.partition(sign * values, count - 1)[:count]) @ weights / weights.sum()
