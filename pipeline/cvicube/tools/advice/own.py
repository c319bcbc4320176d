"""The user's own candidates for one data set."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cvicube.algorithms import Algorithm, algorithm
from cvicube.core.arrays import Ints
from cvicube.geometry import Splits
from cvicube.tools.contract import Request
from cvicube.tools.labelings import read_labeling

if TYPE_CHECKING:
    from distributed import Client

MAX_OWN_K = 100


def by_name(given: Any) -> dict[str, Any]:
    """Return algorithms and labels by name, from a dict or DataFrame, a list, or a single one."""
    if given is None:
        return {}
    if isinstance(given, Mapping | pd.DataFrame):
        return {str(name): one for name, one in given.items()}
    is_list = isinstance(given, list | tuple) and all(is_algorithm(one) or np.ndim(one) for one in given)
    are_names = is_list and all(isinstance(one, str) for one in given) and len(set(given)) < len(given)
    listed = given if is_list and not are_names else [given]
    names = [algorithm(one).name if is_algorithm(one) else "labels" for one in listed]
    return {f"{name} {i + 1}" if names.count(name) > 1 else name: listed[i] for i, name in enumerate(names)}


def is_algorithm(given: Any) -> bool:
    return isinstance(given, str | Algorithm) or callable(given) or hasattr(given, "fit_predict")


def own_labelings(
    given: dict[str, Any], request: Request, sample: Splits, ks: list[int], client: "Client | None"
) -> list[tuple[str, Ints]]:
    """Return names with labels: the request's, for every row, and what algorithms find in the sample at each k."""
    found, labelings = [], iter(request.labels)
    for name, one in given.items():
        if is_algorithm(one):
            from cvicube.analysis.table import all_fitted, tabulate  # it loads xarray

            table = all_fitted(tabulate(sample, request.candidates(one, ks), [], client, name))
            found += [(name, labels) for labels in table["labels"].to_numpy()]
        else:
            what = f"labels of {name!r}"
            found.append((name, read_labeling(next(labelings), request.points, "nearest", -1, what).labels))
    for name, labels in found:
        if (k := labels.max() + 1) > MAX_OWN_K:
            raise ValueError(f"the candidate {name!r} has {k:,} clusters; advise takes at most {MAX_OWN_K}")
    return found
