"""Some of many rows."""

import numpy as np

from cvicube.core.arrays import Ints
from cvicube.core.seeds import rng_for


def random_rows(n: int, most: int, *names: object) -> Ints:
    """Return at most so many of n rows, in order. The names seed the choice."""
    return np.arange(n) if n <= most else np.sort(rng_for(*names).choice(n, most, replace=False))


def even_rows(n: int, most: int) -> Ints:
    """Return at most so many of n rows, evenly spaced from the first to the last."""
    return np.linspace(0, n - 1, min(n, most)).round().astype(int)
