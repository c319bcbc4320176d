"""Coordinates from distances alone, by classical scaling (Torgerson, 1952; Gower, 1966)."""

from typing import TYPE_CHECKING

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.sampling import random_rows
from cvicube.core.seeds import rng_for

if TYPE_CHECKING:
    from cvicube.geometry.points import Points

MAX_LANDMARKS = 2_000
_EXACT_UP_TO = 500
_BLOCK_VALUES = 4_000_000


def classical_scaling(points: "Points", dimensions: int) -> Floats:
    """Return coordinates on at most so many principal axes, whose Euclidean distances come nearest to the points'.

    Distances that are squares already, as under the cosine, are matched by squared distances. Of more than
    `MAX_LANDMARKS` points a fixed sample sets the axes, and all are placed by their distances to it (Gower, 1968).
    """
    n, landmarks = points.n, random_rows(points.n, MAX_LANDMARKS, "landmarks")
    among = points.distances if len(landmarks) == n else points.between(landmarks, landmarks)
    power, largest = 1 if points.form.is_squared else 2, among.max()
    if not largest:
        return np.zeros((n, 1))

    def squares(some: Ints) -> Floats:
        """In units of the largest distance, which keeps their products within a float."""
        return ((among if some is landmarks else points.between(some, landmarks)) / largest) ** power

    products = squares(landmarks)
    means = products.mean(axis=0)
    products -= means
    products -= products.mean(axis=1, keepdims=True)
    products *= -0.5
    variances, axes = _leading(products, dimensions)
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(variances))]) / np.sqrt(variances)
    if len(landmarks) == n:
        placed = products @ axes  # and not from the axes alone, so that duplicates stay duplicates
    else:
        axes -= axes.mean(axis=0)
        blocks = np.array_split(np.arange(n), 1 + n * len(landmarks) // _BLOCK_VALUES)
        placed = np.vstack([(means - squares(some)) @ axes / 2 for some in blocks])
    return placed * largest ** (power / 2)


def _leading(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the largest positive eigenvalues and their vectors, from a block Krylov space if the matrix is large."""
    if len(matrix) <= max(_EXACT_UP_TO, 6 * count):
        values, vectors = np.linalg.eigh(matrix)
    else:
        blocks = [rng_for("axes").normal(size=(len(matrix), count + 10))]
        for _ in range(4):
            blocks.append(np.linalg.qr(matrix @ blocks[-1])[0])
        basis = np.linalg.qr(np.hstack(blocks[1:]))[0]
        values, vectors = np.linalg.eigh(basis.T @ (matrix @ basis))
        vectors = basis @ vectors
    kept = np.flatnonzero(values > 1e-12 * values[-1])[::-1][:count]
    return values[kept], vectors[:, kept]
