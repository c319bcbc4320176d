"""Each way to choose k: an index under its own rule, or a statistic that compares several k."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from cvicube.analysis import k_rules
from cvicube.analysis.k_rules import Pick
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
from cvicube.indices import Index
from cvicube.tools.choosing.sweep import Sweep

HEADLINE = "gap_flat"


class Curve(NamedTuple):
    values: pd.Series  # by k
    rule: str  # in words
    pick: Callable[[pd.Series], Pick]  # given the values at the k that may be picked
    errors: pd.Series | None = None


def of_index(index: Index, values: pd.Series) -> Curve:
    greater = index.greater_is_better
    if index.rule == "knee":
        return Curve(values, "knee", lambda part: k_rules.knee(part, greater))
    if index.rule == "threshold":
        return Curve(values, f"last at {k_rules.STRONG}", k_rules.largest_strong)
    # One cluster is always reproduced, and two stable clusters may well be four.
    resamples = index.kind == "relative"
    values = values.where(values.index > resamples)
    return Curve(values, "highest" if greater else "lowest", lambda part: k_rules.optimum(part, greater, resamples))


def gap_flat(sweep: Sweep) -> Curve:
    gaps, errors = sweep.gap_flat
    return Curve(gaps, "clear peak", lambda part: k_rules.clear_peak(part, errors), errors)


def gap(sweep: Sweep) -> Curve:
    gaps, errors = sweep.gap
    return Curve(gaps, "one standard error", lambda part: k_rules.one_standard_error(part, errors[part.index]), errors)


def gap_max(sweep: Sweep) -> Curve:
    gaps, errors = sweep.gap
    return Curve(gaps, "highest", lambda part: k_rules.optimum(part, True), errors)


def hartigan(sweep: Sweep) -> Curve:
    values = k_rules.hartigan(sweep.within, sweep.data.points.n)
    falls = -values.diff()
    return Curve(values, "greatest fall", lambda part: _highest(falls[part.index].dropna()))


def krzanowski_lai(sweep: Sweep) -> Curve:
    return Curve(k_rules.krzanowski_lai(sweep.within, sweep.data.points.d), "highest", _highest)


def duda_hart(sweep: Sweep) -> Curve:
    around = sweep.around
    splits = {k: _split(around[k], around[k + 1]) for k in sweep.ks if k + 1 in around}
    table = pd.DataFrame(splits, ["ratio", "size"], dtype=float).T
    enough = table["ratio"] >= k_rules.duda_hart_limit(table["size"], sweep.data.points.d)
    return Curve(table["ratio"], "first weak split", lambda part: k_rules.first_where(enough[part.index]))


ACROSS_K = {rule.__name__: rule for rule in (gap_flat, gap, gap_max, hartigan, krzanowski_lai, duda_hart)}


def _highest(values: pd.Series) -> Pick:
    if values.empty:
        raise Undefined("it needs both neighbours of some k", Status.TOO_FEW_POINTS)
    return k_rules.optimum(values, True)


def _split(coarse: Partition, fine: Partition) -> tuple[float, int]:
    """Return Je(2) / Je(1) of the cluster that the next k splits, and its size.

    Where partitions are not nested, its halves are the two closest clusters that come mostly from the same one.
    """
    parents = [np.bincount(coarse.labels[rows]).argmax() for rows in fine.members]
    sizes, squares = fine.sizes, fine.centroids.squares
    siblings = [
        (sizes[a] * sizes[b] / (sizes[a] + sizes[b]) * fine.centroid_distances[a, b] ** 2, a, b)
        for a, b in combinations(range(fine.k), 2)
        if parents[a] == parents[b]
    ]
    between, a, b = min(siblings, default=(0.0, 0, 0))
    within = squares[a] + squares[b]
    return within / (within + between) if between else 1.0, sizes[a] + sizes[b]
