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
_CLOSE = 0.5  # a lead in score that another sample of the rows often overturns


def shortlist(ranking: pd.DataFrame, labels: Ints, features: pd.DataFrame) -> dict[int, str]:
    """Return the roles of the best few candidates by row, passing over each that is much like a better one."""
    pick, roles = ranking.index[0], {ranking.index[0]: "pick"}
    for row in _separated_peaks(ranking, features):
        role = "finer" if ranking["k"][row] > ranking["k"][pick] else "coarser"
        pair = (row, pick) if role == "finer" else (pick, row)
        if role not in roles.values() and _refines(*labels[list(pair)]) and _differs(labels, row, roles):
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


def _separated_peaks(ranking: pd.DataFrame, features: pd.DataFrame) -> list[int]:
    """Return the best candidate at each k that beats those at k - 1 and k + 1, if gaps part all its clusters."""
    best = ranking.drop_duplicates("k")
    score = dict(zip(best["k"], best["score"], strict=True))
    return [
        row
        for row, name, k, own in best[["name", "k", "own"]].itertuples()
        if score[k] > max(score.get(k - 1, -math.inf), score.get(k + 1, -math.inf))
        and features.loc[row, f"dip_evidence@{'given' if own else PANEL[name][1]}"] >= _DIP
    ]


def _refines(finer: Ints, coarser: Ints) -> bool:
    return bool(np.sum([np.bincount(coarser[finer == c]).max() for c in np.unique(finer)]) >= _NESTED * len(finer))


def _differs(labels: Ints, row: int, others: dict[int, str]) -> bool:
    return all(adjusted_rand(Agreement(labels[other], labels[row])) < _ALIKE for other in others)
