"""The metrics that users may name."""

from collections.abc import Callable
from typing import Any, Literal, get_args

from cvicube.core.names import look_up

MetricName = Literal[
    "euclidean",
    "precomputed",
    "abs_correlation",
    "abs_cosine",
    "braycurtis",
    "canberra",
    "chebyshev",
    "cityblock",
    "correlation",
    "cosine",
    "dice",
    "gower",
    "hamming",
    "jaccard",
    "jensenshannon",
    "mahalanobis",
    "minkowski",
    "rogerstanimoto",
    "russellrao",
    "seuclidean",
    "sokalsneath",
    "spearman",
    "sqeuclidean",
    "yule",
]
Metric = MetricName | Callable[..., float]
BY_ANGLE = ("cosine", "abs_cosine", "correlation", "abs_correlation", "spearman")

_SYNONYMS = {"manhattan": "cityblock", "l1": "cityblock", "l2": "euclidean", "pearson": "correlation"}


def metric_named(metric: Any) -> Any:
    """Return a metric's usual name, SciPy's if it has one. `abs_cosine` is 1 - |cosine|, `abs_correlation` likewise."""
    return metric if callable(metric) else look_up("metric", metric, {m: m for m in get_args(MetricName)} | _SYNONYMS)
