"""Indices of how well the distances agree with the partition, in size or in order."""

import math

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
from cvicube.geometry.ranks import goodman_kruskal, rank_pairs
from cvicube.indices.base import internal


@internal(greater_is_better=True, rule="knee", cost="pairs")
def modified_hubert(p: Partition) -> float:
    """The mean over pairs of their distance times that of their centroids (Hubert and Arabie, 1985)."""
    return (p.centroid_distances * p.pairs.sums).sum() / (p.n * (p.n - 1))


@internal(greater_is_better=True, rule="knee", cost="pairs")
def modified_hubert_normalized(p: Partition) -> float:
    """The correlation, over pairs, of their distance with that of their centroids (Hubert and Arabie, 1985)."""
    return _correlation(p, p.centroid_distances)


@internal(greater_is_better=True, needs="distances")
def point_biserial(p: Partition) -> float:
    """The correlation, over pairs, of their distance with being in different clusters (Milligan, 1981)."""
    return _correlation(p, 1 - np.eye(len(p.pairs.sums)))


@internal(greater_is_better=False, needs="distances", rule="knee")
def mcclain_rao(p: Partition) -> float:
    """The mean distance within clusters over the mean distance across them (McClain and Rao, 1975)."""
    (within, across), (pairs_within, pairs_across) = p.pair_sums, p.pair_counts
    return (within / pairs_within) / (across / pairs_across)


@internal(greater_is_better=False, needs="distances", cost="ranks")
def c_index(p: Partition) -> float:
    """Where the summed distance within clusters lies between its least (0) and most (1) (Hubert and Levin, 1976)."""
    ranks = p.shared(rank_pairs)
    return ranks.excess / (ranks.excess + ranks.shortfall)


@internal(greater_is_better=True, needs="distances", cost="ranks")
def gamma(p: Partition) -> float:
    """Goodman and Kruskal's gamma between distance and being in different clusters (Baker and Hubert, 1975)."""
    ranks = p.shared(rank_pairs)
    return goodman_kruskal(ranks.concordant, ranks.discordant)


@internal(greater_is_better=False, needs="distances", cost="ranks")
def g_plus(p: Partition) -> float:
    """The share of all pairs of pairs in which one across clusters is closer than one within (Rohlf, 1974)."""
    return p.shared(rank_pairs).discordant / math.comb(sum(p.pair_counts), 2)


@internal(greater_is_better=True, needs="distances", cost="ranks")
def tau(p: Partition) -> float:
    """Kendall's tau between distance and being in different clusters, allowing for the latter's ties (Rohlf, 1974)."""
    ranks, (within, across) = p.shared(rank_pairs), p.pair_counts
    return (ranks.concordant - ranks.discordant) / math.sqrt(within * across * math.comb(within + across, 2))


def _correlation(p: Partition, table: Floats) -> float:
    """Pearson's, over pairs of points, between their distance and the entry of `table` for their two clusters."""
    pairs, counts = p.n * (p.n - 1), p.sizes * p.sizes[:, None] - np.diag(p.sizes)
    deviations = table - np.vdot(table, counts) / pairs
    squares = float(p.total(p.pairs.squares))
    scatter = squares - pairs * (2 * sum(p.pair_sums) / pairs) ** 2
    if scatter <= 1e-13 * squares:
        raise Undefined("all distances are equal", Status.ZERO_DISTANCE)
    return np.vdot(deviations, p.pairs.sums) / math.sqrt(scatter) / math.sqrt(np.vdot(deviations**2, counts))
