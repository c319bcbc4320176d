"""Whether two fitted clusters are distinct, and the merging of those that are not.

Any cloud can be cut into pieces whose means differ, so no test here compares means. A pair is either held against the
best cut of one cloud, or shown to the structure verdict, which sees no labels.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from cvicube.analysis.significance import p_value
from cvicube.analysis.structure.judging import LEVEL, verdict
from cvicube.analysis.structure.statistics import kmeans_labels
from cvicube.analysis.structure.views import principal_scores
from cvicube.core.arrays import Bools, Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.seeds import rng_for
from cvicube.geometry import Partition, Points
from cvicube.models.nulls import rotations

Group = tuple[int, ...]  # of clusters

FLAT = 12**0.5  # the separation of the two halves of a uniform segment
DRAWS, GAP_LEVEL = 99, 0.02
ONE_POPULATION = 0.2  # the p-value of all the points, above which only a rare group can be distinct
_RARE = 0.1  # of the points
_LEAST_SEPARATION = 2.0  # below it the line between the means says nothing, as with two rings
_WHITENED_GAP, _WHITENED_SIDE = 5.0, 10  # the least separation at equal variances, and points on each side
_SAME_MEAN = 1e-24  # a squared distance, among coordinates of at most 1
_MAX_SIDE, _MAX_NULL_AXES, _MAX_AXES = 100, 20, 50


class Rule(NamedTuple):
    """What two groups with no gap between them need to be distinct."""

    most_overlap: float = 0.7
    level: float = LEVEL  # of the structure verdict on their points


class Finding(NamedTuple):
    is_distinct: bool
    reason: str
    pvalue: float = np.nan  # of the test that decided, if one did


class Pair:
    """Two groups of clusters."""

    def __init__(self, merger: "Merger", a: Group, b: Group) -> None:
        self._merger, self.groups = merger, (a, b)
        self._sides = [np.flatnonzero(np.isin(merger.sample.labels, group)) for group in (a, b)]
        self.links = int(merger.links[np.ix_(a, b)].sum())

    @cached
    def separation(self) -> float:
        return float(separation(*self._stack(self._sides))[0])

    @cached
    def overlap(self) -> float:
        """The neighbour links between them over those of chance, as in modularity. Far groups need more links."""
        degrees = self._merger.links.sum(axis=1)
        first, second = (degrees[list(group)].sum() for group in self.groups)
        mixing = (self.links + 0.5) * degrees.sum() / first / second
        return float(mixing * (FLAT / max(self.separation, _LEAST_SEPARATION)) ** 2)

    def finding(self, rule: Rule) -> Finding:
        """Return whether they are distinct, and why."""
        merger = self._merger
        is_rare = min(map(len, self._sides)) < _RARE * merger.sample.n
        if merger.is_transformed and self.links and not is_rare and self._verdict_pvalue > rule.level:
            return Finding(False, "one population", self._verdict_pvalue)  # scaling rows can tear a gradient in two
        if (is_rare or not merger.is_one_population) and self._gap_pvalue <= GAP_LEVEL:
            return Finding(True, "a gap", self._gap_pvalue)
        if merger.is_one_population:
            return Finding(False, "one population", verdict(merger.whole.points).pvalue)
        if not self.links:
            return Finding(True, "no neighbours shared")
        if self.overlap > rule.most_overlap:
            return Finding(False, "neighbours mix")
        is_distinct = self._verdict_pvalue <= rule.level
        return Finding(is_distinct, "two populations" if is_distinct else "one population", self._verdict_pvalue)

    @cached
    def _gap_pvalue(self) -> float:
        """How often the best cut of one flat cloud, with the pair's covariance, is as well separated; 1 for no gap.

        A gap that lies across the long axes of two clusters shows only once all axes have the same variance.
        """
        rng = rng_for("pair", *map(len, self._sides))
        (X,), second = self._stack([rng.permutation(rows)[:_MAX_SIDE] for rows in self._sides])
        scores = principal_scores(X, min(_MAX_NULL_AXES, len(X) - 1))

        def test(scores: Floats) -> float:
            draws = rotations(scores, DRAWS, rng, flat=True)
            cuts = separation(draws, kmeans_labels(draws, 2) == 1)
            return p_value(separation(scores[None], second)[0], cuts, "greater")

        pvalue = test(scores) if self.separation > FLAT else 1.0
        if pvalue <= GAP_LEVEL or min(map(len, self._sides)) < _WHITENED_SIDE or not scores.any():
            return pvalue
        leading = scores[:, : len(X) // 5]
        whitened = leading / leading.std(axis=0)
        return test(whitened) if separation(whitened[None], second)[0] > _WHITENED_GAP else pvalue

    @cached
    def _verdict_pvalue(self) -> float:
        whole = self._merger.whole
        return verdict(whole.points.subset(np.flatnonzero(np.isin(whole.labels, sum(self.groups, ()))))).pvalue

    def _stack(self, sides: list[Ints]) -> tuple[Floats, Bools]:
        rows = np.concatenate(sides)
        return self._merger.sample.points.X[rows][None], (np.arange(len(rows)) >= len(sides[0]))[None]


class Merger:
    """The pairs of one partition. Neighbours and separations come from `rows`, which hold some of every cluster.

    They are measured in `space`, if one is given. The verdict always sees the data itself, as it has its own views.
    """

    def __init__(self, whole: Partition, rows: Ints, space: Points | None = None) -> None:
        self.is_transformed = space not in (None, whole.points)
        X, k = (space or whole.points).subset(rows).embedded(_MAX_AXES).X, whole.k
        X = X - X.mean(axis=0) if X.shape[1] <= _MAX_AXES else principal_scores(X, _MAX_AXES)
        self.whole, self.sample = whole, Partition(Points(X / (np.abs(X).max() or 1.0)), whole.labels[rows])
        self.neighbours = self.sample.neighbours(neighbour_count(len(rows)))
        pairs = self.sample.labels[:, None] * k + self.sample.labels[self.neighbours.rows]
        directed = np.bincount(pairs.ravel(), minlength=k * k).reshape(k, k)
        self.links = directed + directed.T
        self._pair = cache(lambda a, b: Pair(self, a, b))

    @cached
    def is_one_population(self) -> bool:
        return verdict(self.whole.points).pvalue > ONE_POPULATION

    def pair(self, a: Group, b: Group) -> Pair:
        return self._pair(*sorted([a, b]))

    def merged(self, clusters: list[int], rule: Rule) -> tuple[list[Group], list[Pair]]:
        """Join the two groups that overlap most among those that are not distinct, until there are none.

        Return the groups, and the pairs that were joined, in order.
        """
        groups: list[Group] = [(cluster,) for cluster in clusters]
        joined = []
        while pair := self._indistinct(groups, rule):
            groups = [group for group in groups if group not in pair.groups] + [tuple(sorted(sum(pair.groups, ())))]
            joined.append(pair)
        return groups, joined

    def closest(self, group: Group, others: list[Group]) -> Group:
        """Return the one that it overlaps most or, if it shares neighbours with none, the one with the nearest mean."""
        if linked := [other for other in others if self.pair(group, other).links]:
            return max(linked, key=lambda other: self.pair(group, other).overlap)
        return min(others, key=lambda other: self.sample.centroid_distances[np.ix_(group, other)].min())

    def _indistinct(self, groups: list[Group], rule: Rule) -> Pair | None:
        """To keep the tests few, a group is tested only against those it mixes with, and the one it overlaps most."""
        members = np.zeros((len(groups), self.whole.k))
        for row, group in zip(members, groups, strict=True):
            row[list(group)] = 1
        candidates = np.triu((members @ self.links @ members.T > 0) | self.is_one_population, 1)
        pairs = [self.pair(groups[a], groups[b]) for a, b in np.argwhere(candidates)]
        seen: set[Group] = set()
        for pair in sorted(pairs, key=lambda pair: (not pair.links, -pair.overlap)):
            is_due = self.is_one_population or pair.overlap > rule.most_overlap or not seen.issuperset(pair.groups)
            if is_due and not pair.finding(rule).is_distinct:
                return pair
            seen.update(pair.groups)
        return None


def neighbour_count(n: int) -> int:
    return int(np.clip(n // 8, 2, 10))


def separation(stack: Floats, second: Bools) -> Floats:
    """Return the distance between two clusters' means over their mean standard deviation, on the line through them.

    Each point is placed as if it had no part in its own cluster's mean, which it otherwise draws towards itself.
    """
    sides = np.stack([~second, second], axis=1) * 1.0
    sizes = np.maximum(sides.sum(axis=2), 1)
    centres = sides @ stack / sizes[..., None]
    offsets = stack - sides.transpose(0, 2, 1) @ centres
    line = centres[:, 1] - centres[:, 0]
    pulls = np.einsum("bs,bsn->bn", [1, -1] / np.maximum(sizes - 1, 1), sides) * np.square(offsets).sum(axis=2)
    lengths = np.square(line).sum(axis=1)[:, None]
    along = second * lengths + np.einsum("bnd,bd->bn", offsets, line) + pulls
    along /= np.where(lengths > _SAME_MEAN, lengths, np.inf)
    means = np.einsum("bsn,bn->bs", sides, along) / sizes
    squares = (sides * np.square(along[:, None] - means[..., None])).sum(axis=2)
    pooled = squares.sum(axis=1, keepdims=True) / max(stack.shape[1] - 2, 1) + 1e-6
    spreads = np.sqrt((squares + 2 * pooled) / (sizes + 1))  # a small cluster borrows from the pooled variance
    return np.maximum(means[:, 1] - means[:, 0], 0) / spreads.mean(axis=1)
