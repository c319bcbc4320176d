"""Measuring one labeling that the user already has."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from cvicube.algorithms import Algorithm
from cvicube.algorithms.fit import Fit
from cvicube.core.arrays import Floats, Ints
from cvicube.core.seeds import seed_for
from cvicube.core.status import Status, Undefined, as_undefined
from cvicube.geometry import Agreement, Partition, Points, Resampling, Splits, encode
from cvicube.geometry.strips import spreading
from cvicube.indices import Index, index, measure
from cvicube.indices.defaults import check_limits
from cvicube.indices.estimates import estimate
from cvicube.tools.labelings import Labeling

ALL_NOISE = "every point is noise"
_SAME = 0.9  # the adjusted Rand index at which an algorithm has given the labels
_RUNS = 5


class Measured(NamedTuple):
    values: list[float]
    undefined: dict[str, Undefined]
    standard_errors: dict[str, float]


@dataclass
class Measurer:
    """What the labelings of one call share."""

    indices: Sequence[Index]
    points: Points | None
    truth: Ints | None = None
    algorithm: Algorithm | None = None
    seed: int = 0
    estimated: Collection[str] = ()
    client: Any = None

    def __call__(self, labeling: Labeling, memberships: Floats | None = None, is_own: bool = False) -> Measured:
        """Score a labeling. `is_own` says that the algorithm is known to have made it."""
        indices, partition, resampling, refused = self.indices, None, None, {}
        agreement = None if self.truth is None else Agreement(self.truth, labeling.whole)
        if self.points is not None and not len(labeling.labels):
            refused = dict.fromkeys(("internal", "relative"), Undefined(ALL_NOISE, Status.TOO_FEW_POINTS))
        elif self.points is not None:
            partition = Partition(labeling.among(self.points), labeling.labels)
            if partition.n > 5_000:
                check_limits(indices, partition)
            if self.algorithm and any(one.kind == "relative" or one.needs == "memberships" for one in indices):
                try:
                    fit = None if is_own else self._reproduced(labeling)
                    memberships = fit.whole_memberships if fit and memberships is None else memberships
                    resampling = self._resampling(partition)
                except Undefined as problem:
                    refused["relative"] = problem
            if memberships is not None and labeling.kept is not None:
                memberships = memberships[labeling.kept]

        exact = [one for one in indices if one.name not in self.estimated] if self.estimated else indices
        with spreading(self._spread):
            values, problems = measure(exact, partition, agreement, resampling, memberships=memberships)
        undefined, errors = _undefined(exact, problems), {}
        if self.estimated:
            by_name = dict(zip((one.name for one in exact), values, strict=True))
            sampled = [one for one in indices if one.name in self.estimated]
            scores, by_position = estimate(sampled, partition, self.seed) if partition else (measure(sampled, None), {})
            by_name |= {one.name: value for one, value in zip(sampled, scores.values, strict=True)}
            values, errors = (
                [by_name[one.name] for one in indices],
                {sampled[i].name: e for i, e in by_position.items()},
            )
            undefined |= _undefined(sampled, scores.problems)
        if refused:
            undefined |= {one.name: refused[one.kind] for one in indices if one.kind in refused}
        return Measured(values, undefined, errors)

    def _resampling(self, partition: Partition) -> Resampling:
        algorithm = self.algorithm
        assert algorithm
        splits, k = Splits(partition.points, seed_for(self.seed)), algorithm.k or partition.k
        return Resampling(splits, partition.labels, lambda views: algorithm.fit(views, k).labels)

    def _reproduced(self, labeling: Labeling) -> Fit:
        """Return a fit that gives the labels, or raise `Undefined`: refits say nothing of labels made another way.

        An algorithm whose own runs differ need come only as near to the labels as it comes to itself.
        """
        assert self.algorithm and self.points
        placed = slice(None) if labeling.placed is None else labeling.placed
        labels, fits, nearness = encode(labeling.whole[placed]), [], []
        for run in range(_RUNS):
            whole = Splits(self.points, seed_for(self.seed, *[run] * (run > 0))).whole
            fits.append(self.algorithm.fit(whole, self.algorithm.k or int(labels.max()) + 1))
            nearness.append(_adjusted_rand(labels, fits[-1].labels[0][placed]))
            if nearness[-1] >= _SAME:
                return fits[-1]
        if max(nearness) >= max(0.2, min(_adjusted_rand(a.labels[0], b.labels[0]) for a, b in combinations(fits, 2))):
            return fits[int(np.argmax(nearness))]
        raise Undefined(f"{self.algorithm.name} does not give these labels (adjusted Rand index {max(nearness):.2f})")

    def _spread(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        from cvicube.execution.spreading import spread

        return spread(function, items, self.client, "pairs")


def _adjusted_rand(a: Ints, b: Ints) -> float:
    a, b = encode(a), encode(b)
    return 1.0 if (a == b).all() else measure([index("adjusted_rand")], None, Agreement(a, b)).values[0]


def _undefined(indices: Sequence[Index], problems: dict[int, Exception]) -> dict[str, Undefined]:
    return {indices[i].name: as_undefined(indices[i].name, problem) for i, problem in problems.items()}
