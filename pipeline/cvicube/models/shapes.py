"""Classes that are not convex, shaped as scikit-learn's `make_moons` and `make_circles`, at random angles."""

from typing import Annotated

import numpy as np
from annotated_types import MinLen

from cvicube.core.arrays import Floats, Ints
from cvicube.models.gaussian import Size, Variance, one_each


def moons(
    sigma2: float, rng: np.random.Generator, sizes: Size | list[Size] = 100, variance: Variance = 0.0025
) -> tuple[Floats, Ints]:
    """Two interleaved half circles of radius 1, with noise of base `variance`."""
    classes = np.arange(2).repeat(one_each("sizes", sizes, 2))
    X = _on_circle(rng.uniform(0, np.pi, len(classes)))
    X[classes == 1] = [1.0, 0.5] - X[classes == 1]
    return X + rng.normal(0, (sigma2 * variance) ** 0.5, X.shape), classes


def rings(
    sigma2: float,
    rng: np.random.Generator,
    radii: Annotated[tuple[float, ...], MinLen(1)] = (1.0, 0.5),
    sizes: Size | list[Size] = 100,
    variance: Variance = 0.0025,
) -> tuple[Floats, Ints]:
    """Concentric circles, with noise of base `variance`."""
    classes = np.arange(len(radii)).repeat(one_each("sizes", sizes, len(radii)))
    X = _on_circle(rng.uniform(0, 2 * np.pi, len(classes))) * np.array(radii)[classes, None]
    return X + rng.normal(0, (sigma2 * variance) ** 0.5, X.shape), classes


def _on_circle(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])
