"""`choose_k`: one answer, and beside it what each index picks by its own rule."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

import xarray as xr

from cvicube.algorithms import Algorithm
from cvicube.algorithms.starts import with_starts
from cvicube.analysis.k_rules import ACROSS_K, Curve, Selectors
from cvicube.analysis.k_sweep import partitions, sweep_k
from cvicube.analysis.table import undefined
from cvicube.core.component import as_list
from cvicube.core.counts import whole_number
from cvicube.core.names import look_up, one_of
from cvicube.core.plugins import is_reference
from cvicube.core.seeds import RandomState
from cvicube.core.status import Undefined
from cvicube.geometry import Points, Splits
from cvicube.indices import INDICES, Index, index
from cvicube.indices.gap import Box
from cvicube.tools.advice import MAX_K as MAX_ADVISED_K
from cvicube.tools.advice import MIN_POINTS, advise
from cvicube.tools.choosing.advised import AdvisedChoice
from cvicube.tools.choosing.result import ADVISE, Choice
from cvicube.tools.contract import MAX_K, Request

if TYPE_CHECKING:
    from distributed import Client

USUAL_K = range(1, 11)
SAMPLE = 2_000
MAX_FOM_FEATURES = 30  # by default, as it clusters again without each one
DEFAULT_INDICES = [
    *("gap_flat", "gap", "gap_max", "silhouette", "calinski_harabasz"),
    *("trace_w", "modified_hubert", "modified_hubert_normalized"),
    *(name + graph for name in ("dunn", "davies_bouldin") for graph in ("", "_mst", "_rng", "_gabriel")),
    *("aic", "caic", "bic", "icl", "hartigan", "krzanowski_lai", "duda_hart"),
    *("fom", "stability_normalized", "prediction_strength"),
]

Wanted = dict[str, Index | None]  # by name; None is a rule that compares several k


def choose_k(
    X: Any,
    algorithm: Any = None,
    k: int | Iterable[int] | None = None,
    random_state: RandomState = 0,
    *,
    indices: Any = None,
    headline: Any = None,
    starts: int | None = None,
    references: int = 50,
    box: str = "features",
    metric: Any = "euclidean",
    use: str | None = None,
    columns: Sequence[str] | str | None = None,
    max_points: int | None = None,
    client: "Client | None" = None,
) -> Choice:
    """Choose the number of clusters, which may be 1, and show what each classical index would choose.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame or AnnData
        A row for each point, or their distances if `metric` is "precomputed".
    algorithm : str, function or estimator, optional
        The algorithm whose k to choose. A pipeline is judged in the space where it clusters. With neither this nor
        `headline`, the answer is that of `advise`, which tries many algorithms.
    k : int or iterable of int, optional
        The numbers of clusters to try. One number means 1 to that number. By default, 1 to 10 for an algorithm, and
        otherwise the range of `advise`.
    random_state : int, Generator or None
        The seed.
    indices : list, optional
        Any internal or relative indices, and the rules "gap_max", "hartigan", "krzanowski_lai" and "duda_hart".
    headline : str or index, optional
        The index that decides. For an algorithm it is by default "gap_flat", or the silhouette if the metric is not
        Euclidean.
    starts : int, optional
        Keep the tightest of this many runs at each k.
    references : int
        How many uniform data sets "gap" and "gap_max" draw.
    box : {"features", "principal"}
        The axes that the sides of their box follow.
    metric, use, columns
        As for `score`.
    max_points : int, optional
        The gap and other slow indices use a random sample of this many points. By default it is 2,000, or a few
        hundred where they only stand beside the answer of `advise`.
    client : distributed.Client, optional
        Workers to share the work. They do not change the result.

    Returns
    -------
    Choice
        The answer `k` with its `labels`, and each index's curve and pick.

    See Also
    --------
    stable_range : Sweep a resolution, or another parameter.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> choose_k(X, "ward", indices=["silhouette", "trace_w"]).by_index
    {'gap_flat': 3, 'silhouette': 3, 'trace_w': 3}
    """
    request = Request("choose_k", locals())
    if k is not None and not isinstance(k, Iterable):
        k = range(1, whole_number("k", k, 2, MAX_K) + 1)
    if algorithm is None and (headline == ADVISE or (headline is None and request.points.n >= MIN_POINTS)):
        return _advised(request, k, client)
    if headline == ADVISE:
        raise ValueError('the headline "advise" picks among many algorithms, so leave out the algorithm')

    clusterer = _clusterer(request, algorithm)
    headline = headline or ("gap_flat" if request.points.metric == "euclidean" else "silhouette")
    wanted, left_out = _wanted(request, [headline])
    sample, _ = request.sample(SAMPLE if max_points is None else max_points)
    ks = request.values_of_k(USUAL_K if k is None else k, n=sample.points.n)
    data = sample if sample.points.n == request.points.n else request.data()
    table, curves = _sweep(request, data, sample, clusterer, ks, wanted, left_out, client)
    if (name := next(iter(wanted))) in left_out:
        raise ValueError(f"{name} cannot choose k here: {left_out[name]}")
    return Choice(request, table, clusterer, name, curves, left_out)


def _advised(request: Request, k: Iterable[int] | None, client: "Client | None") -> AdvisedChoice:
    """Take the answer from `advise`. Unless they were asked for, the indices only stand beside it, on samples."""
    points, max_points, is_aside = request.points, request.options["max_points"], request.options["indices"] is None
    clusterer = _clusterer(request, "kmeans" if points.metric == "euclidean" else "pam")
    wanted, left_out = _wanted(request, [])
    sample, _ = request.sample(max_points if max_points is not None else _few(points) if is_aside else SAMPLE)
    ks = None if k is None else request.values_of_k(k)
    if ks and ks[-1] > MAX_ADVISED_K:
        raise ValueError(f"k = {ks[-1]}: for more than {MAX_ADVISED_K} clusters, name an algorithm")
    advice = advise(points, ks, random_state=request.seed)

    ks = [one for one in ks or range(1, max(USUAL_K[-1], advice.k + 2) + 1) if one < sample.points.n]
    data = request.sample(max(SAMPLE, sample.points.n))[0] if is_aside else request.data()
    table, curves = _sweep(request, data, sample, clusterer, ks, wanted, left_out, client)
    return AdvisedChoice(request, table, clusterer, ADVISE, AdvisedChoice.led(advice, curves), left_out, advice)


def _clusterer(request: Request, use: Any) -> Algorithm:
    clusterer, starts = request.in_own_space(use), request.options["starts"]
    if not clusterer.takes_k:
        raise ValueError(f"{clusterer.name} finds its own number of clusters; sweep a parameter with stable_range")
    return clusterer if starts is None else with_starts(clusterer, whole_number("starts", starts, 1))


def _few(points: Points) -> int:
    """Return a sample size at which the gaps' 80 references cost less than `advise` does."""
    return max(100, 300 - 4 * math.isqrt(20 * points.d)) if points.has_coordinates else 300


def _wanted(request: Request, first: list[Any]) -> tuple[Wanted, dict[str, str]]:
    """Return these indices and then those of the request, and why any usual one is left out."""
    options, points, left_out = request.options, request.points, {}
    uses = [*first, *(DEFAULT_INDICES if options["indices"] is None else as_list(options["indices"]))]
    if options["indices"] is None and "fom" not in first and points.has_coordinates and points.d > MAX_FOM_FEATURES:
        left_out["fom"] = "it clusters again without each feature, so with this many it runs only when named"
        uses.remove("fom")

    references, box = whole_number("references", options["references"], 2), one_of("box", options["box"], get_args(Box))
    gap = index("gap", references=references, box=box)
    named = {**INDICES, **dict.fromkeys(ACROSS_K), "gap": gap, "gap_max": replace(gap, name="gap_max", rule="best")}
    named["modified_hubert"] = replace(index("modified_hubert"), one_cluster=True)  # its 0 there shows a knee at k = 2
    wanted: Wanted = {}
    for use in uses:
        found = look_up("index", use, named) if isinstance(use, str) and not is_reference(use) else use
        one = found and request.indices(found)[0]
        if wanted.setdefault(name := one.name if one else one_of("index", use, ACROSS_K), one) != one:
            raise ValueError(f"two indices are named {name!r}; give each its own `name`")
    return wanted, left_out


def _sweep(
    request: Request,
    data: Splits,
    sample: Splits,
    clusterer: Algorithm,
    ks: list[int],
    wanted: Wanted,
    left_out: dict[str, str],
    client: "Client | None",
) -> tuple[xr.Dataset, dict[str, Curve]]:
    """Return the table by k, and each curve with its pick. An index that cannot be read joins `left_out`."""
    table = sweep_k(data, sample, clusterer, ks, [one for one in wanted.values() if one], client)
    selectors, curves = Selectors(table, partitions(table, data, clusterer)), {}
    left_out |= undefined(table)
    for name, one in wanted.items():
        try:
            if name not in left_out:
                curves[name] = selectors.of_index(one) if one else ACROSS_K[name](selectors)
        except Undefined as reason:
            left_out[name] = str(reason)

    n = request.points.n
    if data.points.n < n:
        request.notes.append(f"The indices used a random {data.points.n:,} of the {n:,} points.")
    if slow := [name for name in table["index"][table["sampled"]].to_numpy() if name not in left_out]:
        request.notes.append(f"These used a random {sample.points.n:,} of the {n:,} points: {', '.join(slow)}.")
    return table, curves
