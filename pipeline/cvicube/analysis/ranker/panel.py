"""The clusterings that `advise` chooses among: methods, each in one of the spaces."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from cvicube.algorithms import Algorithm, Fit, expand
from cvicube.algorithms.communities import graph_spectral, paris
from cvicube.algorithms.hierarchy import average, ward
from cvicube.algorithms.kmeans import kmeans
from cvicube.algorithms.mixture import FULL, fit_from_labels
from cvicube.algorithms.network import each_view
from cvicube.algorithms.spanning import density_peaks, density_tree, genie
from cvicube.analysis.ranker.spaces import space
from cvicube.core.arrays import Ints, Seeds
from cvicube.core.status import Undefined
from cvicube.geometry import Points, Splits, Views

USUAL_K = range(2, 17)
_MIXTURE_AXES = 8


def mixture(views: Views, k: int, seeds: Seeds, start: str) -> Fit:
    """Gaussians with full covariances, from another method's clusters, on as many axes as the points can support."""
    axes = min(_MIXTURE_AXES, max(2, views.n // (6 * k)))
    return Fit(fit_from_labels(views.columns[:, :axes].copy(), _fitted(views, start, k)[None], k, FULL, 1e-3)[0])


def leading_kmeans(views: Views, k: int, seeds: Seeds) -> Fit:
    """k-means on the first k principal axes, which hold the means of k well-separated clusters."""
    if views.d <= k:
        return Fit(_fitted(views, "kmeans", k)[None])
    return kmeans(Splits(Points(views.points.X[:, :k]), 0).whole, k, seeds, starts=3)


def _method(name: str, function: Callable[..., Fit], **params: Any) -> Algorithm:
    return Algorithm(name, function, params, family=name)


METHODS = {
    method.name: method
    for method in (
        _method("kmeans", kmeans, starts=5),
        _method("leading_kmeans", leading_kmeans),
        _method("mixture", mixture, start="kmeans"),
        _method("graph_mixture", mixture, start="spectral"),
        _method("ward", ward),
        _method("average", average),
        _method("spectral", graph_spectral, neighbours=10),
        _method("fine_spectral", graph_spectral, neighbours=4),
        _method("paris", paris),
        _method("genie", genie, gini=0.3),
        _method("even_genie", genie, gini=0.1),
        _method("loose_genie", genie, gini=0.6),
        _method("density_tree", density_tree, neighbours=5),
        _method("fine_density_tree", density_tree, neighbours=2),
        _method("density_peaks", density_peaks),
    )
}
_ELSEWHERE = ("kmeans", "leading_kmeans", "mixture", "ward", "spectral")
PANEL = {
    **{name: (name, "given") for name in METHODS if name != "leading_kmeans"},
    **{f"{name}_rescaled": (name, "rescaled") for name in (*_ELSEWHERE, "graph_mixture", "genie")},
    **{f"{name}_profiles": (name, "profiles") for name in (*_ELSEWHERE, "average")},
}
"""Each candidate's method and space."""


def panel_labels(points: Points, name: str, k: int) -> Ints:
    """Return what one member of the panel finds. It depends on the points alone, and is computed once."""
    method, where = PANEL[name]
    return _fitted(space(points, where).whole, method, k)


def candidate(views: Views, k: int, seeds: Seeds, member: str) -> Fit:
    """One of the clusterings that `advise` chooses among."""
    return Fit(np.stack([panel_labels(points, member, k) for points in each_view(views)]))


CANDIDATES = {name: _method(name, candidate, member=name) for name in PANEL}


def candidates(k: Iterable[int] = USUAL_K) -> list[Algorithm]:
    """Return every member of the panel at every k, as the algorithms of a study."""
    return [one for use in CANDIDATES.values() for one in expand(use, k=list(k))]


def _fitted(whole: Views, method: str, k: int) -> Ints:
    def fit() -> Ints:
        try:
            return METHODS[method].fit(whole, k).labels[0]
        except Undefined:
            return np.zeros(whole.n, np.int64)

    return whole.shared((method, k), fit)
