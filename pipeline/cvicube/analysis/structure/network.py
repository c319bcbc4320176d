"""The trained network that weighs the evidence, with the scores that it gave to single populations."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from cvicube.core.arrays import Floats

SHIPPED = Path(__file__).with_name("network.npz")


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer of rectified units."""

    usual: Floats  # the mean evidence of a single population
    spreads: Floats
    hidden: Floats  # weights, with the biases as the last row
    output: Floats  # likewise
    reference: Floats  # the scores of single populations that were left out of the fit

    def inputs(self, evidence: Floats) -> Floats:
        return ((evidence - self.usual) / self.spreads).clip(-6, 6)

    def score(self, evidence: Floats) -> Floats:
        """Return the log odds of clusters, for each row of evidence."""
        return (
            np.maximum(self.inputs(evidence) @ self.hidden[:-1] + self.hidden[-1], 0) @ self.output[:-1]
            + self.output[-1]
        )

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{name: np.float16(values) for name, values in vars(self).items()})  # type: ignore[arg-type]


@cache
def shipped() -> Network:
    with np.load(SHIPPED) as arrays:
        return Network(**{name: arrays[name].astype(float) for name in arrays})
