"""Distances between points. Euclidean ones come from differences, so they are exact far from the origin."""

from typing import Any

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.core.status import Status, Undefined
from cvicube.jit import in_parallel, kernel, threads
from cvicube.jit.arrays import empty, zeros
from cvicube.jit.lanes import WIDTH, full, load, padded, sqrt, store

# Past this many features, a distance costs more to compute again than to copy.
MANY_FEATURES = 32


def between(A: Floats, B: Floats, metric: Any = "euclidean") -> Floats:
    """Return the distances from each row of A to each row of B, with the last axis padded for lanes."""
    distances = _allocate(len(A), len(B)) if len(A) * len(B) < 1_000_000 else _allocate_large(len(A), len(B))
    if metric != "euclidean":
        distances[:, : len(B)], distances[:, len(B) :] = _from_scipy(A, B, metric), 0.0
    elif len(A) <= WIDTH < len(B) and A.shape[1] > MANY_FEATURES:  # lanes over the few, which saves transposing B
        distances[:, : len(B)] = between(B, A)[:, : len(A)].T
    elif len(A) * B.size < 5_000_000:
        _euclidean(A, B, distances, 0, 1, False)
    else:
        mirrored, shares = A is B and A.shape[1] > MANY_FEATURES, threads()
        in_parallel(lambda share: _euclidean(A, B, distances, share, shares, mirrored), range(shares))
    return distances


def _from_scipy(A: Floats, B: Floats, metric: Any) -> Floats:
    from scipy.spatial.distance import cdist

    plain = metric.removeprefix("abs_") if isinstance(metric, str) else metric
    if plain == "correlation" and A.shape[1] < 2:
        raise Undefined("with one feature, points have no correlation", Status.ZERO_DISTANCE)
    distances = cdist(A, B, plain, **_fitted_to(A, plain))
    if plain != metric:
        distances = np.minimum(distances, 2 - distances)
    if plain in ("cosine", "correlation"):
        distances[distances < rounding_noise(A.shape[1])] = 0.0
    if not (distances >= 0).all() or np.isinf(distances).any():
        raise Undefined(f"the metric {metric} gives negative, infinite or undefined distances on these points")
    return distances


def _fitted_to(A: Floats, metric: Any) -> dict[str, Floats]:
    """SciPy would fit these two metrics to A and B stacked, and so differently for each strip of one data set."""
    if metric == "seuclidean":
        return {"V": A.var(axis=0, ddof=1)}
    return {"VI": np.linalg.pinv(np.atleast_2d(np.cov(A.T)))} if metric == "mahalanobis" else {}


def rounding_noise(d: int) -> float:
    """Return the size below which one minus a cosine says nothing about the points."""
    return (d + 8) * 2.3e-16


def _allocate_large(rows: int, columns: int) -> Floats:
    """NumPy asks the system for huge pages, which are several times quicker to touch and to stride over."""
    width = _allocate(0, columns).shape[1]
    memory = np.empty(rows * width + 8)
    return memory[-memory.ctypes.data // 8 % 8 :][: rows * width].reshape(rows, width)


@kernel
def _allocate(rows: int, columns: int) -> Floats:
    return empty(rows, padded(columns))


@kernel
def _euclidean(A: Floats, B: Floats, out: Floats, share: int, shares: int, mirrored: bool) -> None:
    """Fill one thread's share of `out`, six rows by a lane's width at a time. `mirrored` computes one triangle."""
    d, last = A.shape[1], len(A) - 1
    panel = zeros(d, WIDTH)
    for i in range(share * WIDTH, len(B), shares * WIDTH):
        width = min(WIDTH, len(B) - i)
        for lane in range(width):
            for j in range(d):
                panel[j, lane] = B[i + lane, j]
        for r0 in range(i if mirrored else 0, last + 1, 6):
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
            s0 = s1 = s2 = s3 = s4 = s5 = full(0.0)
            for j in range(d):
                x = load(panel, j, 0)
                d0, d1, d2 = x - A[r0, j], x - A[r1, j], x - A[r2, j]
                d3, d4, d5 = x - A[r3, j], x - A[r4, j], x - A[r5, j]
                s0, s1, s2 = s0 + d0 * d0, s1 + d1 * d1, s2 + d2 * d2
                s3, s4, s5 = s3 + d3 * d3, s4 + d4 * d4, s5 + d5 * d5
            store(sqrt(s0), out, r0, i)
            store(sqrt(s1), out, r1, i)
            store(sqrt(s2), out, r2, i)
            store(sqrt(s3), out, r3, i)
            store(sqrt(s4), out, r4, i)
            store(sqrt(s5), out, r5, i)
            if mirrored:
                for lane in range(width):
                    for r in range(max(r0, i + WIDTH), r5 + 1):
                        out[i + lane, r] = out[r, i + lane]
