"""Tasks to learn from, cut from real labelled sets: some of the classes, rows and features, prepared in some way."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from cvicube.algorithms.panel.spaces import Space
from cvicube.algorithms.panel.transforms import WIDE
from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import encode
from cvicube.models.families.choices import count, scale

_MOST_FEATURES = 3_000


def catalogue(folder: Path) -> pd.DataFrame:
    """Return `index.csv`, with the `study` of each set. The sets of the source `mixology` are from one experiment."""
    sets = pd.read_csv(folder / "index.csv", index_col="name")
    return sets.assign(study=sets["source"].where(sets["source"] == "mixology", sets.index))


@cache
def whole_set(folder: Path, name: str) -> tuple[Floats, Ints]:
    with np.load(folder / f"{name}.npz") as file:
        return file["X"].astype(float), encode(file["label"])


def cut(X: Floats, classes: Ints, rng: Generator) -> tuple[Floats, Ints]:
    """Return a task that someone might have brought instead of the whole set."""
    rows = _some_rows(classes, rng)
    d = X.shape[1]
    kept = min(d, _MOST_FEATURES) * (scale(rng, 0.25, 1) if d >= WIDE else min(1, rng.uniform(0.6, 1.3)))
    columns = np.sort(rng.permutation(d)[: max(round(kept), 2)])
    return _prepared(X[np.ix_(rows, columns)], rng), encode(classes[rows])


def _some_rows(classes: Ints, rng: Generator) -> Ints:
    k = classes.max() + 1
    while True:
        chances = np.exp(rng.choice([0, 0.2, 0.5]) * rng.normal(size=k))
        chances[rng.permutation(k)[k if rng.random() < 0.6 else rng.integers(2, k + 1) :]] = 0
        wanted = count(rng, 12, 40) if rng.random() < 0.07 else count(rng, 120, 700)
        chances *= min(wanted / chances[classes].sum(), rng.uniform(0.8, 1.1) / chances.max())
        rows = np.flatnonzero(rng.random(len(classes)) < chances[classes])
        sizes = np.sort(np.bincount(classes[rows], minlength=2))
        if len(rows) >= 12 and sizes[-2] >= max(3, 0.03 * len(rows)):
            return rows


def _prepared(X: Floats, rng: Generator) -> Floats:
    """Most people bring their data as it was recorded. Some log it, scale it or reduce it first."""
    way, wide = rng.random(), X.shape[1] >= WIDE
    if way < 0.65:
        return X
    if not wide:
        return (X - X.mean(axis=0)) / ((X.std(axis=0) if way < 0.85 else np.ptp(X, axis=0)) + 1e-12)
    if X.min() >= 0 and X.max() > 50:
        totals = X.sum(axis=1, keepdims=True) + 1
        X = np.log2(1 + (X * totals.mean() / totals if rng.random() < 0.5 else X))
    return X if way < 0.9 else Space(X, np.arange(X.shape[1]), lambda rows: rows).points.X
