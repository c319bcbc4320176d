"""`choose_k` beside NbClust, clusGap and a scikit-learn loop: python benchmarks/choose_k.py [--rscript PATH]

R needs the packages NbClust and cluster. Times are CPU times, at n = 500 and k up to 10.
With --defaults, it times the default `choose_k` beside `advise` instead, and needs no R.
"""

import argparse
import json
import subprocess
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import cvicube
from timing import best_seconds, blobs, header, row

SHARED = {
    "kl": "krzanowski_lai",
    "ch": "calinski_harabasz",
    "hartigan": "hartigan",
    "scott": "scott_symons",
    "marriot": "ksq_det_w",
    "tracew": "trace_w",
    "friedman": "trace_wib",
    "cindex": "c_index",
    "db": "davies_bouldin",
    "silhouette": "silhouette",
    "duda": "duda_hart",
    "ratkowsky": "ratkowsky_lance",
    "ball": "ball_hall",
    "ptbiserial": "point_biserial",
    "mcclain": "mcclain_rao",
    "dunn": "dunn",
    "sdindex": "sd",
    "sdbw": "s_dbw",
}
PROGRAM = """
arguments <- commandArgs(TRUE); X <- as.matrix(read.table(arguments[1])); pdf(NULL)
seconds <- function(work) sum(system.time(capture.output(suppressWarnings(work)))[1:2])
nbclust <- function(index) seconds(NbClust::NbClust(X, min.nc = 2, max.nc = 10, method = "kmeans", index = index))
together <- nbclust("all"); apart <- sum(sapply(arguments[-1], nbclust))
gap <- seconds(cluster::clusGap(X, kmeans, 10, B = 100, d.power = 2, spaceH0 = "original",
                                          nstart = 10, iter.max = 50))
ward <- function(x, k) list(cluster = cutree(hclust(dist(x), "ward.D2"), k))
curves <- lapply(c("original", "scaledPCA"), function(box) {
    cluster::clusGap(X[1:150, ], ward, 10, B = 100, d.power = 2, spaceH0 = box)$Tab[, c("gap", "SE.sim")]
})
thorough <- cluster::clusGap(X[1:150, ], kmeans, 10, B = 100, d.power = 2, spaceH0 = "original",
                             nstart = 100, iter.max = 50)
cat("[", paste(c(min(together, apart), gap, thorough$Tab[, c("gap", "SE.sim")], unlist(curves)), collapse = ","), "]")
"""


def in_r(rscript, X):
    """Return NbClust's time, by the faster of one call and a call for each index, and clusGap's time and curves."""
    with TemporaryDirectory() as folder:
        np.savetxt(data := Path(folder) / "X.txt", X)
        (program := Path(folder) / "peers.R").write_text(PROGRAM)
        printed = subprocess.run([rscript, program, data, *SHARED], check=True, capture_output=True, text=True).stdout
    nbclust, clusgap, *curves = json.loads(printed)
    return nbclust, clusgap, np.reshape(curves, (3, 2, 10))


def scikit_learn_gap(X):
    def log_within(points):
        return np.log([KMeans(k, n_init=10).fit(points).inertia_ for k in range(1, 11)])

    rng = np.random.default_rng()
    references = [log_within(rng.uniform(X.min(axis=0), X.max(axis=0), X.shape)) for _ in range(100)]
    return np.mean(references, axis=0) - log_within(X)


def beside_advise():
    header("n", "d", "advise, s", "choose_k, s", "ratio")
    for n, d in (2_000, 50), (500, 2_000):
        X = blobs(n, d, 5)[0]
        contenders = {tool: partial(tool, X) for tool in (cvicube.advise, cvicube.choose_k)}
        advise, choose_k = best_seconds(contenders, clock=time.process_time).values()
        row(f"{n:,}", f"{d:,}", f"{advise:.2f}", f"{choose_k:.2f}", f"{choose_k / advise:.1f}x")


def beside_peers(rscript):
    header("d", "work", "peer", "peer, s", "cvicube, s", "ratio", "ratio with the default headline too")
    agreement = []
    for d in (2, 10):
        X = blobs(500, d, 4)[0]

        def shared(X=X, **options):
            return cvicube.choose_k(X, "kmeans", k=range(2, 11), indices=SHARED.values(), **options)

        def gap(X=X, **options):
            return cvicube.choose_k(X, "kmeans", indices=["gap"], references=100, **options)

        contenders = {
            (shared, 0): lambda shared=shared: shared(headline="silhouette"),
            (shared, 1): shared,
            (gap, 0): lambda gap=gap: gap(headline="gap"),
            (gap, 1): gap,
        }
        ours = best_seconds(contenders, clock=time.process_time)
        nbclust, clusgap, curves = in_r(rscript, X)
        start = time.process_time()
        scikit_learn_gap(X)
        loop = time.process_time() - start
        for work, peer, theirs in [
            (shared, "NbClust", nbclust),
            (gap, "clusGap", clusgap),
            (gap, "scikit-learn", loop),
        ]:
            name = f"{len(SHARED)} indices" if work is shared else "gap, 100 references, 10 starts"
            ratios = (f"{theirs / ours[work, with_headline]:.0f}x" for with_headline in (0, 1))
            row(d, name, peer, f"{theirs:.2f}", f"{ours[work, 0]:.3f}", *ratios)
        # With few starts, the two k-means stop in different local optima, which is no fault of the gap.
        cases = [(cvicube.algorithm("kmeans", starts=1000), "features"), ("ward", "features"), ("ward", "principal")]
        for (algorithm, box), (curve, spread) in zip(cases, curves, strict=True):
            choice = cvicube.choose_k(X[:150], algorithm, indices=[], headline="gap", references=100, box=box)
            differences, errors = np.abs(choice.curves["gap"] - curve), spread * (2 / 100) ** 0.5
            name = cvicube.algorithm(algorithm).name
            agreement.append((d, name, box, f"{differences.max():.3f}", f"{(differences / errors).max():.1f}"))

    header("d", "algorithm", "box", "greatest difference from clusGap's curve", "in Monte Carlo errors")
    for cells in agreement:
        row(*cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--defaults", action="store_true")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        beside_advise() if arguments.defaults else beside_peers(arguments.rscript)
