"""Gaussian mixtures, by expectation-maximisation."""

import math
from typing import Annotated, Literal

from annotated_types import Gt

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.kmeans import Count, Init, kmeans
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Views
from cvicube.geometry.memberships import put_in_label_order
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import empty, integers, zeros
from cvicube.jit.lanes import WIDTH, exp, full, load, maximum, minimum, positions, product, sqrt, store, total, where
from cvicube.jit.steps import (
    cholesky,
    gram,
    mahalanobis,
    mean_variance,
    number_by_appearance,
    squared_distances,
    sum_of_products,
    sum_of_row,
)

MAX_FULL_FEATURES = 1_000
_MAX_ITERATIONS = 10_000
_FLOOR = 1e-6  # added to every variance, as a share of the data's own
POOLED, SPHERICAL, DIAGONAL, FULL = range(4)
_SHAPES = {"pooled": POOLED, "spherical": SPHERICAL, "diagonal": DIAGONAL, "full": FULL}


def em(
    views: Views,
    k: int,
    seeds: Seeds,
    covariance: Literal["pooled", "spherical", "diagonal", "full"] = "spherical",
    starts: Count = 10,
    init: Init = "k-means++",
    tolerance: Annotated[float, Gt(0)] = 5e-5,
) -> Fit:
    """A Gaussian mixture with free weights, from the tightest k-means run, until the mean log-likelihood settles.

    `pooled` has one variance for all components and `spherical` one for each.
    """
    d, shape = views.d, _SHAPES[covariance]
    if shape == FULL and d > MAX_FULL_FEATURES:
        raise Undefined(f"full covariances take at most {MAX_FULL_FEATURES:,} features, not {d:,}", Status.SKIPPED)
    start = kmeans(views, k, seeds, starts, init).labels
    labels, memberships, log_likelihood = fit_from_labels(views.columns, start, k, shape, tolerance)
    put_in_label_order(memberships, labels)
    variances = (1, k, k * d, k * d * (d + 1) // 2)[shape]
    return Fit(labels, None, memberships[:, :, : views.n], log_likelihood, k * d + k - 1 + variances)


@kernel
def fit_from_labels(columns: Floats, start: Ints, k: int, shape: int, tolerance: float) -> tuple[Ints, Floats, Floats]:
    (count, d, width), n = columns.shape, start.shape[1]
    labels, memberships, log_likelihood = integers(count, n), zeros(count, k, width), empty(count)
    means, offsets, sizes, floors, found, names = empty(k, d), empty(k), empty(k), empty(d), empty(width), integers(k)
    spreads = empty(k, d if shape == FULL else 1, d)  # each component's precisions, or its Cholesky factor
    deviations, scratch = empty(d if shape == FULL else 0, width), empty(d, WIDTH)
    for v in range(count):
        points, used = columns[v], 0
        for i in range(n):
            memberships[v, start[v, i], i] = 1.0
            used = max(used, start[v, i] + 1)
        shares = memberships[v, :used]
        overall = max(mean_variance(points, n), 1e-290)
        for j in range(d):
            own = mean_variance(points[j : j + 1], n) if shape >= DIAGONAL else 0.0
            floors[j] = _FLOOR * (own if own > 1e-20 * overall else overall)
        mean = -math.inf
        for _ in range(_MAX_ITERATIONS):
            _fit_means(points, shares, sizes, means)
            if shape == FULL:
                _fit_covariances(points, shares, sizes, means, floors, spreads, offsets, deviations)
            else:
                _fit_variances(points, n, shares, sizes, means, floors, shape, spreads, offsets)
            before, mean = mean, _expect(points, n, means, spreads, offsets, shape, shares, found, scratch) / n
            if not abs(mean - before) >= tolerance:
                break
        log_likelihood[v] = n * (mean - math.log(n) - d / 2 * math.log(2 * math.pi))
        number_by_appearance(found, labels[v], names)
    return labels, memberships, log_likelihood


@inline
def _fit_means(columns: Floats, shares: Floats, sizes: Floats, means: Floats) -> None:
    for c in range(len(shares)):
        sizes[c] = sum_of_row(shares, c)
        each = 1 / sizes[c]
        for j in range(len(columns)):
            means[c, j] = sum_of_products(shares, c, columns, j) * each


@inline
def _fit_variances(
    columns: Floats,
    n: int,
    shares: Floats,
    sizes: Floats,
    means: Floats,
    floors: Floats,
    shape: int,
    precisions: Floats,
    offsets: Floats,
) -> None:
    """Set the precisions, and `offsets` to the log of each size over the root of its determinant."""
    k, d = len(shares), len(columns)
    if shape == DIAGONAL:
        for c in range(k):
            offsets[c] = math.log(sizes[c])
            for j in range(d):
                sums = full(0.0)
                for i in range(0, n, WIDTH):
                    deviation = load(columns, j, i) - means[c, j]
                    sums += load(shares, c, i) * deviation * deviation
                precisions[c, 0, j] = 1 / (total(sums) / sizes[c] + floors[j])
                offsets[c] += math.log(precisions[c, 0, j]) / 2
        return
    pooled = 0.0
    for c in range(k):
        sums = full(0.0)
        for i in range(0, n, WIDTH):
            sums += load(shares, c, i) * squared_distances(columns, i, means, c)
        offsets[c] = total(sums)
        pooled += offsets[c]
    for c in range(k):
        precisions[c, 0, 0] = 1 / ((pooled / n if shape == POOLED else offsets[c] / sizes[c]) / d + floors[0])
        offsets[c] = math.log(sizes[c]) + d / 2 * math.log(precisions[c, 0, 0])


@inline
def _fit_covariances(
    columns: Floats,
    shares: Floats,
    sizes: Floats,
    means: Floats,
    floors: Floats,
    factors: Floats,
    offsets: Floats,
    deviations: Floats,
) -> None:
    d, width = columns.shape
    for c in range(len(shares)):
        for i in range(0, width, WIDTH):
            root = sqrt(load(shares, c, i))
            for a in range(d):
                store(root * (load(columns, a, i) - means[c, a]), deviations, a, i)
        gram(deviations, 1 / sizes[c], factors[c])
        for a in range(d):
            factors[c, a, a] += floors[a]
        cholesky(factors[c])
        offsets[c] = math.log(sizes[c])
        for a in range(d):
            offsets[c] -= math.log(factors[c, a, a])


@inline
def _expect(
    columns: Floats,
    n: int,
    means: Floats,
    spreads: Floats,
    offsets: Floats,
    shape: int,
    shares: Floats,
    found: Floats,
    scratch: Floats,
) -> float:
    """Set each point's shares and likeliest component. Return the log-likelihood, up to a constant."""
    k = len(shares)
    peaks, logs, pending = full(0.0), 0.0, 1.0
    for i in range(0, n, WIDTH):
        best, peak = full(0.0), full(-math.inf)
        for c in range(k):
            if shape == FULL:
                square = mahalanobis(columns, i, means, c, spreads[c], scratch)
            elif shape == DIAGONAL:
                square = full(0.0)
                for j in range(len(columns)):
                    deviation = load(columns, j, i) - means[c, j]
                    square += deviation * spreads[c, 0, j] * deviation
            else:
                square = squared_distances(columns, i, means, c) * spreads[c, 0, 0]
            density = offsets[c] - 0.5 * square
            store(density, shares, c, i)
            best, peak = where(peak < density, c, best), maximum(density, peak)
        store(best, found, i)
        summed, real = full(0.0), positions(i) < n
        lesser = exp(minimum(load(shares, 0, i), load(shares, 1, i)) - peak) if k == 2 else summed
        for c in range(k):
            relative = where(best == c, 1.0, lesser) if k == 2 else exp(load(shares, c, i) - peak)
            store(relative, shares, c, i)
            summed += relative
        each = where(real, 1.0 / summed, 0.0)
        for c in range(k):
            store(load(shares, c, i) * each, shares, c, i)
        peaks += where(real, peak, 0.0)
        pending *= product(where(real, summed, 1.0))  # each is between 1 and k, so many can share one logarithm
        if pending > 1e200:
            logs, pending = logs + math.log(pending), 1.0
    return total(peaks) + logs + math.log(pending)
