"""A model: a named way to draw labelled points."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.component import Component
from cvicube.geometry import Points, encode

NOISE = -1


class Sample(NamedTuple):
    """One realization."""

    points: Points
    classes: Ints  # 0, 1, ... by first appearance, or NOISE
    partitions: Mapping[str, Ints] = {}  # computed elsewhere, by name


@dataclass(frozen=True, eq=False, repr=False)
class Model(Component):
    """`function(sigma2, rng, **params)` returns points and their classes. Build one with `cvicube.model`."""

    def draw(self, sigma2: float, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """Return points and their classes, which are 0, 1, ... by first appearance, or -1 for noise."""
        points, classes = self.function(sigma2, rng, **self.params)
        X = np.asarray(points, dtype=np.float64)
        X = X[:, None] if X.ndim == 1 else X
        if X.ndim != 2 or len(X) < 2 or not X.size:
            raise ValueError(f"a model must draw at least 2 rows of features, but the shape is {X.shape}")
        if not np.abs(X).max() < 1e140:
            raise ValueError("a model must draw finite values whose squares are finite too")
        return X, without_noise(encode(classes, len(X), "classes"), np.asarray(classes).ravel() == NOISE)

    def sample(self, sigma2: float, rng: np.random.Generator) -> Sample:
        X, classes = self.draw(sigma2, rng)
        return Sample(Points(X), classes)


def without_noise(classes: Ints, is_noise: Any) -> Ints:
    """Return encoded classes, renumbered so that the marked points belong to none."""
    if not is_noise.any():
        return classes
    if is_noise.all():
        raise ValueError("every point is noise, so there are no classes")
    classes[~is_noise], classes[is_noise] = encode(classes[~is_noise]), NOISE
    return classes
