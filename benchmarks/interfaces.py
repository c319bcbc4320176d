"""Each tool beside the script that a user would write instead: in Python, on a Dask worker and as a command.

    python benchmarks/interfaces.py [WORD ...]      only the commands that have one of these words

Both sides have one thread and compiled kernels. A command's time has its start-up and the reading of its file.
"""

import os
import subprocess
import sys
import time
import warnings
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
import pandas as pd
from scipy import sparse

import cvicube
from timing import best_seconds, blobs, children_seconds, header, row

TABLE = "import numpy as np, pandas as pd; X = pd.read_csv('data.csv'); labels = X.pop('cluster').to_numpy()\n"
READERS = {
    "numbers": TABLE + "X = X.to_numpy()\n",
    "mixed": TABLE,
    "sparse": "import numpy as np, scipy.sparse; X = scipy.sparse.load_npz('data.npz').astype(float)\n"
    "labels = np.loadtxt('labels.txt', int)\n",
}

SILHOUETTE = "from sklearn.metrics import silhouette_score\n"
GOWER = """
numbers = X.select_dtypes("number")
scaled = pd.concat([numbers / (numbers.max() - numbers.min()), pd.get_dummies(X.drop(columns=numbers)) / 2], axis=1)
silhouette_score(scaled, labels, metric="cityblock")
"""
K_MEANS = "from sklearn.cluster import KMeans; rng = np.random.default_rng(0)\n"
SWEEP = "[silhouette_score(X, KMeans(k, n_init=10).fit_predict(X)) for k in range(2, 17)]"
SIGCLUST = """
for Y in (X, *rng.multivariate_normal(X.mean(axis=0), np.cov(X.T), (199, len(X)))):
    KMeans({}, n_init=10).fit(Y).inertia_ / Y.var(axis=0).sum()
"""
GAP = """
for Y in (X, *rng.uniform(X.min(axis=0), X.max(axis=0), (50, *X.shape))):
    [KMeans(k, n_init=10).fit(Y).inertia_ for k in range(1, 11)]
"""
BOOTSTRAP = """
from sklearn.metrics import silhouette_samples
from sklearn.metrics.cluster import contingency_matrix
silhouette_samples(X, labels)
for _ in range(100):
    rows = np.unique(rng.integers(len(X), size=min(len(X), 5000)))
    table = contingency_matrix(labels[rows], KMeans(labels.max() + 1, n_init=10).fit_predict(X[rows]))
    (table / (table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table)).max(axis=1)
"""
CONSENSUS = """
for k in range(2, 9):
    members = np.zeros((len(X), 100, k), np.float32)
    for resample in range(100):
        rows = rng.choice(len(X), int(0.8 * len(X)), replace=False)
        members[rows, resample, KMeans(k, n_init=10).fit_predict(X[rows])] = 1
    drawn, members = members.sum(axis=2), members.reshape(len(X), -1)
    (abs(members @ members.T / (drawn @ drawn.T) - 0.5) < 0.4).mean()
"""
RESOLUTIONS = """
import igraph
from sklearn.neighbors import kneighbors_graph
graph = igraph.Graph(len(X), np.transpose(kneighbors_graph(X, 14).nonzero())).simplify()
for resolution in np.arange(1, 11) / 5:
    found = graph.community_leiden("modularity", resolution=resolution, n_iterations=2).membership
    max(found) and silhouette_score(X, found)
"""


class Case(NamedTuple):
    command: str  # less the file
    call: str
    work: str  # what the script does
    script: str
    sizes: tuple[int, int] = (300, 3_000)
    data: str = "numbers"


def silhouette(metric, script, data="numbers"):
    command = f"score --indices silhouette --metric {metric}"
    call = f"score(X, labels, indices='silhouette', metric='{metric}')"
    return Case(command, call, "the same", SILHOUETTE + script, (300, 10_000), data)


CASES = [
    Case("score", "score(X, labels)", "the silhouette alone", SILHOUETTE + "silhouette_score(X, labels)"),
    *(silhouette(name, f"silhouette_score(X, labels, metric='{name}')") for name in ("euclidean", "braycurtis")),
    silhouette("cosine", "silhouette_score(X, labels, metric='cosine')", "sparse"),
    silhouette("gower", GOWER, "mixed"),
    Case("test", "null_test(X)", "2-means on 199 Gaussian draws", K_MEANS + SIGCLUST.format(2)),
    Case("test --k 3", "null_test(X, 'kmeans', 3)", "3-means on 199 Gaussian draws", K_MEANS + SIGCLUST.format(3)),
    Case(
        "choose-k -a kmeans -k 10", "choose_k(X, 'kmeans', range(1, 11))", "the gap alone", K_MEANS + GAP, (300, 2_000)
    ),
    Case("choose-k", "choose_k(X)", "k-means and the silhouette at each k", K_MEANS + SILHOUETTE + SWEEP),
    Case(
        "choose-k -a leiden --sweep resolution=0.2:2:0.2 --headline silhouette --indices silhouette",
        "stable_range(X, 'leiden', {'resolution': np.arange(1, 11) / 5}, indices='silhouette', headline='silhouette')",
        "the same, on igraph",
        SILHOUETTE + RESOLUTIONS,
    ),
    Case("advise", "advise(X)", "k-means and the silhouette at each k", K_MEANS + SILHOUETTE + SWEEP),
    Case(
        "diagnose --algorithm kmeans",
        "diagnose(X, labels, 'kmeans')",
        "silhouettes and 100 resamples",
        K_MEANS + BOOTSTRAP,
        (300, 10_000),
    ),
    Case("consensus -k 2:8", "consensus(X, 'kmeans', range(2, 9))", "no references", K_MEANS + CONSENSUS),
]


def write(folder, data, n):
    """Save a fresh data set, and return the words that name it and its labels to a command."""
    X, labels = blobs(n, 10, 4)
    if data == "sparse":
        sparse.save_npz(folder / "data.npz", sparse.random_array((n, 2_000), density=0.05, format="csr"))
        np.savetxt(folder / "labels.txt", labels, "%d")
        return "data.npz", "labels.txt"
    table = pd.DataFrame(X - X.min()).add_prefix("x")
    if data == "mixed":
        table = table.assign(**{name: "level " + (table[name] // 2).astype(str) for name in table.columns[:4]})
    table.assign(cluster=labels).to_csv(folder / "data.csv", index=False)
    return "data.csv", "cluster"


def in_python(call, script, reader, folder):
    """Return cvicube's CPU seconds and the script's, on data that is already read."""
    names = {"cvicube": cvicube}
    with chdir(folder), warnings.catch_warnings(action="ignore"):
        exec(reader, names)
        contenders = {
            code: partial(exec, compile(code, "", "exec"), dict(names)) for code in (f"cvicube.{call}", script)
        }
        return tuple(best_seconds(contenders, 0.3, time.process_time).values())


def as_command(case, folder, file, labels):
    tool, *options = case.command.split()
    options += ["--labels", labels] if "labels" in case.call else ["--ignore", labels]
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    ours = partial(run, [sys.executable, "-m", "cvicube", tool, file, *options])
    theirs = partial(run, [sys.executable, "-c", READERS[case.data] + case.script])
    return tuple(best_seconds({"ours": ours, "theirs": theirs}, 1, children_seconds).values())


def main(*words):
    header("command", "n", "the script computes", "call, s", "command, s", "Python", "Dask worker", "command")
    with TemporaryDirectory() as name, cvicube.local_cluster(1) as client:
        for case in (case for case in CASES if not words or set(words) & set(case.command.split())):
            for n in case.sizes:
                named, work = write(Path(name), case.data, n), (case.call, case.script, READERS[case.data], name)
                here, there = in_python(*work), client.submit(in_python, *work, pure=False).result()
                whole = as_command(case, name, *named)
                ratios = (f"{theirs / ours:.1f}x" for ours, theirs in (here, there, whole))
                row(f"`{case.command}`", f"{n:,}", case.work, f"{here[0]:.2g}", f"{whole[0]:.1f}", *ratios)


if __name__ == "__main__":
    main(*sys.argv[1:])
