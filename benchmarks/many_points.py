"""`score` at n = 1,000,000 beside scikit-learn's silhouette at 100,000: python benchmarks/many_points.py"""

import os
import resource
import time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import cvicube
from timing import blobs, header, row


def cpu_seconds(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main():
    cvicube.score(*blobs(2_000, 50, 10))  # compiled first
    X, labels = blobs(1_000_000, 50, 10)
    scores, ours = cpu_seconds(cvicube.score, X, labels)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6

    from sklearn.metrics import silhouette_score

    _, theirs = cpu_seconds(silhouette_score, X[:100_000], labels[:100_000])
    header("indices", "estimates", "CPU, s", "peak, GB", "scikit-learn, s", "ratio")
    estimates = len(scores.attrs["standard_errors"])
    row(len(scores), estimates, f"{ours:.1f}", f"{peak:.2f}", f"{theirs:.1f}", f"{theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
