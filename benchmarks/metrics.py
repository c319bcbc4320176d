"""The silhouette under other metrics and on sparse input, beside the fastest peer: CPU time on one thread.

python benchmarks/metrics.py [POINTS]
"""

import os
import sys
import time

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

import cvicube
from timing import best_seconds, blobs, header, row

FEATURES = (40, 1_500)
DENSE = ("cosine", "correlation", "spearman", "cityblock", "braycurtis", "jaccard", "gower")
SPARSE = ("euclidean", "cosine", "cityblock")


def counts(n, d, share):
    """Return counts of which about that share are not zero, and their labels."""
    X, labels = blobs(n, d, 5)
    rng = np.random.default_rng()
    X = (1.0 + rng.poisson(np.exp(X / 2))) * (rng.random((n, d)) < share)
    X[np.arange(n), rng.integers(d, size=n)] += 1
    return X, labels


def dense_peers(X, labels, metric):
    """Each prepares the table as its metric needs, then calls scikit-learn directly or on SciPy's half of the pairs."""

    def prepared():
        if metric == "spearman":
            return rankdata(X, axis=1), "correlation"
        if metric == "gower":  # on numbers alone it is a scaled cityblock, which beats every Gower package
            return X / np.ptp(X, axis=0), "cityblock"
        return X != 0 if metric == "jaccard" else X, metric

    def direct():
        table, plain = prepared()
        if plain == "correlation":  # as one matrix product
            table, plain = table - table.mean(axis=1, keepdims=True), "cosine"
        return silhouette_score(table, labels, metric=plain)

    def from_pdist():
        return silhouette_score(squareform(pdist(*prepared())), labels, metric="precomputed")

    return {"scikit-learn": direct} | ({} if metric in DENSE[:3] else {"SciPy": from_pdist})


def ratio(X, labels, metric, peers):
    def ours():
        return cvicube.score(X, labels, indices="silhouette", metric=metric)

    seconds = best_seconds({"cvicube": ours} | peers, 0.5, time.process_time)
    mine, peer = seconds.pop("cvicube"), min(seconds, key=seconds.get)
    return f"{seconds[peer] / mine:.1f}x {peer} ({1e3 * mine:.0f} ms)"


def on_sparse(n, d, metric):
    X, labels = counts(n, d, 0.05)
    X = csr_array(X)
    return ratio(X, labels, metric, {"scikit-learn": lambda: silhouette_score(X, labels, metric=metric)})


def on_dense(n, d, metric):
    X, labels = counts(n, d, 0.5)
    return ratio(X, labels, metric, dense_peers(X, labels, metric))


def main(n=2_000):
    os.environ["OMP_NUM_THREADS"] = "1"
    header(f"n = {n:,}", *(f"d = {d:,}" for d in FEATURES))
    with threadpool_limits(1):
        for metric in DENSE:
            row(f"`{metric}`", *(on_dense(n, d, metric) for d in FEATURES))
        for metric in SPARSE:
            row(f"`{metric}`, sparse, 5% filled", *(on_sparse(n, d, metric) for d in FEATURES))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
