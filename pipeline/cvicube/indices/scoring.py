"""Evaluating indices: the one place where they are called."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Agreement, FuzzyPartition, Partition, Resampling
from cvicube.indices.base import Index


class Scores(NamedTuple):
    values: list[float]
    problems: dict[int, Exception]  # by position, for each NaN: an `Undefined`, or whatever the index raised


def measure(
    indices: Sequence[Index],
    partition: Partition | None,
    agreement: Agreement | None = None,
    resampling: Resampling | None = None,
    starting: Callable[[int], object] | None = None,
    memberships: Floats | None = None,
) -> Scores:
    """Score one partition. `starting` is told each index's position just before it runs."""
    subjects: dict[str, Any] = {"internal": partition, "relative": resampling, "external": agreement}
    degenerate = _degeneracy(partition) if partition else None
    fuzzy = None if partition is None or memberships is None else FuzzyPartition(partition, memberships)
    values = [math.nan] * len(indices)
    problems: dict[int, Exception] = {}
    with np.errstate(all="ignore"):
        for i, index in enumerate(indices):
            if starting:
                starting(i)
            try:
                subject = subjects[index.kind]
                if subject is None:
                    raise Undefined(_MISSING[index.kind], Status.SKIPPED)
                if index.needs == "memberships":
                    if memberships is None:
                        raise Undefined(_NO_MEMBERSHIPS, Status.SKIPPED)
                    subject = fuzzy
                if degenerate and index.kind == "internal" and not (index.one_cluster and degenerate is _ONE_CLUSTER):
                    raise Undefined(*degenerate)
                value = float(index.function(subject, **index.params) if index.params else index.function(subject))
                if not math.isfinite(value):
                    raise Undefined(_NOT_FINITE)
                values[i] = value
            except (ZeroDivisionError, OverflowError):
                problems[i] = Undefined(_NOT_FINITE)
            except Exception as problem:
                problems[i] = problem.with_traceback(None) if isinstance(problem, Undefined) else problem
    return Scores(values, problems)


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
