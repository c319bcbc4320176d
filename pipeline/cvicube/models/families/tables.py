"""Tables of measurements: many features, with their own units, skew and relevance."""

import numpy as np
from numpy.random import Generator

from cvicube.core.arrays import Floats, Ints
from cvicube.models.families.choices import (
    Draw,
    clades,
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


def morphometry(sigma2: float, rng: Generator) -> Draw:
    """Lengths, areas and ratios that all follow from a size and a few traits of shape, in classes that overlap."""
    k, d, traits = 2 if rng.random() < 0.5 else count(rng, 3, 8), count(rng, 4, 30), count(rng, 2, 6)
    classes = classes_of(class_sizes(rng, k, 100, 1000, least=10))
    hidden = rng.normal(size=(len(classes), traits)) * sigma2**0.5 * np.exp(rng.normal(0, 0.25, (k, traits)))[classes]
    hidden += _means(rng, k, traits, scale(rng, 2, 5))[classes]
    loadings = rng.normal(size=(traits, d)) * (rng.random((traits, d)) < 0.5) * 0.7 ** np.arange(traits)[:, None]
    flaws = -rng.exponential(size=(len(classes), 1)) * rng.normal(size=d) * (rng.random(d) < 0.3)  # damage, say
    X = hidden @ loadings + flaws + rng.normal(size=(len(classes), d)) * scale(rng, 0.05, 0.6)
    X = np.exp((X - X.mean(axis=0)) / X.std(axis=0) * rng.uniform(0.03, rng.choice([0.3, 0.9]), d))
    return X * np.exp(rng.choice([0.5, 3]) * rng.normal(size=d)), misrecorded(rng, classes)


def records(sigma2: float, rng: Generator) -> Draw:
    """Numbers beside grades and yes-or-no items. Each item splits the rows cleanly, and none is the class."""
    k, d = 2 if rng.random() < 0.5 else count(rng, 3, 7), count(rng, 4, 30)
    classes = classes_of(class_sizes(rng, k, 60, 900))
    effects = rng.normal(size=(k, d)) * (rng.permutation(d) < max(3, d * rng.uniform(0.3, 1)))
    effects *= scale(rng, 2.5, 7) / np.median(np.sort(np.linalg.norm(effects[:, None] - effects, axis=2))[:, 1])
    X = rng.normal(0, sigma2**0.5, (len(classes), d)) @ _correlating(rng, d) + effects[classes]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    for j in np.flatnonzero(rng.random(d) < rng.uniform(0.2, 1.1)):
        X[:, j] = np.digitize(X[:, j], np.sort(rng.uniform(-1.2, 1.5, rng.choice([1, 1, 2, 4, 9]))))
    continuous = np.flatnonzero((X.round() != X).any(axis=0))
    X[:, continuous] = np.exp(X[:, continuous] * rng.uniform(0.1, 0.6, len(continuous)) + rng.uniform(0, 4))
    return X, misrecorded(rng, classes)


def taxonomies(sigma2: float, rng: Generator) -> Draw:
    """Species within genera, which lie farther apart than the species do. The species are the classes."""
    k, d = count(rng, 3, 10), count(rng, 3, 80)
    classes = classes_of(class_sizes(rng, k, 90, 900, least=10))
    apart, shared = scale(rng, 2.5, 7), _correlating(rng, d)
    means = directions(rng, k, d) * apart / 2**0.5
    for clade in clades(rng, k):
        means[clade] += directions(rng, 1, d) * apart * scale(rng, 0.5, 2.5)
    X = rng.normal(0, sigma2**0.5, (len(classes), d)) * np.exp(rng.normal(0, 0.25, (k, 1)))[classes] + means[classes]
    return (as_recorded(rng, X @ shared) if rng.random() < 0.7 else X @ shared), classes


def portraits(sigma2: float, rng: Generator) -> Draw:
    """A few pictures of each of many subjects, in lights and poses that change a picture more than the subject does."""
    k, d = count(rng, 6, 24), count(rng, 100, 600)
    classes = np.arange(k).repeat(count(rng, 7, 30))
    n, traits, conditions = len(classes), count(rng, 10, 50), count(rng, 2, 8)
    X = (rng.normal(size=(k, traits)) / np.arange(1, traits + 1) ** 0.4)[classes] @ rng.normal(size=(traits, d))
    light = rng.standard_t(4, (n, conditions)) * (rng.random((n, conditions)) < rng.uniform(0.2, 1))
    X = X / X.std() + light @ rng.normal(size=(conditions, d)) * scale(rng, 0.3, 1.5) / conditions**0.5
    X += rng.normal(0, sigma2**0.5 * scale(rng, 0.4, 1.5), (n, d)) + rng.normal(0, rng.uniform(0, 0.8), (n, 1))
    return 128 + 127 * np.tanh(X / X.std() / 2 + rng.normal(0, 0.4, d)), classes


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
