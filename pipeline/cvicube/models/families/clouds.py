"""Classes that are clouds around a centre."""

import numpy as np
from numpy.random import Generator

from cvicube.core.arrays import Floats
from cvicube.models.families.choices import (
    Draw,
    ball,
    class_sizes,
    count,
    directions,
    few_features,
    rotation,
    roughened,
    scale,
    stacked,
)


def blobs(sigma2: float, rng: Generator) -> Draw:
    """Round Gaussians of equal or unequal spread, from overlapping to far apart."""
    k, d = count(rng, 2, 12), few_features(rng)
    spreads = np.exp(rng.choice([0, 0.3, 0.7]) * rng.normal(size=k))
    shapes = np.eye(d) * spreads[:, None, None]
    return _placed(sigma2, rng, [rng.normal(size=(size, d)) for size in class_sizes(rng, k, 50)], shapes)


def ellipses(sigma2: float, rng: Generator) -> Draw:
    """Elongated Gaussians, parallel or each with its own axes."""
    k, d = count(rng, 2, 10), max(2, few_features(rng))
    shapes = _shapes(rng, k, d, rng.uniform(0.3, 1.1))
    return _placed(sigma2, rng, [rng.normal(size=(size, d)) for size in class_sizes(rng, k)], shapes)


def heavy_tails(sigma2: float, rng: Generator) -> Draw:
    """Clouds with Student's tails, or skewed ones."""
    k, d, freedom, skewed = count(rng, 2, 10), few_features(rng), scale(rng, 2.5, 8), rng.random() < 0.5
    parts = [
        (rng.gamma(freedom / 2, size=(size, d)) - freedom / 2) / (freedom / 2) ** 0.5
        if skewed
        else rng.normal(size=(size, d)) / (rng.chisquare(freedom, (size, 1)) / freedom) ** 0.5
        for size in class_sizes(rng, k)
    ]
    return _placed(sigma2, rng, parts, _shapes(rng, k, d, rng.uniform(0, 0.5)))


def crowds(sigma2: float, rng: Generator) -> Draw:
    """Many clouds of like size, packed closely or set on a grid."""
    k, d = int(rng.integers(4, 17)), 2 if rng.random() < 0.7 else count(rng, 3, 64)
    solid, sizes = rng.random() < 0.2 and d < 5, class_sizes(rng, k, 200, 1800, least=20)
    parts = [2 * ball(rng, size, d) if solid else rng.normal(size=(size, d)) for size in sizes]
    if rng.random() < 0.75:
        return _placed(sigma2, rng, parts, _shapes(rng, k, d, rng.uniform(0, 0.35)))
    places = np.zeros((k, d))
    places[:, :2] = np.column_stack(np.divmod(np.arange(k), round(k**0.5))) * scale(rng, 3.5, 8)
    return roughened(rng, *stacked([sigma2**0.5 * part + place for part, place in zip(parts, places, strict=True)]))


def haloes(sigma2: float, rng: Generator) -> Draw:
    """Dense clouds inside, or at the edge of, a sparse one."""
    k, d = count(rng, 2, 5), max(2, few_features(rng))
    outer, *inner = class_sizes(rng, k, 150, least=30)
    halo = 2 * ball(rng, outer, d) if rng.random() < 0.4 else rng.normal(size=(outer, d))
    places = directions(rng, k - 1, d) * rng.uniform(0 if k == 2 else 1, 3, (k - 1, 1))
    spreads = sigma2**0.5 * scale(rng, 0.06, 0.3) * np.exp(rng.normal(0, 0.25, k - 1))
    cores = [rng.normal(place, spread, (size, d)) for place, spread, size in zip(places, spreads, inner, strict=True)]
    return roughened(rng, *stacked([halo, *cores]), clutter=0)


def crossings(sigma2: float, rng: Generator) -> Draw:
    """Long Gaussians that touch or cross, and that only their directions tell apart."""
    k, d = count(rng, 2, 5), 2 if rng.random() < 0.75 else count(rng, 3, 6)
    width, apart, parts = sigma2**0.5 * scale(rng, 0.04, 0.5), scale(rng, 0.6, 2.2), []
    for size in class_sizes(rng, k, 200, least=50):
        shape = np.r_[scale(rng, 0.7, 1.4), np.full(d - 1, width)][:, None] * rotation(rng, d)
        parts.append(rng.normal(size=(size, d)) @ shape + apart * directions(rng, 1, d))
    return roughened(rng, *stacked(parts), clutter=0.1)


def centres(rng: Generator, shapes: Floats, separation: float) -> Floats:
    """Place each cloud beside an earlier one, at least `separation` standard deviations from all of them."""
    (k, d, _), looseness = shapes.shape, rng.choice([0.05, 0.2, 0.5])
    places = np.zeros((k, d))
    for c in range(1, k):
        wanted, heading = separation * np.exp(looseness * abs(rng.normal())), directions(rng, 1, d)[0]
        tried = places[rng.integers(c)] + np.geomspace(0.05, 2000, 250)[:, None] * heading
        gaps = tried[None] - places[:c, None]
        # Each pair is measured along its discriminant, where the two clouds overlap least.
        across = gaps @ np.linalg.inv(shapes[:c].mT @ shapes[:c] + shapes[c].T @ shapes[c])
        spreads = np.linalg.norm(across @ shapes[:c].mT, axis=2) + np.linalg.norm(across @ shapes[c].T, axis=2)
        places[c] = tried[((2 * (across * gaps).sum(axis=2) / (spreads + 1e-12)).min(axis=0) >= wanted).argmax()]
    return places


def _shapes(rng: Generator, k: int, d: int, elongation: float) -> Floats:
    """Return for each class the matrix that maps a standard cloud to its shape."""
    each = [np.exp(rng.normal(0, elongation, (d, 1))) * rotation(rng, d) for _ in range(k)]
    sizes = np.exp(rng.choice([0, 0.2, 0.5]) * rng.normal(size=(k, 1, 1)))
    return np.array(each[:1] * k if rng.random() < 0.3 else each) * sizes


def _placed(sigma2: float, rng: Generator, parts: list[Floats], shapes: Floats) -> Draw:
    places = centres(rng, shapes, scale(rng, 2.4, 8) if rng.random() < 0.9 else scale(rng, 8, 40))
    moved = [sigma2**0.5 * part @ shape + place for part, shape, place in zip(parts, shapes, places, strict=True)]
    return roughened(rng, *stacked(moved), clutter=0.15)
