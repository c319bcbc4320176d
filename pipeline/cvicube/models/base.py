"""A model: a named way to draw labelled points."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cvicube.core.arrays import Ints
from cvicube.core.component import Component
from cvicube.core.provenance import describe, is_built_in
from cvicube.geometry import Points, encode
from cvicube.geometry.checks import checked_points

NOISE = -1


class Sample(NamedTuple):
    """One realization."""

    points: Points
    classes: Ints  # 0, 1, ... by first appearance, or NOISE
    partitions: Mapping[str, Ints] = {}  # computed elsewhere, by name


@dataclass(frozen=True, eq=False, repr=False)
class Model(Component):
    """`function(sigma2, rng, **params)` returns points and their classes. Build one with `cvicube.model`."""

    metric: Any = "euclidean"

    def sample(self, sigma2: float, rng: np.random.Generator) -> Sample:
        values, classes = self.function(sigma2, rng, **self.params)
        values = values if is_built_in(self.function) else copy(values)  # a plug-in may fill the same array again
        if (points := checked_points(values, self.metric, with_notes=False)).n < 2:
            raise ValueError(f"a model must draw at least 2 rows of features, but the shape is {points.values.shape}")
        return Sample(points, without_noise(encode(classes, points.n, "classes"), np.ravel(classes) == NOISE))

    def draw(self, sigma2: float, rng: np.random.Generator) -> tuple[Any, Ints]:
        """Return points and their classes, which are 0, 1, ... by first appearance, or -1 for noise."""
        points, classes, _ = self.sample(sigma2, rng)
        return points.values, classes

    def definition(self) -> dict[str, Any]:
        return super().definition() | ({} if self.metric == "euclidean" else {"metric": describe(self.metric)})


def without_noise(classes: Ints, is_noise: Any) -> Ints:
    """Return encoded classes, renumbered so that the marked points belong to none."""
    if not is_noise.any():
        return classes
    if is_noise.all():
        raise ValueError("every point is noise, so there are no classes")
    classes[~is_noise], classes[is_noise] = encode(classes[~is_noise]), NOISE
    return classes
