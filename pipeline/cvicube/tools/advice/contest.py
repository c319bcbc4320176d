"""The user's own candidates for one data set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cvicube.algorithms import Algorithm, algorithm
from cvicube.analysis.table import all_fitted, tabulate
from cvicube.core.arrays import Ints
from cvicube.geometry import Splits
from cvicube.tools.contract import Request
from cvicube.tools.labelings import aligned, read_labeling

MAX_K = 50


def own_labelings(given: Any, X: Any, request: Request, sample: Splits, ks: list[int]) -> list[tuple[str, Ints]]:
    """Return names with labels: those given, for every row, and what algorithms find in the sample at each k."""
    found = []
    for name, one in _named(given, request.points.n):
        if _is_algorithm(one):
            table = all_fitted(tabulate(sample, request.candidates(one, ks), [], label=name))
            found += [(name, labels) for labels in table["labels"].to_numpy()]
        else:
            what = f"labels of {name!r}"
            found.append((name, read_labeling(aligned(one, X, what), request.points, "nearest", -1, what).labels))
    for name, labels in found:
        if labels.max() >= MAX_K:
            raise ValueError(f"the candidate {name!r} has {labels.max() + 1:,} clusters; advise takes at most {MAX_K}")
    return found


def _named(given: Any, n: int) -> list[tuple[str, Any]]:
    """Return algorithms and labels with their names, from a dict or DataFrame, a list, or a single one."""
    if given is None:
        return []
    if isinstance(given, Mapping | pd.DataFrame):
        return [(str(name), one) for name, one in given.items()]
    is_list = isinstance(given, list | tuple) and all(_is_algorithm(one) or np.ndim(one) for one in given)
    listed = given if is_list and len(given) != n else [given]
    names = [algorithm(one).name if _is_algorithm(one) else "labels" for one in listed]
    return [(f"{name} {i + 1}" if names.count(name) > 1 else name, listed[i]) for i, name in enumerate(names)]


def _is_algorithm(given: Any) -> bool:
    return isinstance(given, str | Algorithm) or callable(given) or hasattr(given, "fit_predict")
