"""The clusterings that an index picks among, the indices, and what each picks on the data itself."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cvicube.algorithms import Algorithm, algorithm, expand
from cvicube.core.arrays import Ints
from cvicube.core.status import Undefined
from cvicube.geometry import Splits
from cvicube.indices import Index, index
from cvicube.study import Study, fit_and_score

# These rest on distances alone. No index has a trend in k, which would make it pick an end of the range.
ALGORITHMS = (algorithm("kmeans", starts=5), "ward", "average", "graph_spectral", "genie")
INDICES = (
    *("silhouette", "silhouette_clusters", "calinski_harabasz", "davies_bouldin", "davies_bouldin_mst", "dunn"),
    *("dunn_mst", "dunn_mean_cen", "pbm", "xie_beni", "wemmert_gancarski", "point_biserial", "cvnn"),
)
_POINTS_A_FEATURE = 15  # with fewer, clusters are too small for covariance matrices of their own


class Pick(NamedTuple):
    candidate: Algorithm
    labels: Ints


def contenders(algorithms: Any, indices: Any, ks: list[int], n: int, d: int) -> tuple[list[Algorithm], Sequence[Index]]:
    """Return each algorithm at every k, unless it has its own or takes none, and the indices."""
    usual_algorithms, usual_indices = _usual(n, d)
    given = Study(  # which reads and checks them; its model plays no part
        "model1", usual_algorithms if algorithms is None else algorithms, usual_indices if indices is None else indices
    )
    for one in given.indices:
        if one.kind == "external":
            raise ValueError(f"{one.name} needs the true classes, so it cannot pick a clustering of your data")
    swept = [expand(one, k=ks) if one.takes_k and not one.k else [one] for one in given.algorithms]
    candidates = [candidate for sweep in swept for candidate in sweep]
    if len(candidates) < 2:
        raise ValueError(f"{candidates[0].name} is the only candidate; give more algorithms or more values of k")
    return candidates, given.indices


def _usual(n: int, d: int) -> tuple[list[Any], list[Any]]:
    """Add the methods that estimate densities, as far as n points among d features can support them."""
    if d >= n:
        return [*ALGORITHMS], [*INDICES]
    full = n >= _POINTS_A_FEATURE * d
    mixture = algorithm("em", covariance="full" if full else "spherical", starts=3, tolerance=1e-3)
    spherical = index("icl", "icl_spherical", covariance="spherical")
    return [*ALGORITHMS, mixture], [*INDICES, "dbcv", spherical, *("bic", "icl") * full]


def picks(
    data: Splits, candidates: Sequence[Algorithm], indices: Sequence[Index]
) -> tuple[dict[str, Pick], dict[str, str]]:
    """Return the first candidate with each index's best score, and the reason for each index that scores none."""
    best: dict[str, tuple[float, Pick]] = {}
    reasons: dict[str, str] = {}
    for candidate in candidates:
        try:
            labels, (values, problems) = fit_and_score(data, candidate, candidate.k, indices)
        except Undefined as problem:
            reasons = {one.name: f"{candidate.name}: {problem}" for one in indices} | reasons
            continue
        reasons = {indices[i].name: str(problem) for i, problem in problems.items()} | reasons
        for one, value in zip(indices, values, strict=True):
            merit = value if one.greater_is_better else -value
            if merit > best.get(one.name, [-np.inf])[0]:
                best[one.name] = merit, Pick(candidate, labels)
    if not best:
        raise ValueError(f"no index is defined on this data; {indices[0].name}: {reasons[indices[0].name]}")
    left_out = {name: reason for name, reason in reasons.items() if name not in best}
    return {name: pick for name, (_, pick) in best.items()}, left_out
