"""Agglomerative clustering: which distances each linkage works on."""

from typing import Any

import numpy as np

from cvicube.algorithms.centroid_chain import grow_ward
from cvicube.algorithms.fit import Fit
from cvicube.algorithms.linking import (
    ABS_COSINE,
    AVERAGE,
    COMPLETE,
    GIVEN,
    PLAIN,
    SINGLE,
    SQUARED,
    WARD,
    grow,
    grow_single,
)
from cvicube.algorithms.tree import Trees
from cvicube.core.arrays import Floats, Ints
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Points, Views
from cvicube.geometry.distances import MANY_FEATURES, allocate, rounding_noise
from cvicube.geometry.metrics import Metric
from cvicube.geometry.points import MAX_MATRIX_POINTS

MAX_POINTS = 50_000  # for all but single linkage: at worst a row of distances is kept for each point
_CACHED_POINTS = 2_000  # past so many, rows of distances leave the CPU's caches
_NO_MATRIX = np.empty((0, 0))


def single(views: Views, k: int, seeds: None, metric: Metric | None = None) -> Fit:
    """Agglomerative clustering by the least distance between two clusters."""
    return _fit(views, k, SINGLE, metric)


def complete(views: Views, k: int, seeds: None, metric: Metric | None = None) -> Fit:
    """Agglomerative clustering by the greatest distance between two clusters."""
    return _fit(views, k, COMPLETE, metric)


def average(views: Views, k: int, seeds: None, metric: Metric | None = None) -> Fit:
    """Agglomerative clustering by the mean distance between two clusters."""
    return _fit(views, k, AVERAGE, metric)


def ward(views: Views, k: int, seeds: None) -> Fit:
    """Agglomerative clustering by the least rise in the within-cluster sum of squares."""
    return _fit(views, k, WARD, "euclidean")


def _fit(views: Views, k: int, linkage: int, metric: Any) -> Fit:
    metric = metric or views.points.metric
    trees = views.shared((linkage, metric), lambda: _trees(views, linkage, metric))
    return Fit(trees.cut(k), trees)


def _trees(views: Views, linkage: int, metric: Any) -> Trees:
    if linkage != SINGLE and views.n > MAX_POINTS:
        raise Undefined(f"this linkage takes at most {MAX_POINTS:,} points, not {views.n:,}", Status.SKIPPED)
    if metric in ("euclidean", "abs_cosine") and (views.d <= MANY_FEATURES or views.points.n > MAX_MATRIX_POINTS):
        return _from_coordinates(views, linkage, metric)
    if views.dropped is None:
        return _from_matrix(views.points.under(metric), views.rows, linkage)
    each = [_from_matrix(Points(views[v].X, metric), views.rows[:1], linkage) for v in range(views.count)]
    return Trees(*map(np.concatenate, zip(*each, strict=True)))


def _from_coordinates(views: Views, linkage: int, metric: str) -> Trees:
    if metric == "abs_cosine":
        if views.d == 1:
            raise Undefined("with one feature, every abs_cosine distance is zero", Status.ZERO_DISTANCE)
        return _grown(linkage, views.columns, _NO_MATRIX, views.rows, ABS_COSINE, rounding_noise(views.d))
    if linkage == WARD and views.n > _CACHED_POINTS:
        return Trees(*grow_ward(views.columns, views.n))
    # Squares rank pairs as distances do, so only the average needs a root for each pair.
    return _grown(linkage, views.columns, _NO_MATRIX, views.rows, PLAIN if linkage == AVERAGE else SQUARED)


def _from_matrix(points: Points, rows: Ints, linkage: int) -> Trees:
    matrix = points.values if points.metric == "precomputed" else points.padded_distances
    return _grown(linkage, np.empty((len(rows), 0, 0)), matrix, rows, GIVEN)


def _grown(linkage: int, columns: Floats, matrix: Floats, rows: Ints, source: int, noise: float = 0.0) -> Trees:
    inputs, n = (columns, matrix, rows, source, noise), rows.shape[1]
    return Trees(*(grow_single(*inputs) if linkage == SINGLE else grow(*inputs, linkage, allocate(n, n))))
