"""The clusterings that `advise` chooses among: methods, each in one of the spaces."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from cvicube.algorithms.base import Algorithm
from cvicube.algorithms.communities import graph_spectral, paris
from cvicube.algorithms.fit import Fit
from cvicube.algorithms.hierarchy import average, ward
from cvicube.algorithms.kmeans import kmeans
from cvicube.algorithms.knn_graph import each_view
from cvicube.algorithms.leiden import communities, fuzzy_graph
from cvicube.algorithms.medoids import pam
from cvicube.algorithms.mixture import FULL, fit_from_labels
from cvicube.algorithms.panel.extension import extend, panel_rows
from cvicube.algorithms.panel.spaces import space
from cvicube.algorithms.spanning import density_peaks, density_tree, genie
from cvicube.core.arrays import Ints, Seeds
from cvicube.core.provenance import revised
from cvicube.core.status import Undefined
from cvicube.geometry import Points, Splits, Views

TOPS = 16, 32, 50  # the range of k ends at the first, and grows while the pick is near its end
USUAL_K = range(2, TOPS[0] + 1)
_MANY = 10  # with more clusters, the transformed spaces have only the methods that run everywhere
_MIXTURE_AXES = 8
_RESOLUTIONS = 0.05, 0.1, 0.2, 0.35, 0.55, 0.8, 1.2, 2.0


def mixture(views: Views, k: int, seeds: Seeds, start: str) -> Fit:
    """Gaussians with full covariances, from another method's clusters, on as many axes as the points can support."""
    axes = min(_MIXTURE_AXES, max(2, views.n // (6 * k)))
    return Fit(fit_from_labels(views.columns[:, :axes].copy(), fitted(views, start, k)[None], k, FULL, 1e-3)[0])


def leading_kmeans(views: Views, k: int, seeds: Seeds) -> Fit:
    """k-means on the first k principal axes, which hold the means of k well-separated clusters."""
    if views.d <= k:
        return Fit(fitted(views, "kmeans", k)[None])
    return kmeans(Splits(Points(views.points.X[:, :k]), 0).whole, k, seeds, starts=3)


def spherical_kmeans(views: Views, k: int, seeds: Seeds) -> Fit:
    """k-means on the points' directions from their mean, in which an outlier weighs no more than any other point."""

    def directions() -> Views:
        X = views.points.X
        return Splits(Points(X / (np.linalg.norm(X, axis=1, keepdims=True) + 1e-12)), 0).whole

    if views.d < 4:  # there are too few directions
        return Fit(fitted(views, "kmeans", k)[None])
    return kmeans(views.shared(spherical_kmeans, directions), k, seeds, starts=3)


def leiden_with_k(views: Views, k: int, seeds: Seeds) -> Fit:
    """Leiden's communities at the lowest of a few resolutions that gives k of them."""

    def by_count() -> dict[int, Ints]:
        graph = fuzzy_graph(views.points, min(14, max(2, views.n // 6)))
        found = (communities(graph, resolution, seed=0, iterations=1) for resolution in reversed(_RESOLUTIONS))
        return {labels.max() + 1: labels for labels in found}

    if (labels := views.shared(leiden_with_k, by_count).get(k)) is None:
        raise Undefined(f"no resolution gives {k} communities")
    return Fit(labels[None])


def _method(name: str, function: Callable[..., Fit], **params: Any) -> Algorithm:
    return Algorithm(name, function, params, family=name)


METHODS = {
    method.name: method
    for method in (
        _method("kmeans", kmeans, starts=5),
        _method("leading_kmeans", leading_kmeans),
        _method("spherical_kmeans", spherical_kmeans),
        _method("mixture", mixture, start="kmeans"),
        _method("graph_mixture", mixture, start="spectral"),
        _method("ward", ward),
        _method("average", average),
        _method("pam", pam, starts=1, init="random"),
        _method("spectral", graph_spectral, neighbours=10),
        _method("fine_spectral", graph_spectral, neighbours=4),
        _method("paris", paris),
        _method("leiden", leiden_with_k),
        _method("genie", genie, gini=0.3),
        _method("even_genie", genie, gini=0.1),
        _method("loose_genie", genie, gini=0.6),
        _method("density_tree", density_tree, neighbours=5),
        _method("fine_density_tree", density_tree, neighbours=2),
        _method("density_peaks", density_peaks),
    )
}
EVERYWHERE = ("kmeans", "ward", "spectral")
_BY_SPACE = {
    "given": [name for name in METHODS if name != "leading_kmeans"],
    "rescaled": [*EVERYWHERE, "mixture", "leading_kmeans", "spherical_kmeans", "graph_mixture", "genie", "leiden"],
    "profiles": [*EVERYWHERE, "mixture", "leading_kmeans", "average", "leiden"],
    "normalized": [*EVERYWHERE, "mixture", "leiden"],
    "weighted": [*EVERYWHERE, "mixture", "average"],
}
PANEL = {f"{method}_{where}": (method, where) for where, methods in _BY_SPACE.items() for method in methods}
"""Each candidate's method and space."""


def up_to(top: int, n: int) -> range:
    """Return the numbers of clusters that are tried for n points."""
    return range(2, min(top, n // 2) + 1)


def members(ks: Iterable[int]) -> list[tuple[str, int]]:
    """Return the name and the k of each candidate at these numbers of clusters."""
    always = {name for name, (method, where) in PANEL.items() if where == "given" or method in EVERYWHERE}
    return [(name, k) for k in ks for name in PANEL if k <= _MANY or name in always]


def panel_labels(points: Points, name: str, k: int) -> Ints:
    """Return what one member finds among at most `SAMPLE` points. It takes no seed, and is computed once."""
    method, where = PANEL[name]
    if method == "pam" and points.metric != "euclidean":  # it can use the distances themselves
        return fitted(points.shared(pam, lambda: Splits(points, 0).whole), method, k)
    return fitted(space(points, where).whole, method, k)


@revised(2)
def candidate(views: Views, k: int, seeds: Seeds, member: str) -> Fit:
    """One of the clusterings that `advise` chooses among."""

    def labels(points: Points) -> Ints:
        rows = panel_rows(points.n)
        sample = points if len(rows) == points.n else points.shared(panel_rows, lambda: points.subset(rows))
        return extend(points, rows, panel_labels(sample, member, k), space(sample, PANEL[member][1]))

    return Fit(np.stack([labels(points) for points in each_view(views)]))


CANDIDATES = {name: _method(name, candidate, member=name) for name in PANEL}


def candidates(k: Iterable[int] = USUAL_K) -> list[Algorithm]:
    """Return the members of the panel at each k, as the algorithms of a study."""
    pairs = sorted(members(k))
    return [replace(CANDIDATES[name], name=f"{name}[k={one}]", k=one, swept=float(one)) for name, one in pairs]


def fitted(whole: Views, method: str, k: int) -> Ints:
    """Return one method's labels in one space, or a single cluster where it has none."""

    def fit() -> Ints:
        try:
            return METHODS[method].fit(whole, k).labels[0]
        except Undefined:
            return np.zeros(whole.n, np.int64)

    return whole.shared((method, k), fit)
