"""Clusters of any shape, from a spanning tree. The algorithms differ in which edges they cut first."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.kmeans import Count
from cvicube.algorithms.knn_graph import KnnGraph, cut_trees
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.geometry import Views
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros


def genie(views: Views, k: int, seeds: Seeds, gini: Annotated[float, Ge(0), Le(1)] = 0.3) -> Fit:
    """Single linkage that merges a smallest cluster while the sizes are too unequal (Gagolewski et al., 2016)."""
    return cut_trees(views, k, _genie_tree, gini)


def density_tree(views: Views, k: int, seeds: Seeds, neighbours: Count = 5) -> Fit:
    """Cut the tree of mutual reachability, as HDBSCAN builds it, where most points lie above a valley of density.

    No point is noise: each stays with the branch that it hangs from.
    """
    return cut_trees(views, k, valleys, neighbours)


def density_peaks(views: Views, k: int, seeds: Seeds, neighbours: Count = 15) -> Fit:
    """Each point follows its nearest denser point, up to k dense and isolated peaks (Rodriguez and Laio, 2014)."""
    return cut_trees(views, k, _peaks_tree, neighbours)


def valleys(graph: KnnGraph, neighbours: int) -> tuple[Ints, Floats]:
    """Return the edges of the tree, and for each the mass that the lesser of its sides holds above it."""
    ends, lengths = graph.spanning_tree(neighbours)
    masses = _excess_mass(ends, np.log(lengths), np.argsort(lengths, kind="stable"))
    return ends, np.where(masses > 1e-9, masses, 0.0)  # less is rounding, and may be negative


def _genie_tree(graph: KnnGraph, gini: float) -> tuple[Ints, Floats]:
    ends, lengths = graph.spanning_tree()
    return ends, _merge_steps(ends, np.argsort(lengths, kind="stable"), gini) * (lengths > 0)


def _peaks_tree(graph: KnnGraph, neighbours: int) -> tuple[Ints, Floats]:
    radii = graph.radii(neighbours)
    order = np.argsort(radii, kind="stable")
    ends, lengths = _nearest_before(graph.distances, order)
    return ends, lengths / radii[order[1:]]


@inline
def _root(parents: Ints, point: int) -> int:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point


@kernel
def _merge_steps(ends: Ints, order: Ints, threshold: float) -> Floats:
    """Return the step, from 1, at which Genie merges along each edge. `order` lists them from the shortest."""
    n = len(order) + 1
    steps, parents, sizes, of_size = zeros(n - 1), integers(n), integers(n), integers(n + 1)
    for i in range(n):
        parents[i], sizes[i] = i, 1
    of_size[1], differences, smallest, largest, first, searched = n, 0, 1, 1, 0, 0
    for step in range(1, n):
        while steps[order[first]]:
            first += 1
        edge = order[first]
        if differences > threshold * (n - step) * n:
            for place in range(searched, n - 1):  # clusters only grow, so an edge passed over needs no second look
                edge, searched = order[place], place
                lesser = min(sizes[_root(parents, ends[0, edge])], sizes[_root(parents, ends[1, edge])])
                if not steps[edge] and lesser == smallest:
                    break
        a, b = _root(parents, ends[0, edge]), _root(parents, ends[1, edge])
        of_size[sizes[a]] -= 1
        of_size[sizes[b]] -= 1
        joined = sizes[a] + sizes[b]
        differences -= abs(sizes[a] - sizes[b])
        for size in range(smallest, largest + 1):
            differences += of_size[size] * (abs(size - joined) - abs(size - sizes[a]) - abs(size - sizes[b]))
        of_size[joined] += 1
        steps[edge], parents[b], sizes[a], largest = step, a, joined, max(largest, joined)
        while not of_size[smallest]:
            smallest, searched = smallest + 1, 0
    return steps


@kernel
def _excess_mass(ends: Ints, levels: Floats, order: Ints) -> Floats:
    """A branch's mass at a level is the sum, over its points, of how far below that level each one joined."""
    n = len(order) + 1
    heights, parents, sizes, joined_at = empty(n - 1), integers(n), empty(n), zeros(n)
    for i in range(n):
        parents[i], sizes[i] = i, 1.0
    for edge in order:
        a, b = _root(parents, ends[0, edge]), _root(parents, ends[1, edge])
        for side in (a, b):
            joined_at[side] = levels[edge] if sizes[side] == 1 else joined_at[side]
        heights[edge] = min(sizes[a] * levels[edge] - joined_at[a], sizes[b] * levels[edge] - joined_at[b])
        parents[b], sizes[a], joined_at[a] = a, sizes[a] + sizes[b], joined_at[a] + joined_at[b]
    return heights


@kernel
def _nearest_before(distances: Floats, order: Ints) -> tuple[Ints, Floats]:
    ends, lengths = integers(2, len(order) - 1), empty(len(order) - 1)
    for edge, point in enumerate(order[1:]):
        ends[1, edge], lengths[edge] = point, np.inf
        for denser in order[: edge + 1]:
            if distances[point, denser] < lengths[edge]:
                ends[0, edge], lengths[edge] = denser, distances[point, denser]
    return ends, lengths
