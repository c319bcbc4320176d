"""How often each rule finds the true k: python benchmarks/headline.py [--sets 20] [--labelled FOLDER]

FOLDER holds CSV files whose last column is `label`, with 0 for noise.
"""

import argparse
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import cvicube
from cluster_families import FAMILIES
from cvicube.core.seeds import rng_for
from timing import header, row

RULES = ["gap_flat", "gap", "gap_max", "silhouette", "calinski_harabasz", "bic", "prediction_strength"]


def four(rng, centres):
    classes = np.arange(200) % 4
    return rng.normal(size=(200, len(centres[0]))) + np.array(centres)[classes], classes


TEXTBOOK = {
    "four on a square": lambda rng: four(rng, [[0, 0], [0, 8], [8, 0], [8, 8]]),
    "four on a line": lambda rng: four(rng, [[0, 0], [8, 0], [16, 0], [24, 0]]),
    "four on a tetrahedron": lambda rng: four(rng, 6 * np.eye(4)),
    "one uniform square": lambda rng: (rng.random((200, 2)), np.zeros(200, int)),
    "one round Gaussian": lambda rng: (rng.normal(size=(200, 2)), np.zeros(200, int)),
}


def choose(X, largest=10):
    with redirect_stderr(StringIO()):
        return cvicube.choose_k(X, "kmeans", k=largest, indices=RULES, references=20)


def simulated(title, families, sets, seed):
    header(title, *RULES)
    shares = []
    for name, draw in families.items():
        drawn = (draw(rng_for(seed, name, number)) for number in range(sets))
        right = [[picks.get(rule) == y.max() + 1 for rule in RULES] for X, y in drawn for picks in [choose(X).by_index]]
        shares.append(np.mean(right, axis=0))
        row(name, *(f"{share:.0%}" for share in shares[-1]))
    row("mean", *(f"{share:.0%}" for share in np.mean(shares, axis=0)))


def labelled(folder):
    agreement, right = [], []
    for path in sorted(folder.glob("*.csv*")):
        table = pd.read_csv(path).query("label != 0")
        classes = table.pop("label")
        choice = choose(table, 20)
        picks = [choice.by_index.get(rule) or 1 for rule in RULES]
        agreement.append([adjusted_rand_score(classes, choice.labels_at(k)) for k in picks])
        right.append(np.equal(picks, classes.nunique()))
    header(f"{len(right)} labelled sets, k = 1..20", *RULES)
    row("true k", *(f"{share:.0%}" for share in np.mean(right, axis=0)))
    row("mean adjusted Rand", *(f"{mean:.2f}" for mean in np.mean(agreement, axis=0)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--labelled", type=Path)
    options = parser.parse_args()
    if options.labelled:
        return labelled(options.labelled)
    simulated("200 points", TEXTBOOK, 5 * options.sets, options.seed)
    simulated("family", FAMILIES, options.sets, options.seed)


if __name__ == "__main__":
    main()
