"""Silhouette, the 18 Dunn indices and the Hubert statistics together, beside the fastest peer's silhouette alone."""

import os
import time

import genieclust
import numba
import numpy as np
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

import cvicube
from cvicube.indices import INDICES
from cvicube.jit import lanes, threads
from timing import best_seconds, blobs, header, row

SIZES = [(500, 10, 5), (5_000, 10, 5), (20_000, 10, 5), (5_000, 2, 50), (500, 1_000, 5), (5_000, 1_000, 5)]
NAMES = [name for name in INDICES if name.startswith("silhouette") or INDICES[name].function.__name__ == "dunn"]
NAMES += ["hubert_within", "hubert_between", "modified_hubert", "modified_hubert_normalized"]


@numba.njit
def arithmetic_only(x, steps, roots):
    """What a distance cannot do without, in registers: a subtraction and a multiply-add a feature, or else a root."""
    a = b = c = d = y = lanes.load(x, 0)
    for _ in range(steps):
        if roots:
            a, b, c, d = lanes.sqrt(a) + y, lanes.sqrt(b) + 2.0, lanes.sqrt(c) + 3.0, lanes.sqrt(d) + 4.0
        else:
            p, q, r, s = y - x[1], y - x[2], y - x[3], y - x[4]
            a, b, c, d, y = a + p * p, b + q * q, c + r * r, d + s * s, p
    return lanes.total(a + b + c + d)


def seconds_per_lane(roots, steps=1_000_000):
    x = np.linspace(1, 2, lanes.WIDTH)
    return best_seconds({"": lambda: arithmetic_only(x, steps, roots)}, 0.2, time.process_time)[""] / (
        4 * steps * lanes.WIDTH
    )


def compare(n, d, k):
    X, labels = blobs(n, d, k)
    contenders = {
        "cvicube": lambda: cvicube.score(X, labels, indices=NAMES),
        "scikit-learn": lambda: silhouette_score(X, labels),
    }
    if n * n * d < 1e10:  # beyond that it is minutes behind
        contenders["genieclust"] = lambda: genieclust.cluster_validity.silhouette_index(X, labels)
    seconds = best_seconds(contenders, pause=0.2 if threads() > 1 else 0)  # until BLAS's threads stop spinning
    ours, peer = seconds.pop("cvicube"), min(seconds, key=seconds.get)
    return ours, seconds[peer] / ours, peer


def main():
    cores, feature, root = threads(), seconds_per_lane(False), seconds_per_lane(True)
    header("n", "d", "k", "fastest peer", "1 thread", f"{cores} threads", "Dask worker", "of the arithmetic limit")
    with cvicube.local_cluster(1) as client:
        for n, d, k in SIZES:
            os.environ["OMP_NUM_THREADS"] = "1"
            with threadpool_limits(1):
                ours, alone, peer = compare(n, d, k)
            del os.environ["OMP_NUM_THREADS"]
            together, on_worker = compare(n, d, k)[1], client.submit(compare, n, d, k).result()[1]
            limit = n * (n - 1) / 2 * max(d * feature, root)
            ratios = (f"{ratio:.1f}x" for ratio in (alone, together, on_worker))
            row(f"{n:,}", f"{d:,}", k, peer, *ratios, f"{limit / ours:.0%}")


if __name__ == "__main__":
    main()
