"""`null_test` and `hopkins`."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from cvicube import algorithms
from cvicube.algorithms import Algorithm
from cvicube.algorithms.rotation import compact
from cvicube.analysis.significance import Tail
from cvicube.analysis.structure import LEVEL, verdict
from cvicube.analysis.structure.table import sampled_rows
from cvicube.core.counts import whole_number
from cvicube.core.names import one_of
from cvicube.core.seeds import RandomState, seed_for
from cvicube.core.status import Undefined
from cvicube.execution import spread
from cvicube.geometry import Points, Splits, encode
from cvicube.indices import index
from cvicube.models.nulls import Box
from cvicube.tools.contract import Request
from cvicube.tools.structure import statistics
from cvicube.tools.structure.hypotheses import HYPOTHESES, Case
from cvicube.tools.structure.result import POPULATION, NullTest, PopulationTest
from cvicube.tools.structure.statistics import HOPKINS, WITHIN_OVER_TOTAL, Statistic

if TYPE_CHECKING:
    from distributed import Client

_LINKAGES = [algorithms.ALGORITHMS[name].function for name in ("single", "complete", "average")]


def null_test(
    X: Any,
    algorithm: Any = None,
    k: int | None = None,
    null: str | None = None,
    draws: int = 199,
    random_state: RandomState = 0,
    *,
    labels: Any = None,
    statistic: Any = None,
    alternative: str | None = None,
    box: str = "features",
    metric: Any = "euclidean",
    use: str | None = None,
    columns: Sequence[str] | str | None = None,
    max_points: int | None = None,
    client: "Client | None" = None,
) -> NullTest:
    """Test whether there is more than one population, or test against a named hypothesis of randomness.

    With no algorithm, k, null, labels, statistic or alternative, the result is the verdict that `choose_k` and `advise`
    also use. Naming any of them asks for a Monte Carlo test, in which the data and every draw are clustered afresh.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame or AnnData
        A row for each point.
    algorithm : str, estimator or function, optional
        By default k-means, or average linkage under a metric other than the Euclidean.
    k : int, optional
        The number of clusters, by default 2.
    null : {"population", "gaussian", "position", "graph", "label"}, optional
        "population" is the verdict. A Monte Carlo test is by default against "gaussian".
    draws : int
        How many data sets a Monte Carlo test draws.
    random_state : int or Generator
        The seed of those draws. The verdict does not depend on it.
    labels : array or str, optional
        Classes known apart from X, or their column. The label null and external indices need them.
    statistic : str or index, optional
        Any index, or "hopkins".
    alternative : {"less", "greater", "two-sided"}, optional
        By default the side on which the index is better.
    box : {"features", "principal"}
        The axes of the position null's box.
    metric : str or function
        The distance. Under most, the verdict looks at the features themselves.
    use, columns : optional
        An AnnData's embedding or layer, and the columns that are features.
    max_points : int, optional
        More points are tested through a random sample. By default 5,000; 2,000 for the verdict, which is also its
        most; and 1,000 for the graph null.
    client : distributed.Client, optional
        Spreads the draws over workers.

    Returns
    -------
    NullTest
        With `pvalue`, `verdict`, `statistic` and `draws`.

    Examples
    --------
    >>> X = np.random.default_rng(0).lognormal(size=(200, 4))
    >>> null_test(X).pvalue > 0.05
    True
    >>> null_test(np.r_[X[:100], 100 * X[100:]]).pvalue < 0.01
    True
    """
    request = Request("null_test", locals(), min_points=4, labels=[labels])
    seed, everything, notes = request.seed, request.points, request.notes
    draws, sides = whole_number("draws", draws, 1), one_of("box", box, get_args(Box))
    name = null_for(null, algorithm=algorithm, k=k, labels=labels, statistic=statistic, alternative=alternative)
    if name == POPULATION:
        return _one_population(request, max_points)
    hypothesis = HYPOTHESES[name]
    _check_suits(hypothesis.name, everything, labels)
    data, rows = request.sample(hypothesis.max_points if max_points is None else max_points)
    classes = None if labels is None else encode(encode(request.labels[0], everything.n)[rows])
    measured, clusterer = _statistic(request, hypothesis.name, len(rows), statistic, algorithm, k, classes is not None)
    better = "greater" if measured.greater_is_better else "less"
    tail = one_of("alternative", alternative or better, get_args(Tail))

    def smaller(splits: Splits) -> Splits:
        return compact(splits, clusterer) if clusterer and measured.name == WITHIN_OVER_TOTAL.name else splits

    def value(case: Case) -> float:
        return measured.of(smaller(case[0]), case[1])

    def null_value(number: int) -> float:
        try:
            return value(draw(seed_for(seed, hypothesis.name, number)))
        except Undefined:
            return math.nan

    turns_with_the_data = hypothesis.name == "gaussian" or sides == "principal"
    case, draw = hypothesis.prepare(smaller(data) if turns_with_the_data else data, classes, sides)
    try:
        observed = value(case)
    except Undefined as reason:
        raise ValueError(f"{measured.name} cannot be tested on this data: {reason}") from None
    values = np.array(spread(null_value, range(draws), client, "null draws"))
    defined = values[~np.isnan(values)]
    if not len(defined):
        raise ValueError(f"{measured.name} is undefined on every draw from the {hypothesis.name} null")

    if clusterer and (warning := clusterer.fit(smaller(case[0]).whole).note):
        notes.append(f"{clusterer.name}: {warning}.")
    if classes is not None and hypothesis.name != "label":
        notes.append("A match with the labels means nothing if they were fitted to these points.")
    if len(rows) < everything.n:
        notes.append(f"The test used a random {len(rows):,} of the {everything.n:,} points.")
    if len(defined) < draws:
        notes.append(f"The statistic was undefined on {draws - len(defined):,} draws, which were left out.")
    if (1 + (tail == "two-sided")) / (1 + len(defined)) > LEVEL:
        notes.append("With so few draws no p-value can reach 0.05.")
    return NullTest(request, hypothesis.name, measured.name, observed, defined, tail, measured.method, rows)


def hopkins(
    X: Any, draws: int = 199, random_state: RandomState = 0, null: str = "position", **options: Any
) -> NullTest:
    """Return Hopkins' statistic, which is near 0.5 for uniform points and near 1 for clustered ones, and its test.

    It is U / (U + W). U sums the distances from random places in the data's box to their nearest point, and W those
    from random points to their nearest neighbour, each to the power d.

    Parameters
    ----------
    X : array, DataFrame or AnnData
        A row for each point.
    draws : int
        How many data sets to draw from the null.
    random_state : int or Generator
        The seed of the probes and the draws.
    null : {"position", "gaussian"}
        Uniform points in the data's box, or one Gaussian cloud.
    **options
        Those of `null_test`, such as `use`, `columns` and `metric`.

    Returns
    -------
    NullTest
        Whose `statistic` is Hopkins', as is `float` of it.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((500, 2))
    >>> hopkins(X, draws=19).pvalue > 0.05
    True
    >>> hopkins(np.r_[X, X + 5], draws=19).pvalue
    0.05
    """
    return null_test(X, null=null, draws=draws, random_state=random_state, statistic=HOPKINS.name, **options)


def null_for(null: str | None, **monte_carlo_options: Any) -> str:
    """Return the hypothesis that was named, or else the one that the other options imply."""
    given = [name for name, value in monte_carlo_options.items() if value is not None]
    name = one_of("null", null or ("gaussian" if given else POPULATION), [POPULATION, *HYPOTHESES])
    if name == POPULATION and given:
        raise ValueError(f"the population null has its own statistic, at every k, so it takes no {given[0]}")
    return name


def _one_population(request: Request, max_points: int | None) -> NullTest:
    data, rows = request.sample(max_points or max(10, request.points.n))
    found, rows = verdict(data.points), rows[sampled_rows(len(rows))]
    if len(rows) < request.points.n:
        request.notes.append(f"The test used a random {len(rows):,} of the {request.points.n:,} points.")
    return PopulationTest(
        request, POPULATION, "score", found.score, found.reference, "greater", "", rows, found.evidence
    )


def _check_suits(null: str, points: Points, labels: Any) -> None:
    if null in ("gaussian", "position") and not points.has_coordinates:
        raise ValueError(f"the {null} null draws points, so it needs coordinates; with distances use graph or label")
    if null == "label" and labels is None:
        raise ValueError(
            "the label null needs labels that were not fitted to these points, as fitted ones always beat their "
            "shuffles; to test an algorithm's clusters use the gaussian or position null"
        )


def _statistic(
    request: Request, null: str, n: int, asked: Any, algorithm: Any, k: int | None, has_classes: bool
) -> tuple[Statistic, Algorithm | None]:
    """Return what to measure, and the algorithm if it cuts the data into clusters, or say why they do not suit."""
    name = asked.strip().lower() if isinstance(asked, str) else asked
    if name is None:
        scatter = WITHIN_OVER_TOTAL.name if request.points.metric == "euclidean" else "silhouette"
        name = {"graph": "cophenetic_gamma", "label": "point_biserial"}.get(null, scatter)
    special = {HOPKINS.name: None, "cophenetic_gamma": None, WITHIN_OVER_TOTAL.name: WITHIN_OVER_TOTAL}
    chosen = special[name] if isinstance(name, str) and name in special else index(asked or name)
    external = chosen is not None and chosen.kind == "external"
    if external and not has_classes:
        raise ValueError(f"{name} compares the clusters with known classes, so it needs labels")
    if has_classes and not external and null != "label":
        raise ValueError(
            f"the {null} null uses labels only through an external statistic, such as adjusted_rand. To test classes "
            'known beforehand, give `null="label"`; to test a clustering, give its algorithm and k, not its labels'
        )
    if name == HOPKINS.name:
        if null not in ("gaussian", "position"):
            raise ValueError(f"hopkins measures positions, so it suits the position and gaussian nulls, not {null}")
        return HOPKINS, None
    if chosen is None:
        if null != "graph":
            raise ValueError(f"cophenetic_gamma measures ranks, so it suits the graph null, not {null}")
        return statistics.of_tree(_algorithm(request, null, algorithm)), None
    if null == "label" and not external:
        if chosen.kind == "relative":
            raise ValueError(f"{chosen.name} does not depend on the labels, so it does not suit the label null")
        return statistics.of_classes(chosen), None
    clusterer = algorithms.algorithm(_algorithm(request, null, algorithm), k=k)
    if clusterer.takes_k:
        k = clusterer.k or 2
        if not 2 <= k < n:
            raise ValueError(f"k = {k}: a test needs from 2 to n - 1 clusters, and there are n = {n} points")
        clusterer = algorithms.algorithm(clusterer, k=k)
    return statistics.of_clusters(chosen, clusterer, k), clusterer


def _algorithm(request: Request, null: str, asked: Any) -> Algorithm:
    chosen = request.algorithm("complete" if null == "graph" and asked is None else asked)
    if null == "graph" and (chosen.function not in _LINKAGES or chosen.params.get("metric")):
        raise ValueError(
            f"the graph null has only ranks of distances, which {chosen.name} cannot cluster; "
            "use single, complete or average, with no metric of its own"
        )
    return chosen
