"""The hypotheses of randomness: how each draws, and what rejecting it does and does not show."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.seeds import rng_for
from cvicube.geometry import Points, Splits
from cvicube.models import Model
from cvicube.models.nulls import Box, gaussian_null, uniform_null

Case = tuple[Splits, Ints | None]  # a data set, and its known classes if it has any
Draw = Callable[[int], Case]  # from a seed


@dataclass(frozen=True)
class Hypothesis:
    name: str
    prepare: Callable[[Splits, Ints | None, Box], tuple[Case, Draw]]  # the data as it is tested, and its null draws
    max_points: int
    holds: str  # completes "the hypothesis that ..."
    caveat: str  # on a rejection


def _gaussian(data: Splits, classes: Ints | None, box: Box) -> tuple[Case, Draw]:
    return (data, classes), _drawing(gaussian_null(data.points.X), data.points, classes)


def _position(data: Splits, classes: Ints | None, box: Box) -> tuple[Case, Draw]:
    return (data, classes), _drawing(uniform_null(data.points.X, box, touching=True), data.points, classes)


def _drawing(model: Model, like: Points, classes: Ints | None) -> Draw:
    metric = like.metric
    return lambda seed: (Splits(Points(model.draw(1.0, rng_for(seed, "points"))[0], metric), seed), classes)


def _graph(data: Splits, classes: Ints | None, box: Box) -> tuple[Case, Draw]:
    from scipy.spatial.distance import squareform

    def case(ranks: Floats, seed: int) -> Case:
        return Splits(Points(squareform(ranks + 1.0), "precomputed"), seed), classes

    distances = squareform(data.points.distances, checks=False)
    pairs = len(distances)
    order = np.lexsort([rng_for(data.seed, "ties").permutation(pairs), distances])
    observed = case(order.argsort().astype(float), data.seed)
    return observed, lambda seed: case(rng_for(seed, "ranks").permutation(pairs).astype(float), seed)


def _label(data: Splits, classes: Ints | None, box: Box) -> tuple[Case, Draw]:
    assert classes is not None
    return (data, classes), lambda seed: (data, rng_for(seed, "labels").permutation(classes))


_ALL = [
    Hypothesis(
        "gaussian",
        _gaussian,
        5_000,
        "the points are one Gaussian cloud",
        "That does not show how many clusters there are, and one flat or skewed cloud can be rejected too.",
    ),
    Hypothesis(
        "position",
        _position,
        5_000,
        "the points are spread uniformly over their box",
        "That does not show that there are several clusters: one Gaussian cloud can be rejected too.",
    ),
    Hypothesis(
        "graph",
        _graph,
        1_000,
        "the distances are in a random order",
        "That does not show that there are clusters: distances among almost any points in space are not at random.",
    ),
    Hypothesis(
        "label",
        _label,
        5_000,
        "the labels are unrelated to the points",
        "That does not show that the classes are separate, and means nothing if they were fitted to these points.",
    ),
]
HYPOTHESES = {hypothesis.name: hypothesis for hypothesis in _ALL}
