"""`stable_range`: sweep one parameter of an algorithm, score every step, and pick one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from cvicube import algorithms
from cvicube.algorithms import Algorithm
from cvicube.algorithms.leiden import leiden
from cvicube.algorithms.morphology import MAX_CELLS, morphology
from cvicube.analysis.k_rules import widest_run
from cvicube.analysis.table import all_fitted, fixed, tabulate, undefined
from cvicube.core.arrays import Floats
from cvicube.core.component import as_list
from cvicube.core.seeds import RandomState
from cvicube.geometry import Points, Splits
from cvicube.indices import Index
from cvicube.report import plain
from cvicube.tools.advice import advise
from cvicube.tools.advice.own import MAX_OWN_K
from cvicube.tools.advice.shortlist import undecided
from cvicube.tools.choosing.parameter_result import WIDEST_RANGE, StableRange
from cvicube.tools.choosing.result import ADVISE
from cvicube.tools.contract import Request

if TYPE_CHECKING:
    from distributed import Client

STEPS = 40  # in a default sweep of a radius or a grid
RESOLUTIONS = 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.25, 1.5, 2.0, 3.0


def stable_range(
    X: Any,
    algorithm: Any = "morphology",
    sweep: Mapping[str, Iterable[Any]] | None = None,
    random_state: RandomState = 0,
    *,
    indices: Any = None,
    headline: Any = None,
    metric: Any = "euclidean",
    use: str | None = None,
    columns: Sequence[str] | str | None = None,
    max_points: int = 2_000,
    client: "Client | None" = None,
) -> StableRange:
    """Sweep one parameter of an algorithm, such as Leiden's resolution, score every step, and pick one.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame or AnnData
        A row for each point, or their distances if `metric` is "precomputed".
    algorithm : str, function or estimator
        One that finds its own number of clusters, or has been given its k.
    sweep : dict, optional
        The parameter and its values, as in `{"eps": [0.1, 0.2, 0.3, 0.4, 0.5]}`. "leiden", "dbscan" and "morphology"
        have default sweeps.
    random_state : int, Generator or None
        The seed.
    indices : list, optional
        The internal or relative indices that score each step. By default, the silhouette.
    headline : str or index, optional
        What picks: "widest_range", the middle of the longest run of one number of clusters; "advise", its ranker; or an
        index at its best value. The default is the ranker for "leiden" and for an algorithm with a k, and otherwise
        the widest range.
    metric, use, columns
        As for `score`.
    max_points : int
        The indices use a random sample of this many points.
    client : distributed.Client, optional
        Workers to share the work. They do not change the result.

    Returns
    -------
    StableRange
        The picked `value` with its `labels`, each step's `scores`, and the `tree` of how the clusters split.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(90, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)
    >>> result = stable_range(X, "dbscan", {"eps": [2, 3, 4, 5, 20]})
    >>> result.k, result.value, result.counts.tolist()
    (3, 3, [3, 3, 3, 3, 1])
    """
    request = Request("stable_range", locals())
    clusterer = request.in_own_space(algorithm)
    if clusterer.takes_k and not (clusterer.k and sweep):
        advice = "sweep k with choose_k, or give it its k and a sweep of another parameter"
        raise ValueError(f"{clusterer.name} is told its number of clusters, so {advice}")
    headline = headline or (ADVISE if clusterer.takes_k or clusterer.function is leiden else WIDEST_RANGE)
    is_rule = headline in (ADVISE, WIDEST_RANGE)
    uses = [*[headline] * (not is_rule), *(["silhouette"] if indices is None else as_list(indices))]
    measures = list({one.name: one for use in uses for one in request.indices(use)}.values())
    headline, data = headline if is_rule else measures[0].name, request.data()
    values = _checked(sweep or _default_sweep(clusterer, data), headline)
    steps = algorithms.expand(clusterer, sweep={values.name: values.tolist()})

    if clusterer.function is leiden and data.points.graph is not None and "neighbours" not in steps[0].params:
        request.steps.append("Took the neighbour graph that came with the data.")

    table = all_fitted(tabulate(data, steps, [], client, str(values.name)))
    scores = _scores(request, table, steps, measures, max_points, client).set_axis(values)
    if headline == WIDEST_RANGE:
        run = widest_run(scores["clusters"])
        step = None if run is None else run[(len(run) - 1) // 2]
    elif headline == ADVISE:
        merit, scores["expected_ari"] = _ranked(request, table)
        step = _middle_of_best(merit)
    elif headline not in scores:
        raise ValueError(f"{headline} cannot pick a step. {request.notes[-1]}")
    else:
        step = _middle_of_best(scores[headline].to_numpy() * (1 if measures[0].greater_is_better else -1))
    if step is not None and (note := table["note"][step].item()):
        request.notes.append(f"At the picked {values.name}, {note}.")
    return StableRange(request, table, clusterer.name, headline, scores, step)


def _scores(
    request: Request,
    table: xr.Dataset,
    steps: list[Algorithm],
    indices: list[Index],
    max_points: int,
    client: "Client | None",
) -> pd.DataFrame:
    """Score each step's labels on a sample. A relative index clusters the sample afresh."""
    (sample, rows), scores = request.sample(max_points), pd.DataFrame({"clusters": table["found_k"]})
    found = [fixed(one.name, labels[rows]) for one, labels in zip(steps, table["labels"].to_numpy(), strict=True)]
    if indices and len(rows) < request.points.n:
        request.notes.append(f"The indices used a random {len(rows):,} of the {request.points.n:,} points.")
    left_out: dict[str, str] = {}
    for kind, candidates in (("internal", found), ("relative", steps)):
        if some := [one for one in indices if one.kind == kind]:
            part = tabulate(sample, candidates, some, client, "scoring")
            scores[[one.name for one in some]], left_out = part["score"].to_numpy(), left_out | undefined(part)
    if scores["clusters"].max() > 1 or request.options["headline"]:
        request.notes += plain.left_out(left_out)
    return scores[["clusters", *(one.name for one in indices if one.name not in left_out)]]


def _ranked(request: Request, table: xr.Dataset) -> tuple[Floats, Floats]:
    """Return each step's score by the ranker, NaN for all if the data has no clusters, and its expected ARI."""
    names, counts = [f"step {step}" for step in range(table.sizes["algorithm"])], table["found_k"].to_numpy()
    own = {names[step]: table["labels"][step].to_numpy() for step in np.flatnonzero(counts <= MAX_OWN_K)}
    if counts.min() > MAX_OWN_K:
        raise ValueError(
            f"every step has over {MAX_OWN_K} clusters, too many for the ranker; give an index as the headline"
        )
    if counts.max() > MAX_OWN_K:
        request.notes.append(
            f"Steps with over {MAX_OWN_K} clusters were not ranked; an index as the headline can pick them."
        )
    advice = advise(request.points, candidates=own, random_state=request.seed)
    ranking = advice.ranking[advice.ranking["own"]]
    if not advice.has_clusters:
        request.notes.append(advice.verdict)
    elif counts.max() == 1:
        request.notes.append(f"Every step gives one cluster, but advise finds {advice.k}, so widen the sweep.")
    elif len(ranking) and (rivals := undecided(ranking)):
        request.notes.append(f"The steps with {plain.in_words(rivals)} clusters are about as good as each other.")
    ranking = ranking.set_index("name").reindex(names)
    return np.where(advice.has_clusters, ranking["score"], np.nan), ranking["expected_ari"].to_numpy()


def _middle_of_best(merit: Floats) -> int | None:
    best = np.flatnonzero(merit == np.fmax.reduce(merit))
    return int(best[(len(best) - 1) // 2]) if len(best) else None


def _checked(sweep: Any, headline: str) -> pd.Index:
    """Return the values, named by their parameter. Numbers are put in order."""
    if isinstance(sweep, Mapping) and len(sweep) == 1:
        ((name, given),) = sweep.items()
        values = pd.Index(as_list(given, 10_001), name=name, tupleize_cols=False).unique()
        is_numeric = values.dtype.kind in "iuf"
        enough = is_numeric and len(values) >= 5 if headline == WIDEST_RANGE else len(values) >= 2
        if enough and len(values) <= 10_000 and not (is_numeric and not np.isfinite(values).all()):
            return values.sort_values() if is_numeric else values
    needed = "at least 5 numbers" if headline == WIDEST_RANGE else "at least 2 values"
    raise ValueError(f"a sweep is one parameter and {needed} for it, as in {{'eps': [0.1, 0.2, 0.3, 0.4, 0.5]}}")


def _default_sweep(clusterer: Algorithm, data: Splits) -> dict[str, Any]:
    points = data.points
    if clusterer.function is leiden:
        return {"resolution": RESOLUTIONS}
    if clusterer.function is morphology:
        d = int(np.count_nonzero(np.ptp(points.X, axis=0)))
        # From the coarsest grid that opening can leave anything of, to one with several cells for each point.
        finest = max(10, min((8 * points.n) ** (1 / d), MAX_CELLS ** (1 / points.d) - 1))
        return {"resolution": np.linspace(4, finest, STEPS).astype(int)}
    estimator = getattr(clusterer.function, "wrapped", None)
    if type(estimator).__name__ == "DBSCAN":
        return {"eps": _radii(points, data, (estimator.get_params() | clusterer.params)["min_samples"])}  # type: ignore[union-attr]
    raise ValueError(f"say which parameter of {clusterer.name} to sweep, and over which values")


def _radii(points: Points, data: Splits, min_samples: int) -> Any:
    """Return radii from that at which half the points are dense to that at which all are in one cluster."""
    cores = points.neighbours(max(min_samples - 1, 1)).distances[:, -1]
    trees = algorithms.algorithm("single").fit(data.whole, 1).trees
    assert trees is not None
    links = trees.heights[trees.heights > 0]
    least = max(float(np.median(cores)), links.min() / 2)
    return np.geomspace(least, 1.1 * max(links.max(), least), STEPS)
