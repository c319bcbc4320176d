"""Communities of the neighbour graph, by the Leiden algorithm."""

import math
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Gt

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.kmeans import Count
from cvicube.algorithms.knn_graph import each_view
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.geometry import Points, Views, encode
from cvicube.geometry.points import nothing_to_cluster
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.random import shuffle

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_NEIGHBOURS = 14  # scanpy's 15 counts the point itself
Graph = tuple[Ints, Ints, Floats]  # compressed sparse rows: where each node's edges start, their ends, their weights


def leiden(
    views: Views,
    k: None,
    seeds: Seeds,
    resolution: Annotated[float, Gt(0)] = 1.0,
    neighbours: Count | None = None,
    iterations: Count = 2,
) -> Fit:
    """Communities of the neighbour graph with high modularity (Traag, Waltman and van Eck, 2019). A higher
    `resolution` gives more of them.

    Unless `neighbours` is given, the graph is the one that came with the points, or else that of 14 neighbours.
    """
    labels = []
    for points, seed in zip(each_view(views), seeds, strict=True):
        given = neighbours is None and points.graph is not None
        graph = points.graph if given else fuzzy_graph(points, neighbours or _NEIGHBOURS)
        labels.append(communities(graph, resolution, seed, iterations))
    return Fit(np.stack(labels))


def fuzzy_graph(points: Points, neighbours: int) -> "csr_array":
    """Return UMAP's weights between neighbours (McInnes, Healy and Melville, 2018), which scanpy also clusters."""
    from scipy.sparse import csr_array

    def weigh() -> csr_array:
        if points.n < 2 or points.identical:
            raise nothing_to_cluster()
        rows, distances = points.neighbours(neighbours)
        weights, starts = _fuzzy_weights(distances.copy()), np.arange(points.n + 1) * rows.shape[1]
        directed = csr_array((weights.ravel(), rows.flatten(), starts), shape=(points.n, points.n))
        return directed + directed.T - directed * directed.T

    return points.shared((fuzzy_graph, neighbours), weigh)


def communities(graph: "csr_array", resolution: float, seed: int, iterations: int = 2) -> Ints:
    """Return labels for the nodes of a symmetric graph with non-negative weights. Each community is connected."""
    edges = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data.astype(np.float64)
    n = len(edges[0]) - 1
    degrees = np.bincount(edges[1], edges[2], n).astype(np.float64)
    penalty = resolution / (degrees.sum() or 1.0)  # times two degrees, it is the weight that chance puts between them
    labels = np.arange(n)
    for iteration in range(iterations):
        labels = _improved(edges, degrees, labels, penalty, np.uint64((int(seed) + iteration) % 2**64))
    return labels


def _improved(graph: Graph, degrees: Floats, labels: Ints, penalty: float, seed: np.uint64) -> Ints:
    """Move nodes, split each community into well-connected parts, and go on with those parts as the nodes."""
    node_of_point = np.arange(len(labels))
    while True:
        order = _shuffled(len(labels), seed)
        _move_nodes(*graph, degrees, penalty, order, labels)
        parts = encode(_refine(*graph, degrees, penalty, order, labels))
        count = int(parts.max()) + 1
        if count == len(labels):
            return encode(_connected(*graph[:2], labels)[node_of_point])
        label_of_part = np.empty(count, np.int64)
        label_of_part[parts] = labels
        starts, ends, weights = _aggregate(*graph, parts, count)
        graph = starts, ends[: starts[-1]], weights[: starts[-1]]
        degrees = np.bincount(parts, degrees).astype(np.float64)
        labels, node_of_point = encode(label_of_part), parts[node_of_point]


@kernel
def _shuffled(n: int, seed: np.uint64) -> Ints:
    order = integers(n)
    for node in range(n):
        order[node] = node
    shuffle(order, n, seed, n << 32)
    return order


@inline
def _add_link(group: int, weight: float, links: Floats, linked: Ints, count: int) -> int:
    """Add to the weight towards a group, list the group if it is new, and return how many are listed."""
    linked[count] = group
    count += links[group] == 0.0 and weight > 0.0
    links[group] += weight
    return count


@kernel
def _move_nodes(
    starts: Ints, ends: Ints, weights: Floats, degrees: Floats, penalty: float, order: Ints, labels: Ints
) -> None:
    """Move each node to the community where it adds most modularity, and look again at the neighbours it leaves."""
    n = len(labels)
    volumes, sizes, links, linked = zeros(n), integers(n), zeros(n), integers(n + 1)
    queue, settled, unused, spare = integers(n), integers(n), integers(n), 0
    for node in range(n):
        volumes[labels[node]] += degrees[node]
        sizes[labels[node]] += 1
        queue[node] = order[node]
    for label in range(n):
        unused[spare] = label
        spare += sizes[label] == 0
    head, waiting = 0, n
    while waiting:
        node, head, waiting = queue[head], (head + 1) % n, waiting - 1
        own, count, settled[node] = labels[node], 0, 1
        for e in range(starts[node], starts[node + 1]):
            count = _add_link(labels[ends[e]], weights[e] if ends[e] != node else 0.0, links, linked, count)
        volumes[own] -= degrees[node]
        sizes[own] -= 1
        # The margin keeps rounding noise from moving a node to and fro.
        best, most = own, links[own] - penalty * degrees[node] * volumes[own] + 1e-10 * degrees[node]
        for place in range(count):
            label = linked[place]
            gain, links[label] = links[label] - penalty * degrees[node] * volumes[label], 0.0
            if gain > most:
                best, most = label, gain
        if most < 0.0 and sizes[own]:
            spare -= 1
            best = unused[spare]
        labels[node] = best
        volumes[best] += degrees[node]
        sizes[best] += 1
        if best != own:
            unused[spare] = own
            spare += sizes[own] == 0
            for e in range(starts[node], starts[node + 1]):
                if settled[ends[e]] and labels[ends[e]] != best:
                    queue[(head + waiting) % n], settled[ends[e]], waiting = ends[e], 0, waiting + 1


@kernel
def _refine(
    starts: Ints, ends: Ints, weights: Floats, degrees: Floats, penalty: float, order: Ints, labels: Ints
) -> Ints:
    """Start from single nodes, and join each to the best part of its community, if both are well connected to it."""
    n = len(labels)
    parts, joined, links, linked = integers(n), integers(n), zeros(n), integers(n + 1)
    wholes, volumes, outward = zeros(n), zeros(n), zeros(n)  # outward: from a part to the rest of its community
    for node in range(n):
        parts[node], volumes[node] = node, degrees[node]
        wholes[labels[node]] += degrees[node]
        for e in range(starts[node], starts[node + 1]):
            outward[node] += weights[e] if labels[ends[e]] == labels[node] and ends[e] != node else 0.0
    for node in order:
        whole = wholes[labels[node]]
        if joined[node] or outward[node] < penalty * degrees[node] * (whole - degrees[node]):
            continue
        best, most, shared, count = node, 0.0, 0.0, 0
        for e in range(starts[node], starts[node + 1]):
            inside = labels[ends[e]] == labels[node] and ends[e] != node
            count = _add_link(parts[ends[e]], weights[e] if inside else 0.0, links, linked, count)
        for place in range(count):
            part = linked[place]
            gain = links[part] - penalty * degrees[node] * volumes[part]
            if gain > most and outward[part] >= penalty * volumes[part] * (whole - volumes[part]):
                best, most, shared = part, gain, links[part]
            links[part] = 0.0
        if best != node:
            parts[node], joined[best] = best, 1
            volumes[best] += degrees[node]
            outward[best] += outward[node] - 2 * shared
    return parts


@kernel
def _aggregate(starts: Ints, ends: Ints, weights: Floats, parts: Ints, count: int) -> Graph:
    """Return the graph between parts. Its arrays of edges are longer than it needs."""
    first, following = integers(count), integers(len(parts))  # each part's nodes, as a linked list, counted from 1
    for node in range(len(parts)):
        following[node], first[parts[node]] = first[parts[node]], node + 1
    new_starts, new_ends, new_weights = integers(count + 1), integers(len(ends) + 1), empty(len(ends))
    links, stop = zeros(count), 0
    for part in range(count):
        node = first[part] - 1
        while node >= 0:
            for e in range(starts[node], starts[node + 1]):
                stop = _add_link(parts[ends[e]], weights[e] if parts[ends[e]] != part else 0.0, links, new_ends, stop)
            node = following[node] - 1
        for e in range(new_starts[part], stop):
            new_weights[e], links[new_ends[e]] = links[new_ends[e]], 0.0
        new_starts[part + 1] = stop
    return new_starts, new_ends, new_weights


@kernel
def _connected(starts: Ints, ends: Ints, labels: Ints) -> Ints:
    """Give each connected piece of a community its own label, which can only raise the modularity."""
    pieces, stack = integers(len(labels)), integers(len(labels))
    for root in range(len(labels)):
        if not pieces[root]:
            pieces[root], stack[0], depth = root + 1, root, 1
            while depth:
                depth -= 1
                node = stack[depth]
                for e in range(starts[node], starts[node + 1]):
                    if not pieces[ends[e]] and labels[ends[e]] == labels[node]:
                        pieces[ends[e]], stack[depth], depth = root + 1, ends[e], depth + 1
    return pieces


@kernel
def _fuzzy_weights(distances: Floats) -> Floats:
    """Weights start at 1 for a point's nearest distinct neighbour, and fall at the rate that makes them sum to
    log2(neighbours + 1)."""
    n, count = distances.shape
    weights, target = empty(n, count), math.log2(count + 1)
    for i in range(n):
        closest, mean = 0.0, 0.0
        for m in range(count):
            closest, mean = closest or distances[i, m], mean + distances[i, m] / count
        rate, steepest = 0.0, 1e3 / (mean or 1.0)
        for _ in range(50):  # the sum is convex in the rate, so Newton's steps from zero never overshoot
            excess, slope = -target, 0.0
            for m in range(count):
                beyond = max(distances[i, m] - closest, 0.0)
                weights[i, m] = math.exp(-rate * beyond)
                excess, slope = excess + weights[i, m], slope + beyond * weights[i, m]
            if excess < 1e-5 or slope == 0.0 or rate == steepest:
                break
            rate = min(rate + excess / slope, steepest)
    return weights
