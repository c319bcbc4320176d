"""Every family of indices beside its fastest peer, in CPU time on one thread.

    python benchmarks/indices.py [--rscript PATH] [--only NAME,NAME]

R needs clusterCrit, clValid and fpc. Each of our calls is a whole `cvicube.score` from the
arrays: checking the input, computing, and building the Series. R's times include `dist` where the peer needs it.
"""

import argparse
import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
from genieclust import cluster_validity as genie
from genieclust import compare_partitions as genie_external
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn import metrics

import cvicube
from timing import best_seconds, header, row

MOST_IN_R = 2_000  # every peer in R holds or visits all pairs, whatever the index
# Points, features, clusters.
SMALL = [(300, 2, 3), (300, 200, 3)]
LINEAR = [*SMALL, (100_000, 10, 5), (20_000, 200, 5), (20_000, 10, 100)]
QUADRATIC = [*SMALL, (2_000, 10, 5), (2_000, 200, 5), (2_000, 10, 50)]
LABELS = [(300, 1, 3), (100_000, 1, 5), (20_000, 1, 100)]


def crit(name):
    return {"clusterCrit": f'intCriteria(X, y, "{name}")'}


def stats(options):
    return {"fpc": f"cluster.stats(dist(X), y, silhouette=FALSE, {options})"}


# Index: sizes, and peers as Python functions or R expressions.
INTERNAL = {
    "calinski_harabasz": (
        LINEAR,
        {"genieclust": genie.calinski_harabasz_index, "scikit-learn": metrics.calinski_harabasz_score}
        | crit("Calinski_Harabasz"),
    ),
    "davies_bouldin": (
        LINEAR,
        {"genieclust": genie.negated_davies_bouldin_index, "scikit-learn": metrics.davies_bouldin_score}
        | crit("Davies_Bouldin"),
    ),
    "ball_hall": (LINEAR, {"genieclust": genie.negated_ball_hall_index} | crit("Ball_Hall")),
    "trace_wib": (QUADRATIC, crit("Trace_WiB")),
    "scott_symons": ([size for size in QUADRATIC if size != (300, 200, 3)], crit("Scott_Symons")),
    "ratkowsky_lance": (QUADRATIC, crit("Ratkowsky_Lance")),
    "pbm": (QUADRATIC, crit("PBM")),
    "xie_beni": (QUADRATIC, crit("Ray_Turi")),  # clusterCrit's name for the form with centroid separation
    "wemmert_gancarski": (QUADRATIC, crit("Wemmert_Gancarski")),
    "sd": (QUADRATIC, {"clusterCrit": 'intCriteria(X, y, c("SD_Scat", "SD_Dis"))'}),
    "s_dbw": (QUADRATIC, crit("S_Dbw")),
    "point_biserial": (QUADRATIC, crit("Point_Biserial")),
    "mcclain_rao": (QUADRATIC, crit("McClain_Rao")),
    "c_index": (QUADRATIC, crit("C_index")),
    "gamma": (QUADRATIC, crit("Gamma")),
    "widest_gap": (QUADRATIC, stats("wgap=TRUE, sepindex=FALSE")),
    "separation_index": (QUADRATIC, stats("wgap=FALSE, sepindex=TRUE")),
    "connectivity": (QUADRATIC, {"clValid": "connectivity(dist(X), y)"}),
    "cvnn": (QUADRATIC, {"fpc": "cvnn(dist(X), list(y))"}),
    "wcnn": (QUADRATIC, {"genieclust": genie.wcnn_index}),
    "dunn_owa": (QUADRATIC, {"genieclust": genie.dunnowa_index}),
}
EXTERNAL = {
    "adjusted_rand": {"genieclust": genie_external.adjusted_rand_score, "scikit-learn": metrics.adjusted_rand_score},
    "normalized_mutual_info": {
        "genieclust": genie_external.normalized_mi_score,
        "scikit-learn": metrics.normalized_mutual_info_score,
    },
    "adjusted_mutual_info": {
        "genieclust": genie_external.adjusted_mi_score,
        "scikit-learn": metrics.adjusted_mutual_info_score,
    },
    "pair_sets": {"genieclust": genie_external.pair_sets_index},
    "normalized_accuracy": {"genieclust": genie_external.normalized_clustering_accuracy},
}
# Our indices, their algorithm, and the peer that does the same refits.
RELATIVE = {
    "apn": (
        ["apn", "ad", "adm", "fom_adjusted"],
        {"clValid": 'clValid(X, max(y), "hierarchical", "stability", method="complete", maxitems=nrow(X))'},
    ),
    "prediction_strength": (
        ["prediction_strength"],
        {"fpc": 'prediction.strength(X, max(y), max(y), M=5, clustermethod=hclustCBI, method="complete")'},
    ),  # 5 halvings used both ways predict as often as our 10
    "bootstrap_jaccard": (
        ["bootstrap_jaccard"],
        {"fpc": 'clusterboot(X, B=50, clustermethod=hclustCBI, k=max(y), method="complete", count=FALSE)'},
    ),
}
R_PRELUDE = """
suppressMessages({library(clusterCrit); library(clValid); library(fpc)})
cpu <- function() sum(proc.time()[1:2])
timed <- function(f) {
    calls <- 0; start <- cpu()
    while (cpu() - start < 0.1) { f(); calls <- calls + 1 }
    cat((cpu() - start) / calls, "\\n")
}
"""


def inputs(n, d, k):
    """Return points, labels of which a tenth are shuffled, and classes, with the clusters of equal size."""
    rng = np.random.default_rng()
    truth = np.arange(n) % k
    labels = np.where(rng.random(n) < 0.1, rng.permutation(truth), truth)
    return rng.normal(0, 4, (k, d))[truth] + rng.normal(size=(n, d)), labels, truth


def seconds_in_r(rscript, X, labels, expressions):
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([X, labels + 1]).tofile(Path(folder, "data"))
        lines = [
            R_PRELUDE,
            f'all <- matrix(readBin("data", "double", {X.size + len(X)}), {len(X)}, byrow=TRUE)',
            "X <- all[, -ncol(all)]; y <- as.integer(all[, ncol(all)]); rownames(X) <- seq_along(y)",
            *(f"timed(function() {expression})" for expression in expressions),
        ]
        Path(folder, "peers.R").write_text("\n".join(lines))
        output = subprocess.run([rscript, "peers.R"], cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
    return list(map(float, output.split()))


def cases():
    """Yield each index's name, a size, our call, and the peers."""
    for name, (sizes, peers) in INTERNAL.items():
        for size in sizes:
            yield name, size, lambda X, labels, _, name=name: cvicube.score(X, labels, indices=name), peers
    for name, peers in EXTERNAL.items():
        for size in LABELS:
            yield name, size, lambda _, labels, truth, name=name: cvicube.score(None, labels, truth, name), peers
    for name, (indices, peers) in RELATIVE.items():
        for size in [(300, 4, 3), (1_000, 10, 5)]:
            yield name, size, lambda X, y, _, its=indices: cvicube.score(X, y, None, its, algorithm="complete"), peers


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rscript", help="the Rscript program; without it, only Python's peers run")
    parser.add_argument("--only", help="these indices, separated by commas")
    options = parser.parse_args()
    chosen = [case for case in cases() if not options.only or case[0] in options.only.split(",")]
    ours, theirs = {}, {}
    for size in dict.fromkeys(case[1] for case in chosen):
        (X, labels, truth), in_r = inputs(*size), {}
        for name, _, call, peers in (case for case in chosen if case[1] == size):
            if name in RELATIVE:  # which are undefined on labels that the algorithm does not give
                labels = fcluster(linkage(X, "complete"), size[2], "maxclust") - 1
            call(X, labels, truth)  # loads the kernels, which would use up the time budget
            first = truth if name in EXTERNAL else X
            contenders = {peer: partial(how, first, labels) for peer, how in peers.items() if callable(how)}
            times = best_seconds(contenders | {"ours": partial(call, X, labels, truth)}, 0.15, time.process_time)
            ours[name, size], theirs[name, size] = times.pop("ours"), times
            if options.rscript and len(X) <= MOST_IN_R:
                in_r |= {(name, peer): how for peer, how in peers.items() if not callable(how)}
        if in_r:
            for (name, peer), time_ in zip(in_r, seconds_in_r(options.rscript, X, labels, in_r.values()), strict=True):
                theirs[name, size][peer] = time_
    header("index", "n", "d", "k", "cvicube, ms", "fastest peer", "its ms", "times as fast")
    for name, size, *_ in chosen:
        if peers := theirs[name, size]:
            peer, own = min(peers, key=peers.get), ours[name, size]
            row(name, *size, f"{1e3 * own:.3f}", peer, f"{1e3 * peers[peer]:.3f}", f"{peers[peer] / own:.2f}")


if __name__ == "__main__":
    main()
