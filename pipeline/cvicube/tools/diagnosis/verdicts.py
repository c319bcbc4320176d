"""From the tests of pairs to a verdict on each cluster."""

from typing import NamedTuple

import numpy as np

from cvicube.analysis.structure.merging import Finding, Group, Merger, Pair, Rule
from cvicube.core.arrays import Bools, Floats

HOLDS, MERGE, SPLIT, OUTLIERS, TOO_SMALL = "holds", "merge with", "split", "outliers", "too small to tell"

_ISOLATED = 2.0  # times the other points' usual distance to their neighbours
_STRANGERS, _LOOSE = 0.25, 0.1  # a scattered cluster's share of neighbours in other clusters, and its silhouette


class Case(NamedTuple):
    """What was found about one cluster."""

    verdict: str
    joins: int  # the largest cluster of its group, which may be itself
    nearest: int = -1  # if there is another to compare it with
    separation: float = np.nan
    finding: Finding = Finding(True, "")
    splits: bool = False

    @property
    def is_tested(self) -> bool:
        return self.verdict not in (OUTLIERS, TOO_SMALL)

    def with_split(self) -> "Case":
        return self._replace(verdict=SPLIT if self.verdict == HOLDS else self.verdict, splits=True)


def least_size(n: int) -> float:
    """Return the size below which a cluster among so many points is too small to test."""
    return float(np.clip(n / 10, 3, 5))


def judge(merger: Merger, silhouettes: Floats, rule: Rule) -> list[Case]:
    """Return the case of each cluster. Outliers and small clusters sit out the merging, so that they bridge no gap."""
    sizes = merger.whole.sizes
    is_small = sizes < least_size(merger.whole.n)
    is_outliers = _outliers(merger, is_small, silhouettes)
    groups, joined = merger.merged(np.flatnonzero(~is_small & ~is_outliers).tolist(), rule)

    def case(cluster: int) -> Case:
        group = next((group for group in groups if cluster in group), (cluster,))
        tested = MERGE if len(group) > 1 else HOLDS
        verdict = OUTLIERS if is_outliers[cluster] else TOO_SMALL if is_small[cluster] else tested
        if (pair := _deciding_pair(merger, cluster, group, groups, joined)) is None:
            return Case(verdict, cluster)
        others = next(side for side in pair.groups if cluster not in side)
        (nearest,) = merger.closest((cluster,), [(other,) for other in others])
        finding = Finding(True, "isolated points") if verdict == OUTLIERS else pair.finding(rule)
        if verdict == TOO_SMALL and not finding.is_distinct:
            group = others
        largest = max(group, key=lambda one: sizes[one])
        return Case(verdict, largest, nearest, merger.pair((cluster,), (nearest,)).separation, finding)

    return list(map(case, range(len(sizes))))


def _outliers(merger: Merger, is_small: Bools, silhouettes: Floats) -> Bools:
    """Return the clusters whose points lie far from any neighbours, and are few or hardly a group."""
    sample, (rows, distances) = merger.sample, merger.neighbours
    if sample.k == 1:
        return np.zeros(1, bool)
    reach, inside = distances[:, -1], (sample.labels == cluster for cluster in range(sample.k))
    isolated = np.array([np.median(reach[its]) > _ISOLATED * np.median(reach[~its]) for its in inside])
    strangers = sample.cluster_means((sample.labels[rows] != sample.labels[:, None]).mean(axis=1))
    return isolated & (is_small | ((strangers > _STRANGERS) & (silhouettes < _LOOSE)))


def _deciding_pair(merger: Merger, cluster: int, group: Group, groups: list[Group], joined: list[Pair]) -> Pair | None:
    """Return the pair at which the cluster was first merged or, if it never was, its pair with the closest group."""
    if len(group) > 1:
        return next(pair for pair in joined if (cluster,) in pair.groups)
    others = [other for other in groups if other != group]
    return merger.pair(group, merger.closest(group, others)) if others else None
