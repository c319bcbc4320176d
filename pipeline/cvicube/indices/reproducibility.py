"""Relative indices of whether the same points cluster together in another sample."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Le

from cvicube.core.seeds import rng_for
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition, Resampling, Views, classifiers
from cvicube.geometry.bootstrap import Stability, labels_by_point
from cvicube.geometry.consensus import CoClustering
from cvicube.indices.base import relative
from cvicube.indices.stability import Repeats

MAX_SAMPLED_VALUES = 200_000_000  # 1.6 GB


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


@relative(greater_is_better=True, needs="distances")
def bootstrap_jaccard(r: Resampling, samples: Repeats = 50) -> float:
    """The clusters' mean Jaccard similarity to their best match in a bootstrap sample's clustering (Hennig, 2007)."""
    p, views = several_clusters(r), _samples(r, samples, r.points.n, replace=True)
    stability = Stability(p.labels, labels_by_point(views, r.fit(views)))
    times = np.count_nonzero(stability.tables.any(axis=2), axis=0)
    return (stability.jaccard.sum(axis=0)[times > 0] / times[times > 0]).mean()


@relative(greater_is_better=False, needs="distances")
def pac(r: Resampling, samples: Repeats = 50, share: Annotated[float, Gt(0), Le(1)] = 0.8) -> float:
    """The share of pairs that are together in over 10% and at most 90% of subsamples (Senbabaoglu et al., 2014)."""
    views = _samples(r, samples, max(2, round(share * several_clusters(r).n)), replace=False)
    return CoClustering(labels_by_point(views, r.fit(views))).pac


def several_clusters(r: Resampling) -> Partition:
    """Return the whole's partition, unless it is one cluster, which would be perfectly stable."""
    if r.partition.k == 1:
        raise Undefined("there is only one cluster", Status.ONE_CLUSTER)
    return r.partition


def _samples(r: Resampling, count: int, size: int, replace: bool) -> Views:
    purpose, n = f"{size} points {'with' if replace else 'without'} replacement", r.points.n
    if (values := count * size * (r.points.d if r.points.has_coordinates else 1)) > MAX_SAMPLED_VALUES:
        message = f"its samples would hold {values:,} values, and the limit is {MAX_SAMPLED_VALUES:,}; ask for fewer"
        raise Undefined(message, Status.SKIPPED)

    def draw() -> Views:
        rng = rng_for(r.splits.seed, purpose)
        return r.splits.views(purpose, np.array([rng.choice(n, size, replace) for _ in range(count)], np.int64))

    return r.splits.whole.shared((purpose, count), draw)
