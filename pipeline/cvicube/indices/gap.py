"""The gap statistic: how much tighter the clusters are than those found in data that has none."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from cvicube.core.arrays import Floats
from cvicube.core.seeds import rng_for, seed_for
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition, Points, Resampling, Splits
from cvicube.indices.base import relative

References = Annotated[int, Ge(2), Le(1_000_000)]
Box = Literal["features", "principal"]
_KEPT_VALUES = 20_000_000


@relative(greater_is_better=True, rule="one_standard_error", one_cluster=True)
def gap(r: Resampling, references: References = 50, box: Box = "features", standard_error: bool = False) -> float:
    """The mean log W of uniform points in the data's box, less the data's own (Tibshirani et al., 2001)."""
    return _gap(r, references, box)[standard_error]


@relative(greater_is_better=True, rule="clear_peak", one_cluster=True)
def gap_flat(r: Resampling, references: References = 30, standard_error: bool = False) -> float:
    """The gap (Tibshirani et al., 2001) against uniform points that have exactly the data's covariance."""
    return _gap(r, references, None)[standard_error]


def reference_sampler(data: Splits, box: Box | None) -> Callable[[int], Splits]:
    """Return a function that draws the numbered reference: uniform in the box, or else with the data's covariance."""
    from cvicube.models.nulls import flat_null, uniform_null

    X, seed = data.points.euclidean, data.seed
    order = np.argsort(np.ptp(X, axis=0), kind="stable")  # so that the order of the features changes nothing
    null = flat_null(X[:, order]) if box is None else uniform_null(X[:, order], box)

    def draw(number: int) -> Splits:
        names = seed, null.name, number
        return Splits(Points(null.draw(1.0, rng_for(*names))[0][:, order.argsort()]), seed_for(*names))

    return draw


def dispersion(p: Partition) -> float:
    """Return W. Clusters of duplicates get a trace above zero, so that logs and ratios stay finite."""
    return max(p.within_ss, 1e-24 * p.points.total_ss, math.ulp(0))


def gap_and_error(observed: Floats | float, references: Floats) -> tuple[Floats, Floats]:
    """Return the gap and its standard error, from the data's W and a row of W for each reference."""
    logs = np.log(references)
    return logs.mean(axis=0) - np.log(observed), logs.std(axis=0, ddof=1) * math.sqrt(1 + 1 / len(logs))


def _gap(r: Resampling, count: int, box: Box | None) -> list[float]:
    if r.points.identical:
        raise Undefined("all points are equal", Status.ZERO_DISTANCE)
    points, sampler = r.points, r.splits.shared(("sampler", box), lambda: reference_sampler(r.splits, box))

    def of_reference(number: int) -> float:
        draw = partial(sampler, number)
        # Small references are kept, so that one tree serves every k.
        keep = count * points.n * (points.n + points.d) <= _KEPT_VALUES
        drawn = r.splits.shared(("reference", box, number), draw) if keep else draw()
        labels = r.fit(drawn.whole)[0] if r.partition.k > 1 else r.labels
        return dispersion(Partition(drawn.points, labels))

    references = r.shared(("references", box, count), lambda: np.array([of_reference(i) for i in range(count)]))
    return list(map(float, gap_and_error(dispersion(r.partition), references)))
