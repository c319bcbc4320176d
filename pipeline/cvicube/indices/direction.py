"""The law that gives an index its direction: it prefers the true labels of well-separated blobs to shuffled ones."""

from dataclasses import replace

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.seeds import rng_for
from cvicube.geometry import Agreement, Points, Resampling, Splits, Views
from cvicube.indices.annotation import Annotation
from cvicube.indices.base import Index
from cvicube.indices.scoring import measure

_TRIALS = _SHUFFLES = 4  # a function that ignores the labels passes one time in 300


def blobs(seed: int) -> tuple[Floats, Ints]:
    """Return three well-separated Gaussian classes in three features, in random order."""
    rng = rng_for("blobs", seed)
    truth = rng.permutation(np.arange(3).repeat([40, 44, 48]))
    return 12 * np.eye(3)[truth] + rng.normal(size=(len(truth), 3)), truth


def trial(index: Index, X: Floats, labels: Ints, truth: Ints, reshuffled: bool = False) -> float:
    """Score labels, or raise what the index raised. Unless `reshuffled`, they are firm and are found again."""
    rng, splits = rng_for("refit"), Splits(Points(X), 0)

    def fit(views: Views) -> Ints:
        return rng.permuted(labels[views.rows], axis=1) if reshuffled else labels[views.rows]

    resampling = Resampling(splits, labels, fit)
    if index.needs == "annotation":
        index = replace(index, params={"annotation": Annotation.of(truth)})
    certainty = 0.5 if reshuffled else 0.9
    memberships = certainty * np.eye(labels.max() + 1)[labels] + (1 - certainty) / (labels.max() + 1)
    values, problems = measure([index], resampling.partition, Agreement(truth, labels), resampling, memberships)
    if problems:
        raise problems[0]
    return values[0]


def observed_direction(index: Index) -> bool | None:
    """Return whether true labels always score above shuffled ones (True), always below (False), or neither (None)."""
    signs = set()
    for seed in range(_TRIALS):
        (X, truth), rng = blobs(seed), rng_for("shuffles", seed)
        true = trial(index, X, truth, truth)
        for _ in range(_SHUFFLES):
            shuffled = trial(index, X, rng.permutation(truth), truth, reshuffled=True)
            signs.add(None if np.isclose(true, shuffled, rtol=1e-9, atol=0) else true > shuffled)
    return signs.pop() if len(signs) == 1 else None
