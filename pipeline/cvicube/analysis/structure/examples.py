"""The data sets from which the verdict learns."""

import numpy as np
from numpy.random import Generator

from cvicube.analysis.structure.kernels import LEAST_GROUP
from cvicube.analysis.structure.views import distinct_values, principal_scores
from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import Points
from cvicube.models.families import STRUCTURED
from cvicube.models.families.choices import Draw, classes_of, count, directions, scale
from cvicube.models.families.populations import RECORDINGS, correlated_traits, sample_size

_MAX_FEATURES = 2000


def as_prepared(rng: Generator, X: Floats) -> Floats:
    """Sometimes spoil a row, round, standardise, or keep only principal axes or distances, as happens before a test."""
    (n, d), chance = X.shape, rng.random()
    if chance < 0.05 and n >= 20:
        return np.r_[X[:-1], [X.mean(axis=0) + (X[-1] - X.mean(axis=0)) * scale(rng, 3, 10)]]
    if chance < 0.11:
        return (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-300)
    if chance > 0.29 or n > 500 or (d < 30 and distinct_values(X).min() <= min(10, n // 2)):
        return X  # without its features, a table of a few discrete ones really has gaps
    if chance < 0.16:
        step = X.std(axis=0) * scale(rng, 0.02, 0.3) + 1e-300
        return np.round(X / step) * step
    if chance < 0.23:
        return principal_scores(X, rng.choice([10, 20, 30, 50, 50]))
    metrics = ["cityblock"] + ["correlation"] * (d >= 30) + ["braycurtis"] * int(d >= 10 and X.min() >= 0)
    X = X / (np.ptp(X, axis=0) + 1e-300) if rng.random() < 0.3 else X
    return Points(X, str(rng.choice(metrics)) if np.ptp(X, axis=1).all() else "cityblock").embedded().X


def simulated_classes(rng: Generator) -> Draw:
    """Return a draw from one of the families with classes."""
    return list(STRUCTURED.values())[rng.integers(len(STRUCTURED))].draw(rng.choice([0.5, 1.0]), rng)


def plain_groups(rng: Generator) -> Draw:
    """Return round groups that anyone would see: scattered, equidistant, on a line or on a grid."""
    layout, d = rng.integers(5), count(rng, 1, 20) if rng.random() < 0.7 else count(rng, 20, 1500)
    centres: np.ndarray
    if layout == 4:
        sides = [rng.integers(2, 8), rng.integers(2, 8)] if rng.random() < 0.85 else rng.integers(2, 5, 3)
        centres, d = 1.0 * np.argwhere(np.ones(sides)), max(len(sides), d * (rng.random() < 0.3))
    else:
        k = count(rng, 2, 5 if rng.random() < 0.8 else 40)
        scattered = rng.random((k, min(d, k)))
        centres = [np.eye(k) if k <= d else scattered, np.arange(k)[:, None], scattered, scattered][layout]
    k, chance = len(centres), rng.random()
    sizes = np.full(k, rng.integers(4, 7) if chance < 0.25 and k < 9 else count(rng, 6, max(20, 600 // k)))
    if chance > 0.6:
        sizes = np.maximum(LEAST_GROUP + sizes // 40, sizes * 30 ** -rng.random(k) * 2).astype(int)
    elif chance < 0.1 and k == 2:
        sizes = np.array([3, rng.integers(3, 5)])
    classes, gaps = classes_of(sizes), np.linalg.norm(centres[:, None] - centres, axis=2) + np.diag(np.full(k, np.inf))
    second = np.sort(sizes)[-2]
    separation = (
        scale(rng, 10 if second < LEAST_GROUP else 6.5 if second < 12 else 4.5, 20)
        * max(1, d / len(classes) / 8) ** 0.25
    )
    axes = np.linalg.qr(rng.normal(size=(d, centres.shape[1])))[0].T
    axes = np.eye(*axes.shape) if rng.random() < 0.4 else axes
    spreads = np.exp(rng.choice([0, 0, 0.25]) * rng.normal(size=(k, 1)))
    X = (centres @ axes * separation / np.median(gaps.min(axis=1)))[classes]
    X += rng.normal(size=X.shape) * spreads[classes]
    if rng.random() < 0.1:
        X = np.c_[X, rng.normal(size=(len(X), rng.integers(1, 3))) * scale(rng, 30, 10_000)]
    return X + rng.choice([0, 8]) * directions(rng, 1, X.shape[1]) * X.shape[1] ** 0.5, classes


def with_minority(rng: Generator) -> Draw:
    """Return a small group far from a larger one, which is easily taken for outliers or a tail."""
    small, d = count(rng, LEAST_GROUP, 8), count(rng, 2, 20) if rng.random() < 0.8 else count(rng, 20, 500)
    classes = classes_of(np.array([count(rng, small + 1, 15 * small), small]))
    shift = directions(rng, 1, d) * scale(rng, 7.5, 18) * max(1, d / 30) ** 0.25
    return rng.normal(size=(len(classes), d)) + classes[:, None] * shift, classes


def count_subtypes(rng: Generator) -> Draw:
    """Return a small experiment: counts at unequal depths, raw or logged, in which each subtype changes some genes."""
    k, d = rng.choice([2, 2, 2, 3, 4]), count(rng, 200, 2000)
    classes = classes_of(count(rng, 3 if k == 2 else 4, 25) + rng.integers(2, size=k) * rng.integers(2))
    signs = rng.choice([1, rng.choice([-1, 1])], (k, d)) * (rng.random((k, d)) < scale(rng, 0.04, 0.25))
    depths = rng.normal(rng.uniform(1, 5), rng.uniform(0.2, 1.1), (len(classes), 1))
    means = np.exp((signs * rng.uniform(0.8, 2))[classes] + depths + rng.normal(0, rng.uniform(0.8, 2), d))
    shape = scale(rng, 3, 100)
    X = 1.0 * rng.poisson(means * rng.gamma(shape, 1 / shape, means.shape))
    return X if rng.random() < 0.5 else np.log2(1 + X), classes


def recorded_groups(rng: Generator) -> Draw:
    """Return separate groups, recorded in one of the ways in which single populations are."""
    n = max(sample_size(rng), 2 * LEAST_GROUP) if rng.random() < 0.95 else count(rng, 8, 12)
    k = count(rng, 2, min(n // 4, 6 if rng.random() < 0.9 else 30))
    shares = np.exp(rng.choice([0, 0, 0.5, 1]) * rng.normal(size=k))
    classes = classes_of(LEAST_GROUP + rng.multinomial(n - LEAST_GROUP * k, shares / shares.sum()))

    def traits(d: int) -> Floats:
        Z = correlated_traits(rng, n, d)
        means = rng.normal(size=(k, d)) * (rng.permutation(d) < max(1, d * rng.choice([0.05, 0.2, 1, 1])))
        if rng.random() < 0.2:
            means = np.arange(k)[:, None] * means[0]
        gaps = np.linalg.norm(means[:, None] - means, axis=2) + np.diag(np.full(k, np.inf))
        line = (means[0] - means[gaps[0].argmin()]) / gaps[0].min()
        separation = scale(rng, 3.5 if n > 40 else 6, 14 if n > 40 else 20) * max(1, d / n) ** 0.35
        Z += means[classes] * separation * (Z @ line).std() / np.median(gaps.min(axis=1))
        return (Z - Z.mean(axis=0)) / Z.std(axis=0) ** rng.choice([0.5, 1])

    return RECORDINGS[rng.integers(len(RECORDINGS))](rng, traits), classes


def real_classes(rng: Generator, X: Floats, classes: Ints) -> Draw:
    """Return some of a real set's classes, rows and features."""
    names = rng.permutation(np.unique(classes))
    kept = names if rng.random() < 0.5 else names[: rng.integers(2, len(names) + 1)]
    rows = rng.permutation(np.flatnonzero(np.isin(classes, kept)))
    rows = rows[: max(24, round(len(rows) * scale(rng, 0.12 if len(rows) > 300 else 0.45, 1.1)))]
    features = rng.permutation(X.shape[1])[: min(_MAX_FEATURES, max(3, round(X.shape[1] * rng.uniform(0.5, 1.3))))]
    return X[np.ix_(rows, features)], classes[rows]


def without_classes(rng: Generator, X: Floats) -> Floats:
    """Return one Gaussian or lognormal population with the covariance, floors and discrete features of a real set."""
    X = X[:, np.ptp(X, axis=0) > 0]
    n, ordered = len(X), np.sort(X, axis=0)
    logged = (X.min(axis=0) >= 0) & (X.mean(axis=0) > np.median(X, axis=0)) & (rng.random() < 0.75)
    knees = X[:, logged].mean(axis=0) / 5
    Z = X.copy()
    Z[:, logged] = np.arcsinh(X[:, logged] / knees)
    Z = Z.mean(axis=0) + rng.normal(0, n**-0.5, (n, n)) @ (Z - Z.mean(axis=0))
    Z[:, logged] = np.sinh(Z[:, logged].clip(0)) * knees
    discrete = ((np.diff(ordered, axis=0) > 0).sum(axis=0) < 10) & (rng.random() < 0.7)
    return np.where(discrete, np.take_along_axis(ordered, Z.argsort(axis=0).argsort(axis=0), axis=0), Z)
