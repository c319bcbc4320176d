"""The trained ranker: from the features of one data set's candidates to a judgement of each."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self
from zipfile import BadZipFile

import numpy as np
from scipy.special import expit

from cvicube.analysis.ranker.context import in_context
from cvicube.analysis.ranker.features import NAMES
from cvicube.analysis.ranker.network import STEPS_PER_UNIT, Bytes, Layers, outputs
from cvicube.analysis.ranker.probe import probe_features
from cvicube.core.arrays import Floats

SHIPPED = Path(__file__).with_name("ranker.npz")
_GUESS_WEIGHT = 3  # the networks' own score tells the best candidates apart, and their guess orders the rest
_PROBE_TOLERANCE = 0.01


class Judgement(NamedTuple):
    """Of each candidate."""

    score: Floats  # greater is better; it compares only the candidates for one data set
    expected_ari: Floats
    low: Floats  # the ends of an 80% interval
    high: Floats


@dataclass(frozen=True, eq=False)
class Ranker:
    scaling: Floats  # rows: the mean and the standard deviation of each input in training
    networks: list[Layers]
    simulated: Floats  # rows: a guess, the mean ARI of picks with that guess, and the ends of their 80% interval
    real: Floats  # the same for real sets
    realism: Floats  # a logistic regression that tells real sets from simulated ones, by their picks; the bias is last
    feature_scaling: Floats
    landmarks: Bytes  # the features of some picks in training
    far: Floats  # the distance to the nearest landmark that 1% of the other picks in training exceed
    probe: Floats
    probed: Floats  # the probe's features at the time of training

    def judge(self, features: Floats) -> Judgement:
        """Judge the distinct candidates for one data set, given a row of features for each.

        The more the data looks like the real sets, the more the interval follows how picks fared on those.
        """
        score, guess = predict(self.networks, as_bytes(in_context(features), self.scaling))
        pick = as_bytes(features[score.argmax()], self.feature_scaling) / STEPS_PER_UNIT
        realism = expit(np.r_[pick, 1] @ self.realism)
        real, simulated = ([np.interp(guess, its[0], row) for row in its[1:]] for its in (self.real, self.simulated))
        mean, low, high = realism * np.array(real) + (1 - realism) * np.array(simulated)
        return Judgement(score, mean, np.minimum(low, mean), np.maximum(high, mean))

    def is_unfamiliar(self, features: Floats) -> bool:
        """Whether one candidate's features are unlike those of the picks in training."""
        return bool(remoteness(as_bytes(features, self.feature_scaling), self.landmarks) > self.far)

    def changed_features(self) -> list[str]:
        """Return the features that no longer give the probe the values that they gave in training."""
        changed = np.abs(probe_features(self.probe) - self.probed).max(axis=0) > _PROBE_TOLERANCE
        return [NAMES[i] for i in np.flatnonzero(changed)]

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "networks"}
        layers = {f"layer{i}": np.array(part, np.float16) for i, part in enumerate(zip(*self.networks, strict=True))}
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, features=np.array(NAMES), **arrays, **layers)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a ranker, unless it was trained on other features than this version computes."""
        try:
            with np.load(path) as file:
                arrays = dict(file)
            names = tuple(arrays.pop("features"))
        except (OSError, ValueError, TypeError, KeyError, EOFError, BadZipFile) as error:
            raise ValueError(f"cannot read {path} as a ranker that `cvicube train-ranker` wrote") from error
        if names != NAMES:
            raise ValueError(f"{path} was trained on other features than this version computes; train it again")
        layers = [arrays.pop(name).astype(np.float32) for name in list(arrays) if name.startswith("layer")]
        ranker = cls(networks=[list(network) for network in zip(*layers, strict=True)], **arrays)
        if path != SHIPPED and (changed := ranker.changed_features()):  # the tests probe the shipped one
            raise ValueError(f"the feature {changed[0]!r} has changed since {path} was trained; train it again")
        return ranker


@cache
def shipped() -> Ranker:
    return Ranker.load(SHIPPED)


def predict(networks: list[Layers], inputs: Bytes) -> tuple[Floats, Floats]:
    """Return each candidate's score, and a guess at its ARI that is not yet calibrated."""
    score, ari_odds = np.mean([outputs(layers, inputs) for layers in networks], axis=0, dtype=float).T
    return score + _GUESS_WEIGHT * ari_odds, expit(ari_odds)


def as_bytes(values: Floats, scaling: Floats) -> Bytes:
    """Standardise. What is beyond five standard deviations is clipped, so no one input can run away."""
    return ((values - scaling[0]) / scaling[1] * STEPS_PER_UNIT).round().clip(-127, 127).astype(np.int8)


def remoteness(features: Bytes, landmarks: Bytes) -> float:
    return float(np.linalg.norm(landmarks - features.astype(np.float32), axis=1).min())
