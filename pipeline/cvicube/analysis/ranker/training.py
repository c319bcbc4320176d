"""Training the ranker from nothing: gather examples, learn in folds, and calibrate on what each fold left out."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from cvicube.analysis.ranker import examples, tasks
from cvicube.analysis.ranker.calibration import calibrations, realism
from cvicube.analysis.ranker.context import ARE_RELATIVE, in_context, scaling_of
from cvicube.analysis.ranker.examples import Example
from cvicube.analysis.ranker.features import NAMES
from cvicube.analysis.ranker.network import Layers, Lesson, learn
from cvicube.analysis.ranker.probe import new_probe, probe_features
from cvicube.analysis.ranker.trained import Ranker, as_bytes, predict, remoteness
from cvicube.core.arrays import Floats
from cvicube.core.seeds import rng_for
from cvicube.execution import spread
from cvicube.models.families import STRUCTURED

if TYPE_CHECKING:
    from distributed import Client

REALIZATIONS = 120  # from each simulated family, and a quarter as many from each real set
FOLDS = 4
_NETWORKS = 4  # in a fold; all but one see only relative inputs, which carry over best to other studies
_EPOCHS = 8
_REAL_SHARE = 0.25
_WRONG_K = 0.03  # of ARI
_LOW_GUESS = 0.4
_LANDMARKS = 1_500
_SCALED_ON = 400  # data sets


class Trained(NamedTuple):
    ranker: Ranker
    left_out: dict[str, Ranker]  # for each real set, one that neither learned from its study nor was calibrated on it


def train(
    real: Path | None = None, realizations: int = REALIZATIONS, seed: int = 0, client: "Client | None" = None
) -> Trained:
    """Train on draws from each family of `STRUCTURED`, and on tasks cut from the labelled sets in the folder `real`."""
    return fit(*gather(real, realizations, seed, client), seed)


def gather(
    real: Path | None, realizations: int, seed: int, client: "Client | None" = None
) -> tuple[list[Example], pd.DataFrame]:
    """Return the examples, and for each its `source`, its `fold`, and whether it is `real` and `hard`."""
    about = plan(real, realizations)
    draws = list(about[["source", "number", "real"]].itertuples(index=False, name=None))
    return spread(partial(_example, real, seed), draws, client, "clustering"), about


def plan(real: Path | None, realizations: int) -> pd.DataFrame:
    """Whole studies are dealt to the folds, each kind of data in turn."""
    rows = [(family, i, i % FOLDS, False, False) for family in STRUCTURED for i in range(realizations)]
    if real:
        sets = tasks.catalogue(real).sort_values(["hard", "group"], kind="stable")
        for name, fold, hard in zip(sets.index, sets["study"].factorize()[0] % FOLDS, sets["hard"], strict=True):
            rows += [(name, i, fold, True, hard) for i in range(max(realizations // 4, 1))]
    return pd.DataFrame(rows, columns=["source", "number", "fold", "real", "hard"])


def fit(found: Sequence[Example], about: pd.DataFrame, seed: int) -> Trained:
    """The ranker is the networks of all folds. Sets whose classes are not their main structure only calibrate it."""
    rng = rng_for(seed, "ranker")
    some = [found[i].features for i in rng.permutation(len(found))[:_SCALED_ON]]
    scaling, features = scaling_of(some), np.concatenate(some, dtype=np.float32)
    feature_scaling = np.array([features.mean(axis=0), features.std(axis=0) + 1e-4])
    lessons = [_lesson(one, scaling) for one in found]
    folds = spread(partial(_networks, lessons, about, seed), range(FOLDS), label="learning")
    outcomes, picked = _outcomes(found, lessons, about, folds, rng)
    picks = as_bytes(np.array([one.features[row] for one, row in zip(found, picked, strict=True)]), feature_scaling)
    landmarks, others = np.split(rng.permutation(picks), [min(_LANDMARKS, len(picks) // 2)])
    far, probe = np.array(np.quantile([remoteness(pick, landmarks) for pick in others], 0.99)), new_probe()
    probed = probe_features(probe)

    @cache
    def ranker(without: int | None) -> Ranker:
        kept = (about["fold"] != without).to_numpy()
        networks = [one for fold in folds for one in fold] if without is None else folds[without]
        simulated, real = calibrations(outcomes[outcomes["fold"] != without])
        weights = realism(picks[kept], about["real"].to_numpy()[kept])
        return Ranker(scaling, networks, simulated, real, weights, feature_scaling, landmarks, far, probe, probed)

    return Trained(ranker(None), about[about["real"]].groupby("source")["fold"].first().map(ranker).to_dict())


def _lesson(example: Example, scaling: Floats) -> Lesson:
    """The ARI hardly minds an extra cluster of one point, but a user who asks for k does."""
    clusters = example.features[:, NAMES.index("clusters")]
    worth = example.ari - _WRONG_K * (clusters != clusters[0])
    return Lesson(as_bytes(in_context(example.features), scaling), worth.astype(np.float32))


def _outcomes(
    found: Sequence[Example], lessons: list[Lesson], about: pd.DataFrame, folds: list[list[Layers]], rng: Generator
) -> tuple[pd.DataFrame, list[int]]:
    """Return guesses beside true ARIs, and each lesson's pick, from the networks that left it out."""
    outcomes, picked = [], []
    for one, lesson, fold, is_real in zip(found, lessons, about["fold"], about["real"], strict=True):
        score, guess = predict(folds[fold], lesson.inputs)
        # Picks seldom have a low guess, so that end of the scale is learned from other candidates.
        best, other = int(score.argmax()), int(rng.integers(len(score)))
        rows = [best, other] if guess[other] < _LOW_GUESS and rng.random() < 0.15 else [best]
        outcomes += [(fold, is_real, guess[row], one.ari[row]) for row in rows]
        picked.append(best)
    return pd.DataFrame(outcomes, columns=["fold", "real", "guess", "ari"]), picked


def _networks(lessons: list[Lesson], about: pd.DataFrame, seed: int, fold: int) -> list[Layers]:
    used = (about["fold"] != fold) & ~about["hard"]
    chances = (
        used * np.where(about["real"], _REAL_SHARE, 1 - _REAL_SHARE) / used.groupby(about["real"]).transform("sum")
    )
    chances = chances.fillna(0).to_numpy()
    return [
        learn(lessons, chances / chances.sum(), ARE_RELATIVE | (i == 0), _EPOCHS * used.sum(), rng_for(seed, fold, i))
        for i in range(_NETWORKS)
    ]


def _example(folder: Path | None, seed: int, draw: tuple[str, int, bool]) -> Example:
    source, number, is_real = draw
    return (
        examples.from_real(folder, source, number, seed)
        if folder and is_real
        else examples.simulated(source, number, seed)
    )
