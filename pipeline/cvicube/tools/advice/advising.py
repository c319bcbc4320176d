"""`advise`: fit many clusterings, and recommend the one that is likeliest to match the truth."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cvicube.algorithms.panel.extension import SAMPLE, extend, panel_rows
from cvicube.algorithms.panel.members import PANEL, TOPS, members, panel_labels, up_to
from cvicube.algorithms.panel.spaces import space
from cvicube.analysis.ranker import Ranker, shipped
from cvicube.analysis.ranker.ranking import Ranked, rank
from cvicube.analysis.structure import verdict
from cvicube.core.arrays import Ints
from cvicube.core.seeds import RandomState
from cvicube.execution import spread
from cvicube.geometry import Points, encode
from cvicube.report.plain import describe_sizes
from cvicube.tools.advice.clustering import Clustering
from cvicube.tools.advice.own import by_name, is_algorithm, own_labelings
from cvicube.tools.advice.result import Advice
from cvicube.tools.advice.shortlist import RUNNERS_UP, shortlist
from cvicube.tools.contract import Request

if TYPE_CHECKING:
    from distributed import Client

MIN_POINTS = 6
MAX_K = TOPS[-1]
_NEAR_THE_TOP = 2


def advise(
    X: Any,
    k: int | Iterable[int] | None = None,
    candidates: Any = None,
    random_state: RandomState = 0,
    *,
    metric: Any = "euclidean",
    use: str | None = None,
    columns: Sequence[str] | None = None,
    ranker: Ranker | str | Path | None = None,
    client: "Client | None" = None,
) -> Advice:
    """Recommend a clustering and say how good it is likely to be, or answer that there is no evidence of clusters.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame or AnnData
        A row for each point. Of more than 2,000, a fixed sample is ranked and the rest follow it.
    k : int or iterable of int, optional
        The numbers of clusters to choose among, up to 50. By default 2 to 16, and more if the pick is near the top.
    candidates : optional
        Your own labels, algorithms' names or scikit-learn clusterers, to be ranked too: in a list, or a dict by name.
    random_state : int or Generator
        The seed of your own algorithms. The built-in candidates and the ranker take none.
    metric : str or callable
        With any but "euclidean", the data is clustered under that distance alone, and is not prepared in other ways.
    use : str, optional
        An AnnData's "X", embedding or layer.
    columns : sequence of str, optional
        A DataFrame's features.
    ranker : path, optional
        A file that `cvicube train-ranker` wrote, in place of the shipped one.
    client : distributed.Client, optional
        Workers for your own algorithms.

    Returns
    -------
    Advice
        The pick's `labels`, `k`, `expected_ari` and `interval`, and the `runners_up`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> advise(np.r_[rng.normal(0, 1, (50, 2)), rng.normal(8, 1, (50, 2))]).k
    2
    """
    arguments, given = dict(locals()), by_name(candidates)
    request = Request("advise", arguments, MIN_POINTS, [one for one in given.values() if not is_algorithm(one)])
    request.options |= {"candidates": list(given) or None, "ranker": ranker and str(ranker)}
    judge = ranker if isinstance(ranker, Ranker) else Ranker.load(Path(ranker)) if ranker else shipped()
    points, notes, structure = request.points, request.notes, verdict(request.points)
    ks = None if k is None else request.values_of_k(k, least=2, most=MAX_K)
    data = request.part(rows := panel_rows(points.n))
    sample = data.points
    own = own_labelings(given, request, data, ks or list(up_to(TOPS[0], sample.n)), client)
    entered = [(name, encode(labels[rows] if len(labels) == points.n else labels)) for name, labels in own]
    found, ranked = _compete(sample, entered, ks, judge, may_grow=ks is None and structure.clustered)
    ranking = _eligible(ranked.frame, len(own), ks)

    def clustering(row: int, role: str) -> Clustering:
        name, expected, low, high, is_own = ranking.loc[row, ["name", "expected_ari", "low", "high", "own"]]
        labels, where = (own[row][1], "given") if is_own else (found[row], PANEL[name][1])
        where = "given" if space(sample, where) is space(sample, "given") else where
        if len(labels) < points.n:
            labels = extend(points, rows, labels, space(sample, where))
        role = role if structure.clustered else "runner-up"
        return Clustering(name, labels, float(expected), (float(low), float(high)), where, role)

    best = [clustering(*one) for one in shortlist(ranking, found, ranked.features).items()]
    pick = best.pop(0) if structure.clustered else Clustering("no clusters", np.zeros(points.n, np.int64))
    unfamiliar = judge.is_unfamiliar(ranked.features.loc[ranked.frame.index[0]].to_numpy())
    if sample.n < points.n:
        notes.append(
            f"The candidates were ranked on {SAMPLE:,} of the {points.n:,} rows, which can miss a cluster of under "
            "0.5% of them. Every row has a label."
        )
    if unfamiliar and structure.clustered:
        notes.append("The data is unlike those that the ranker learned from, so trust the interval less.")
    for name in [name for name in given if name not in set(ranking["name"][ranking["own"]])]:
        notes.append(f"Your candidate {name!r} was not ranked: it has one cluster, or one for each point.")
    if pick.k == (MAX_K if ks is None else ks[-1]) and ks != [pick.k]:
        notes.append(f"k = {pick.k} is the most that was tried, so there may be more clusters.")
    if pick.lopsided:
        notes.append(describe_sizes(pick.labels))
    ranking = ranking.rename_axis("row").reset_index().set_index("rank")
    return Advice(request, found, structure, pick, best[:RUNNERS_UP], unfamiliar, ranking, rows)


def _compete(
    points: Points, own: list[tuple[str, Ints]], ks: list[int] | None, ranker: Ranker, may_grow: bool
) -> tuple[Ints, Ranked]:
    """Return each candidate's labels, and their ranking.

    The user's candidates come first, so that they keep their names where the panel finds the same.
    The panel always runs at the usual k as well, because the ranker learned to judge a candidate among those.
    """
    for top in TOPS:
        panel = sorted(members({*(ks or []), *up_to(top, points.n)}))
        found = spread(lambda member: panel_labels(points, *member), panel, label="clustering")
        labels = np.array([*(its for _, its in own), *found])
        ranked = rank(points, [name for name, _ in (*own, *panel)], labels, ranker)
        if not may_grow or ranked.frame["k"].iloc[0] < top - _NEAR_THE_TOP or top >= points.n // 2:
            break
    return labels, ranked


def _eligible(frame: pd.DataFrame, own: int, ks: list[int] | None) -> pd.DataFrame:
    frame = frame.assign(own=frame.index < own)
    frame = (frame if ks is None else frame[frame["own"] | frame["k"].isin(ks)]).drop_duplicates(["name", "score"])
    if frame.empty:
        raise ValueError("the data has too few distinct points for that many clusters; lower k")
    return frame.assign(rank=frame["score"].rank(method="dense", ascending=False).astype(int))
