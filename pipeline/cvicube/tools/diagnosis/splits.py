"""Whether a cluster hides a split."""

from typing import TYPE_CHECKING

import numpy as np

from cvicube.algorithms import algorithm
from cvicube.analysis.structure import verdict
from cvicube.analysis.structure.merging import Merger, Rule
from cvicube.core.seeds import rng_for
from cvicube.execution.spreading import spread
from cvicube.geometry import Partition, Points, Splits

if TYPE_CHECKING:
    from distributed import Client

_MAX_ROWS, _PIECES = 1_000, 5
_STRICT = Rule(level=0.01)  # as many clusters are tested


def with_splits(whole: Partition, clusters: list[int], client: "Client | None") -> list[int]:
    """Return those of the clusters that hide a split."""
    rows = [np.sort(rng_for("split").permutation(whole.members[cluster])[:_MAX_ROWS]) for cluster in clusters]
    found = spread(_hides_split, map(whole.points.subset, rows), client, "clusters")
    return [cluster for cluster, hides in zip(clusters, found, strict=True) if hides]


def _hides_split(points: Points) -> bool:
    """The verdict must find several populations, and a cut into pieces must leave groups that would not be merged."""
    least = max(5, points.n // 50)
    if points.n < 2 * least or not verdict(points).clustered:
        return False
    views = Splits(points.embedded(), 0).whole
    for name, k in ("kmeans", min(_PIECES, points.n // least)), ("genie", 2):
        pieces = Partition(points, algorithm(name).fit(views, k).labels[0])
        large = np.flatnonzero(pieces.sizes >= least).tolist()
        if len(Merger(pieces, np.arange(points.n)).merged(large, _STRICT)[0]) > 1:
            return True
    return False
