"""An index as the scoring function of a scikit-learn search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cvicube import algorithms
from cvicube.core.arrays import Ints
from cvicube.core.seeds import rng_for
from cvicube.core.status import Status
from cvicube.geometry import encode
from cvicube.geometry.metrics import Metric
from cvicube.indices import Index
from cvicube.tools.inputs import as_points
from cvicube.tools.labelings import read_labeling
from cvicube.tools.measuring import Measurer
from cvicube.tools.pipelines import before_clusterer
from cvicube.tools.selection import one_index


def scorer(index: str | Index | Any = "silhouette", metric: Metric = "euclidean") -> "Scorer":
    """Return an index as the `scoring` of scikit-learn's `GridSearchCV`: greater is better, and undefined is NaN.

    A Pipeline's clusters are judged after its earlier steps, where they were made. No candidate gains by calling
    points noise: they join their nearest cluster, and their share of the score is what shuffled labels would get.

    Parameters
    ----------
    index : str, Index or callable
        An external index takes the search's `y` as the true classes.
    metric : str or callable
        The distance between points.

    Returns
    -------
    callable
        A function of the fitted estimator, the data and, optionally, the true classes.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> X = [[0], [1], [10], [11]]
    >>> round(scorer("davies_bouldin")(KMeans(2, random_state=0).fit(X), X), 3)
    -0.1
    """
    return Scorer(one_index(index), metric)


@dataclass(frozen=True)
class Scorer:
    index: Index
    metric: Any

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        from sklearn.base import clone

        if hasattr(estimator, "predict"):
            found = estimator.predict(X)
        else:
            estimator = clone(estimator)
            found = estimator.fit_predict(X)
        estimator, X = before_clusterer(estimator, X)
        points = as_points(X, self.metric, columns=list(X.columns) if isinstance(X, pd.DataFrame) else None)
        labeling = read_labeling(found, points, "nearest", -1)
        truth = (
            encode(np.asarray(y), points.n, "true labels") if self.index.kind == "external" and y is not None else None
        )
        algorithm = algorithms.algorithm(estimator) if self.index.kind == "relative" else None
        is_fuzzy = self.index.needs == "memberships" and hasattr(estimator, "predict_proba")
        memberships = estimator.predict_proba(X) if is_fuzzy else None
        measurer = Measurer([self.index], points, truth, algorithm)

        def oriented(labels: Ints) -> float:
            (value,), undefined, *_ = measurer(labeling._replace(labels=labels, whole=labels), memberships, is_own=True)
            for name, why in undefined.items():
                if why.status == Status.SKIPPED:
                    raise ValueError(f"{name}: {why}")
            return value if self.index.greater_is_better else -value

        value = oriented(labeling.labels)
        if not labeling.noise:
            return value
        return value - labeling.noise * max(value - oriented(encode(rng_for("chance").permutation(labeling.labels))), 0)
