"""Indices of whether the points of a functional class, such as the genes of a pathway, cluster together."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cvicube.core.status import Status, Undefined
from cvicube.geometry import Agreement, Partition, Points, Resampling
from cvicube.indices.base import internal, relative

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@internal(greater_is_better=True, needs="annotation", one_cluster=True)
def bhi(p: Partition, annotation: Any = None) -> float:
    """Biological homogeneity: the mean share of a cluster's annotated pairs in one class (Datta and Datta, 2006)."""
    classes, shares = _classes(annotation, p.points), []
    annotated = np.diff(classes.indptr) > 0
    for rows in p.members:
        its = classes[rows[annotated[rows]]]
        size, transposed = its.shape[0], its.T.tocsr()
        sharing = sum((its[start : start + 500] @ transposed).nnz for start in range(0, size, 500)) - size
        shares.append(sharing / (size * (size - 1)) if size > 1 else 0.0)
    return float(np.mean(shares))


@relative(greater_is_better=True, needs="annotation", rule="knee", cost="features")
def bsi(r: Resampling, annotation: Any = None) -> float:
    """Biological stability: how far a class's points keep their cluster without a feature (Datta and Datta, 2006)."""
    by_class, p = _classes(annotation, r.points).T, r.partition
    sizes, whole, means = by_class.sum(axis=1), by_class @ np.eye(p.k)[p.labels], []
    for labels in r.without_each_feature:
        overlaps = Agreement(p.labels, labels).table / p.sizes[:, None]
        without = by_class @ np.eye(overlaps.shape[1])[labels]
        over_pairs = (whole @ overlaps * without).sum(axis=1) - by_class @ overlaps[p.labels, labels]
        means.append(np.mean(over_pairs / np.maximum(sizes * (sizes - 1), 1)))
    return float(np.mean(means))


def _classes(annotation: Any, points: Points) -> "csr_array":
    if annotation is None:
        raise Undefined("it needs an `annotation` that puts the points in functional classes", Status.SKIPPED)
    return annotation.classes(points)
