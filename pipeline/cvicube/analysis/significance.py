"""Monte Carlo p-values."""

from typing import Literal

import numpy as np

from cvicube.core.arrays import Floats

Tail = Literal["less", "greater", "two-sided"]


def p_value(observed: float, draws: Floats, tail: Tail) -> float:
    """Return (1 + the draws at least as extreme) / (1 + the draws); for two sides, twice the lesser of the two."""
    rounding = 1e-12 * abs(observed)  # a tie counts as extreme, even one that was summed in another order
    below, above = int(np.sum(draws <= observed + rounding)), int(np.sum(draws >= observed - rounding))
    extreme = {"less": 1 + below, "greater": 1 + above, "two-sided": 2 * (1 + min(below, above))}[tail]
    return min(1.0, extreme / (1 + len(draws)))
