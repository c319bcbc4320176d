"""Families kept for testing the ranker. Each is made in a way that no training family is."""

import numpy as np
from numpy.random import Generator

from cvicube.models.families.choices import Draw, class_sizes, classes_of, count, directions, scale, stacked


def territories(sigma2: float, rng: Generator) -> Draw:
    """A box split into the cells of a Voronoi diagram, with thinly peopled borders."""
    k, d = count(rng, 2, 10), count(rng, 2, 3)
    X = rng.random((count(rng, 300, 1500), d))
    capitals = X[:1]
    for _ in range(k - 1):
        tried = rng.random((5, d))
        capitals = np.r_[capitals, tried[[np.linalg.norm(tried[:, None] - capitals, axis=2).min(axis=1).argmax()]]]
    distances = np.linalg.norm(X[:, None] - capitals, axis=2)
    first, second = np.sort(distances, axis=1)[:, :2].T
    kept = (second - first > scale(rng, 0.08, 0.35) / k ** (1 / d)) | (
        rng.random(len(X)) < sigma2 * scale(rng, 0.01, 0.2)
    )
    return X[kept], distances.argmin(axis=1)[kept]


def walks(sigma2: float, rng: Generator) -> Draw:
    """The tracks of walkers who tend to keep their heading, and who may cross."""
    k, d = count(rng, 2, 7), count(rng, 2, 5)
    apart, blur, parts = scale(rng, 0.4, 1.5), sigma2**0.5 * scale(rng, 0.01, 0.08), []
    for size in class_sizes(rng, k, 150, 1000, least=30):
        headings = directions(rng, 1, d) + np.cumsum(rng.normal(0, 2 / size**0.5, (size, d)), axis=0)
        track = np.cumsum(headings / np.linalg.norm(headings, axis=1, keepdims=True), axis=0) / size
        parts.append(track + rng.normal(0, apart, d) + rng.normal(0, blur, (size, d)))
    return stacked(parts)


def compositions(sigma2: float, rng: Generator) -> Draw:
    """Shares of a whole, such as the species in a microbiome, from a mixture of Dirichlet distributions."""
    k, d = count(rng, 2, 6), count(rng, 4, 150)
    classes = classes_of(class_sizes(rng, k, 60, 600))
    typical = np.exp(rng.normal(0, 1, d) + rng.normal(0, scale(rng, 0.4, 1.2), (k, d)))
    amounts = rng.gamma(typical[classes] / typical.sum(axis=1)[classes, None] * scale(rng, 15, 150) / max(sigma2, 1e-9))
    return amounts / amounts.sum(axis=1, keepdims=True), classes


def surveys(sigma2: float, rng: Generator) -> Draw:
    """Answers of yes or no, or on a short scale, from latent classes."""
    k, d = count(rng, 2, 6), count(rng, 8, 60)
    classes = classes_of(class_sizes(rng, k, 80, 800))
    leanings = rng.normal(0, scale(rng, 0.5, 1.8), (k, d))[classes] + rng.normal(
        0, 0.4 * sigma2**0.5, (len(classes), 1)
    )
    return rng.binomial(rng.choice([1, 4, 6]), 1 / (1 + np.exp(-leanings))).astype(float), classes


def methylation(sigma2: float, rng: Generator) -> Draw:
    """Samples by sites that are mostly off or on, diluted with normal tissue."""
    k, d = count(rng, 2, 6), count(rng, 200, 2000)
    classes = classes_of(class_sizes(rng, k, 30, 200, least=5))
    normal = rng.random(d) < 0.5
    states = normal ^ (rng.random((k, d)) < scale(rng, 0.005, 0.08))
    states = states[classes] ^ (rng.random((len(classes), d)) < sigma2 * scale(rng, 0.02, 0.15))
    purity = rng.beta(4, 2, (len(classes), 1))
    levels = 0.1 + 0.8 * (purity * states + (1 - purity) * normal)
    return rng.beta(15 * levels, 15 * (1 - levels)), classes


def waves(sigma2: float, rng: Generator) -> Draw:
    """Spectra: each class has peaks of its own, which drift, over a sloping baseline."""
    k, d = count(rng, 2, 7), count(rng, 20, 200)
    classes = classes_of(class_sizes(rng, k, 60, 600))
    n, positions, width = len(classes), np.linspace(0, 1, d), scale(rng, 0.03, 0.12)
    peaks = rng.random((k, 3))[classes] + rng.normal(0, width * rng.uniform(0.1, 0.8), (n, 1))
    X = (rng.gamma(8, 1 / 8, (n, 3, 1)) * np.exp(-np.square((positions - peaks[..., None]) / width))).sum(axis=1)
    return X + rng.normal(0, 0.3, (n, 1)) * positions + rng.normal(
        0, sigma2**0.5 * scale(rng, 0.1, 0.7), (n, d)
    ), classes
