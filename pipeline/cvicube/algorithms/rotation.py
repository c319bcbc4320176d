"""Fewer features for the algorithms that see only Euclidean distances."""

import numpy as np

from cvicube.algorithms.base import Algorithm
from cvicube.core.provenance import is_built_in
from cvicube.geometry import Points, Splits

_BLIND_TO_ROTATION = {"kmeans", "fuzzy_cmeans", "som", "single", "complete", "average", "ward", "pam"}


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
