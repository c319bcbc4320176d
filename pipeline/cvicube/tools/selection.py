"""The indices that a call of `score` computes."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from cvicube.core.component import as_list, components, from_entry
from cvicube.geometry import Points
from cvicube.indices import Index, index
from cvicube.indices.catalogue import annotated
from cvicube.indices.defaults import built_in, cost_of, too_costly
from cvicube.indices.estimates import can_estimate
from cvicube.tools.labelings import Labeling

TOO_SLOW = "it is slow at this size, so it runs only when named"


class Selection(NamedTuple):
    indices: Sequence[Index]
    names: pd.Index
    greater_is_better: dict[str, bool]


@lru_cache(maxsize=64)
def selection(*uses: Index | str) -> Selection:
    """Remembered, as looking up names and building the result's index cost more than most formulas."""
    indices = components("indices", uses, lambda use: [index(use)]) if uses else []
    names = pd.Index([one.name for one in indices], name="index")
    return Selection(indices, names, {one.name: one.greater_is_better for one in indices})


def choose(
    indices: Any, points: Points | None, labelings: Iterable[Labeling], annotation: Any = None
) -> tuple[Selection, dict[str, str], set[str]]:
    """Return the indices to compute, why any other was left out, and those that are only to be estimated."""
    left_out, estimated = {}, set()
    if indices is None:
        costly = too_costly(points, max(int(one.labels.max(initial=0)) + 1 for one in labelings)) if points else set()
        slow = [one for one in built_in() if cost_of(one) in costly] if costly else []
        estimated = {one.name for one in slow if can_estimate(one)}
        left_out = {one.name: TOO_SLOW for one in slow if one.name not in estimated}
        chosen = selection(*(one for one in built_in() if one.name not in left_out))
    elif uses := as_list(indices):
        chosen = selection(*[use if type(use) is str and ":" not in use else one_index(use) for use in uses])
    else:
        raise ValueError("indices is empty; leave it out for every index that applies")
    return chosen if annotation is None else selection(*annotated(chosen.indices, annotation)), left_out, estimated


def one_index(use: Any) -> Index:
    return from_entry("indices", use, index)
