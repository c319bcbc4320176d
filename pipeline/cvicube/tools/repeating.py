"""What the tools that cluster one data set hundreds of times share: their arguments, and ways to make it smaller."""

from numbers import Integral
from typing import Any

import numpy as np

from cvicube.algorithms import Algorithm, algorithm
from cvicube.algorithms.foreign import Estimator
from cvicube.core.arrays import Ints
from cvicube.core.counts import whole_number
from cvicube.core.provenance import is_built_in
from cvicube.core.seeds import rng_for
from cvicube.geometry import Points, Splits

_BLIND_TO_ROTATION = {"kmeans", "fuzzy_cmeans", "som", "single", "complete", "average", "ward"}


def seed_from(random_state: Any) -> int:
    """Return an integer as it is, or one drawn from a NumPy generator or, for None, from the system."""
    if isinstance(random_state, Integral):
        return int(random_state)
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int(np.random.default_rng(random_state).integers(2**63))
    raise ValueError(f"random_state = {random_state!r}: give a whole number")


def algorithm_for(points: Points, use: Any) -> Algorithm:
    """Return the algorithm, by default k-means or else average linkage. An estimator follows the points' metric."""
    euclidean = points.metric == "euclidean"
    chosen = algorithm(("kmeans" if euclidean else "average") if use is None else use)
    settings = chosen.function.wrapped.get_params() | chosen.params if isinstance(chosen.function, Estimator) else {}
    follows = not euclidean and settings.get("metric") == "euclidean"
    return algorithm(chosen, metric="precomputed") if follows else chosen


def sample(points: Points, max_points: int, seed: int) -> tuple[Points, Ints]:
    """Return at most `max_points` of the points, chosen at random, and their rows."""
    if points.n <= whole_number("max_points", max_points, 10, 10**9):
        return points, np.arange(points.n)
    rows = np.sort(rng_for(seed, "sample").choice(points.n, max_points, replace=False))
    return points.subset(rows), rows


def compact(data: Splits, clusterer: Algorithm) -> Splits:
    """Turn n points among more than n features into n - 1 features, if the algorithm cannot tell the difference."""
    points, function = data.points, clusterer.function
    euclidean = points.metric == "euclidean" and clusterer.params.get("metric") in (None, "euclidean")
    blind = is_built_in(function) and getattr(function, "__name__", "") in _BLIND_TO_ROTATION
    if not (euclidean and blind and points.d > points.n):
        return data
    products = points.centred @ points.centred.T
    variances, directions = np.linalg.eigh(products)
    kept = variances >= 1e-13 * variances[-1]
    # Through `products`, and not from `directions` alone, so that duplicates stay duplicates.
    return Splits(Points(products @ (directions[:, kept] / np.sqrt(variances[kept]))), data.seed)
