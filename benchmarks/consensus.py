"""`consensus` beside ConsensusClusterPlus, and how often its k is right.

python benchmarks/consensus.py speed [--r-resamples 10] [--rscript PATH]     R needs ConsensusClusterPlus
python benchmarks/consensus.py accuracy [--sets 40] [--seed 1]
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist

import cvicube
from timing import header, row

RESAMPLES = 100
# R's time is that of its resampling alone, without its trees and plots. Its k-means is slow, so that is timed on one
# resample and on a few more, and scaled to RESAMPLES.
R_SCRIPT = """
a <- commandArgs(TRUE); n <- as.integer(a[2]); d <- as.integer(a[3]); many <- as.integer(a[5])
X <- matrix(readBin(a[1], "double", n * d), d)
seconds <- function(data, reps) sum(system.time(suppressWarnings(suppressMessages(ConsensusClusterPlus:::ccRun(
  data, 8, reps, inherits(data, "dist"), 0.8, 1, "average", "euclidean", a[4], verbose = FALSE))))[1:2])
invisible(seconds(X[1:5, 1:20], 2))
fixed <- sum(system.time(if (a[4] == "hc") X <- dist(t(X)))[1:2])
one <- seconds(X, 1)
cat(fixed + one, (seconds(X, many + 1) - one) / many)
"""


def cpu_seconds(X, algorithm, **options):
    start = time.process_time()
    cvicube.consensus(X, algorithm, resamples=RESAMPLES, **options).to_dict()
    return time.process_time() - start


def speed(options):
    header("points x features", "algorithm", "R, s", "the same work", "the defaults, with references")
    rng = np.random.default_rng()
    for n, d in (200, 2_000), (1_000, 5_000):
        X = rng.normal(size=(n, d)) + rng.normal(0, 0.25, (4, d))[rng.integers(4, size=n)]
        for name, theirs, same in ("kmeans", "km", cvicube.algorithm("kmeans", starts=1)), ("average", "hc", "average"):
            cpu_seconds(X[:30, :100], name)
            with tempfile.TemporaryDirectory() as folder:
                X.tofile(path := Path(folder) / "X")
                count = RESAMPLES - 1 if theirs == "hc" else options.r_resamples * (4 if n < 500 else 1)
                command = [options.rscript, "-e", R_SCRIPT, *map(str, (path, n, d, theirs, count))]
                first, each = map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
            peer = first + (RESAMPLES - 1) * each
            ours = cpu_seconds(X, same, references=0), cpu_seconds(X, name)
            row(f"{n:,} x {d:,}", name, f"{peer:.1f}", *(f"{one:.2f} s, {peer / one:.0f}x" for one in ours))


SINGLE = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(4, shape),
    "skewed": lambda rng, shape: rng.gamma(2, size=shape),
    "uniform": lambda rng, shape: rng.random(shape),
}
GROUPS = {"8 SD apart": (8, 0), "8 SD apart, 2 outliers": (8, 2), "5 SD apart": (5, 0)}


def draw(kind, rng):
    """Return points and their number of classes. With more features than points, classes are further apart."""
    n, d = rng.choice([60, 120, 240]), rng.choice([2, 5, 20, 200])
    if kind in SINGLE:
        return SINGLE[kind](rng, (n, d)) * rng.uniform(0.3, 1, d) ** rng.choice([0, 1, 3]), 1
    (gap, outliers), k = GROUPS[kind], rng.integers(2, 7)
    centres = max(rng.normal(size=(5, k, d)), key=lambda centres: pdist(centres).min() / pdist(centres).max())
    centres *= gap * max(1, 1.2 * (d / n) ** 0.25) / pdist(centres).min()
    X = rng.normal(size=(n, d)) + centres[rng.choice(k, n, p=rng.dirichlet(np.full(k, 12)))]
    X[:outliers] = X.mean(axis=0) + 3 * rng.normal(size=(outliers, d)) * np.sqrt(X.var(axis=0).mean())
    return X, k


def accuracy(options):
    header("data", *(f"{name}: {what}" for name in ("kmeans", "average") for what in ("right k", "k > 1")))
    for place, kind in enumerate([*SINGLE, *GROUPS]):
        sets = [draw(kind, np.random.default_rng([options.seed, place, i])) for i in range(options.sets)]
        found = [np.array([cvicube.consensus(X, name).k for X, _ in sets]) for name in ("kmeans", "average")]
        row(kind, *(f"{hits.mean():.0%}" for ks in found for hits in (ks == [k for _, k in sets], ks > 1)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "accuracy"])
    parser.add_argument("--r-resamples", type=int, default=10)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--sets", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    {"speed": speed, "accuracy": accuracy}[options.what](options)
