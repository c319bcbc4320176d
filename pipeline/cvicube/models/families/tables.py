"""Tables of measurements: many features, with their own units, skew and relevance."""

import numpy as np
from numpy.random import Generator

from cvicube.core.arrays import Floats, Ints
from cvicube.models.families.choices import (
    Draw,
    class_sizes,
    classes_of,
    count,
    directions,
    misrecorded,
    rotation,
    scale,
    subdivided,
)


def measurements(sigma2: float, rng: Generator) -> Draw:
    """Correlated features, with classes at unequal distances that may lie along a gradient."""
    k, d = count(rng, 2, 8), count(rng, 3, 40)
    classes = classes_of(class_sizes(rng, k, 80, 900, least=5))
    shared, own = _correlating(rng, d), rng.uniform(0, 0.7)
    X = rng.normal(0, sigma2**0.5, (len(classes), d))
    for c in range(k):
        X[classes == c] @= ((1 - own) * shared + own * _correlating(rng, d)) * np.exp(rng.normal(0, 0.25))
    X += _means(rng, k, d, scale(rng, 1.5, 6))[classes] + _subtypes(rng, classes, d)
    return as_recorded(rng, X), misrecorded(rng, classes)


def distractors(sigma2: float, rng: Generator) -> Draw:
    """Classes that differ in a few features, among others that are only noise."""
    k, useful = count(rng, 2, 6), count(rng, 2, 8)
    classes = classes_of(class_sizes(rng, k, 60, 900))
    signal = rng.normal(0, sigma2**0.5, (len(classes), useful)) + _means(rng, k, useful, scale(rng, 3.5, 9))[classes]
    shape = len(classes), count(rng, 1, 60)
    noise = rng.normal(size=shape) if rng.random() < 0.7 else rng.uniform(-1.7, 1.7, shape)
    return as_recorded(rng, np.c_[signal, noise * scale(rng, 0.7, 3)]), classes


def styles(sigma2: float, rng: Generator) -> Draw:
    """Each class varies along a few curved directions of its own, as features of images or signals do."""
    k, d = count(rng, 2, 10), count(rng, 8, 100)
    classes = classes_of(class_sizes(rng, k, 150, 1200, least=20))
    X = _means(rng, k, d, scale(rng, 1.2, 5.5))[classes] + _subtypes(rng, classes, d)
    noise = sigma2**0.5 * scale(rng, 0.8, 4) / d**0.5 * np.exp(rng.choice([0.1, 0.7]) * rng.normal(size=k))
    for c in range(k):
        rows = np.flatnonzero(classes == c)
        hidden = rng.normal(size=(len(rows), count(rng, 1, 5)))
        curved = np.c_[hidden, np.sin(hidden @ rng.normal(size=(hidden.shape[1], 4)) + rng.uniform(0, 7, 4))]
        X[rows] += curved @ directions(rng, curved.shape[1], d) * scale(rng, 0.6, 1.6)
        X[rows] += rng.normal(0, noise[c], (len(rows), d))
    return (as_recorded(rng, X) if rng.random() < 0.5 else np.tanh(X / X.std() / 2)), classes


def as_recorded(rng: Generator, X: Floats) -> Floats:
    """Skew, round and rescale features, and spoil a few values, as instruments and forms do."""
    (n, d), spread = X.shape, X.std(axis=0)
    Z = (X - X.mean(axis=0)) / spread
    skew = rng.uniform(0.05, rng.choice([0.3, 0.7, 1.2]), d)
    Z = np.where(rng.random(d) < rng.choice([0, 0.4, 1]), np.expm1(skew * Z) / skew, Z)
    step = rng.uniform(0.3, 2, d)
    Z = np.where(rng.random(d) < rng.choice([0, 0, 0.25]), np.round(Z / step) * step, Z)
    if rng.random() < 0.3:
        spoilt = count(rng, 1, 2 + n // 30)
        Z[rng.integers(n, size=spoilt), rng.integers(d, size=spoilt)] += rng.uniform(3, 10, spoilt)
    if rng.random() < 0.15:
        Z = np.c_[Z, (rng.random((n, 1)) < scale(rng, 0.01, 0.15)) * 3.0]  # a rare flag, unrelated to the classes
        spread = np.r_[spread, spread.mean()]
    if rng.random() < 0.7:
        Z = Z - Z.min(axis=0) + rng.exponential(1, Z.shape[1]) * (rng.random(Z.shape[1]) < 0.7)
    return Z * spread * np.exp(rng.choice([0, 0.3, 1, 2]) * rng.normal(size=Z.shape[1]))


def _subtypes(rng: Generator, classes: Ints, d: int) -> Floats:
    offsets = directions(rng, 3 * classes.max() + 3, d) * rng.choice([0, 1]) * scale(rng, 0.8, 3)
    return offsets[subdivided(rng, classes)]


def _correlating(rng: Generator, d: int) -> Floats:
    spreads = np.arange(1, d + 1) ** -rng.uniform(0, 0.9)
    return (spreads / np.sqrt(np.mean(spreads**2)))[:, None] * rotation(rng, d)


def _means(rng: Generator, k: int, d: int, separation: float) -> Floats:
    """Return means whose median distance to the nearest other is `separation`."""
    means = rng.normal(size=(k, d)) @ _correlating(rng, d)
    if rng.random() < 0.3:
        means += rng.permutation(k)[:, None] * rng.normal(0, 1.5, d)
    gaps = np.linalg.norm(means[:, None] - means, axis=2)
    return means * separation / np.median(np.sort(gaps, axis=1)[:, 1])
