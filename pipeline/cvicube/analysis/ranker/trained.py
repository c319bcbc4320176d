"""The trained ranker: from the features of one data set's candidates to a verdict on each."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from cvicube.analysis.ranker.context import in_context
from cvicube.analysis.ranker.features import NAMES
from cvicube.analysis.ranker.perceptron import STEPS_PER_UNIT, Layers, outputs
from cvicube.core.arrays import Floats

SHIPPED = Path(__file__).with_name("ranker.npz")
NO_CLUSTERS_FROM = 0.4
_GUESS_WEIGHT = 2  # the networks' own score tells the best candidates apart, and their guess orders the rest


class Verdicts(NamedTuple):
    score: Floats  # of each candidate; greater is better; it compares only the candidates for one data set
    guess: Floats  # of each one's ARI, before calibration
    no_clusters: float  # the probability that the data has none


@dataclass(frozen=True)
class Ranker:
    mean: Floats  # of each input, in training
    spread: Floats
    networks: list[Layers]
    calibration: Floats  # rows: a guess, the mean ARI of picks with that guess, and the ends of their 80% interval
    landmarks: NDArray[np.int8]  # the features of some picks in training
    far: Floats  # the distance to the nearest landmark that 1% of the other picks in training exceed

    def inputs(self, features: Floats) -> NDArray[np.int8]:
        return as_bytes(in_context(features), self.mean, self.spread)

    def verdicts(self, features: Floats) -> Verdicts:
        """Judge the distinct candidates for one data set, given a row of features for each."""
        return judge(self.networks, self.inputs(features))

    def expected_ari(self, guess: Floats) -> Floats:
        """Return rows of calibrated means, lower ends and upper ends."""
        mean, low, high = (np.interp(guess, self.calibration[0], row) for row in self.calibration[1:])
        return np.array([mean, np.minimum(low, mean), high])  # near 1, rare failures pull the mean below the 10% point

    def is_unfamiliar(self, features: Floats) -> bool:
        """Whether one candidate's features are unlike those of the picks in training."""
        own = as_bytes(features, self.mean[: len(NAMES)], self.spread[: len(NAMES)])
        return bool(remoteness(own, self.landmarks) > self.far)

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "networks"}
        layers = {f"layer{i}": np.array(part, np.float16) for i, part in enumerate(zip(*self.networks, strict=True))}
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, features=np.array(NAMES), **arrays, **layers)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            arrays = dict(file)
        if tuple(arrays.pop("features")) != NAMES:
            raise ValueError(f"{path} was trained on other features than this version of cvicube computes")
        layers = [arrays.pop(name).astype(np.float32) for name in list(arrays) if name.startswith("layer")]
        return cls(networks=[list(network) for network in zip(*layers, strict=True)], **arrays)


@cache
def shipped() -> Ranker:
    return Ranker.load(SHIPPED)


def judge(networks: list[Layers], inputs: NDArray[np.int8]) -> Verdicts:
    score, ari_odds, formless_odds = np.mean([outputs(layers, inputs) for layers in networks], axis=0, dtype=float).T
    score += _GUESS_WEIGHT * ari_odds
    # Among hundreds of candidates one looks convincing by luck, so the better ones all have a say.
    return Verdicts(score, expit(ari_odds), float(softmax(score / 3) @ expit(formless_odds)))


def as_bytes(values: Floats, mean: Floats, spread: Floats) -> NDArray[np.int8]:
    """Standardise. What is beyond five standard deviations is clipped, so no one input can run away."""
    return ((values - mean) / spread * STEPS_PER_UNIT).round().clip(-127, 127).astype(np.int8)


def remoteness(features: NDArray[np.int8], landmarks: NDArray[np.int8]) -> float:
    return float(np.linalg.norm(landmarks - features.astype(np.float32), axis=1).min())
