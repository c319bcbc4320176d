"""Train the verdict's network: `python -m cvicube.analysis.structure.training FOLDER`.

The folder holds `index.csv`, with the columns name, source and hard, and NAME.npz with the arrays X and label.
"""

import sys
import warnings
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cvicube.algorithms import algorithm
from cvicube.analysis.structure import examples, views
from cvicube.analysis.structure.evidence import evidence
from cvicube.analysis.structure.network import SHIPPED, Network
from cvicube.analysis.structure.table import MAX_POINTS, without_replicates
from cvicube.core.arrays import Floats, Ints
from cvicube.core.seeds import rng_for
from cvicube.execution import spread
from cvicube.geometry import Points, Splits, encode
from cvicube.models.families.populations import TRAINING

ROUNDS = 120
EACH_ROUND = {"single": 48, "twin": 7, "family": 12, "groups": 18, "real": 15}
_KINDS = [*TRAINING, *["one_curved", "one_gradient"] * 2]  # a continuum is the hardest to tell from clusters
_FOLDS, _NETWORKS, _UNITS = 5, 3, 32
_ONE_STUDY = ("mixology",)  # sources whose sets share their samples


def example(folder: Path, job: tuple[str, int]) -> dict[str, Any]:
    """Return the evidence of one data set, its weight in the fit, and the study that it comes from, if it is real."""
    (source, number), rng, classes = job, rng_for(*job), None
    sets = _index(folder)
    name = sets.index[number % len(sets)] if source in ("twin", "real", "whole") else ""
    if source == "single":
        X = TRAINING[_KINDS[number % len(_KINDS)]].draw(1.0, rng)[0]
    elif source == "family":
        X = examples.simulated_classes(rng)[0]
    elif source == "groups":
        X, classes = examples.recorded_groups(rng)
    elif source == "whole":
        X, classes = _real(folder, name)
    else:
        X, classes = examples.real_classes(rng, *_real(folder, name))
        if source == "twin":
            X, classes = examples.without_classes(rng, X[:, :1200]), None
    X = X.astype(float) if source == "whole" else examples.as_prepared(rng, X)
    rows = without_replicates(X)[:MAX_POINTS]
    X = X[rows][:, np.ptp(X[rows], axis=0) > 0]
    if not X.size:
        return {}
    ari = np.nan if classes is None else _reachable(X, encode(classes[rows]))
    return {"source": source, "number": number, "name": name, "ari": ari, "evidence": np.concatenate(evidence(X, rng))}


def fit(table: pd.DataFrame, sets: pd.DataFrame) -> tuple[Network, Floats]:
    """Return the mean of the folds' networks, and each example's score from the fold that left its study out."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    studies = pd.factorize(sets["source"].where(sets["source"].isin(_ONE_STUDY), sets.index.to_series()))[0]
    folds = table["name"].map(dict(zip(sets.index, studies, strict=True))).fillna(table["number"]).to_numpy() % _FOLDS
    found, clustered = np.stack(table["evidence"]), ~table["source"].isin(["single", "twin"]).to_numpy()
    # Classes that no clustering recovers are not clusters, so they teach little or nothing.
    worth = np.where(table["source"] == "groups", table["ari"] > 0.6, (4 * table["ari"] - 0.4).clip(0, 1.5).fillna(1))
    blank = Network(found[~clustered].mean(axis=0), found.std(axis=0), *np.zeros((3, 0)))
    inputs, scores, networks = blank.inputs(found).astype(np.float32), np.zeros(len(table)), []
    for number in range(_FOLDS * _NETWORKS):
        left_out = folds == number % _FOLDS
        shown = ~left_out & (worth > 0)
        model = MLPClassifier((_UNITS,), alpha=0.2, batch_size=200, max_iter=40, random_state=number)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(inputs[shown], clustered[shown], sample_weight=worth[shown])
        hidden, output = (
            np.r_[weights, [biases]] for weights, biases in zip(model.coefs_, model.intercepts_, strict=True)
        )
        networks.append(replace(blank, hidden=hidden, output=output[:, 0]))
        scores[left_out] += networks[-1].score(found[left_out]) / _NETWORKS
    outputs = np.array([one.output for one in networks]) / len(networks)
    mean = {
        "hidden": np.hstack([one.hidden for one in networks]),
        "output": np.r_[outputs[:, :-1].ravel(), outputs[:, -1].sum()],
    }
    return replace(blank, **mean, reference=np.sort(scores[table["source"] == "single"])), scores


def main(folder: Path) -> None:
    jobs = [(source, number) for source, count in EACH_ROUND.items() for number in range(count * ROUNDS)]
    jobs += [("whole", number) for number in range(len(_index(folder)))]
    table = pd.DataFrame(filter(None, spread(partial(example, folder), jobs, label="data sets")))
    network, scores = fit(table, _index(folder))
    network.save(SHIPPED)
    table["pvalue"] = [np.mean(network.reference >= score) for score in scores]
    print("With each study left out:", table.query("source == 'whole'")[["name", "pvalue"]].to_string(index=False))
    print("Share called clustered:", (table["pvalue"] <= 0.05).groupby(table["source"]).mean().round(3).to_dict())


def _reachable(X: Floats, classes: Ints) -> float:
    """Return the best ARI of k-means, when it is told the number of classes."""
    from sklearn.metrics import adjusted_rand_score

    k, levels = max(2, int(classes.max()) + 1), views.levels(X)
    tables = X[:, views.most_variable(X)], views.standardiser(X)(X) if levels is None else views.at_equal_noise(levels)
    scores = [Points(views.principal_scores(table, min(views.MAX_AXES, k + 1))) for table in tables]
    fits = [algorithm("kmeans", starts=3).fit(Splits(points, 0).whole, min(k, len(X) - 1)) for points in scores]
    return max(adjusted_rand_score(classes, one.labels[0]) for one in fits)


@cache
def _index(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / "index.csv", index_col="name")


@cache
def _real(folder: Path, name: str) -> tuple[Floats, Ints]:
    with np.load(folder / f"{name}.npz") as arrays:
        return arrays["X"], encode(arrays["label"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
