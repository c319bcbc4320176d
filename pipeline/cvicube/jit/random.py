"""Random numbers inside kernels. The nth number of a seed is a pure function (SplitMix64), so there is no state."""

import numpy as np

from cvicube.core.arrays import Ints
from cvicube.jit.policy import inline


@inline
def uniform(seed: np.uint64, nth: int) -> float:
    """Return a number in [0, 1)."""
    bits = seed + np.uint64(nth + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inline
def shuffle(values: Ints, count: int, seed: np.uint64, nth: int) -> None:
    """Move `count` values, drawn without replacement, to the front. It uses that many numbers from the nth on."""
    for i in range(count):
        j = i + int(uniform(seed, nth + i) * (len(values) - i))
        values[i], values[j] = values[j], values[i]
