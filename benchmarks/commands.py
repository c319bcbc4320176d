"""Whole commands, start-up included and with a warm cache, beside the script that a user would write instead."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from timing import best_seconds, blobs, header, row

READ = "import pandas as pd; X = pd.read_csv('data.csv'); labels = X.pop('cluster'); X = X.to_numpy()\n"
SILHOUETTE = READ + "from sklearn.metrics import silhouette_score; print(silhouette_score(X, labels))"
K_MEANS = READ + "import numpy as np; from sklearn.cluster import KMeans; rng = np.random.default_rng(0)\n"
SWEEP = K_MEANS + (
    "from sklearn.metrics import silhouette_score\n"
    "print([silhouette_score(X, KMeans(k, n_init=10).fit_predict(X)) for k in range(2, 17)])"
)
TEST = K_MEANS + (
    "draws = rng.multivariate_normal(X.mean(axis=0), np.cov(X.T), (199, len(X)))\n"
    "print([KMeans(3, n_init=10).fit(Y).inertia_ / Y.var(axis=0).sum() for Y in (X, *draws)])"
)
GAP = K_MEANS + (
    "draws = rng.uniform(X.min(axis=0), X.max(axis=0), (100, *X.shape))\n"
    "print([[KMeans(k, n_init=10).fit(Y).inertia_ for k in range(1, 11)] for Y in (X, *draws)])"
)
CASES = [
    (200, "score data.csv --labels cluster", "silhouette alone", SILHOUETTE),
    (200, "score data.csv --labels cluster --indices silhouette", "silhouette", SILHOUETTE),
    (30_000, "score data.csv --labels cluster --indices silhouette", "silhouette", SILHOUETTE),
    (500, "test data.csv --k 3", "199 Gaussian draws", TEST),
    (500, "choose-k data.csv", "the gap alone", GAP),
    (1_000, "advise data.csv", "one k-means sweep with silhouette", SWEEP),
]


def main():
    header("command", "n", "seconds", "script with pandas and scikit-learn", "seconds", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        for n, command, peer, script in CASES:
            X, labels = blobs(n, 10, 4)
            pd.DataFrame(X).add_prefix("x").assign(cluster=labels).to_csv(Path(folder, "data.csv"), index=False)
            contenders = {
                "ours": partial(run, [sys.executable, "-m", "cvicube", *command.split()]),
                "theirs": partial(run, [sys.executable, "-c", script]),
            }
            ours, theirs = best_seconds(contenders, budget=6).values()
            shown = command.replace(" data.csv", "").replace(" --labels cluster", "")
            row(f"`{shown}`", f"{n:,}", f"{ours:.2f}", peer, f"{theirs:.2f}", f"{theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
