"""The random choices that families share."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from cvicube.core.arrays import Floats, Ints

Draw = tuple[Floats, Ints]


def scale(rng: Generator, low: float, high: float) -> float:
    """Return a number whose logarithm is uniform."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def count(rng: Generator, low: int, high: int) -> int:
    """Return a whole number from low to high, more often a small one."""
    return int(scale(rng, low, high + 1))


def class_sizes(rng: Generator, k: int, low: int = 80, high: int = 1200, least: int = 8) -> Ints:
    """Return k sizes, equal or far from it, whose sum is roughly from low to high."""
    shares = np.exp(rng.choice([0, 0, 0.3, 0.6, 1.0]) * rng.normal(size=k))
    n = count(rng, min(max(low, 2 * least * k), high), high)
    chance = rng.random()
    if chance < 0.05 and high > 1000:
        n = 2000  # the size of a large set's sample
    elif chance > 0.85 and least <= 8:
        n, least = count(rng, 20, low), 4
    return np.maximum(least, np.ceil(n * shares / shares.sum())).astype(np.int64)


def classes_of(sizes: Ints) -> Ints:
    return np.arange(len(sizes)).repeat(sizes)


def subdivided(rng: Generator, classes: Ints) -> Ints:
    """Return a subtype for each point. Some classes have two or three, as real classes do."""
    kinds = np.where(rng.random(classes.max() + 1) < 0.4, rng.integers(2, 4, classes.max() + 1), 1)
    return 3 * classes + (rng.random(len(classes)) ** 1.5 * kinds[classes]).astype(np.int64)


def clades(rng: Generator, k: int) -> list[Ints]:
    """Return the groups of two or more classes, short of all, in a random tree of k classes."""
    groups, found = [np.array([c]) for c in range(k)], []
    while len(groups) > 2:
        found.append(np.r_[groups.pop(rng.integers(len(groups))), groups.pop(rng.integers(len(groups)))])
        groups.append(found[-1])
    return found


def misrecorded(rng: Generator, classes: Ints) -> Ints:
    """Sometimes give a few points another point's class, as a diagnosis may."""
    wrong = rng.random(len(classes)) < rng.choice([0, 1]) * rng.uniform(0, 0.12)
    return np.where(wrong, rng.permutation(classes), classes)


def few_features(rng: Generator) -> int:
    return 2 if rng.random() < 0.6 else count(rng, 3, 12) if rng.random() < 0.9 else 1


def rotation(rng: Generator, d: int) -> Floats:
    axes, triangle = np.linalg.qr(rng.normal(size=(d, d)))
    return axes * np.sign(triangle.diagonal())


def directions(rng: Generator, n: int, d: int) -> Floats:
    X = rng.normal(size=(n, d))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def ball(rng: Generator, n: int, d: int) -> Floats:
    return directions(rng, n, d) * rng.random((n, 1)) ** (1 / d)


def stacked(parts: Sequence[np.ndarray]) -> Draw:
    return np.concatenate(parts), classes_of(np.array([len(part) for part in parts]))


def roughened(rng: Generator, X: Floats, classes: Ints, clutter: float = 0.25) -> Draw:
    """Sometimes add outliers or a uniform background, and sometimes change the features' units.

    An added point takes the class of the nearest point that was there.
    """
    from scipy.spatial import KDTree

    (n, d), chance = X.shape, rng.random()
    if chance < clutter:
        extra, reach = (count(rng, 1, 12), scale(rng, 0.6, 1.5)) if chance < clutter / 3 else (0, 0.55)
        extra = extra or math.ceil(n * rng.uniform(0.02, 0.15))
        added = (X.max(axis=0) + X.min(axis=0)) / 2 + np.ptp(X, axis=0) * rng.uniform(-reach, reach, (extra, d))
        X, classes = np.r_[X, added], np.r_[classes, classes[KDTree(X).query(added)[1]]]
    if rng.random() < 0.1:
        X = X * np.exp(rng.normal(0, 0.8, d))
    if rng.random() < 0.1:
        step = X.std(axis=0) * scale(rng, 0.02, 0.12)
        X = np.round(X / step) * step
    return (X - X.min(axis=0) + rng.exponential(X.std(axis=0)) if rng.random() < 0.5 else X), classes
