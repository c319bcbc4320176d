"""Monte Carlo p-values, and the statistic of the random graph hypothesis."""

from typing import Literal

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.status import Undefined
from cvicube.jit import kernel
from cvicube.jit.arrays import integers

Tail = Literal["less", "greater", "two-sided"]


def p_value(observed: float, draws: Floats, tail: Tail) -> float:
    """Return (1 + the draws at least as extreme) / (1 + the draws); for two sides, twice the lesser of the two."""
    rounding = 1e-12 * abs(observed)  # a tie counts as extreme, even one that was summed in another order
    below, above = int(np.sum(draws <= observed + rounding)), int(np.sum(draws >= observed - rounding))
    extreme = {"less": 1 + below, "greater": 1 + above, "two-sided": 2 * (1 + min(below, above))}[tail]
    return min(1.0, extreme / (1 + len(draws)))


def cophenetic_gamma(ranks: Floats, linkage: Floats) -> float:
    """Return Goodman and Kruskal's gamma between the pairs' ranks and the levels at which a tree joins them.

    `ranks` is a condensed matrix of the numbers 1, 2, ... without ties, and `linkage` is in SciPy's form.
    """
    from scipy.cluster.hierarchy import cophenet

    levelled = linkage.copy()
    levelled[:, 2] = np.unique(linkage[:, 2], return_inverse=True)[1]
    levels = np.empty(len(ranks), np.int64)
    levels[ranks.astype(np.int64) - 1] = cophenet(levelled)
    concordant, discordant = _rises_and_falls(levels, len(linkage))
    if not concordant + discordant:
        raise Undefined("the tree joins all the points at one level")
    return (concordant - discordant) / (concordant + discordant)


@kernel
def _rises_and_falls(levels: Ints, count: int) -> tuple[int, int]:
    """Count the earlier entries that are lower than a later one, and those that are higher, with a Fenwick tree."""
    tree, seen, rises, falls = integers(count + 1), integers(count), 0, 0
    for earlier, level in enumerate(levels):
        lower, node = 0, level
        while node > 0:
            lower += tree[node]
            node -= node & -node
        rises, falls = rises + lower, falls + earlier - lower - seen[level]
        seen[level] += 1
        node = level + 1
        while node <= count:
            tree[node] += 1
            node += node & -node
    return rises, falls
