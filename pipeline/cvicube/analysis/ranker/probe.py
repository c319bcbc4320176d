"""Two small data sets that are kept with a ranker, to catch a feature whose meaning has changed under its weights."""

import numpy as np

from cvicube.analysis.ranker.features import describe
from cvicube.core.arrays import Floats
from cvicube.geometry import Points, encode

_NARROW = 6  # features


def new_probe() -> Floats:
    """Return amounts in three classes, in turn."""
    rng = np.random.default_rng(0)
    return np.exp(rng.normal(size=(3, 70))[np.arange(60) % 3] + rng.normal(0, 0.5, (60, 70))).round(3)


def probe_features(probe: Floats) -> Floats:
    """Return the features of a right, a coarse and a wrong labeling, on all the probe's columns and on a few."""
    rows = np.arange(len(probe))
    stack = np.array([encode(labels) for labels in (rows % 3, rows % 3 // 2, rows // 15)])
    return np.concatenate([describe(Points(X), stack) for X in (probe, probe[:, :_NARROW])])
