"""From what a user gives to an `Algorithm`."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

from cvicube.algorithms.base import Algorithm
from cvicube.algorithms.communities import graph_spectral, paris
from cvicube.algorithms.factorization import nmf
from cvicube.algorithms.foreign import Estimator, Function
from cvicube.algorithms.fuzzy import fuzzy_cmeans
from cvicube.algorithms.hierarchy import average, complete, single, ward
from cvicube.algorithms.kmeans import kmeans
from cvicube.algorithms.leiden import leiden
from cvicube.algorithms.medoids import pam
from cvicube.algorithms.mixture import em
from cvicube.algorithms.morphology import morphology
from cvicube.algorithms.panel.members import CANDIDATES
from cvicube.algorithms.som import som
from cvicube.algorithms.spanning import density_peaks, density_tree, genie
from cvicube.core import plugins
from cvicube.core.component import checked_params
from cvicube.core.counts import whole_number
from cvicube.core.names import look_up


def _built_in(function: Any, name: str | None = None, **params: Any) -> Algorithm:
    name, is_linkage = name or function.__name__, function in (single, complete, average, ward)
    return Algorithm(name, function, params, family=name, is_random=not is_linkage)


FAMILIES = [
    *map(_built_in, (kmeans, pam, fuzzy_cmeans, som, em, nmf, single, complete, average, ward)),
    *map(_built_in, (genie, density_tree, density_peaks, graph_spectral, paris)),
]
PAPER = [
    _built_in(kmeans, "km", starts=1, init="random"),
    _built_in(fuzzy_cmeans, "fcm"),
    _built_in(som, "so[eu,b]", neighbourhood="bubble"),
    _built_in(som, "so[eu,g]", neighbourhood="gaussian"),
    *(
        _built_in(linkage, f"hi[{code},{linkage.__name__[:2]}]", metric=metric)
        for code, metric in (("eu", "euclidean"), ("c", "abs_cosine"))
        for linkage in (single, complete, average)
    ),
    _built_in(em, "em[pooled]", covariance="pooled", init="random"),
    _built_in(em, "em[diag]", covariance="spherical", init="random"),
]
WITHOUT_K = [replace(_built_in(function), takes_k=False) for function in (leiden, morphology)]
ALGORITHMS = {entry.name: entry for entry in FAMILIES + WITHOUT_K + PAPER}
# Named here and imported on use, as scikit-learn is slow to load.
FROM_SCIKIT_LEARN = {
    "dbscan": "sklearn.cluster:DBSCAN",
    "hdbscan": "sklearn.cluster:HDBSCAN",
    "mean_shift": "sklearn.cluster:MeanShift",
    "spectral": "sklearn.cluster:SpectralClustering",
}


def algorithm(use: Any, name: str | None = None, k: int | None = None, **params: Any) -> Algorithm:
    """Return a way to cluster, with its parameters.

    Parameters
    ----------
    use : str, Algorithm, callable or estimator
        A built-in algorithm's name, `file.py:name`, a function `f(X, k)` or `f(X)`, or a scikit-learn clusterer.
    name : str, optional
        Its name in results, which also seeds its random choices.
    k : int, optional
        The number of clusters. By default the tool sets it, and a study takes the model's number of classes.
    **params
        The algorithm's own parameters, which `cvicube list algorithms` shows.

    Returns
    -------
    Algorithm

    Examples
    --------
    >>> algorithm("kmeans", name="quick", starts=1)
    <Algorithm quick>
    """
    base = _resolve(use)
    name, params = str(name or base.name), {**base.params, **params}
    if isinstance(base.function, Function | Estimator):
        k_parameter = base.function.k_parameter(params)
        k = params.pop(k_parameter, k) if k_parameter else k
        base = replace(base, params=base.function.checked(name, params), takes_k=k_parameter is not None)
    elif params != base.params:
        base = replace(base, params=checked_params(name, base.function, 3, params))
    if k is not None and not base.takes_k:
        raise ValueError(f"{name} finds its own number of clusters, so it takes no k")
    k = base.k if k is None else whole_number(f"{name}: k", k, least=1, most=None)
    return replace(base, name=name, family=base.family if name == base.name else name, k=k)


def expand(use: Any, name: str | None = None, sweep: Any = None, **params: Any) -> list[Algorithm]:
    """Return one algorithm, or one for each value of `k=[2, 3]` or of `sweep={"eps": [0.1, 0.2]}`."""
    if sweep is not None and (not isinstance(sweep, Mapping) or len(sweep) != 1):
        raise ValueError(f"sweep = {sweep!r}: give one parameter and its values, such as {{eps = [0.1, 0.2]}}")
    if _is_list(params.get("k")):
        if sweep:
            raise ValueError("one entry can sweep k or another parameter, not both")
        sweep = {"k": params.pop("k")}
    if not sweep:
        return [algorithm(use, name, **params)]
    ((key, values),) = sweep.items()
    if not _is_list(values) or not (values := list(values)):
        raise ValueError(f"{key} = {values!r}: a sweep needs a list of values")
    each = [(algorithm(use, name, **params | {key: value}), value) for value in values]
    return [
        replace(one, name=f"{one.name}[{key}={value}]", swept=float(value) if isinstance(value, Real) else math.nan)
        for one, value in each
    ]


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _resolve(use: Any, name: str | None = None) -> Algorithm:
    if isinstance(use, Algorithm):
        return use
    if plugins.is_reference(use):
        return _resolve(plugins.load(use), name or use.rpartition(":")[2])
    if isinstance(use, str):
        found = look_up("algorithm", use, {**ALGORITHMS, **FROM_SCIKIT_LEARN, **CANDIDATES})
        return _resolve(found, use.strip().lower())
    if hasattr(use, "fit_predict"):
        estimator = Estimator(use() if isinstance(use, type) else use)
        name = name or type(estimator.wrapped).__name__
        return Algorithm(name, estimator, family=name, k=estimator.own_k())
    if callable(use):
        name = name or getattr(use, "__name__", type(use).__name__)
        return Algorithm(str(name), Function(use), family=str(name))
    raise ValueError(f"{use!r} is not an algorithm: give a name, a function f(X, k), or an estimator with fit_predict")
