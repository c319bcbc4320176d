"""Each point's share in each cluster, and the statistics that fuzzy indices are formulas over."""

from typing import Any

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import Sharing
from cvicube.geometry.distances import between
from cvicube.geometry.partition import Partition
from cvicube.jit import kernel

_ROUNDING = 0.005  # the most that a share can be off when it is written with two decimals


class FuzzyPartition(Sharing):
    """What an index with `needs="memberships"` is given: the hard `partition`, and the n x c `memberships`.

    Algorithms that agree on the labels share one `Partition`, so memberships are kept beside it and not on it.
    """

    def __init__(self, partition: Partition, memberships: Floats) -> None:
        self.partition, self.points, self.labels = partition, partition.points, partition.labels
        self.n, self.memberships = partition.n, memberships

    def centres(self, b: float) -> tuple[Floats, Floats, float]:
        """With the memberships' bth powers as weights, return the clusters' centres less the points' mean, their total
        weights, and the weighted sum of squared distances to the centres, which fuzzy c-means makes small."""

        def compute() -> tuple[Floats, Floats, float]:
            X, weights = self.points.centred, self.memberships.T**b
            weights = weights[weights.any(axis=1)]
            totals = weights.sum(axis=1)
            centres = weights @ X / totals[:, None]
            return centres, totals, float((weights * np.square(between(centres, X)[:, : self.n])).sum())

        return self.shared(("centres", b), compute)


def as_memberships(given: Any, n: int) -> Floats:
    """Return a table with a row a point and a column a cluster as shares that sum to 1, or say what is wrong."""
    try:
        table = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"memberships must all be numbers: {error}") from None
    if table.ndim != 2 or len(table) != n or not table.size:
        raise ValueError(f"memberships need a row for each of {n} points and a column a cluster, not {table.shape}")
    if (wrong := ~(table >= 0).all(axis=1)).any():
        raise ValueError(f"memberships: row {wrong.argmax() + 1} has a negative or missing value")
    sums = table.sum(axis=1)
    whole = 100 if np.median(sums) > 50 else 1  # per cent
    if (wrong := (abs(sums / whole - 1) > _ROUNDING * table.shape[1] + 1e-9) | (sums == 0)).any():
        raise ValueError(f"memberships: row {wrong.argmax() + 1} sums to {sums[wrong.argmax()]:.4g}, not {whole}")
    return table / sums[:, None]


@kernel
def put_in_label_order(memberships: Floats, labels: Ints) -> None:
    """Reorder the components of (view, component, point), so that component c is the cluster with label c.

    Those in which no point has its largest share come last.
    """
    for v in range(len(labels)):
        shares, placed = memberships[v], 0
        for i, label in enumerate(labels[v]):
            if label == placed:
                own = placed
                for c in range(placed, len(shares)):
                    own = c if shares[c, i] > shares[own, i] else own
                for j in range(shares.shape[1] if own != placed else 0):
                    shares[own, j], shares[placed, j] = shares[placed, j], shares[own, j]
                placed += 1
