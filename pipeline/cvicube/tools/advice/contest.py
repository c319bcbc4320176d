"""The candidates for one data set: the panel's and the user's own, fitted and described."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cvicube.algorithms import Algorithm, algorithm
from cvicube.analysis.ranker import CANDIDATES, FEATURES
from cvicube.analysis.ranker.panel import PANEL, USUAL_K
from cvicube.core.arrays import Ints
from cvicube.geometry import Points, Splits, encode
from cvicube.indices import measure
from cvicube.study import fit_and_score
from cvicube.tools.labelings import aligned, read_labeling

MAX_K = 50


class Entry(NamedTuple):
    name: str
    labels: Ints  # of the sample
    features: list[float]
    eligible: bool = True
    space: str = "given"
    own: bool = False  # whether the user brought it
    every_label: Ints | None = None  # where the user gave labels

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1


def own_candidates(given: Any, X: Any, points: Points) -> dict[str, Algorithm | Ints]:
    """Return algorithms and labels by name, from a dict or DataFrame, a list, or a single one."""
    if given is None:
        return {}
    if isinstance(given, Mapping | pd.DataFrame):
        named = [(str(name), one) for name, one in given.items()]
    else:
        is_list = isinstance(given, list | tuple) and all(_is_algorithm(one) or np.ndim(one) for one in given)
        listed = given if is_list and len(given) != points.n else [given]
        named = [(algorithm(one).name if _is_algorithm(one) else "labels", one) for one in listed]
        names = [name for name, _ in named]
        named = [(f"{name} {i}" if names.count(name) > 1 else name, one) for i, (name, one) in enumerate(named, 1)]
    return {name: algorithm(one) if _is_algorithm(one) else _labels(name, one, X, points) for name, one in named}


def entries(splits: Splits, rows: Ints, ks: list[int], own: dict[str, Algorithm | Ints]) -> Iterator[Entry]:
    """The user's come first, so that they keep their names where the panel finds the same.

    The panel runs at the usual k as well as at `ks`, because the ranker learned to judge a candidate among those.
    """
    for name, one in own.items():
        if isinstance(one, Algorithm):
            for k in [one.k] if one.k or not one.takes_k else ks:
                labels = _few_enough(name, one.fit(splits.whole, k).labels[0])
                yield Entry(name, labels, _features(splits, labels), own=True)
        else:
            labels = encode(one[rows])
            yield Entry(name, labels, _features(splits, labels), own=True, every_label=one)
    for k in sorted({*ks, *USUAL_K} & {*range(splits.points.n)}):
        for name, member in CANDIDATES.items():
            labels, scores = fit_and_score(splits, member, k, FEATURES)
            yield Entry(name, labels, scores.values, labels.max() + 1 in ks, PANEL[name][1])


def _features(splits: Splits, labels: Ints) -> list[float]:
    return measure(FEATURES, splits.partition(labels)).values


def _is_algorithm(given: Any) -> bool:
    return isinstance(given, str | Algorithm) or callable(given) or hasattr(given, "fit_predict")


def _labels(name: str, given: Any, X: Any, points: Points) -> Ints:
    what = f"labels of {name!r}"
    return _few_enough(name, read_labeling(aligned(given, X, what), points, "nearest", -1, what).labels)


def _few_enough(name: str, labels: Ints) -> Ints:
    if labels.max() >= MAX_K:
        raise ValueError(f"the candidate {name!r} has {labels.max() + 1:,} clusters; advise takes at most {MAX_K}")
    return labels
