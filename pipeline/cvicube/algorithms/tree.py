"""Dendrograms: built once, cut at any k."""

from typing import NamedTuple

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry.points import nothing_to_cluster
from cvicube.jit import kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, first_place, full, greatest, load, maximum, padded, positions, where
from cvicube.jit.steps import number_by_appearance


class Trees(NamedTuple):
    """One tree for each view, as n - 1 edges between points.

    Edge e joins the point `ends[v, 1, e]` to `ends[v, 0, e]`, which an earlier edge reached, at `heights[v, e]`.
    Of two edges at one height, the earlier is the later merge.
    """

    ends: Ints
    heights: Floats

    def cut(self, k: int) -> Ints:
        """Remove the k - 1 highest edges. Points at no distance stay together, so there may be fewer clusters."""
        labels, fewest = _cut(self.ends, self.heights, k)
        if k > 1 and fewest == 1:
            raise nothing_to_cluster()
        return labels

    def linkage(self, v: int = 0) -> Floats:
        """Return one tree as SciPy's linkage matrix."""
        order = np.argsort(-self.heights[v], kind="stable")[::-1].copy()
        return _linkage(self.ends[v], self.heights[v], order)


@kernel
def _cut(ends: Ints, heights: Floats, k: int) -> tuple[Ints, int]:
    count, edges = heights.shape
    labels, left, found, names = integers(count, edges + 1), zeros(padded(edges)), empty(edges + 1), integers(k)
    fewest = k
    for v in range(count):
        for e in range(edges):
            left[e] = heights[v, e]
        for _ in range(k - 1):
            highest, where_found = full(0.0), full(0.0)
            for e in range(0, edges, WIDTH):
                where_found = where(highest < load(left, e), positions(e), where_found)
                highest = maximum(load(left, e), highest)
            if greatest(highest) > 0:
                left[first_place(highest, where_found, greatest(highest))] = -1.0
        clusters, found[ends[v, 0, 0] if edges else 0] = 1, 0.0
        for e in range(edges):
            found[ends[v, 1, e]] = clusters if left[e] < 0 else found[ends[v, 0, e]]
            clusters += left[e] < 0
        fewest = min(fewest, clusters)
        number_by_appearance(found, labels[v], names)
    return labels, fewest


@kernel
def _linkage(ends: Ints, heights: Floats, order: Ints) -> Floats:
    n = len(heights) + 1
    merges, parent = empty(n - 1, 4), integers(2 * n - 1)
    for node in range(2 * n - 1):
        parent[node] = node
    for step, e in enumerate(order):
        merges[step, 2], merges[step, 3] = heights[e], 0.0
        for side in range(2):
            node = ends[side, e]
            while parent[node] != node:
                parent[node], node = n + step, parent[node]
            parent[node] = n + step
            merges[step, side] = node
            merges[step, 3] += 1.0 if node < n else merges[node - n, 3]
        merges[step, 0], merges[step, 1] = min(merges[step, 0], merges[step, 1]), max(merges[step, 0], merges[step, 1])
    return merges
