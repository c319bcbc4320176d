"""Whether two fitted clusters are distinct, and the merging of those that are not."""

from functools import cache
from itertools import combinations

import numpy as np

from cvicube.analysis.significance import p_value
from cvicube.analysis.structure.judging import verdict
from cvicube.analysis.structure.statistics import kmeans_labels
from cvicube.analysis.structure.views import principal_scores
from cvicube.core.arrays import Bools, Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.seeds import rng_for
from cvicube.geometry import Partition, Points
from cvicube.models.nulls import rotations

Group = tuple[int, ...]  # of clusters

_FLAT = 12**0.5  # the separation of the two halves of a uniform segment
_MIXED = 0.6  # of the links that chance would give, at that separation
_DRAWS, _PLAIN = 99, 0.02  # a p-value that leaves no doubt
_MAX_SIDE, _MAX_AXES = 100, 20


class Pair:
    """Two groups of clusters."""

    def __init__(self, merger: "Merger", a: Group, b: Group) -> None:
        self._merger, self._sides = merger, [merger.rows(a), merger.rows(b)]
        links = merger.links[np.ix_(a, b)].sum()
        self._chance = merger.links.sum() * len(self._sides[0]) * len(self._sides[1]) / len(merger.X) ** 2
        self.mixing = float(links / self._chance)
        self.separation = float(separation(*self._stack(self._sides))[0])
        self.overlap = (links + 0.5) / self._chance * (_FLAT / max(self.separation, 0.5)) ** 2

    @property
    def is_mixed(self) -> bool:
        """Whether they are each other's neighbours nearly as often as chance has it. Far groups need more links."""
        return self.mixing > 0 and self.overlap > _MIXED

    @cached
    def gap_pvalue(self) -> float:
        """How often the best split of one flat cloud, with the pair's covariance, is as well separated."""
        rng = rng_for("pair", *map(len, self._sides))
        X, second = self._stack([rng.permutation(rows)[:_MAX_SIDE] for rows in self._sides])
        scores = principal_scores(X[0], min(_MAX_AXES, X.shape[1] - 1))
        if not scores.any():
            return 1.0
        draws = rotations(scores, _DRAWS, rng, flat=True)
        return p_value(separation(scores[None], second)[0], separation(draws, kmeans_labels(draws, 2) == 1), "greater")

    @property
    def has_gap(self) -> bool:
        return self.separation > _FLAT and self.gap_pvalue <= _PLAIN

    @cached
    def pvalue(self) -> float:
        """That of the gap, or for groups that do not mix, of the verdict on their points, which sees no labels."""
        if self.has_gap or self.is_mixed:
            return self.gap_pvalue
        return verdict(self._merger.points.subset(np.concatenate(self._sides))).pvalue

    @property
    def is_distinct(self) -> bool:
        return self.has_gap or (not self.is_mixed and self.pvalue <= 0.05)

    def _stack(self, sides: list[Ints]) -> tuple[Floats, Bools]:
        rows = np.concatenate(sides)
        return self._merger.X[rows][None], (np.arange(len(rows)) >= len(sides[0]))[None]


class Merger:
    """The pairs of one partition. `points` are its rows as they were given, which the verdict looks at."""

    def __init__(self, partition: Partition, points: Points) -> None:
        X, k = partition.points.embedded().X, partition.k
        self.points, self._members = points, partition.members
        self.X = X if X.shape[1] <= 50 else principal_scores(X, 50)
        neighbours = partition.neighbours(int(np.clip(partition.n // 8, 2, 10))).rows
        pairs = partition.labels[:, None] * k + partition.labels[neighbours]
        directed = np.bincount(pairs.ravel(), minlength=k * k).reshape(k, k)
        self.links = directed + directed.T
        self._pair = cache(lambda a, b: Pair(self, a, b))

    def rows(self, group: Group) -> Ints:
        return np.concatenate([self._members[cluster] for cluster in group])

    def pair(self, a: Group, b: Group) -> Pair:
        return self._pair(*sorted([a, b]))

    def merged(self, clusters: list[int]) -> list[Group]:
        """Join the two groups that overlap most among those that are not distinct, until there are none."""
        groups: list[Group] = [(cluster,) for cluster in clusters]
        while pair := self._indistinct(groups):
            groups = [group for group in groups if group not in pair] + [tuple(sorted(pair[0] + pair[1]))]
        return groups

    def _indistinct(self, groups: list[Group]) -> tuple[Group, Group] | None:
        """Only groups that touch are tested: those that mix, and each with the one that it overlaps most."""
        touching = [(a, b) for a, b in combinations(groups, 2) if self.links[np.ix_(a, b)].any()]
        seen: set[Group] = set()
        for a, b in sorted(touching, key=lambda two: -self.pair(*two).overlap):
            pair = self.pair(a, b)
            if (pair.is_mixed or not {a, b} <= seen) and not pair.is_distinct:
                return a, b
            seen |= {a, b}
        return None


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
    along = second + (np.einsum("bnd,bd->bn", offsets, line) + pulls) / (np.square(line).sum(axis=1)[:, None] + 1e-300)
    means = np.einsum("bsn,bn->bs", sides, along.clip(-1e9, 1e9)) / sizes
    squares = (sides * np.square(along.clip(-1e9, 1e9)[:, None] - means[..., None])).sum(axis=2)
    pooled = squares.sum(axis=1, keepdims=True) / max(stack.shape[1] - 2, 1) + 1e-6
    spreads = np.sqrt((squares + 2 * pooled) / (sizes + 1))  # a small cluster borrows from the pooled variance
    return np.maximum(means[:, 1] - means[:, 0], 0) / spreads.mean(axis=1)
