"""All pairs' distances a strip at a time, for passes that run in bounded memory under any metric."""

from collections.abc import Iterator

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.geometry.partition import Partition
from cvicube.geometry.points import Points
from cvicube.jit.lanes import WIDTH


def strips(points: Points) -> Iterator[tuple[Floats, int, int, int]]:
    """Yield (distances, column, start, stop): every point's distances to points start..stop begin at that column."""
    step = points.n if points.prefers_matrix else WIDTH
    for start in range(0, points.n, step):
        stop = min(start + step, points.n)
        yield *points.strip(start, stop), start, stop


def sums_to_clusters(p: Partition) -> Floats:
    """k x n: the summed distance from each cluster's points to each point."""
    from scipy.sparse import csr_array

    membership = csr_array((np.ones(p.n), (p.labels, np.arange(p.n))))
    parts = [(membership @ strip)[:, column : column + stop - start] for strip, column, start, stop in strips(p.points)]
    return np.hstack(parts)
