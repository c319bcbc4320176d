"""Clustering by binary morphology, which finds its own number of clusters."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.foreign import Function
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Views

MAX_FEATURES = 3  # beyond this, a cell has so many neighbours that no real sample fills them
MAX_CELLS = 20_000_000


def morphology(views: Views, k: None, seeds: Seeds, resolution: Annotated[int, Ge(2)] = 20) -> Fit:
    """The connected parts of the occupied cells of a grid, after opening and closing it (Postaire et al., 1993).

    `resolution` is the number of cells along each feature. A cell's neighbours are those that share a face with it.
    Points left over join the nearest clustered point.
    """
    if views.d > MAX_FEATURES:
        raise Undefined(f"it grids the space, so takes at most {MAX_FEATURES} features, not {views.d}", Status.SKIPPED)
    if resolution**views.d > MAX_CELLS:
        raise Undefined(f"its grid may have at most {MAX_CELLS:,} cells, not {resolution**views.d:,}", Status.SKIPPED)
    return Function(_parts)(views, k, seeds, resolution=resolution)


def _parts(X: Floats, resolution: int) -> Ints:
    """Return each point's connected part, or -1 if its cell did not last."""
    from scipy import ndimage

    X = X[:, np.ptp(X, axis=0) > 0] if np.ptp(X, axis=0).any() else X
    unit = (X - X.min(axis=0)) / np.maximum(np.ptp(X, axis=0), 5e-324)
    # A margin of one cell keeps closing from wearing away what touches the border.
    cells = tuple(np.minimum(unit * resolution, resolution - 1).astype(np.int64).T + 1)
    grid, element = np.zeros([resolution + 2] * len(cells), bool), ndimage.generate_binary_structure(len(cells), 1)
    grid[cells] = True
    parts, _ = ndimage.label(ndimage.binary_closing(ndimage.binary_opening(grid, element), element))
    return parts[cells].astype(np.int64) - 1
