"""Each view's matrix of distances, taken from the whole's where that is possible."""

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import Views
from cvicube.jit import kernel
from cvicube.jit.arrays import zeros
from cvicube.jit.lanes import padded


def view_distances(views: Views, v: int) -> Floats:
    """Return view v's distances, padded for lanes."""
    if views.dropped is not None:
        return views[v].padded_distances
    return part_of(views.points.padded_distances, views.rows[v])


def part_of(matrix: Floats, rows: Ints) -> Floats:
    """Return these rows and columns of a padded matrix: itself, if that is all of them."""
    return matrix if np.array_equal(rows, np.arange(len(matrix))) else _submatrix(matrix, rows)


@kernel
def _submatrix(matrix: Floats, rows: Ints) -> Floats:
    part = zeros(len(rows), padded(len(rows)))
    for a, row in enumerate(rows):
        for b, column in enumerate(rows):
            part[a, b] = matrix[row, column]
    return part
