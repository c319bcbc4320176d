"""Indices of how mixed the clusters are around each point, as single-cell studies use them."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import Sharing
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
from cvicube.geometry.strips import Strip, in_parts
from cvicube.indices.base import internal
from cvicube.jit import kernel
from cvicube.jit.arrays import empty, zeros
from cvicube.jit.lanes import WIDTH, full, load, store, where


@internal(greater_is_better=False, needs="distances", rule="knee", cost="neighbours")
def lisi(p: Partition, perplexity: Annotated[float, Ge(1), Le(300)] = 30) -> float:
    """The mean effective number of clusters near a point: the local inverse Simpson index (Korsunsky et al., 2019)."""
    return p.total(p.shared(lisi_by_point, perplexity)) / p.n


@internal(greater_is_better=True, needs="distances", rule="knee", cost="neighbours")
def neighbourhood_purity(p: Partition, neighbours: Annotated[int, Ge(1), Le(1_000)] = 50) -> float:
    """The mean share of a ball around a point that its own cluster holds, as in bluster (Amezquita et al., 2020)."""
    return p.shared(purity_by_point, neighbours).mean()


def lisi_by_point(p: Partition, perplexity: float) -> Floats:
    """As in the authors' code, weights fall exponentially with distance over 3 x perplexity points, less the point."""
    _require_more_than(p, perplexity + 1, f"{perplexity=:g}")
    rows, distances = p.neighbours(int(3 * perplexity) - 1)
    owner = p.points if p.measured_labels is p.labels else Sharing()  # all points' weights serve every partition
    weights = owner.shared((lisi, perplexity), lambda: _weights(distances.copy(), math.log(perplexity)))
    return _inverse_simpson(weights, p.labels[rows], p.k)


def purity_by_point(p: Partition, neighbours: int) -> Floats:
    """The radius is the median distance to the last neighbour. A point weighs 1 over the size of its cluster."""
    _require_more_than(p, neighbours, f"{neighbours=}")
    radius = float(np.median(p.points.neighbours(neighbours).distances[:, -1])) * (1 + 1e-9)
    labels, weights = np.r_[p.labels, np.zeros(WIDTH)], 1 / p.sizes[p.labels]

    def one_part(strips: Iterator[Strip]) -> Floats:
        return np.concatenate([_purity(*strip, labels, weights, radius)[: len(strip.rows)] for strip in strips])

    return np.concatenate(in_parts(p.points, one_part))


def _require_more_than(p: Partition, least: float, setting: str) -> None:
    if p.n <= least:
        raise Undefined(f"{setting} needs more than {least:g} points, and there are {p.n}", Status.TOO_FEW_POINTS)


@kernel
def _weights(distances: Floats, entropy: float) -> Floats:
    """Return weights exp(-rate x distance) that sum to 1 and have this entropy, by Newton's steps within a bracket."""
    n, count = distances.shape
    weights = empty(n, count)
    for i in range(n):
        span = distances[i, count - 1] - distances[i, 0] or 1.0
        rate, low, high, summed = 4.0, 0.0, math.inf, 1.0
        for _ in range(60):
            summed = first = second = 0.0
            for m in range(count):
                beyond = (distances[i, m] - distances[i, 0]) / span
                weights[i, m] = weight = math.exp(-rate * beyond)
                summed, first, second = summed + weight, first + weight * beyond, second + weight * beyond * beyond
            excess = math.log(summed) + rate * first / summed - entropy
            if abs(excess) < 1e-9:
                break
            low, high = (rate, high) if excess > 0 else (low, rate)
            step = rate + excess / (rate * (second / summed - (first / summed) ** 2))
            rate = step if low < step < min(high, 4 * rate) else min((low + high) / 2, 4 * rate)
        for m in range(count):
            weights[i, m] /= summed
    return weights


@kernel
def _inverse_simpson(weights: Floats, labels: Ints, k: int) -> Floats:
    n, count = weights.shape
    values, shares = empty(n), zeros(k)
    for i in range(n):
        for m in range(count):
            shares[labels[i, m]] += weights[i, m]
        simpson = 0.0
        for m in range(count):
            simpson, shares[labels[i, m]] = simpson + shares[labels[i, m]] ** 2, 0.0
        values[i] = 1 / simpson
    return values


@kernel
def _purity(strip: Floats, column: int, rows: Ints, labels: Floats, weights: Floats, radius: float) -> Floats:
    purity = empty(len(rows) + WIDTH)
    for i in range(0, len(rows), WIDTH):
        own, every = full(0.0), full(0.0)
        for j in range(len(strip)):
            weight = where(load(strip, j, column + i) <= radius, weights[j], 0.0)
            own, every = own + where(load(labels, rows[i]) == labels[j], weight, 0.0), every + weight
        store(own / every, purity, i)
    return purity
