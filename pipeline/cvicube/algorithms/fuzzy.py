"""Fuzzy c-means."""

import math
from typing import Annotated

from annotated_types import Gt

from cvicube.algorithms.fit import Fit
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.geometry import Views
from cvicube.geometry.memberships import put_in_label_order
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import (
    WIDTH,
    absolute,
    full,
    greatest,
    load,
    maximum,
    minimum,
    positions,
    power,
    store,
    where,
)
from cvicube.jit.seeding import spread_centres
from cvicube.jit.steps import assign, number_by_appearance, squared_distances_to_two, sum_of_products, sum_of_row

_MAX_ITERATIONS = 10_000
_COLLAPSED = "the memberships collapsed to 1/k, so the labels mean little; try a b nearer 1, or fewer features"


def fuzzy_cmeans(
    views: Views, k: int, seeds: Seeds, b: Annotated[float, Gt(1)] = 2.0, tolerance: Annotated[float, Gt(0)] = 1e-3
) -> Fit:
    """Fuzzy c-means with fuzzifier b, from k-means++ centres, until no membership moves by `tolerance`."""
    labels, padded = _fuzzy_cmeans(views.columns, views.n, k, seeds, b, tolerance)
    put_in_label_order(padded, labels)
    memberships = padded[:, :, : views.n]
    collapsed = k > 1 and views.count == 1 and memberships.max() < 1 / k + 0.02
    return Fit(labels, memberships=memberships, note=_COLLAPSED if collapsed else None)


@kernel
def _fuzzy_cmeans(columns: Floats, n: int, k: int, seeds: Seeds, b: float, tolerance: float) -> tuple[Ints, Floats]:
    count, d, width = columns.shape
    labels, memberships = integers(count, n), zeros(count, k, width)
    centres, weights, scratch, names = empty(k, d), zeros(k, width), empty(3, width), integers(k)
    for v in range(count):
        points = columns[v]
        spread_centres(points, n, seeds[v], 0, centres, scratch)
        for _ in range(_MAX_ITERATIONS):
            if _update_memberships(points, n, centres, b, memberships[v], weights) < tolerance:
                break
            for c in range(k):
                weight = sum_of_row(weights, c)
                if weight > 1e-300:
                    share = 1 / weight
                    for j in range(d):
                        centres[c, j] = sum_of_products(weights, c, points, j) * share
        assign(points, centres, scratch[0])
        number_by_appearance(scratch[0], labels[v], names)
    return labels, memberships


@inline
def _update_memberships(
    columns: Floats, n: int, centres: Floats, b: float, memberships: Floats, weights: Floats
) -> float:
    """Set the memberships, and `weights` to their bth power. Return the greatest change."""
    k = len(centres)
    for i in range(0, n, WIDTH):
        closest = full(math.inf)
        for c in range(0, k, 2):
            after = min(c + 1, k - 1)
            first, second = squared_distances_to_two(columns, i, centres, c, after)
            first, second = maximum(first, 1e-290), maximum(second, 1e-290)
            store(first, weights, c, i)
            store(second, weights, after, i)
            closest = minimum(minimum(first, second), closest)
        for c in range(k):
            # Relative to the nearest centre, no power can overflow, however near 1 b is.
            closeness = closest / load(weights, c, i)
            store(closeness if b == 2 else power(closeness, 1 / (b - 1)), weights, c, i)
    moved = full(0.0)
    for i in range(0, n, WIDTH):
        summed = full(0.0)
        for c in range(k):
            summed += load(weights, c, i)
        share = where(positions(i) < n, 1.0 / summed, 0.0)
        for c in range(k):
            membership = load(weights, c, i) * share
            moved = maximum(absolute(membership - load(memberships, c, i)), moved)
            store(membership, memberships, c, i)
            store(membership * membership if b == 2 else power(membership, b), weights, c, i)
    return greatest(moved)
