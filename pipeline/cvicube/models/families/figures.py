"""Classes that are shapes in two or three dimensions, told apart by the gaps between them."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from cvicube.core.arrays import Floats
from cvicube.models.families.choices import (
    Draw,
    ball,
    class_sizes,
    count,
    directions,
    rotation,
    roughened,
    scale,
    stacked,
)
from cvicube.models.families.clouds import centres

Shape = Callable[[Generator, int, int], Floats]


def patches(sigma2: float, rng: Generator) -> Draw:
    """Evenly filled discs, boxes and triangles, which may touch or be joined by a bridge."""
    return _arranged(sigma2, rng, [_patch])


def strokes(sigma2: float, rng: Generator) -> Draw:
    """Lines, arcs, waves and zigzags."""
    return _arranged(sigma2, rng, [_stroke])


def collages(sigma2: float, rng: Generator) -> Draw:
    """Patches, strokes and Gaussians together."""
    return _arranged(sigma2, rng, [_patch, _stroke, _cloud])


def rings(sigma2: float, rng: Generator) -> Draw:
    """Rings, arcs or shells around a common centre, which may hold clouds."""
    d, layers = 2 if rng.random() < 0.8 else 3, count(rng, 1, 4)
    cores = int(rng.choice([0, 1, 1, 2, 3][layers == 1 :]))
    sizes = class_sizes(rng, layers + cores, 200, least=40)
    width, opening = sigma2**0.5 * scale(rng, 0.02, 0.18), 1 if rng.random() < 0.7 else rng.uniform(0.5, 0.95)
    radii = np.cumsum(rng.uniform(0.8, 1.3, layers)) + 0.6 * (cores > 1)
    parts = []
    for radius, size in zip(radii, np.sort(sizes[:layers]), strict=True):
        around = _on_circle(2 * np.pi * opening * _along(rng, size)) if d == 2 else directions(rng, size, d)
        parts.append(radius * around + rng.normal(0, width, (size, d)))
    spread = sigma2**0.5 * scale(rng, 0.06, 0.24)
    for c, size in enumerate(sizes[layers:]):
        place = np.r_[_on_circle(np.array([2 * np.pi * c / cores]))[0], np.zeros(d - 2)] * 0.6 * (cores > 1)
        parts.append(rng.normal(place, spread, (size, d)))
    for size in sizes[: count(rng, 1, 3) if rng.random() < 0.2 else 0]:
        parts.append(rng.normal(directions(rng, 1, d) * (radii[-1] + scale(rng, 1, 3)), spread, (size // 2, d)))
    return roughened(rng, *stacked(parts))


def interleaved(sigma2: float, rng: Generator) -> Draw:
    """The arms of a spiral, half moons that hook into each other, or parallel bands."""
    kind, k = rng.integers(3), count(rng, 2, 5)
    turns, length, bend = rng.uniform(0.5, 1.8), scale(rng, 2, 12), rng.choice([0, 1]) * rng.uniform(0.2, 1.2)
    width, parts = sigma2**0.5 * scale(rng, 0.025, 0.18), []
    for c, size in enumerate(class_sizes(rng, k, 200, least=50)):
        t = _along(rng, size)
        if kind == 0:
            t = t**0.7 * turns * min(1, 3 / k)
            curve = (0.3 + t[:, None]) * k * _on_circle(2 * np.pi * (t + c / k))
        elif kind == 1:
            curve = 1.6 * (_on_circle(np.pi * (t + c)) + np.array([c * (1.2 if k > 2 else 1), 0.4 * (c % 2)]))
        else:
            curve = np.c_[length * t, c * (1 + bend / 2) + bend * np.sin(2 * np.pi * turns * t)]
        parts.append(curve + rng.normal(0, width, (size, 2)))
    X, classes = stacked(parts)
    return roughened(rng, X @ rotation(rng, 2) if rng.random() < 0.5 else X, classes)


def cradles(sigma2: float, rng: Generator) -> Draw:
    """A thick arc that curls closely around one or two round clusters."""
    k = int(rng.integers(2, 4))
    outer, *inner = class_sizes(rng, k, 180, 900, least=60)
    thickness, radius, solid = rng.uniform(0.1, 0.6), 1 if k == 2 else 2.1, rng.random() < 0.5
    reach = radius + thickness + rng.uniform(0.05, 0.6)
    around = ball(rng, outer, 2) if solid else rng.normal(0, 0.45 * sigma2**0.5, (outer, 2))
    parts = [reach * _on_circle(2 * np.pi * rng.uniform(0.3, 0.9) * _along(rng, outer)) + thickness * around]
    for side, size in zip((1, -1), inner, strict=False):
        cloud = ball(rng, size, 2) if solid else rng.normal(0, 0.45 * sigma2**0.5, (size, 2))
        parts.append(cloud + np.array([side * (radius - 1), 0]))
    X, classes = stacked(parts)
    return roughened(rng, X @ rotation(rng, 2), classes, clutter=0.15)


def warped(sigma2: float, rng: Generator) -> Draw:
    """Elongated clouds bent by a smooth map, which may also fold them into more dimensions."""
    k, d = count(rng, 2, 8), count(rng, 2, 3)
    shapes = np.array([np.exp(rng.normal(0, 0.7, (d, 1))) * rotation(rng, d) for _ in range(k)])
    each = zip(class_sizes(rng, k, 150, least=25), shapes, centres(rng, shapes, scale(rng, 4.5, 9)), strict=True)
    X, classes = stacked([rng.normal(0, sigma2**0.5, (size, d)) @ shape + place for size, shape, place in each])
    X = np.pad(X / X.std(), [(0, 0), (0, count(rng, 1, 20) if rng.random() < 0.35 else 0)])
    for _ in range(3):
        X = X @ rotation(rng, X.shape[1])
        X[:, 1:] += 0.5 * np.sin(X[:, :1] * rng.normal(0, 1.5, X.shape[1] - 1) + rng.uniform(0, 7, X.shape[1] - 1))
    return roughened(rng, X + rng.normal(0, 0.01, X.shape), classes, clutter=0.1)


def _along(rng: Generator, n: int) -> Floats:
    return rng.random(n) if rng.random() < 0.6 else (np.arange(n) + rng.random(n)) / n


def _on_circle(angles: Floats) -> Floats:
    return np.c_[np.cos(angles), np.sin(angles)]


def _cloud(rng: Generator, n: int, d: int) -> Floats:
    return rng.normal(size=(n, d)) * np.exp(rng.normal(-1, 0.3, d))


def _patch(rng: Generator, n: int, d: int) -> Floats:
    """Some are filled more evenly than chance would, as drawn or gridded data is."""
    side = np.ceil((4 * n) ** (1 / d)) if rng.random() < 0.4 else 0
    if side:
        grid = np.indices([int(side)] * d).reshape(d, -1).T
        X = 2 * (grid + rng.random(grid.shape)) / side - 1
    else:
        X = rng.uniform(-1, 1, (4 * n, d))
    inside = [np.ones(len(X), bool), np.linalg.norm(X, axis=1) < 1, X.sum(axis=1) < 0][rng.choice([0, 0, 1, 1, 1, 2])]
    X = X[inside]
    X = X[np.linspace(0, len(X) - 1, min(n, len(X))).astype(int)]
    if rng.random() < 0.15:
        X[:, 0] = 2 * ((X[:, 0] + 1) / 2) ** rng.uniform(0.4, 0.8) - 1  # denser toward one side
    return X * np.exp(rng.normal(0, rng.choice([0, 0.25, 0.6]), d))


def _stroke(rng: Generator, n: int, d: int) -> Floats:
    t, kind = _along(rng, n), rng.integers(4)
    if kind == 0:
        curve = np.c_[4 * t, 0 * t]
    elif kind == 1:
        curve = 1.3 * _on_circle(2 * np.pi * t * min(1, rng.uniform(0.25, 1.3)))
    elif kind == 2:
        curve = np.c_[4 * t, rng.uniform(0.2, 1) * np.sin(2 * np.pi * t * rng.uniform(0.5, 2))]
    else:
        corners = np.cumsum(1.5 * _on_circle(np.cumsum(rng.uniform(-2, 2, rng.integers(3, 6)))), axis=0)
        curve = np.column_stack([np.interp(t, np.linspace(0, 1, len(corners)), axis) for axis in corners.T])
    around = 2 * ball(rng, n, d) if rng.random() < 0.5 else rng.normal(size=(n, d))
    return np.pad(curve - curve.mean(axis=0), [(0, 0), (0, d - 2)]) + scale(rng, 0.02, 0.16) * around


def _arranged(sigma2: float, rng: Generator, shapes: list[Shape]) -> Draw:
    from scipy.spatial import KDTree

    k, d = count(rng, 2, 9), 2 if rng.random() < 0.85 else 3
    sizes = class_sizes(rng, k, 150, 1800, least=25)
    clearance, like_density, turned = scale(rng, 0.6, 5), rng.random() < 0.6, rng.random() < 0.7
    parts: list[Floats] = []
    spacings = []
    for size in np.sort(sizes)[::-1]:
        part = shapes[rng.integers(len(shapes))](rng, size, d) @ (rotation(rng, d) if turned else np.eye(d))
        part *= (size / sizes.max()) ** (1 / d) if like_density else scale(rng, 0.5, 2)
        spacings.append(np.median(KDTree(part).query(part, [5])[0]))
        gap = clearance * (spacings[-1] + np.mean(spacings)) / 2 * scale(rng, 1, 1.8) / sigma2**0.5 if sigma2 else 1.0
        parts.append(_beside(rng, np.concatenate(parts), part, gap) if parts else part)
    if rng.random() < 0.2:
        parts[:2] = _bridged(rng, parts[0], parts[1], float(np.mean(spacings[:2])))
    return roughened(rng, *stacked(parts), clutter=0.3)


def _beside(rng: Generator, others: Floats, part: Floats, gap: float) -> Floats:
    """Slide a shape outward from a place among the others until it is `gap` clear of all but a few of their points."""
    from scipy.spatial import KDTree

    tree, heading = KDTree(others), directions(rng, 1, part.shape[1])
    part = part + others[rng.integers(len(others), size=3)].mean(axis=0)
    while True:
        clear = np.partition(tree.query(part, distance_upper_bound=gap)[0], 2)[2]
        if clear >= gap:
            return part
        part = part + heading * max(gap - clear, gap / 4)


def _bridged(rng: Generator, a: Floats, b: Floats, spacing: float) -> list[Floats]:
    from scipy.spatial import KDTree

    lengths, nearest = KDTree(a).query(b)
    start, end = a[nearest[lengths.argmin()]], b[lengths.argmin()]
    bridge = np.linspace(start, end, 2 + min(30, int(2.5 * lengths.min() / spacing)))
    first, second = np.array_split(bridge + rng.normal(0, spacing / 6, bridge.shape), 2)
    return [np.r_[a, first], np.r_[b, second]]
