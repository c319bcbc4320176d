"""From the tests of pairs and of single clusters to a verdict on each cluster."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cvicube.algorithms import algorithm
from cvicube.analysis.structure import LEVEL, verdict
from cvicube.analysis.structure.merging import Finding, Group, Merger, Pair, Rule
from cvicube.core.arrays import Bools, Floats, Ints
from cvicube.core.seeds import rng_for
from cvicube.execution.spreading import spread
from cvicube.geometry import Partition, Points, Splits

if TYPE_CHECKING:
    from distributed import Client

HOLDS, MERGE, SPLIT, OUTLIERS, TOO_SMALL = "holds", "merge with", "split", "outliers", "too small to tell"

_ISOLATED = 2.0  # times the other points' usual distance to their neighbours
_STRANGERS, _LOOSE = 0.25, 0.1  # a scattered cluster's share of neighbours in other clusters, and its silhouette
_SPLIT_ROWS, _PIECES = 1_000, 5


class Case(NamedTuple):
    """What was found about one cluster."""

    verdict: str
    joins: int  # the largest cluster of its group, which may be itself
    nearest: int  # -1 if there is no other to compare it with
    separation: float
    finding: Finding | None
    splits: bool


def least_size(n: int) -> float:
    """Return the size below which a cluster among so many points is too small to test."""
    return float(np.clip(n / 10, 3, 5))


def judge(merger: Merger, silhouettes: Floats, client: "Client | None") -> list[Case]:
    """Return the case of each cluster, given their mean silhouettes."""
    whole, rule = merger.whole, Rule()
    is_small = whole.sizes < least_size(whole.n)
    is_outliers = scattered(merger, is_small, silhouettes)
    tested = np.flatnonzero(~is_small & ~is_outliers).tolist()
    groups, joined = merger.merged(tested, rule)
    parts = [whole.points.subset(_some(whole.members[cluster])) for cluster in tested]
    splits = dict(
        zip(tested, spread(partial(hides_split, LEVEL / max(len(tested), 1)), parts, client, "clusters"), strict=True)
    )

    cases = []
    for cluster in range(whole.k):
        group = next((group for group in groups if cluster in group), (cluster,))
        pair = _deciding_pair(merger, cluster, group, groups, joined)
        nearest, separation, finding = -1, np.nan, pair and pair.finding(rule)
        if pair and finding:
            others = next(side for side in pair.groups if cluster not in side)
            (nearest,) = merger.closest((cluster,), [(other,) for other in others])
            separation = merger.pair((cluster,), (nearest,)).separation
            if is_outliers[cluster]:
                finding = Finding(True, "isolated points")
            elif is_small[cluster] and not finding.is_distinct:
                group = others
        hides = splits.get(cluster, False)
        if cluster in tested:
            word = MERGE if len(group) > 1 else SPLIT if hides else HOLDS
        else:
            word = OUTLIERS if is_outliers[cluster] else TOO_SMALL
        cases.append(Case(word, max(group, key=lambda one: whole.sizes[one]), nearest, separation, finding, hides))
    return cases


def scattered(merger: Merger, is_small: Bools, silhouettes: Floats) -> Bools:
    """Return which clusters are outliers: their points lie far from any neighbours, and are few or hardly a group."""
    sample, (rows, distances) = merger.sample, merger.neighbours
    if sample.k == 1:
        return np.zeros(1, bool)
    reach, inside = distances[:, -1], (sample.labels == cluster for cluster in range(sample.k))
    isolated = np.array([np.median(reach[its]) > _ISOLATED * np.median(reach[~its]) for its in inside])
    strangers = sample.cluster_means((sample.labels[rows] != sample.labels[:, None]).mean(axis=1))
    return isolated & (is_small | ((strangers > _STRANGERS) & (silhouettes < _LOOSE)))


def hides_split(level: float, points: Points) -> bool:
    """Whether the verdict finds several populations, and a cut into pieces leaves groups that would not be merged."""
    least = max(5, points.n // 50)
    if points.n < 2 * least or verdict(points).pvalue > level:
        return False
    views = Splits(points.embedded(), 0).whole
    for name, k in ("kmeans", min(_PIECES, points.n // least)), ("genie", 2):
        pieces = Partition(points, algorithm(name).fit(views, k).labels[0])
        large = np.flatnonzero(pieces.sizes >= least).tolist()
        if len(Merger(pieces, np.arange(points.n)).merged(large, Rule(level=level))[0]) > 1:
            return True
    return False


def _deciding_pair(merger: Merger, cluster: int, group: Group, groups: list[Group], joined: list[Pair]) -> Pair | None:
    """Return the pair at which the cluster was first merged or, if it never was, its pair with the closest group."""
    if len(group) > 1:
        return next(pair for pair in joined if (cluster,) in pair.groups)
    others = [other for other in groups if other != group]
    return merger.pair(group, merger.closest(group, others)) if others else None


def _some(rows: Ints) -> Ints:
    return np.sort(rng_for("split").permutation(rows)[:_SPLIT_ROWS])
