"""A million partitions of 200 points under every default internal index, beside scripts for the indices they share.

    python benchmarks/million.py [-o million.zarr] [--realizations 160] [--rscript PATH]

The scripts cluster and score a sample of the study's own data sets, in CPU time on one thread. R needs clusterCrit.
With -o the study itself runs on two workers, and its CPU time includes the driver's.
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn import metrics
from sklearn.cluster import KMeans

import cvicube
from cvicube.execution import fill
from cvicube.indices.defaults import built_in
from cvicube.store import open_store
from cvicube.study import draw
from timing import header, row

FACTORS = {"k": [2, 4, 6, 8], "d": [2, 4, 8], "overlap": [0.001, 0.02, 0.08], "imbalance": [1, 5], "noise": [0, 0.1]}
LINKAGES, KS = ["ward", "average", "complete"], list(range(2, 13))
PARTITIONS = (1 + len(LINKAGES)) * len(KS)  # of one data set
INTERNAL = [one.name for one in built_in() if one.kind == "internal" and one.needs not in ("memberships", "annotation")]
SAMPLED_MODELS, SAMPLED_REALIZATIONS = 6, 30  # the scripts take one realization of each

SCIKIT_LEARN = {
    "silhouette": metrics.silhouette_score,
    "calinski_harabasz": metrics.calinski_harabasz_score,
    "davies_bouldin": metrics.davies_bouldin_score,
}
CLUSTER_CRIT = {
    **{name: name for name in ("ball_hall", "banfeld_raftery", "c_index", "calinski_harabasz", "davies_bouldin")},
    **{name: name for name in ("dunn", "gamma", "g_plus", "mcclain_rao", "pbm", "point_biserial", "ratkowsky_lance")},
    **{name: name for name in ("s_dbw", "scott_symons", "tau", "trace_w", "trace_wib", "wemmert_gancarski")},
    **{"ksq_det_w": "ksq_detw", "xie_beni": "ray_turi", "silhouette_clusters": "silhouette"},
    **{
        f"dunn_{between}_{within}": f"gdi{i}{j}"
        for i, between in enumerate(["min", "max", "mean", "cen", "cmean"], 1)
        for j, within in enumerate(["max", "mean", "cen"], 1)
        if (i, j) != (1, 1)
    },
}
R_SCRIPT = """
library(clusterCrit)
words <- strsplit(commandArgs(TRUE), ",")
sets <- lapply(words[[1]], function(file) as.matrix(read.table(file)))
start <- sum(proc.time()[1:2])
for (X in sets) {
    D <- dist(X)
    trees <- lapply(c("ward.D2", "average", "complete"), function(method) hclust(D, method))
    for (k in as.integer(words[[2]])) {
        for (labels in c(list(kmeans(X, k, 300, nstart = 10)$cluster), lapply(trees, cutree, k))) {
            intCriteria(X, labels, words[[3]])
        }
    }
}
cat(sum(proc.time()[1:2]) - start)
"""


def million(realizations):
    """The rules that find k at a knee also need k = 1. Those cells are computed, but not counted as partitions."""
    algorithms = [{"use": name, "k": [1, *KS]} for name in ("kmeans", *LINKAGES)]
    models = {"use": "blobs", "sweep": FACTORS}
    return cvicube.Study(models, algorithms, [*INTERNAL, "adjusted_rand"], realizations=realizations, name="million")


def our_seconds(study, indices):
    """For one partition, with its share of the draw and the fits."""
    study = study.replace(indices=list(indices))
    cvicube.run(study.replace(realizations=1))
    start = time.process_time()
    cvicube.run(study)
    return (time.process_time() - start) / (len(study.models) * study.realizations * PARTITIONS)


def scikit_learn_seconds(sets):
    start = time.process_time()
    for X, truth in sets:
        trees = [linkage(X, method) for method in LINKAGES]
        for k in KS:
            for labels in [KMeans(k, n_init=10).fit_predict(X), *(fcluster(tree, k, "maxclust") for tree in trees)]:
                for function in SCIKIT_LEARN.values():
                    function(X, labels)
                metrics.adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])
    return (time.process_time() - start) / (len(sets) * PARTITIONS)


def cluster_crit_seconds(sets, rscript):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.txt") for number in range(len(sets))]
        for file, (X, _) in zip(files, sets, strict=True):
            np.savetxt(file, X)
        Path(folder, "script.R").write_text(R_SCRIPT)
        lists = [",".join(map(str, words)) for words in (files, KS, CLUSTER_CRIT.values())]
        return float(subprocess.check_output([rscript, Path(folder, "script.R"), *lists])) / (len(sets) * PARTITIONS)


def compare(study, rscript):
    models = np.random.default_rng().choice(study.models, SAMPLED_MODELS, replace=False)
    study = study.replace(models=list(models), realizations=SAMPLED_REALIZATIONS)
    sets = [(splits.points.X, truth) for splits, truth in (draw(study, m, 0, 0) for m in range(SAMPLED_MODELS))]
    scikit_learn_seconds(sets[:1])
    peers = {"scikit-learn": ([*SCIKIT_LEARN, "adjusted_rand"], scikit_learn_seconds(sets))}
    if rscript:
        peers["clusterCrit"] = CLUSTER_CRIT, cluster_crit_seconds(sets, rscript)
    everything = our_seconds(study, [*INTERNAL, "adjusted_rand"])
    header("script on", "shared indices", "script, ms", "cvicube, ms", "ratio", "ratio with every index")
    for peer, (shared, theirs) in peers.items():
        ours = our_seconds(study, shared)
        ratios = f"{theirs / ours:.0f}x", f"{theirs / everything:.1f}x"
        row(peer, len(shared), f"{1e3 * theirs:.1f}", f"{1e3 * ours:.3f}", *ratios)


def run(study, path):
    """A store that exists is continued, and the times are then those of the cells that it lacked."""
    started, driver = time.perf_counter(), time.process_time()
    with cvicube.local_cluster(2) as client, open_store(path, study) as store:
        cells, summary = fill(store, nullcontext(client)), store.summary()
        workers, driver = sum(client.run(time.process_time).values()), time.process_time() - driver
    share = PARTITIONS / len(study.algorithms)
    print(f"{share * summary.done:,.0f} partitions by {len(INTERNAL)} internal indices; {summary.failed} cells failed")
    print(f"This run computed {share * cells:,.0f} of them in {time.perf_counter() - started:.0f} s,", end=" ")
    print(f"with {workers:.0f} CPU s in the workers and {driver:.0f} in the driver")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-o", "--store", help="run the whole study into this store, instead of the comparison")
    parser.add_argument("--realizations", type=int, default=160)
    parser.add_argument("--rscript")
    arguments = parser.parse_args()
    whole = million(arguments.realizations)
    run(whole, arguments.store) if arguments.store else compare(whole, arguments.rscript)
