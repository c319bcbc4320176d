"""The ranker as a selector over the table of one data set's candidates."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis.ranker.context import distinct
from cvicube.analysis.ranker.features import NAMES, describe
from cvicube.analysis.ranker.trained import Ranker
from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import Points


class Ranked(NamedTuple):
    """The candidates that have from 2 to n - 1 clusters, best first, by their rows in the table."""

    frame: pd.DataFrame  # name, k, score, expected_ari, low, high
    features: pd.DataFrame


def rank(points: Points, table: xr.Dataset, ranker: Ranker) -> Ranked:
    """Judge the candidates of a table that `tabulate` made for these points."""
    found = table["found_k"].to_numpy()
    rows = np.flatnonzero((found > 1) & (found < points.n))
    if not len(rows):
        raise ValueError("the data has too few distinct points for that many clusters; lower k")
    labels = table["labels"].to_numpy()[rows]
    firsts, place = distinct(labels)
    features = _features(points, labels[firsts])
    judged = {name: values[place] for name, values in ranker.judge(features)._asdict().items()}
    frame = pd.DataFrame({"name": table["family"].to_numpy()[rows], "k": found[rows]} | judged, rows)
    return Ranked(
        frame.sort_values("score", ascending=False, kind="stable"), pd.DataFrame(features[place], rows, NAMES)
    )


def _features(points: Points, stack: Ints) -> Floats:
    """A table that has grown is judged again, so features are kept."""
    known: dict[bytes, Floats] = points.shared(_features, dict)
    if new := [labels for labels in stack if labels.tobytes() not in known]:
        known.update(zip((labels.tobytes() for labels in new), describe(points, np.array(new)), strict=True))
    return np.array([known[labels.tobytes()] for labels in stack])
