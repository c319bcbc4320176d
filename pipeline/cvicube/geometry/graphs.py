"""Graphs on the points of one cluster: its spanning tree, relative neighbourhood graph and Gabriel graph."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.status import Status, Undefined
from cvicube.geometry.partition import Partition
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import (
    WIDTH,
    Lanes,
    Mask,
    first_place,
    full,
    greatest,
    least,
    load,
    maximum,
    positions,
    store,
    where,
)

Graph = Literal["mst", "rng", "gabriel"]

MAX_GRAPH_POINTS = 15_000  # in one cluster: 1.8 GB of distances
_TIE = 1e-9  # points on a grid have right angles and equal sides, which rounding must not decide


def check_graphable(p: Partition) -> None:
    if (largest := p.sizes.max()) > MAX_GRAPH_POINTS:
        message = f"it holds a cluster's pairs in memory, so takes clusters of at most {MAX_GRAPH_POINTS:,} points"
        raise Undefined(f"{message}, not {largest:,}", Status.SKIPPED)


def cluster_distances(p: Partition) -> Iterator[Floats]:
    """Each cluster's own matrix of distances in turn, padded for lanes."""
    check_graphable(p)
    for rows in p.members:
        yield p.points.padded_between(rows, rows)


def longest_edges(p: Partition, graph: Graph) -> Floats:
    """For each cluster, the longest edge of that graph on its own points."""
    if graph == "mst":
        return np.array([spanning_tree(matrix, np.zeros(matrix.shape[1]))[1].max() for matrix in cluster_distances(p)])
    known = p.shared(longest_edges, "mst").tolist()  # the tree is part of both other graphs
    pairs = zip(cluster_distances(p), known, strict=True)
    return np.array([_longest_unblocked(matrix, longest, graph == "gabriel") for matrix, longest in pairs])


@kernel
def spanning_tree(distances: Floats, floors: Floats) -> tuple[Ints, Floats]:
    """Prim's method: each point's parent and its edge's length, which is at least the (padded) floor of either end.

    Floors make many edges tie. The one between nearer points wins, so that the order of the rows does not matter.
    """
    n, width = distances.shape
    parents, lengths = integers(n), zeros(n)
    reach, source, waiting = empty(width), zeros(width), zeros(width)
    for i in range(width):
        reach[i], waiting[i] = math.inf, 0 < i < n
    newest = 0
    for _ in range(n - 1):
        shortest, found = full(math.inf), full(0.0)
        for i in range(0, n, WIDTH):
            distance = load(distances, newest, i)
            length = maximum(maximum(distance, load(floors, i)), floors[newest]) + distance * _TIE
            closer = (length < load(reach, i)) & (load(waiting, i) == 1.0)
            length = where(closer, length, load(reach, i))
            store(length, reach, i)
            store(where(closer, newest, load(source, i)), source, i)
            found, shortest = where(length < shortest, positions(i), found), where(length < shortest, length, shortest)
        newest = first_place(shortest, found, least(shortest))
        parents[newest] = parent = int(source[newest])
        lengths[newest] = max(distances[parent, newest], floors[parent], floors[newest])
        reach[newest], waiting[newest] = math.inf, 0.0
    return parents, lengths


@kernel
def _longest_unblocked(distances: Floats, longest: float, gabriel: bool) -> float:
    """Test each point's longest open pair. A point that blocks that pair closes most of the others as well."""
    n, width = distances.shape
    open_pairs = empty(width)
    for a in range(1, n):
        for i in range(0, a, WIDTH):
            store(where(positions(i) < a, load(distances, a, i), 0.0), open_pairs, i)
        blocker = a
        while blocker >= 0:
            lengths, found = full(0.0), full(0.0)
            for i in range(0, a, WIDTH):
                length = load(open_pairs, i)
                blocked = _blocks(full(distances[a, blocker]), load(distances, blocker, i), length, gabriel)
                length = where(blocked, 0.0, length)
                store(length, open_pairs, i)
                found, lengths = where(lengths < length, positions(i), found), maximum(length, lengths)
            if greatest(lengths) <= longest:
                break
            b = first_place(lengths, found, greatest(lengths))
            blocker = _nearest_blocker(distances, a, b, gabriel)
            longest, open_pairs[b] = distances[a, b] if blocker < 0 else longest, 0.0
    return longest


@inline
def _nearest_blocker(distances: Floats, a: int, b: int, gabriel: bool) -> int:
    nearest, found = full(math.inf), full(-1.0)
    for i in range(0, len(distances), WIDTH):
        to_a = load(distances, a, i)
        blocks = _blocks(to_a, load(distances, b, i), full(distances[a, b]), gabriel)
        better = blocks & (to_a < nearest) & (positions(i) < len(distances))
        nearest, found = where(better, to_a, nearest), where(better, positions(i), found)
    return first_place(nearest, found, least(nearest))


@inline
def _blocks(to_a: Lanes, to_b: Lanes, length: Lanes, gabriel: bool) -> Mask:
    """Whether a point is inside the lune of an edge; for Gabriel's graph, also in the closed ball across it."""
    in_lune = maximum(to_a, to_b) < length * (1 - _TIE)
    return in_lune & (to_a * to_a + to_b * to_b <= length * length * (1 + _TIE if gabriel else 2.0))
