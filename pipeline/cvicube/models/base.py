"""A model: a named way to draw labelled points."""

from dataclasses import dataclass

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.component import Component
from cvicube.geometry import encode


@dataclass(frozen=True, eq=False, repr=False)
class Model(Component):
    """`function(sigma2, rng, **params)` returns points and their classes. Build one with `cvicube.model`."""

    def draw(self, sigma2: float, rng: np.random.Generator) -> tuple[Floats, Ints]:
        points, classes = self.function(sigma2, rng, **self.params)
        X = np.asarray(points, dtype=np.float64)
        X = X[:, None] if X.ndim == 1 else X
        if X.ndim != 2 or len(X) < 2 or not X.size:
            raise ValueError(f"a model must draw at least 2 rows of features, but the shape is {X.shape}")
        if not np.abs(X).max() < 1e140:
            raise ValueError("a model must draw finite values whose squares are finite too")
        return X, encode(classes, len(X), "classes")
