"""What to show beside the pick: other levels of grouping, other clusterings, and values of k that are as good."""

import math

import numpy as np
import pandas as pd

from cvicube.algorithms.panel.members import PANEL
from cvicube.core.arrays import Ints
from cvicube.geometry import Agreement
from cvicube.indices.chance import adjusted_rand

RUNNERS_UP = 3
_ALIKE = 0.8  # the ARI from which two clusterings tell the same story
_NESTED = 0.95  # the share of points that lie in the main coarser cluster of their finer one
_DIP = math.asinh(2.5)  # standard errors, between every two clusters
_APART = -math.log(0.42)  # the separation of Gaussians whose means differ by five standard deviations
_SMALLEST = math.log(0.02)  # share of the points
_CLOSE = 0.5  # a lead in score that another sample of the rows often overturns


def shortlist(ranking: pd.DataFrame, labels: Ints, features: pd.DataFrame) -> dict[int, str]:
    """Return the roles of the best few candidates by row, passing over each that is much like a better one."""
    roles = {ranking.index[0]: "pick"}
    for role, rows in _other_levels(ranking, labels, features).items():
        if (row := next((one for one in rows if _differs(labels, one, roles)), None)) is not None:
            roles[row] = role
    for row in ranking.index:
        if len(roles) > RUNNERS_UP:
            break
        if _differs(labels, row, roles):
            roles[row] = "runner-up"
    return roles


def undecided(ranking: pd.DataFrame) -> list[int]:
    """Return the numbers of clusters that score nearly as well as the best, if it has any such rival."""
    close = sorted(set(ranking["k"][ranking["score"] >= ranking["score"].iloc[0] - _CLOSE].tolist()))
    return close if len(close) > 1 else []


def _other_levels(ranking: pd.DataFrame, labels: Ints, features: pd.DataFrame) -> dict[str, list[int]]:
    """Return the candidates that nest with the pick, and have gaps between all their clusters in the pick's space.

    Any merging of distinct clusters has gaps, so a coarser level must be better separated than the pick. Of finer ones,
    the finest comes first.
    """
    pick, name, k, own = next(ranking[["name", "k", "own"]].itertuples())
    where, features = "given" if own else PANEL[name][1], features.loc[ranking.index]
    ranking = ranking.assign(apart=features[f"worst_apart@{where}"])
    has_gaps = (features[f"dip_evidence@{where}"] >= _DIP) & (ranking["apart"] >= _APART)
    parted = ranking[has_gaps & (features["smallest_share"] >= _SMALLEST)]
    coarser = parted[(parted["k"] < k) & (parted["apart"] > ranking["apart"][pick])]
    coarser = coarser.sort_values("apart", ascending=False, kind="stable")
    finer = parted[parted["k"] > k].sort_values("k", ascending=False, kind="stable")
    return {
        "coarser": [row for row in coarser.index if _refines(labels[pick], labels[row])],
        "finer": [row for row in finer.index if _refines(labels[row], labels[pick])],
    }


def _refines(finer: Ints, coarser: Ints) -> bool:
    return bool(np.sum([np.bincount(coarser[finer == c]).max() for c in np.unique(finer)]) >= _NESTED * len(finer))


def _differs(labels: Ints, row: int, others: dict[int, str]) -> bool:
    return all(adjusted_rand(Agreement(labels[other], labels[row])) < _ALIKE for other in others)
