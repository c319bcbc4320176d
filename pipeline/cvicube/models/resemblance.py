"""How much a model's draws look like rows that it was not fitted to."""

from collections.abc import Callable

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import Points, encode
from cvicube.models.base import Model
from cvicube.models.fitted import Frame

Shape = Callable[[Frame, Ints, int], Model]
_NEIGHBOURS = 5
_HELD_OUT = 800  # rows in all, which keeps the figure's standard error near 0.03


def resemblance(shape: Shape, X: Floats, classes: Ints, rng: np.random.Generator) -> float:
    """Fit the shape to half of the rows, and return how well its draws mix with the other half, on average."""
    half, mixed = len(X) // 2, []
    for _ in range(-(-_HELD_OUT // half)):
        fitted, held_out = np.split(rng.permutation(len(X))[: 2 * half], 2)
        model = shape(Frame(X[fitted], np.zeros(half), np.empty(0)), encode(classes[fitted]), half)
        mixed.append(neighbour_mixing(X[held_out], model.draw(1.0, rng)[0]))
    return min(float(np.mean(mixed)), 1.0)


def neighbour_mixing(first: Floats, second: Floats) -> float:
    """Return the share of nearest neighbours that are from the other sample, over what chance gives (Schilling, 1986).

    The samples are of one size. It is about 1 if they are from one distribution, and 0 if they lie apart.
    """
    n = len(first)
    in_first = Points(np.r_[first, second]).neighbours(_NEIGHBOURS).rows < n
    return float(np.mean(in_first != (np.arange(2 * n) < n)[:, None]) * (2 * n - 1) / n)
