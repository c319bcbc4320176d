"""Statistics of the order of distances, which hold every pair in memory."""

from typing import NamedTuple

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.status import Status, Undefined
from cvicube.geometry.partition import Partition
from cvicube.geometry.strips import strips
from cvicube.jit import in_parallel, kernel
from cvicube.jit.arrays import integers

MAX_RANKED_POINTS = 20_000  # 1.6 GB of pairs


class Ranks(NamedTuple):
    """Of the comparisons of a pair within a cluster with a pair across two, ties are in neither count."""

    concordant: int  # the pair within is the closer
    discordant: int
    excess: float  # the sum of the distances within clusters, less that of as many smallest distances
    shortfall: float  # the sum of as many largest distances, less that of those within clusters


def check_rankable(p: Partition) -> None:
    if p.n > MAX_RANKED_POINTS:
        message = f"it sorts all pairs in memory, so takes at most {MAX_RANKED_POINTS:,} points, not {p.n:,}"
        raise Undefined(message, Status.SKIPPED)


def rank_pairs(p: Partition) -> Ranks:
    check_rankable(p)
    distances, (within, _) = np.empty(sum(p.pair_counts)), p.pair_counts
    ends = np.array([0, within])
    for strip in strips(p.points):
        _split(*strip, p.labels, distances, ends)
    in_parallel(np.ndarray.sort, (distances[:within], distances[within:]), worthwhile=p.n > 1_000)
    return Ranks(*_compare(distances[:within], distances[within:]))


def concordance(x: Floats, y: Floats) -> tuple[int, int]:
    """Count the pairs of entries that x and y order alike, and those they order oppositely. Ties are in neither."""
    order = np.argsort(x)
    levels, ranks = np.unique(y, return_inverse=True)
    return _count_orders(np.asarray(x, np.float64)[order], ranks[order], len(levels))


def goodman_kruskal(concordant: int, discordant: int) -> float:
    return (concordant - discordant) / (concordant + discordant)


@kernel
def _split(strip: Floats, column: int, rows: Ints, labels: Ints, distances: Floats, ends: Ints) -> None:
    start, stop, within, across = rows[0], rows[0] + len(rows), ends[0], ends[1]
    for j in range(stop):
        for i in range(max(start, j + 1), stop):
            together = labels[i] == labels[j]
            distances[within if together else across] = strip[j, column + i - start]
            within, across = within + together, across + 1 - together
    ends[0], ends[1] = within, across


@kernel
def _compare(within: Floats, across: Floats) -> tuple[int, int, float, float]:
    concordant = discordant = below = not_above = 0
    for distance in within:
        while below < len(across) and across[below] < distance:
            below += 1
        not_above = max(below, not_above)
        while not_above < len(across) and across[not_above] == distance:
            not_above += 1
        concordant, discordant = concordant + len(across) - not_above, discordant + below
    # Swapping the longest pairs within for the shortest across, while that gains, gives the least sum; and likewise.
    excess = shortfall = 0.0
    for i in range(min(len(within), len(across))):
        excess += max(within[len(within) - 1 - i] - across[i], 0.0)
        shortfall += max(across[len(across) - 1 - i] - within[i], 0.0)
    return concordant, discordant, excess, shortfall


@kernel
def _count_orders(x: Floats, ranks: Ints, levels: int) -> tuple[int, int]:
    """`x` ascends. A Fenwick tree counts the ranks of the entries that have a smaller x."""
    tree, at_level = integers(levels + 1), integers(levels)
    concordant = discordant = added = 0
    for i in range(len(x)):
        while x[added] < x[i]:
            at_level[ranks[added]] += 1
            node = ranks[added] + 1
            while node <= levels:
                tree[node] += 1
                node += node & -node
            added += 1
        lower, node = 0, ranks[i]
        while node > 0:
            lower += tree[node]
            node -= node & -node
        concordant, discordant = concordant + lower, discordant + added - lower - at_level[ranks[i]]
    return concordant, discordant
