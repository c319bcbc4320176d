"""Measuring one labeling that the user already has."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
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
from cvicube.indices.chance import adjusted_rand
from cvicube.indices.defaults import check_limits
from cvicube.indices.estimates import estimate
from cvicube.tools.labelings import Labeling

ALL_NOISE = "every point is noise"
_SAME, _CHANCE = 0.9, 0.15  # the adjusted Rand indices at which an algorithm has given the labels, and has not
_RUNS = 5


class Measured(NamedTuple):
    values: list[float]
    undefined: dict[str, Undefined]
    standard_errors: dict[str, float]
    widths: Floats | None = None  # each point's silhouette, if they were asked for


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
    with_widths: bool = False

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
                resampling = self._resampling(partition)
                try:
                    fit = None if is_own else self._reproduced(labeling)
                    memberships = fit.whole_memberships if fit and memberships is None else memberships
                except Undefined as problem:
                    refused["relative"] = problem
            if memberships is not None and labeling.kept is not None:
                memberships = memberships[labeling.kept]

        exact = [one for one in indices if one.name not in self.estimated] if self.estimated else indices
        with spreading(self._spread):
            values, problems = measure(exact, partition, agreement, resampling, memberships=memberships)
            undefined, errors = _undefined(exact, problems), {}
            if self.estimated:
                sampled = self._estimates(partition)
                from_exact, from_sampled = iter(values), iter(sampled.values)
                values = [next(from_sampled if one.name in self.estimated else from_exact) for one in indices]
                undefined, errors = undefined | sampled.undefined, sampled.standard_errors
            widths = _widths(labeling, partition) if self.with_widths else None
        for i, one in enumerate(indices if refused else ()):
            lacks_more = resampling and one.name in undefined and undefined[one.name].status == Status.SKIPPED
            if one.kind in refused and not lacks_more:
                values[i], undefined[one.name] = np.nan, refused[one.kind]
        return Measured(values, undefined, errors, widths)

    def _estimates(self, partition: Partition | None) -> Measured:
        indices = [one for one in self.indices if one.name in self.estimated]
        scores, errors = estimate(indices, partition, self.seed) if partition else (measure(indices, None), {})
        by_name = {indices[i].name: error for i, error in errors.items()}
        return Measured(scores.values, _undefined(indices, scores.problems), by_name)

    def _resampling(self, partition: Partition) -> Resampling:
        algorithm = self.algorithm
        assert algorithm
        splits, k = Splits(partition.points, seed_for(self.seed)), algorithm.k or partition.k
        return Resampling(splits, partition.labels, lambda views: algorithm.fit(views, k).labels)

    def _reproduced(self, labeling: Labeling) -> Fit:
        """Return a fit that gives the labels, or raise `Undefined`: refits say nothing of labels made another way.

        Where the data leave it open, the algorithm need come only as near to the labels as it comes to itself.
        """
        algorithm, placed = self.algorithm, slice(None) if labeling.placed is None else labeling.placed
        assert algorithm and self.points
        labels, k = labeling.whole[placed], len(labeling.sizes)
        if algorithm.k not in (None, k):
            raise Undefined(f"{algorithm.name} gives {algorithm.k} clusters, and these labels have {k}")
        fits, nearness = [], []
        for run in range(_RUNS):
            splits = Splits(self.points, seed_for(self.seed, *[run] * (run > 0)))
            fits.append(algorithm.fit(splits.whole, k))
            nearness.append(_adjusted_rand(labels, fits[-1].labels[0][placed]))
            if nearness[-1] >= _SAME:
                return fits[-1]
        best, halves = fits[int(np.argmax(nearness))], splits.halves(2)
        if max(nearness) >= _CHANCE:
            again = zip(halves.rows, algorithm.fit(halves, k).labels, strict=True)
            to_itself = [_adjusted_rand(best.labels[0], fit.labels[0]) for fit in fits]
            to_itself.append(fmean([_adjusted_rand(best.labels[0][rows], found) for rows, found in again]))
            if max(nearness) >= min(to_itself):
                return best
        raise Undefined(f"{algorithm.name} does not give these labels (adjusted Rand index {max(nearness):.2f})")

    def _spread(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        from cvicube.execution.spreading import spread

        return spread(function, items, self.client, "pairs")


def _widths(labeling: Labeling, partition: Partition | None) -> Floats:
    widths = np.full(len(labeling.whole), np.nan)
    if partition and not measure([index("silhouette")], partition).problems:
        widths[slice(None) if labeling.kept is None else labeling.kept] = partition.silhouette_widths
    return widths


def _adjusted_rand(a: Ints, b: Ints) -> float:
    return adjusted_rand(Agreement(encode(a), encode(b)))


def _undefined(indices: Sequence[Index], problems: dict[int, Exception]) -> dict[str, Undefined]:
    return {indices[i].name: as_undefined(indices[i].name, problem) for i, problem in problems.items()}
