"""Data with no clusters: every point is of one class."""

import numpy as np
from numpy.random import Generator

from cvicube.core.arrays import Floats
from cvicube.models.families.choices import Draw, ball, count, rotation, scale
from cvicube.models.families.omics import as_array, log_expression
from cvicube.models.families.tables import as_recorded


def one_gaussian(sigma2: float, rng: Generator) -> Draw:
    """One Gaussian, round or elongated."""
    return _one_class(sigma2, _stretched(rng, rng.normal(size=_shape(rng)), turned=0.7))


def one_box(sigma2: float, rng: Generator) -> Draw:
    """A uniformly filled box or ball."""
    n, d = _shape(rng)
    return _one_class(sigma2, _stretched(rng, rng.random((n, d)) if rng.random() < 0.85 else ball(rng, n, d), 0.2))


def one_skewed(sigma2: float, rng: Generator) -> Draw:
    """One population as real instruments record it: skewed, heavy-tailed, or on a microarray."""
    if rng.random() < 0.2:
        return _one_class(sigma2, as_array(rng, log_expression(1.0, rng, np.zeros(count(rng, 25, 200), np.int64))))
    n, d = count(rng, 40, 1200), count(rng, 2, 30)
    X = _stretched(rng, rng.normal(size=(n, d)), turned=0.7)
    return _one_class(sigma2, as_recorded(rng, X) if rng.random() < 0.7 else X / np.sqrt(rng.gamma(3, size=(n, 1))))


def _shape(rng: Generator) -> tuple[int, int]:
    if rng.random() < 0.15:
        return count(rng, 20, 300), count(rng, 30, 2000)
    return count(rng, 20, 1500), count(rng, 2, 30) if rng.random() < 0.7 else int(rng.choice([1, 2, 2, 2]))


def _stretched(rng: Generator, X: Floats, turned: float) -> Floats:
    d = X.shape[1]
    if rng.random() < 0.6:
        X = X * np.exp(rng.normal(0, rng.uniform(0.1, 1.2), d))
        if rng.random() < turned:
            X = X @ rotation(rng, d) if d < 100 else X + X[:, :3] @ rng.normal(0, scale(rng, 0.1, 1), (3, d))
    return X + rng.choice([0, 0, 5]) * X.std(axis=0)


def _one_class(sigma2: float, X: Floats) -> Draw:
    return sigma2**0.5 * X, np.zeros(len(X), np.int64)
