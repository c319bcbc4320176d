"""Training the ranker from nothing: simulate with the ordinary engine, learn, and calibrate."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cvicube.analysis.ranker.context import distinct, in_context
from cvicube.analysis.ranker.features import FEATURES, NAMES
from cvicube.analysis.ranker.panel import candidates
from cvicube.analysis.ranker.perceptron import Example, Layers, learn
from cvicube.analysis.ranker.trained import NO_CLUSTERS_FROM, Ranker, as_bytes, judge, remoteness
from cvicube.core.arrays import Floats
from cvicube.core.seeds import rng_for
from cvicube.execution import spread
from cvicube.models.families import FORMLESS, STRUCTURED
from cvicube.study import Block, Study, evaluate

if TYPE_CHECKING:
    from distributed import Client

REALIZATIONS = 480
FOLDS = 4
COVERAGE = 0.8
_BINS = 16
_LOW_GUESS = 0.5
_LANDMARKS = 2_000
_SCALED_ON = 400  # sets, which come family by family in turn


class Simulated(NamedTuple):
    """The distinct candidates for one draw."""

    family: str
    features: NDArray[np.float32]
    ari: NDArray[np.float32]


def train(realizations: int = REALIZATIONS, seed: int = 0, client: "Client | None" = None) -> Ranker:
    """Return a ranker trained on so many draws from each family of `STRUCTURED` and `FORMLESS`."""
    models = [*STRUCTURED.values(), *FORMLESS.values()]
    study = Study(models, candidates(), [*FEATURES, "adjusted_rand"], realizations=realizations, seed=seed)
    draws = [(model, realization) for realization in range(realizations) for model in range(len(models))]
    return fit(spread(partial(simulate, study), draws, client, "simulating"), seed)


def simulate(study: Study, draw: tuple[int, int]) -> Simulated:
    model, realization = draw
    results = evaluate(study, Block(model, 0, [realization], range(len(study.algorithms)), range(len(study.indices))))
    if results.failures:
        raise RuntimeError(f"{study.models[model].name}, realization {realization}: {next(iter(results.failures))}")
    scores = results.score[0]
    scores = scores[distinct(scores[:, :-1])[0]].astype(np.float32)
    return Simulated(study.models[model].name, scores[:, :-1], scores[:, -1])


def fit(sets: Sequence[Simulated], seed: int) -> Ranker:
    """The interval is calibrated on picks by networks that never saw the family. Those that are kept saw them all."""
    some = np.concatenate([in_context(one.features) for one in sets[:_SCALED_ON]])
    mean, deviation = some.mean(axis=0), some.std(axis=0) + 1e-6
    examples = [
        Example(as_bytes(in_context(one.features), mean, deviation), one.ari, one.family in FORMLESS) for one in sets
    ]
    fold_of = {family: place % FOLDS for place, family in enumerate(STRUCTURED)}
    folds = np.array([fold_of.get(one.family, -1) for one in sets])

    def network(left_out: int) -> Layers:
        return learn([examples[i] for i in np.flatnonzero(folds != left_out)], rng_for(seed, "network", left_out))

    networks = spread(network, range(2 * FOLDS), label="learning")
    guesses, truths, picks, rng = [], [], [], rng_for(seed, "calibration")
    for example, fold in zip(examples, folds.tolist(), strict=True):
        verdicts = judge([networks[fold]], example.inputs)
        best = verdicts.score.argmax()
        picks.append(example.inputs[best, : len(NAMES)])
        if fold >= 0 and verdicts.no_clusters < NO_CLUSTERS_FROM:
            # Picks seldom have a low guess, so that end of the scale is learned from other candidates.
            other = rng.integers(len(example.ari))
            rows = [best, other] if verdicts.guess[other] < _LOW_GUESS and rng.random() < 0.2 else [best]
            guesses += verdicts.guess[rows].tolist()
            truths += example.ari[rows].tolist()
    shuffled = rng.permutation(picks)
    landmarks, others = np.split(shuffled, [min(_LANDMARKS, len(picks) // 2)])
    far = np.quantile([remoteness(pick, landmarks) for pick in others], 0.99)
    return Ranker(
        mean, deviation, networks[FOLDS:], calibration(np.array(guesses), np.array(truths)), landmarks, np.array(far)
    )


def calibration(guesses: Floats, truths: Floats) -> Floats:
    """Group the picks by their guess. For each group, return its mean guess, mean ARI and interval."""
    columns = [np.zeros(4)]
    for group in np.array_split(np.argsort(guesses), min(_BINS, len(guesses))):
        low, high = np.quantile(truths[group], [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
        columns.append(np.array([guesses[group].mean(), truths[group].mean(), low, high]))
    return np.maximum.accumulate(columns).T
