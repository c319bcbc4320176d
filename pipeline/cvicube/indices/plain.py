"""Plain functions of arrays as indices. The name of the first argument says what each is given."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cvicube.core.caching import cached
from cvicube.core.status import Status, Undefined

_TRUTH = {"truth", "true", "labels_true", "y_true", "true_labels", "classes", "reference", "ground_truth"}
_DISTANCES = {"distances", "d", "dist", "distance_matrix"}
# Other libraries lack these metrics, or would fit them anew, so a function is given the distances.
_OWN_METRICS = ("precomputed", "gower", "spearman", "abs_cosine", "abs_correlation", "seuclidean", "mahalanobis")
_LABELLINGS = ("label", "partition", "clustering")


@dataclass(frozen=True)
class Plain:
    """`f(X, labels)`, `f(distances, labels)` or `f(truth, labels)`. It gets copies, so it may change them."""

    wrapped: Callable[..., Any]
    takes: str  # "coordinates", "distances" or "labels", as an index's `needs`

    @cached
    def _takes_metric(self) -> bool:
        return "metric" in inspect.signature(self.wrapped).parameters

    def __call__(self, subject: Any, /, **params: Any) -> float:
        if self.takes == "labels":
            first = subject.truth
        elif self.takes == "distances":
            first = subject.points.distances
        elif subject.points.metric == "euclidean" or "metric" in params:
            first = subject.points.distances if params.get("metric") == "precomputed" else subject.points.X
        elif self._takes_metric and subject.points.metric in _OWN_METRICS:
            first, params = subject.points.distances, params | {"metric": "precomputed"}
        elif self._takes_metric:
            first, params = subject.points.X, params | {"metric": subject.points.metric}
        else:
            raise Undefined("it takes coordinates and no `metric`, so it needs the Euclidean one", Status.SKIPPED)
        return self.wrapped(first.copy(), subject.labels.copy(), **params)


def arguments(function: Callable[..., Any]) -> list[str]:
    """Return the names of the arguments that must be given by position."""
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty]


def takes(function: Callable[..., Any]) -> str:
    """Return what a plain function's first argument asks for."""
    first = arguments(function)[0].lower()
    if first in _TRUTH or first.startswith(_LABELLINGS):
        return "labels"
    return "distances" if first in _DISTANCES else "coordinates"
