"""`advise`: fit many clusterings, and recommend the one that is likeliest to match the truth."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis import ranker
from cvicube.analysis.ranker.context import distinct
from cvicube.analysis.ranker.extension import extend
from cvicube.analysis.ranker.panel import PANEL, USUAL_K
from cvicube.analysis.ranker.spaces import space
from cvicube.analysis.ranker.trained import NO_CLUSTERS_FROM
from cvicube.analysis.table import fixed, tabulate
from cvicube.core.arrays import Ints
from cvicube.core.seeds import RandomState
from cvicube.geometry import Agreement, encode
from cvicube.indices.chance import adjusted_rand
from cvicube.report.plain import describe_sizes
from cvicube.tools.advice.contest import MAX_K, own_labelings
from cvicube.tools.advice.result import Advice, Clustering
from cvicube.tools.contract import Request

MIN_POINTS = 20
SAMPLE = 2_000
_RUNNERS_UP = 3
_ALIKE = 0.8  # the ARI from which two clusterings tell the same story


def advise(X: Any, k: int | Iterable[int] = USUAL_K, candidates: Any = None, random_state: RandomState = 0) -> Advice:
    """Recommend a clustering of the rows of X with `k` clusters, or answer that there is no evidence of any.

    `candidates` adds your own to the contest: labels, algorithms' names or scikit-learn clusterers, in a list or in a
    dict by name. Of more than 2,000 rows, a sample that `random_state` decides is ranked, and the rest follow it.

    >>> rng = np.random.default_rng(0)
    >>> advise(np.r_[rng.normal(0, 1, (50, 2)), rng.normal(8, 1, (50, 2))]).k
    2
    """
    request = Request("advise", locals(), MIN_POINTS)
    points, notes, ks = request.points, request.notes, request.values_of_k(k, least=2, most=MAX_K)
    sample, rows = request.sample(SAMPLE)
    if len(rows) < points.n:
        notes.append(
            f"The candidates were ranked on {SAMPLE:,} of the {points.n:,} rows, which can miss a cluster of under "
            "0.5% of them. Every row has a label."
        )
    own = own_labelings(candidates, X, request, sample, ks)
    # The user's come first, so that they keep their names where the panel finds the same. The panel runs at the usual
    # k as well, because the ranker learned to judge a candidate among those.
    entered = [fixed(name, labels[rows] if len(labels) == points.n else labels) for name, labels in own]
    entered += [one for each in sorted({*ks, *USUAL_K}) if each < len(rows) for one in ranker.candidates([each])]
    table = tabulate(sample, entered, ranker.FEATURES)
    ranking, no_clusters, unfamiliar = _rank(table, len(own), ks)
    if unfamiliar:
        notes.append("The data is unlike the simulations that the ranker learned from, so trust the interval less.")
    for name in dict(own).keys() - set(ranking["name"]):
        notes.append(f"Your candidate {name!r} was not ranked: it has one cluster, or one for each point.")

    def clustering(i: int) -> Clustering:
        name, expected, low, high = ranking.loc[i, ["name", "expected_ari", "low", "high"]]
        labels, where = (own[i][1], "given") if i < len(own) else (table["labels"][i].to_numpy(), PANEL[name][1])
        if len(labels) < points.n:
            labels = encode(extend(points.X, rows, space(sample.points, where), labels))
        return Clustering(name, labels, float(expected), (float(low), float(high)), where)

    shortlist = list(map(clustering, _differing(table["labels"].to_numpy(), ranking.index)))
    pick = shortlist.pop(0) if no_clusters < NO_CLUSTERS_FROM else Clustering("no clusters", np.zeros(points.n, int))
    if pick.lopsided:
        notes.append(describe_sizes(pick.labels))
    return Advice(
        request, table, pick, shortlist[:_RUNNERS_UP], no_clusters, unfamiliar, ranking.set_index("rank"), rows
    )


def _rank(table: xr.Dataset, own: int, ks: list[int]) -> tuple[pd.DataFrame, float, bool]:
    """Return the eligible candidates, best first; the chance of no clusters; and whether the data is unfamiliar."""
    features, judge = table["score"].to_numpy(), ranker.shipped()
    rows, place = distinct(features)
    verdicts = judge.verdicts(features[rows])
    expected, low, high = judge.expected_ari(verdicts.guess)[:, place]
    ranking = pd.DataFrame({"name": table["family"], "k": table["found_k"], "score": verdicts.score[place]})
    ranking = ranking.assign(expected_ari=expected, low=low, high=high, own=ranking.index < own)
    ranking = ranking[(place >= 0) & (ranking["own"] | ranking["k"].isin(ks))].drop_duplicates(["name", "score"])
    if ranking.empty:
        raise ValueError("the data has too few distinct points for that many clusters; lower k")
    ranking = ranking.sort_values("score", ascending=False, kind="stable")
    ranking["rank"] = ranking["score"].rank(method="dense", ascending=False).astype(int)
    return ranking, verdicts.no_clusters, judge.is_unfamiliar(features[rows[verdicts.score.argmax()]])


def _differing(labels: Ints, order: Iterable[int]) -> list[int]:
    """Return the best few candidates, passing over each that is much like a better one."""
    kept: list[int] = []
    for i in order:
        if all(adjusted_rand(Agreement(labels[j], labels[i])) < _ALIKE for j in kept):
            kept.append(i)
        if len(kept) > _RUNNERS_UP:
            break
    return kept
