"""The default `score` on many points, beside scikit-learn's silhouette alone on fewer: CPU time on one thread."""

import os
import resource
import time

import numpy as np
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

import cvicube
from timing import header, row

SIZES = [(200_000, 10), (1_000_000, 50)]  # ascending, as the peak is that of the whole process
PEER_POINTS, CLUSTERS = 100_000, 8


def overlapping(n, d):
    """Return blobs, made in place so that the peak of memory is that of `score`."""
    rng = np.random.default_rng()
    X = rng.normal(size=(n, d))
    for cluster in range(CLUSTERS):
        X[cluster::CLUSTERS] += rng.normal(0, 4 / d**0.5, d)
    return X, np.arange(n) % CLUSTERS


def main():
    os.environ["OMP_NUM_THREADS"] = "1"
    header("n", "d", "indices", "of them estimates", "silhouette", "CPU seconds", "peak MB")
    with threadpool_limits(1):
        for n, d in SIZES:
            X, labels = overlapping(n, d)
            start, scores = time.process_time(), cvicube.score(X, labels)
            seconds, kilobytes = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            errors = scores.attrs["standard_errors"]
            silhouette = f"{scores['silhouette']:.4f} ± {errors.get('silhouette', 0):.4f}"
            row(f"{n:,}", d, scores.count(), len(errors), silhouette, f"{seconds:.0f}", kilobytes // 1000)
        start, value = time.process_time(), silhouette_score(X[:PEER_POINTS], labels[:PEER_POINTS])
        row(f"{PEER_POINTS:,}", d, "scikit-learn's", 0, f"{value:.4f}", f"{time.process_time() - start:.0f}", "")


if __name__ == "__main__":
    main()
