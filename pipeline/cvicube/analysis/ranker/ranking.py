"""The ranker as a selector among one data set's candidates."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cvicube.analysis.ranker.context import distinct
from cvicube.analysis.ranker.features import NAMES, describe
from cvicube.analysis.ranker.trained import Ranker
from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import Points


class Ranked(NamedTuple):
    """The candidates that have from 2 to n - 1 clusters, best first, by their rows among those given."""

    frame: pd.DataFrame  # name, k, score, expected_ari, low, high
    features: pd.DataFrame


def rank(points: Points, names: list[str], labels: Ints, ranker: Ranker) -> Ranked:
    """Judge candidates, each of which has a name and a row of `labels`."""
    found = labels.max(axis=1) + 1
    rows = np.flatnonzero((found > 1) & (found < points.n))
    if not len(rows):
        raise ValueError("the data has too few distinct points for that many clusters; lower k")
    firsts, place = distinct(labels[rows])
    features = _features(points, labels[rows[firsts]])
    judged = {name: values[place] for name, values in ranker.judge(features)._asdict().items()}
    frame = pd.DataFrame({"name": [names[row] for row in rows], "k": found[rows]} | judged, rows)
    return Ranked(
        frame.sort_values("score", ascending=False, kind="stable"), pd.DataFrame(features[place], rows, NAMES)
    )


def _features(points: Points, stack: Ints) -> Floats:
    """When the range of k grows, the candidates are judged again, so features are kept."""
    known: dict[bytes, Floats] = points.shared(_features, dict)
    if new := [labels for labels in stack if labels.tobytes() not in known]:
        known.update(zip((labels.tobytes() for labels in new), describe(points, np.array(new)), strict=True))
    return np.array([known[labels.tobytes()] for labels in stack])
