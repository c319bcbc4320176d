"""Relative indices of whether the same points cluster together in another sample."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Le

from cvicube.core.arrays import Floats, Ints
from cvicube.core.seeds import rng_for
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition, Resampling, Views, classifiers
from cvicube.indices.base import relative
from cvicube.indices.stability import Repeats
from cvicube.jit import kernel
from cvicube.jit.lanes import WIDTH, full, load, positions, total, where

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
    found = _by_point(views, r.fit(views))
    width = int(found.max()) + 2  # the first column counts the points that were not drawn
    cells = (np.arange(samples)[:, None] * p.k + p.labels) * width + found + 1
    tables = np.bincount(cells.ravel(), minlength=samples * p.k * width).reshape(samples, p.k, width)[:, :, 1:]
    drawn = tables.sum(axis=2)
    best = (tables / np.maximum(drawn[:, :, None] + tables.sum(axis=1)[:, None] - tables, 1)).max(axis=2)
    times = np.count_nonzero(drawn, axis=0)
    return (best.sum(axis=0)[times > 0] / times[times > 0]).mean()


@relative(greater_is_better=False, needs="distances")
def pac(r: Resampling, samples: Repeats = 50, share: Annotated[float, Gt(0), Le(1)] = 0.8) -> float:
    """The share of pairs that are together in over 10% and at most 90% of subsamples (Senbabaoglu et al., 2014)."""
    views = _samples(r, samples, max(2, round(share * several_clusters(r).n)), replace=False)
    found = np.pad(_by_point(views, r.fit(views)), [(0, 0), (0, WIDTH)], constant_values=-1)
    return _ambiguous_share(found.astype(np.float64), r.points.n)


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


def _by_point(views: Views, labels: Ints) -> Ints:
    """[v, i]: the label of point i in view v, or -1 if it is not there."""
    found = np.full((views.count, views.points.n), -1)
    np.put_along_axis(found, views.rows, labels, axis=1)
    return found


@kernel
def _ambiguous_share(found: Floats, n: int) -> float:
    ambiguous, seen = full(0.0), full(0.0)
    for j in range(0, n, WIDTH):
        for i in range(j + 1, n):
            together, drawn = full(0.0), full(0.0)
            for v in range(len(found)):
                if found[v, i] >= 0:
                    together += where(load(found, v, j) == found[v, i], 1.0, 0.0)
                    drawn += where(load(found, v, j) == -1.0, 0.0, 1.0)
            counted = (positions(j) < i) & (drawn != 0.0)
            seen += where(counted, 1.0, 0.0)
            ambiguous += where(counted & (drawn < together * 10.0) & (together * 10.0 <= drawn * 9.0), 1.0, 0.0)
    return total(ambiguous) / total(seen)
