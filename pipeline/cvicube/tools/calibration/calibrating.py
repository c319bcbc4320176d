"""`calibrate`: the paper's study, on models fitted to one data set."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from cvicube.algorithms import algorithm
from cvicube.algorithms.panel.members import USUAL_K
from cvicube.algorithms.rotation import compact
from cvicube.analysis.bootstrap import MIN_REALIZATIONS
from cvicube.analysis.structure.table import sampled_rows
from cvicube.analysis.table import tabulate, undefined
from cvicube.core.component import as_list
from cvicube.core.counts import whole_number
from cvicube.core.seeds import RandomState
from cvicube.execution import run
from cvicube.geometry import Points
from cvicube.indices import index
from cvicube.models.fitted import Frame
from cvicube.study import Study
from cvicube.tools.advice import MAX_K, SAMPLE, advise
from cvicube.tools.calibration.models import fitted_models
from cvicube.tools.calibration.result import Calibration
from cvicube.tools.contract import Request

if TYPE_CHECKING:
    from distributed import Client

MIN_POINTS = 20
MAX_REALIZATIONS = 10_000
# These rest on distances alone, though some need them to be Euclidean. No index has a trend in k.
ALGORITHMS = (algorithm("kmeans", starts=5), "ward", "average", "graph_spectral", "genie")
BY_DISTANCES = ("pam", "average", "complete", "graph_spectral", "genie")
INDICES = (
    *("silhouette", "silhouette_clusters", "calinski_harabasz", "davies_bouldin", "davies_bouldin_mst", "dunn"),
    *("dunn_mst", "dunn_mean_cen", "pbm", "xie_beni", "wemmert_gancarski", "point_biserial", "cvnn"),
)
_POINTS_A_FEATURE = 15  # with fewer, clusters are too small for covariance matrices of their own
_AXES = 100  # that a draw keeps of very many features


def calibrate(
    X: Any,
    k: int | Iterable[int] = USUAL_K,
    random_state: RandomState = 0,
    *,
    algorithms: Any = None,
    indices: Any = None,
    realizations: int = MIN_REALIZATIONS,
    draw_size: int = 300,
    metric: Any = "euclidean",
    use: str | None = None,
    columns: Sequence[str] | str | None = None,
    client: "Client | None" = None,
) -> Calibration:
    """Rank indices by how well they pick among clusterings of simulated data like X, and apply the best one to X.

    Parameters
    ----------
    X : array, sparse matrix, DataFrame or AnnData
        A row for each of at least 20 points, or their distances if `metric` is "precomputed".
    k : int or iterable of int
        The numbers of clusters, for the candidates and the models.
    random_state : int, Generator or None
        The seed.
    algorithms : list, optional
        Given as to a `Study`. Each is a candidate at every k, unless it has its own or takes none. A pipeline that is
        the only one is modelled and judged in the space where it clusters.
    indices : list, optional
        Internal or relative indices, given as to a `Study`.
    realizations : int
        How many times each fitted model is drawn from.
    draw_size : int
        The most points in a draw.
    metric, use, columns
        As for `score`. Under another metric than the Euclidean, the models are fitted to principal coordinates.
    client : distributed.Client, optional
        Workers to share the work. They do not change the result.

    Returns
    -------
    Calibration
        The `ranking` of the indices, each algorithm's estimated error, and the `labels` that it believes best.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, _ = make_circles(200, noise=0.03, factor=0.4, random_state=0)
    >>> result = calibrate(X, k=[2, 3], algorithms=["kmeans", "genie"], indices=["silhouette", "dbcv"])
    >>> result.best, result.pick
    ('dbcv', 'genie[k=2]')
    """
    request = Request("calibrate", locals(), MIN_POINTS)
    if len(given := as_list(algorithms)) == 1 and hasattr(given[0], "steps"):
        algorithms = request.in_own_space(given[0])
    points, seed, ks = request.points, request.seed, request.values_of_k(k, least=2, most=MAX_K)
    whole_number("realizations", realizations, MIN_REALIZATIONS, MAX_REALIZATIONS)
    size = min(points.n, whole_number("draw_size", draw_size, MIN_POINTS, SAMPLE))
    if ks[-1] >= size:
        raise ValueError(f"k = {ks[-1]} is too many clusters for draw_size = {size}")
    usual_algorithms, usual_indices = _usual(size, points)
    candidates = request.candidates(usual_algorithms if algorithms is None else algorithms, ks)
    measures = request.indices(usual_indices if indices is None else indices)
    if len(candidates) < 2:
        raise ValueError(f"{candidates[0].name} is the only candidate; give more algorithms or more values of k")

    sample = request.part(rows := sampled_rows(points.n))  # the verdict's own rows, so that every tool agrees on it
    advice = advise(sample.points, ks, random_state=seed)
    # With so many features, the usual candidates and indices see only distances, which the principal axes keep.
    turned = algorithms is None and indices is None and points.metric == "euclidean" and points.d >= size
    data = compact(sample, candidates[0]) if turned else sample
    table = tabulate(data, candidates, measures, client)
    left_out = undefined(table)
    if not (usable := [one for one in measures if one.name not in left_out]):
        raise ValueError("no index is defined on this data; {}: {}".format(*next(iter(left_out.items()))))
    models, about = fitted_models(
        Frame.of(data.points.embedded(), min(size, _AXES) if turned else None), advice, size, seed
    )
    study = Study(models, candidates, usable, realizations=realizations, seed=seed % 2**63, name="calibration")

    if not advice.has_clusters:
        request.notes.insert(
            0, "There is no evidence of clusters. The ranking holds only if there are some all the same."
        )
    unfitted = table.isel(algorithm=table["found_k"].to_numpy() == 0)
    for name, why in dict(zip(unfitted["family"].to_numpy(), unfitted["note"].to_numpy(), strict=True)).items():
        request.notes.append(f"{name} could not cluster the data itself: {why}.")
    if len(rows) < points.n:
        request.notes.append(
            f"The models and picks rest on {len(rows):,} of the {points.n:,} rows. Every row has a label."
        )
    return Calibration(request, table, rows, study, run(study, client=client), about)


def _usual(n: int, points: Points) -> tuple[list[Any], list[Any]]:
    """Add the methods that estimate densities, as far as n points among d features can support them."""
    if points.metric != "euclidean":
        return [*BY_DISTANCES], [name for name in INDICES if index(name).needs == "distances"] + ["c_index"]
    if (d := points.d) >= n:
        return [*ALGORITHMS], [*INDICES]
    full = n >= _POINTS_A_FEATURE * d
    mixture = algorithm("em", covariance="full" if full else "spherical", starts=3, tolerance=1e-3)
    spherical = index("icl", "icl_spherical", covariance="spherical")
    return [*ALGORITHMS, mixture], [*INDICES, "dbcv", spherical, *("bic", "icl") * full]
