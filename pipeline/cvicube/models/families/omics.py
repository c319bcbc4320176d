"""Gene expression: few samples of many genes, or many genes over a few times."""

import numpy as np
from numpy.random import Generator

from cvicube.core.arrays import Floats, Ints
from cvicube.models.families.choices import Draw, clades, class_sizes, classes_of, count, misrecorded, scale, subdivided


def microarrays(sigma2: float, rng: Generator) -> Draw:
    """Samples by genes, as log ratios or as raw intensities with a floor and a ceiling."""
    classes = classes_of(class_sizes(rng, count(rng, 2, 7), 28, 250, least=4))
    return as_array(rng, log_expression(sigma2, rng, classes)), misrecorded(rng, classes)


def read_counts(sigma2: float, rng: Generator) -> Draw:
    """Samples or cells by genes, as overdispersed counts at unequal depths, raw or normalised and logged."""
    classes = classes_of(class_sizes(rng, count(rng, 2, 9), 30, 500, least=5))
    levels = log_expression(sigma2, rng, classes)
    n, d = levels.shape
    depth = rng.normal(rng.uniform(0, 5), rng.uniform(0.1, 0.5), (n, 1))
    counts = rng.poisson(np.exp(np.minimum(0.7 * levels + depth + rng.normal(0, 1.3, d), 14))).astype(float)
    classes = misrecorded(rng, classes)
    if rng.random() < 0.4:
        return counts, classes
    totals = 1 + counts.sum(axis=1, keepdims=True)
    return np.log2(1 + counts * totals.mean() / totals), classes


def lineages(sigma2: float, rng: Generator) -> Draw:
    """Subtypes within lineages, which differ more than the subtypes do. The subtypes are the classes."""
    k = count(rng, 3, 10)
    classes = classes_of(class_sizes(rng, k, 40, 350, least=5))
    levels = log_expression(sigma2 * scale(rng, 0.5, 1), rng, classes)
    d, effect = levels.shape[1], scale(rng, 0.5, 1.5)
    for clade in clades(rng, k):
        levels[np.isin(classes, clade)] += rng.normal(0, effect, d) * (rng.random(d) < scale(rng, 0.05, 0.4))
    if rng.random() < 0.5:
        return as_array(rng, levels), misrecorded(rng, classes)
    depth = rng.normal(rng.uniform(0, 4), rng.uniform(0.1, 0.6), (len(classes), 1))
    return rng.poisson(np.exp(np.minimum(0.7 * levels + depth + rng.normal(0, 1.3, d), 14))).astype(float), classes


def time_courses(sigma2: float, rng: Generator) -> Draw:
    """Genes by times. A class is the shape of a response, whatever its size and baseline."""
    k, d = count(rng, 2, 9), count(rng, 6, 40)
    classes = classes_of(class_sizes(rng, k, 100, 800, least=10))
    n, times = len(classes), np.linspace(0, 1, d)
    when = ((classes + rng.normal(0, rng.uniform(0.05, 0.45), n) + rng.uniform(0.3, 0.7, k)[classes]) / k)[:, None]
    kind = rng.integers(3)
    if kind == 0:
        shapes = np.cos(2 * np.pi * (times * rng.uniform(1, 2.5) - when))
    elif kind == 1:
        shapes = np.exp(-np.square((times - when) * k * rng.uniform(0.5, 1.2)))
    else:
        shapes = np.cumsum(rng.normal(size=(k, d)), axis=1)[classes]
    X = _standard_rows(shapes) * np.exp(rng.normal(0, rng.uniform(0.1, 0.6), (n, 1)))
    X += rng.normal(0, sigma2**0.5 * scale(rng, 0.3, 1.2), (n, d))
    baselines = rng.normal(0, scale(rng, 0.5, 3), (n, 1))
    return [X, _standard_rows(X), X + baselines, np.exp(0.4 * (X + baselines) + 5)][rng.integers(4)], misrecorded(
        rng, classes
    )


def log_expression(sigma2: float, rng: Generator, classes: Ints) -> Floats:
    """Return log levels: genes that mark a class or a group of classes, programmes that ignore them, and noise."""
    n, k, d = len(classes), classes.max() + 1, count(rng, 150, 2000)
    noise = np.exp(rng.normal(0, 0.35, d)) * np.exp(rng.normal(0, rng.uniform(0.05, 0.25), (n, 1)))
    X = rng.normal(size=(n, d)) * noise
    if rng.random() < 0.3:
        X[rng.integers(n, size=count(rng, 1, 4))] *= rng.uniform(1.3, 2.2)

    def programme(strength: float) -> Floats:
        loadings = rng.normal(rng.choice([0, 1]), 1, d) * (rng.random(d) < scale(rng, 0.03, 0.4))
        return loadings * strength * d**0.5 / max(np.linalg.norm(loadings), 1e-9)

    nuisance = scale(rng, 0.1, 0.45)
    for rank in range(1, count(rng, 3, 15)):
        activity = rng.normal(size=n) if rng.random() < 0.7 else rng.exponential(size=n)
        X += np.outer(activity, programme(nuisance * rank**-0.5))
    X *= sigma2**0.5
    effect, purity = nuisance * scale(rng, 0.9, 3.2), rng.normal(1, rng.uniform(0.05, 0.35), n)
    groups = [[c] for c in range(k)] + [rng.permutation(k)[: rng.integers(1, k)] for _ in range(k // 3)]
    for group in groups if k > 1 else []:
        X += np.outer(np.isin(classes, group) * purity, programme(effect * np.exp(rng.normal(0, 0.3))))
    subtypes = subdivided(rng, classes)
    for subtype in np.unique(subtypes[subtypes % 3 > 0]) if k > 1 else []:
        X[subtypes == subtype] += programme(effect * rng.uniform(0.2, 1))
    if k > 1 and rng.random() < 0.25:
        X[rng.random(n) < rng.uniform(0.15, 0.5)] += programme(effect * rng.uniform(0.4, 1.3))  # a batch
    return X


def as_array(rng: Generator, levels: Floats) -> Floats:
    n, d = levels.shape
    levels = levels * rng.uniform(0.4, 0.9) + rng.normal(0, rng.uniform(0, 0.25), (n, 1))
    if rng.random() < 0.45:
        return levels + rng.normal(rng.choice([0, 8]), rng.uniform(0, 1.5), d)
    intensities = np.exp(levels + rng.normal(5.5, rng.uniform(0.7, 1.5), d)) + rng.normal(0, scale(rng, 5, 80), (n, d))
    return intensities.clip(rng.choice([-np.inf, 1, 10, 20, 100]), 16_000)


def _standard_rows(X: Floats) -> Floats:
    return (X - X.mean(axis=1, keepdims=True)) / (X.std(axis=1, keepdims=True) + 1e-9)
