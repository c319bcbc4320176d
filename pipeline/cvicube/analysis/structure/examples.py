"""The data sets from which the verdict learns."""

import numpy as np
from numpy.random import Generator

from cvicube.analysis.structure.views import principal_scores
from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import Points
from cvicube.models.families import STRUCTURED
from cvicube.models.families.choices import Draw, classes_of, count, scale
from cvicube.models.families.populations import TRAINING, correlated_traits, sample_size

_MAX_FEATURES = 3000


def as_prepared(rng: Generator, X: Floats) -> Floats:
    """Sometimes spoil a row, standardise, or keep only principal axes or distances, as happens before a test."""
    (n, d), chance = X.shape, rng.random()
    if chance < 0.06 and n >= 20:
        return np.r_[X[1:], [X.mean(axis=0) + (X[0] - X.mean(axis=0)) * scale(rng, 3, 10)]]
    if chance < 0.13:
        return (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-300)
    if chance < 0.25 and d >= 10 and n <= 500:
        if chance < 0.19:
            return principal_scores(X, rng.choice([10, 20, 30, 50]))
        return Points(X / (np.ptp(X, axis=0) + 1e-300), "cityblock").embedded().X
    return X


def simulated_classes(rng: Generator) -> Draw:
    """Return a draw from one of the families with classes."""
    return list(STRUCTURED.values())[rng.integers(len(STRUCTURED))].draw(rng.choice([0.5, 1.0]), rng)


def recorded_groups(rng: Generator) -> Draw:
    """Return separate groups, recorded in one of the ways in which single populations are."""
    n = sample_size(rng) if rng.random() < 0.85 else count(rng, 8, 12)
    k = count(rng, 2, min(n // 4, 6 if rng.random() < 0.85 else 30))
    shares = np.exp(rng.choice([0, 0, 0.5, 1]) * rng.normal(size=k))
    classes = classes_of(4 + rng.multinomial(n - 4 * k, shares / shares.sum()))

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

    kinds = [
        model.params["kind"] for name, model in TRAINING.items() if name not in ("one_uniform", "one_repeated_rows")
    ]
    kinds += 2 * kinds[:2]  # plain Gaussian groups are the commonest
    return kinds[rng.integers(len(kinds))](rng, traits), classes


def real_classes(rng: Generator, X: Floats, classes: Ints) -> Draw:
    """Return some of a real set's classes, rows and features."""
    names = rng.permutation(np.unique(classes))
    kept = names if rng.random() < 0.45 else names[: rng.integers(2, len(names) + 1)]
    rows = rng.permutation(np.flatnonzero(np.isin(classes, kept)))
    rows = rows[: max(30, round(len(rows) * scale(rng, 0.25 if len(rows) > 300 else 0.6, 1.1)))]
    features = rng.permutation(X.shape[1])[: min(_MAX_FEATURES, max(3, round(X.shape[1] * rng.uniform(0.6, 1.3))))]
    return X[np.ix_(rows, features)].astype(float), classes[rows]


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
