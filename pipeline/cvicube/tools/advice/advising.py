"""`advise`: fit many clusterings, and recommend the one that is likeliest to match the truth."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cvicube.analysis.ranker import shipped
from cvicube.analysis.ranker.context import distinct
from cvicube.analysis.ranker.panel import USUAL_K
from cvicube.analysis.ranker.spaces import space
from cvicube.analysis.ranker.trained import NO_CLUSTERS_FROM
from cvicube.core.arrays import Ints
from cvicube.core.counts import whole_number
from cvicube.geometry import Agreement, Points, Splits, encode
from cvicube.indices.chance import adjusted_rand
from cvicube.tools.advice.contest import MAX_K, Entry, entries, own_candidates
from cvicube.tools.advice.extension import extend
from cvicube.tools.advice.result import Advice, Clustering
from cvicube.tools.inputs import as_points, row_ids
from cvicube.tools.repeating import sample, seed_from

MIN_POINTS = 20
SAMPLE = 2_000
_RUNNERS_UP = 3
_ALIKE = 0.8  # the ARI from which two clusterings tell the same story


def advise(X: Any, k: int | Iterable[int] = USUAL_K, candidates: Any = None, random_state: Any = 0) -> Advice:
    """Recommend a clustering of the rows of X with `k` clusters, or answer that there is no evidence of any.

    `candidates` adds your own to the contest: labels, algorithms' names or scikit-learn clusterers, in a list or in a
    dict by name. Of more than 2,000 rows, a sample that `random_state` decides is ranked, and the rest follow it.

    >>> rng = np.random.default_rng(0)
    >>> advise(np.r_[rng.normal(0, 1, (50, 2)), rng.normal(8, 1, (50, 2))]).k
    2
    """
    points, seed = as_points(X), seed_from(random_state)
    if points.n < MIN_POINTS:
        raise ValueError(f"advise needs at least {MIN_POINTS} points, and there are {points.n}")
    ks, notes = checked_k(k, points.n)
    own = own_candidates(candidates, X, points)
    ranked, rows = sample(points, SAMPLE, seed)
    if ranked.identical:
        raise ValueError("all points are equal" if ranked is points else "nearly all points are equal")
    if ranked is not points:
        notes.append(
            f"The candidates were ranked on {SAMPLE:,} of the {points.n:,} rows, which can miss a cluster of under "
            "0.5% of them. Every row has a label."
        )
    entered = list(entries(Splits(ranked, seed), rows, ks, own))
    table, no_clusters, unfamiliar = _rank(entered)
    if unfamiliar:
        notes.append("The data is unlike the simulations that the ranker learned from, so trust the interval less.")
    for name in own:
        if name not in table["name"].to_numpy():
            notes.append(f"Your candidate {name!r} was not ranked: it has one cluster, or one for each point.")

    shortlist = [_clustering(entered[i], table.loc[i], points, ranked, rows) for i in _differing(entered, table.index)]
    pick = shortlist.pop(0) if no_clusters < NO_CLUSTERS_FROM else Clustering.of_one_cluster(points.n)
    if pick.lopsided:
        notes.append(
            f"The split is lopsided: its clusters hold from {pick.sizes[-1]:,} to {pick.sizes[0]:,} of the "
            f"{points.n:,} points. The smallest may be outliers and not a class."
        )
    ids = row_ids(X, points.n)
    return Advice(
        pick, shortlist[:_RUNNERS_UP], no_clusters, unfamiliar, table.set_index("rank"), notes, ids, ranked, rows
    )


def checked_k(k: int | Iterable[int], n: int) -> tuple[list[int], list[str]]:
    """k = 1 may be asked for, and changes nothing: "no clusters" is always a possible answer."""
    listed = k if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    asked = sorted({whole_number("k", one, 1, MAX_K) for one in listed} - {1})
    if not asked:
        raise ValueError("k must hold a number of clusters of at least 2")
    if asked[0] >= n:
        raise ValueError(f"k = {asked[0]} is too many clusters for n = {n} points")
    notes = [f"There are {n} points, so k stops at {n - 1}."] if asked[-1] >= n else []
    return [one for one in asked if one < n], notes


def _rank(entered: list[Entry]) -> tuple[pd.DataFrame, float, bool]:
    """Return the eligible entries, best first; the chance of no clusters; and whether the data is unfamiliar."""
    features, ranker = np.array([entry.features for entry in entered]), shipped()
    rows, place = distinct(features)
    verdicts = ranker.verdicts(features[rows])
    expected, low, high = ranker.expected_ari(verdicts.guess)[:, place]
    table = pd.DataFrame(
        {
            "name": [entry.name for entry in entered],
            "k": [entry.k for entry in entered],
            "score": verdicts.score[place],
            "expected_ari": expected,
            "low": low,
            "high": high,
            "own": [entry.own for entry in entered],
        }
    )
    table = table[(place >= 0) & [entry.eligible for entry in entered]].drop_duplicates(["name", "score"])
    if table.empty:
        raise ValueError("the data has too few distinct points for that many clusters; lower k")
    table = table.sort_values("score", ascending=False, kind="stable")
    table["rank"] = table["score"].rank(method="dense", ascending=False).astype(int)
    best = verdicts.score.argmax()
    return table, verdicts.no_clusters, ranker.is_unfamiliar(features[rows[best]])


def _differing(entered: list[Entry], order: Iterable[int]) -> list[int]:
    """Return the best few entries, passing over each that is much like a better one."""
    kept: list[int] = []
    for i in order:
        if all(adjusted_rand(Agreement(entered[j].labels, entered[i].labels)) < _ALIKE for j in kept):
            kept.append(i)
        if len(kept) > _RUNNERS_UP:
            break
    return kept


def _clustering(entry: Entry, verdict: pd.Series, points: Points, ranked: Points, rows: Ints) -> Clustering:
    labels = entry.labels
    if entry.every_label is not None:
        labels = entry.every_label
    elif ranked is not points:
        labels = encode(extend(points.X, rows, space(ranked, entry.space), labels))
    interval = float(verdict["low"]), float(verdict["high"])
    return Clustering(entry.name, labels, float(verdict["expected_ari"]), interval, entry.space)
