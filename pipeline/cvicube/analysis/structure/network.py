"""The trained networks that weigh the evidence, with the scores that they gave to single populations."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from cvicube.core.arrays import Floats

SHIPPED = Path(__file__).with_name("network.npz")
_REFERENCES = 999


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A network for each fold of the training data, with one hidden layer of rectified units."""

    usual: Floats  # the mean evidence of a single population
    spreads: Floats
    hidden: Floats  # (fold, input, unit), with the biases as the last input
    output: Floats  # (fold, unit), likewise
    reference: Floats  # the scores of single populations, each from the network that did not see it
    sizes: Floats  # their numbers of points, which ascend
    probe: Floats  # the evidence of fixed data sets as it was in training, by which a test notices a change

    def inputs(self, evidence: Floats) -> Floats:
        return ((evidence - self.usual) / self.spreads).clip(-6, 6)

    def score(self, evidence: Floats) -> Floats:
        """Return the networks' mean log odds of clusters, for each row of evidence."""
        units = np.maximum(self.inputs(evidence) @ self.hidden[:, :-1] + self.hidden[:, -1:], 0)
        return ((units @ self.output[:, :-1, None])[..., 0] + self.output[:, -1:]).mean(axis=0)

    def reference_for(self, n: int) -> Floats:
        """Return the scores of the single populations that are nearest to n points in size."""
        start = min(int(np.searchsorted(self.sizes, n + 0.5)) - _REFERENCES // 2, len(self.sizes) - _REFERENCES)
        return self.reference[max(start, 0) :][:_REFERENCES]

    def without(self, fold: int) -> "Ensemble":
        """Return only the network that did not see this fold."""
        return replace(self, hidden=self.hidden[[fold]], output=self.output[[fold]])

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{name: np.float16(values) for name, values in vars(self).items()})  # type: ignore[arg-type]


@cache
def shipped() -> Ensemble:
    with np.load(SHIPPED) as arrays:
        return Ensemble(**{name: arrays[name].astype(float) for name in arrays})
