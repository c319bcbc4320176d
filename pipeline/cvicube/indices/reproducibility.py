"""Relative indices of whether the same points cluster together in another sample."""

from typing import Literal

import numpy as np

from cvicube.geometry import Resampling, classifiers
from cvicube.indices.base import relative
from cvicube.indices.stability import Repeats


@relative(greater_is_better=True, needs="distances", rule="threshold")
def prediction_strength(
    r: Resampling, halvings: Repeats = 10, classifier: Literal["centroid", "knn", "lda"] | None = None
) -> float:
    """The least share of a cluster's pairs that the other half's clusters keep together (Tibshirani and Walther, 2005).

    The classifier is the nearest centroid under the Euclidean metric, and otherwise the three nearest neighbours.
    """
    classify = getattr(classifiers, classifier or ("centroid" if r.points.metric == "euclidean" else "knn"))
    halves, labels, k = r.halves(halvings)
    cells = (np.arange(halvings)[:, None] * k + labels[halvings:]) * k + classify(halves, labels, k)
    tables = np.bincount(cells.ravel(), minlength=halvings * k * k).reshape(halvings, k, k)
    sizes = tables.sum(axis=2)
    kept = (tables * (tables - 1)).sum(axis=2) / (sizes * (sizes - 1))
    return np.where(sizes > 1, kept, 1.0).min(axis=1).mean()
