"""Train the verdict's networks: `python -m cvicube.analysis.structure.training FOLDER`.

The folder holds `index.csv`, with the columns name and source, and NAME.npz with the arrays X and label.
"""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from cvicube.analysis.ranker.tasks import catalogue, whole_set
from cvicube.analysis.structure import examples, judging, views
from cvicube.analysis.structure.evidence import evidence
from cvicube.analysis.structure.network import SHIPPED, Ensemble, shipped
from cvicube.analysis.structure.statistics import kmeans_labels
from cvicube.analysis.structure.table import MAX_POINTS, MIN_POINTS, without_replicates
from cvicube.core.arrays import Floats, Ints
from cvicube.core.seeds import rng_for
from cvicube.execution import spread
from cvicube.geometry import Agreement, Points, encode
from cvicube.indices import index, measure
from cvicube.models.families.populations import TRAINING

ROUNDS = 240
# Kinds that are common, or hard to tell from clusters, are drawn more often.
_OFTEN = {"curved": 3, "sequencing": 3, "gradient": 2, "uniform": 2, "records": 2, "skewed": 2, "gaussian": 2}
_OFTEN |= {"binary_items": 3, "ratings": 2, "small_counts": 2, "outliers": 2, "scaled_rows": 2, "mixed_table": 2}
_OFTEN |= {"noise": 3}
EACH_ROUND = {name: _OFTEN.get(name.removeprefix("one_"), 1) for name in TRAINING}
EACH_ROUND |= {"twin": 4, "family": 6, "plain": 13, "minority": 5, "subtypes": 3, "groups": 14, "real": 14}
# In the fit, real sets and the kinds most often taken for clusters count for more, and imitations of real sets less.
_WEIGHTS = {"real": 4, "twin": 0.5, "one_derived_features": 0.4}
_WEIGHTS |= dict.fromkeys(["one_curved", "one_gradient", "one_surface", "one_rankings", "one_repeated_rows"], 2)
_WEIGHTS |= dict.fromkeys(["one_noise", "one_angles", "one_interactions"], 2)
_FOLDS, _UNITS = 5, 96


def jobs(rounds: range) -> list[tuple[str, int]]:
    return [(source, one * count + i) for one in rounds for source, count in EACH_ROUND.items() for i in range(count)]


def example(folder: Path, job: tuple[str, int]) -> dict[str, Any]:
    """Return one data set's evidence, its fold, and how well its classes can be found. Nothing, if it does not vary."""
    (source, number), rng, classes = job, rng_for(*job), None
    fold = number % _FOLDS
    if source in TRAINING:
        X = TRAINING[source].draw(1.0, rng)[0]
    elif source == "family":
        X = examples.simulated_classes(rng)[0]
    elif source == "plain":
        X = examples.plain_groups(rng)[0]
    elif source == "minority":
        X = examples.with_minority(rng)[0]
    elif source == "subtypes":
        X, classes = examples.count_subtypes(rng)
    elif source == "groups":
        X, classes = examples.recorded_groups(rng)
    else:
        folds = _folds(folder)
        name = folds.index[number % len(folds)]
        (X, classes), fold = examples.real_classes(rng, *whole_set(folder, name)), folds[name]
        if source == "twin":
            X, classes = examples.without_classes(rng, X[:, :1200]), None
    X = examples.as_prepared(rng, X)
    rows = without_replicates(X)[:MAX_POINTS]
    X = X[rows][:, np.ptp(X[rows], axis=0) > 0]
    if not X.size or len(X) < MIN_POINTS:
        return {}
    ari = np.nan if classes is None else _reachable(X, encode(classes[rows]))
    found = np.concatenate(evidence(X, rng)).astype(np.float32)
    return {"source": source, "number": number, "fold": fold, "n": len(X), "ari": ari, "evidence": found}


def fit(table: pd.DataFrame) -> Ensemble:
    """Return a network for each fold, fitted to the others."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    table = table.sort_values("n", kind="stable")
    found, folds, sources, ari = np.stack(table["evidence"]), table["fold"].to_numpy(), table["source"], table["ari"]
    simulated_single = sources.isin(list(TRAINING)).to_numpy()
    clustered = ~simulated_single & (sources != "twin").to_numpy()
    # Classes that no clustering recovers are not clusters, so they teach little or nothing.
    worth = np.where(sources == "real", (4 * ari - 0.4).clip(0, 1.5), ari.fillna(1) > 0.6)
    weights = worth * sources.map(_WEIGHTS).fillna(1).to_numpy()
    blank = Ensemble(found[~clustered].mean(axis=0), found.std(axis=0), *np.zeros((5, 0)))
    inputs, hidden, output = blank.inputs(found), [], []
    for fold in range(_FOLDS):
        shown = (folds != fold) & (weights > 0)
        model = MLPClassifier((_UNITS,), alpha=0.5, batch_size=min(400, shown.sum()), max_iter=30, random_state=fold)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(inputs[shown], clustered[shown], sample_weight=weights[shown])
        hidden.append(np.vstack([model.coefs_[0], model.intercepts_[0]]))
        output.append(np.r_[model.coefs_[1][:, 0], model.intercepts_[1]])
    fitted = replace(blank, hidden=np.array(hidden), output=np.array(output))
    scores = np.choose(folds, [fitted.without(fold).score(found) for fold in range(_FOLDS)])
    sizes = table["n"].to_numpy(float)
    return replace(fitted, reference=scores[simulated_single], sizes=sizes[simulated_single], probe=probe())


def probe() -> Floats:
    """Return the evidence of a narrow table and a wide one."""
    rng = rng_for("probe")
    narrow = np.c_[rng.lognormal(size=(120, 3)), rng.poisson(2, (120, 2))] + 3 * (np.arange(120) % 2)[:, None]
    wide = 1.0 * rng.poisson(rng.lognormal(2, 1, (3, 200))[np.arange(45) % 3] * rng.lognormal(0, 0.5, (45, 1)))
    return np.concatenate([*evidence(narrow, rng), *evidence(wide, rng)])


@contextmanager
def left_out(folder: Path, name: str) -> Iterator[None]:
    """Within this, every verdict of this process comes from the network that did not see that real set's study."""
    with patch.object(judging, "shipped", partial(shipped().without, _folds(Path(folder))[name])):
        yield


def left_out_verdicts(folder: Path) -> pd.DataFrame:
    """Return the `pvalue` of each real set, and whether it is `clustered`, with its study left out."""
    rows = {}
    for name in _folds(Path(folder)).index:
        with left_out(folder, name):
            found = judging.verdict(Points(whole_set(Path(folder), name)[0]))
        rows[name] = {"pvalue": found.pvalue, "clustered": found.clustered}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")


def _reachable(X: Floats, classes: Ints) -> float:
    """Return the best ARI of k-means, when it is told the number of classes."""
    k, levels = min(max(2, int(classes.max()) + 1), len(X) - 1), views.levels(X)
    tables = X[:, views.most_variable(X)], views.standardiser(X)(X) if levels is None else views.at_equal_noise(levels)
    found = [kmeans_labels(views.principal_scores(table, min(views.MAX_AXES, k + 1))[None], k)[0] for table in tables]
    return max(measure([index("adjusted_rand")], None, Agreement(classes, one)).values[0] for one in found)


@cache
def _folds(folder: Path) -> pd.Series:
    """Return each real set's fold. The sets of one study share a fold."""
    studies = catalogue(folder)["study"]
    return pd.Series(pd.factorize(studies)[0] % _FOLDS, studies.index)


if __name__ == "__main__":
    found = spread(partial(example, Path(sys.argv[1])), jobs(range(ROUNDS)), label="data sets")
    fit(pd.DataFrame(filter(None, found))).save(SHIPPED)
