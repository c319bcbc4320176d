"""Evaluating indices: the one place where they are called."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Agreement, FuzzyPartition, Partition, Resampling
from cvicube.indices.base import Index


class Scores(NamedTuple):
    values: list[float]
    problems: dict[int, Exception]  # by position, for each NaN: an `Undefined`, or whatever the index raised


class Subjects:
    """What each kind of index is given about one clustering."""

    def __init__(
        self,
        partition: Partition | None,
        agreement: Agreement | None = None,
        resampling: Resampling | None = None,
        memberships: Floats | None = None,
    ) -> None:
        self.by_kind: dict[str, Any] = {"internal": partition, "relative": resampling, "external": agreement}
        self.degeneracy = _degeneracy(partition) if partition else None
        self.fuzzy = None if partition is None or memberships is None else FuzzyPartition(partition, memberships)

    def of(self, index: Index) -> Any:
        """Return the index's subject, or raise why it has none."""
        if (subject := self.by_kind[index.kind]) is None:
            raise Undefined(_MISSING[index.kind], Status.SKIPPED)
        if index.needs == "memberships" and (subject := self.fuzzy) is None:
            raise Undefined(_NO_MEMBERSHIPS, Status.SKIPPED)
        if (why := self.degeneracy) and index.kind == "internal" and not (index.one_cluster and why is _ONE_CLUSTER):
            raise Undefined(*why)
        return subject


def measure(
    indices: Sequence[Index],
    partition: Partition | None,
    agreement: Agreement | None = None,
    resampling: Resampling | None = None,
    memberships: Floats | None = None,
) -> Scores:
    """Score one clustering."""
    return measure_each(indices, [Subjects(partition, agreement, resampling, memberships)])[0]


def measure_each(
    indices: Sequence[Index], clusterings: Sequence[Subjects], starting: Callable[[int, int], object] | None = None
) -> list[Scores]:
    """Score several clusterings, an index at a time, which keeps its code in the CPU's caches.

    `starting` is told the positions of the clustering and of the index just before each call.
    """
    scores = [Scores([math.nan] * len(indices), {}) for _ in clusterings]
    with np.errstate(all="ignore"):
        for i, index in enumerate(indices):
            formula = partial(index.function, **index.params) if index.params else index.function
            for c, subjects in enumerate(clusterings):
                if starting:
                    starting(c, i)
                try:
                    if not math.isfinite(value := float(formula(subjects.of(index)))):
                        raise Undefined(_NOT_FINITE)
                    scores[c].values[i] = value
                except (ZeroDivisionError, OverflowError):
                    scores[c].problems[i] = Undefined(_NOT_FINITE)
                except Undefined as problem:
                    scores[c].problems[i] = problem.with_traceback(None)
                except Exception as problem:
                    scores[c].problems[i] = problem
    return scores


_NOT_FINITE = "its formula has no finite value here, as when it divides by zero"
_ONE_CLUSTER = "there is only one cluster", Status.ONE_CLUSTER
_NO_MEMBERSHIPS = "it needs each point's memberships, such as fuzzy_cmeans, em and nmf give"
_MISSING = {
    "internal": "it needs the points",
    "relative": "it clusters the data again, so it needs an algorithm",
    "external": "it needs the true classes",
}


def _degeneracy(p: Partition) -> tuple[str, Status] | None:
    if p.points.identical:
        return "all points are equal", Status.ZERO_DISTANCE
    if p.k == p.n:
        return "every point is its own cluster", Status.TOO_FEW_POINTS
    if p.k == 1:
        return _ONE_CLUSTER
    return None
