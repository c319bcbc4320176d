"""How sparse each cluster is inside, and how sparse the space between clusters, by mutual reachability."""

import math

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry.graphs import cluster_distances, spanning_tree
from cvicube.geometry.partition import Partition
from cvicube.geometry.strips import strips
from cvicube.jit import kernel
from cvicube.jit.arrays import zeros
from cvicube.jit.lanes import WIDTH, full, load, maximum, minimum, padded, store, where


def sparseness_and_separation(p: Partition) -> tuple[Floats, Floats]:
    """For each cluster, its tree's longest inner edge, and the least reach from its inner points to another's.

    Leaves are not inner, unless a tree has nothing else. A cluster of one point takes no part. As in the authors' code,
    lengths are squared distances, and of equally long edges a tree takes the first that it meets from the first row.
    """
    power = 1 if p.points.metric == "sqeuclidean" else 2  # it is applied last, as it keeps the order of lengths
    order, sparseness, floors = power * p.points.d, np.zeros(p.k), np.full(p.n + WIDTH, math.inf)
    for c, (rows, distances) in enumerate(zip(p.members, cluster_distances(p), strict=True)):
        if len(rows) > 1:
            cores = _core_distances(distances, order)
            _raise_to_cores(distances, cores)
            parents, lengths = spanning_tree(distances, cores)  # the first point is the root, and has no edge
            inner = np.bincount(np.append(parents[1:], np.arange(1, len(rows)))) > 1
            inner_edges = inner[1:] & inner[parents[1:]]
            sparseness[c] = lengths[1:][inner_edges].max() if inner_edges.any() else lengths.max()
            floors[rows] = np.where(inner | ~inner.any(), cores[: len(rows)], math.inf)
    separation = np.full(p.k, math.inf)
    for strip in strips(p.points):
        _separate(*strip, p.labels, floors, separation)
    return sparseness**power, separation**power


@kernel
def _raise_to_cores(distances: Floats, cores: Floats) -> None:
    for j in range(len(distances)):
        for i in range(0, len(distances), WIDTH):
            store(maximum(maximum(load(distances, j, i), load(cores, i)), cores[j]), distances, j, i)


@kernel
def _core_distances(distances: Floats, d: int) -> Floats:
    """The power mean, of order -d, of each point's distances to the rest. Duplicates add nothing to its sum."""
    n = len(distances)
    cores, found = zeros(padded(n)), zeros(2, WIDTH)
    for i in range(0, n, WIDTH):
        closest, sums = full(math.inf), full(0.0)
        for j in range(n):
            closest = minimum(where(load(distances, j, i) == 0.0, math.inf, load(distances, j, i)), closest)
        for j in range(n):
            ratio = where(load(distances, j, i) == 0.0, 0.0, closest / load(distances, j, i))  # at most 1
            powered, rest = full(1.0), d
            while rest:
                powered = powered * ratio if rest & 1 else powered
                ratio, rest = where(ratio < 1e-30, 0.0, ratio * ratio), rest >> 1
            sums += powered
        store(closest, found, 0, 0)
        store(sums, found, 1, 0)
        for lane in range(min(WIDTH, n - i)):
            cores[i + lane] = found[0, lane] * (found[1, lane] / (n - 1)) ** (-1 / d) if found[1, lane] else 0.0
    return cores


@kernel
def _separate(strip: Floats, column: int, rows: Ints, labels: Ints, floors: Floats, least: Floats) -> None:
    start, stop, own, found = rows[0], rows[0] + len(rows), zeros(WIDTH), zeros(WIDTH)
    for i in range(start, stop, WIDTH):
        for lane in range(min(WIDTH, stop - i)):
            own[lane] = labels[i + lane]
        closest = full(math.inf)
        for j in range(len(strip)):
            reach = maximum(load(strip, j, column + i - start), floors[j])
            closest = minimum(where(load(own, 0) == labels[j], math.inf, reach), closest)
        store(maximum(closest, load(floors, i)), found, 0)
        for lane in range(min(WIDTH, stop - i)):
            least[labels[i + lane]] = min(least[labels[i + lane]], found[lane])
