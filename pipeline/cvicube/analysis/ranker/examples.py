"""What the ranker learns from: the panel's candidates for data whose classes are known."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cvicube.algorithms.panel.members import TOPS, members, panel_labels, up_to
from cvicube.algorithms.panel.transforms import WIDE
from cvicube.analysis.ranker import tasks
from cvicube.analysis.ranker.features import describe
from cvicube.core.arrays import Floats, Ints
from cvicube.core.seeds import rng_for
from cvicube.geometry import Agreement, Points, encode
from cvicube.indices.chance import adjusted_rand
from cvicube.models.families import FAMILIES


class Example(NamedTuple):
    """The distinct candidates for one data set, best first."""

    features: NDArray[np.float16]
    ari: NDArray[np.float32]


def simulated(family: str, number: int, seed: int) -> Example:
    rng = rng_for(seed, family, number)
    X, classes = FAMILIES[family].draw(1.0, rng)
    return _example_of_task(X, classes, number, rng)


def from_real(folder: Path, name: str, number: int, seed: int) -> Example:
    """The first task of a set is the whole of it."""
    rng, whole = rng_for(seed, name, number), tasks.whole_set(folder, name)
    if number == 0:
        return example(Points(whole[0]), whole[1], TOPS[0])
    return _example_of_task(*tasks.cut(*whole, rng), number, rng)


def example(points: Points, classes: Ints, top: int) -> Example:
    """Points of the class -1 are noise, and count in no ARI."""
    classed = classes >= 0
    found = (encode(panel_labels(points, name, k)) for name, k in members(up_to(top, points.n)))
    distinct = np.array(list({labels.tobytes(): labels for labels in found if labels.any()}.values()))
    truth = encode(classes[classed])
    ari = np.array([adjusted_rand(Agreement(truth, encode(labels[classed]))) for labels in distinct], np.float32)
    order = np.argsort(-ari, kind="stable")
    return Example(describe(points, distinct)[order].astype(np.float16), ari[order])


def _example_of_task(X: Floats, classes: Ints, number: int, rng: Generator) -> Example:
    """One task in ten has another metric."""
    others = ["correlation", "spearman", "cityblock"] if X.shape[1] >= WIDE else ["gower", "cityblock"]
    return example(Points(X, str(rng.choice(others)) if number % 10 == 9 else "euclidean"), classes, _top(classes, rng))


def _top(classes: Ints, rng: Generator) -> int:
    """Return the end of a range that `advise` may meet on its way up to so many classes, or just past them."""
    k = classes.max() + 1
    return rng.choice([top for below, top in zip((0, *TOPS), TOPS, strict=False) if below < k + 3])
