"""Each algorithm beside its fastest peer, on one thread: in this process, and on a Dask worker."""

import time
import warnings

import fastcluster
import genieclust
import igraph
import kmedoids
import numpy as np
import skfuzzy
from minisom import MiniSom
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, KMeans, kmeans_plusplus
from sklearn.metrics import pairwise_distances
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_limits

import cvicube
from cvicube.geometry import Points, Splits
from timing import best_seconds, blobs, header, row

SIZES = [(200, 2, 3), (5_000, 2, 20), (5_000, 10, 5), (500, 1_000, 4)]


def linkage_peers(method):
    def cut(grow):
        return lambda X, k: hierarchy.fcluster(grow(X, method), k, "maxclust")

    peers = {"SciPy": cut(hierarchy.linkage), "fastcluster": cut(fastcluster.linkage)}
    if method in ("single", "ward"):
        peers["fastcluster (vector)"] = cut(fastcluster.linkage_vector)
    if method == "single":
        peers["genieclust"] = lambda X, k: genieclust.Genie(k, gini_threshold=1).fit_predict(X)
    return peers


def minisom(X, k):
    net = MiniSom(1, k, X.shape[1], sigma=k // 2, learning_rate=0.9, neighborhood_function="bubble")
    net.random_weights_init(X)
    net.train(X, 10_000)


def fuzzy(X, k):
    """Start from k-means++ as cvicube does, and stop at the same change, though on average and not at most."""
    closeness = 1 / (cdist(kmeans_plusplus(X, k)[0], X, "sqeuclidean") + 1e-100)
    skfuzzy.cmeans(X.T, k, 2, 1e-3 * closeness.size**0.5, 10_000, init=closeness / closeness.sum(axis=0))


def faster_pam(X, k):
    kmedoids.fasterpam(pairwise_distances(X), k, n_cpu=1)


def leiden(X, k):
    """The graph has no weights, which spares the peer their cost."""
    graph = igraph.Graph(len(X), np.transpose(kneighbors_graph(X, 14).nonzero()))
    graph.simplify().community_leiden("modularity", n_iterations=2)


def mixture(covariance):
    return {
        "scikit-learn": lambda X, k: GaussianMixture(k, covariance_type=covariance, tol=5e-5, max_iter=10_000).fit(X)
    }


# name: (our parameters, peers doing the same work)
CASES = {
    "kmeans": ({}, {"scikit-learn": lambda X, k: KMeans(k, n_init=10).fit(X)}),
    "fuzzy_cmeans": ({}, {"scikit-fuzzy": fuzzy}),
    "som": ({}, {"MiniSom": minisom}),
    "em spherical": ({"starts": 1}, mixture("spherical")),
    "em full": ({"starts": 1, "covariance": "full"}, mixture("full")),
    **{method: ({}, linkage_peers(method)) for method in ("single", "complete", "average", "ward")},
    "pam": ({"starts": 1, "init": "random"}, {"kmedoids": faster_pam}),
    "leiden": ({}, {"igraph": leiden}),
    "dbscan (wrapped)": ({"eps": 3.0}, {"scikit-learn": lambda X, k: DBSCAN(eps=3.0).fit_predict(X)}),
}


def ratio(case, n, d, k):
    """Return how many times faster than the fastest peer, and that peer. Iterations vary, so three inputs add up."""
    params, peers = CASES[case]
    ours, totals = cvicube.algorithm(case.split()[0], **params), dict.fromkeys(["cvicube", *peers], 0.0)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for seed in range(1 if "fastcluster" in peers or case == "som" else 3):
            X, _ = blobs(n, d, k)
            contenders = {name: lambda peer=peer, X=X: peer(X, k) for name, peer in peers.items()}
            contenders["cvicube"] = lambda X=X, seed=seed: ours.fit(Splits(Points(X), seed).whole, k)
            for name, seconds in best_seconds(contenders, 0.1, time.process_time).items():
                totals[name] += seconds
    fastest = min(peers, key=totals.get)
    return totals[fastest] / totals["cvicube"], fastest


def main():
    header("algorithm", "fastest peers", *(f"n = {n:,}, d = {d:,}, k = {k}" for n, d, k in SIZES))
    with cvicube.local_cluster(1) as client:
        for case in CASES:
            here = [ratio(case, *size) for size in SIZES]
            there = [client.submit(ratio, case, *size).result() for size in SIZES]
            cells = (f"{a:.1f}x ({b:.1f}x)" for (a, _), (b, _) in zip(here, there, strict=True))
            row(case, ", ".join(dict.fromkeys(peer for _, peer in here)), *cells)


if __name__ == "__main__":
    main()
