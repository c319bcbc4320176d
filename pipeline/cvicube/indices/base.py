"""An index, and the decorators that declare one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from cvicube.core.component import Component
from cvicube.core.provenance import is_built_in
from cvicube.indices.plain import Plain, arguments, takes

Function = TypeVar("Function", bound=Callable[..., Any])
Kind = Literal["internal", "relative", "external"]
Needs = Literal["labels", "coordinates", "distances", "memberships", "annotation"]
Rule = Literal["best", "knee", "threshold", "one_standard_error", "clear_peak"]
Cost = Literal["points", "matrices", "pairs", "neighbours", "graphs", "ranks", "features"]


@dataclass(frozen=True, eq=False, repr=False)
class Index(Component):
    """A formula over a `Partition` (internal), a `Resampling` (relative) or an `Agreement` (external).

    An internal index that needs memberships is given a `FuzzyPartition`.
    """

    kind: Kind = "internal"
    greater_is_better: bool = True
    needs: Needs = "coordinates"
    # How it chooses k: at its best value; at its knee, if it has a trend in k; or the largest k that scores 0.8.
    rule: Rule = "best"
    one_cluster: bool = False  # whether an internal index has a value at k = 1
    cost: Cost = "points"  # the dearest thing that it computes, which decides up to what size it is a default

    @property
    def source(self) -> Callable[..., Any]:
        """The function as its author wrote it."""
        return self.function.wrapped if isinstance(self.function, Plain) else self.function

    @property
    def summary(self) -> str:
        return Component(self.name, self.source).summary

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"kind": self.kind, "greater_is_better": self.greater_is_better}


INDICES: dict[str, Index] = {}
"""The built-in indices, in the order of their declarations."""


def declare(index: Index) -> None:
    if getattr(vars(index.source).get("declaration"), "source", None) is not index.source:
        vars(index.source)["declaration"] = index
    if is_built_in(index.source):
        INDICES[index.name] = index


def from_function(function: Callable[..., Any], kind: Kind | None = None, **traits: Any) -> Index:
    """Return the index of a function of one `Partition`, `Resampling` or `Agreement`, or of two arrays."""
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__).strip("<>")
    if is_built_in(function) or kind == "relative" or len(names := arguments(function)) == 1:
        return Index(name, function, {}, kind or "internal", **traits)
    if not names:
        raise ValueError(f"{name} must take (X, labels), (distances, labels) or (truth, labels)")
    needs = "labels" if kind == "external" else takes(function)
    if kind == "internal" and needs == "labels":
        raise ValueError(f"{name} is declared internal, so it cannot take {names[0]!r}")
    kind = "external" if needs == "labels" else "internal"
    traits.setdefault("needs", needs)
    return Index(name, Plain(function, needs), {}, kind, **traits)


def _decorator(kind: Kind, greater_is_better: bool, **traits: Any) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        declare(from_function(function, kind, greater_is_better=greater_is_better, **traits))
        return function

    return decorate


def internal(*, greater_is_better: bool, **traits: Any) -> Callable[[Function], Function]:
    """Declare a function of a `Partition`, or `f(X, labels)`, to be an index. It cannot see the truth.

    Parameters
    ----------
    greater_is_better : bool
        Whether a higher value means a better clustering.
    **traits
        `needs="distances"` if it works under any metric, `rule="knee"` if it has a trend in k, and
        `one_cluster=True` if it has a value at k = 1.

    Returns
    -------
    callable
        A decorator, which returns the function itself.

    Examples
    --------
    >>> import cvicube
    >>> @cvicube.internal(greater_is_better=True, needs="distances")
    ... def worst_cluster(p):
    ...     return p.cluster_silhouettes.min()
    >>> cvicube.score([0, 1, 10, 11], [0, 0, 1, 1], indices=worst_cluster).round(2).to_dict()
    {'worst_cluster': 0.9}
    """
    return _decorator("internal", greater_is_better, **traits)


def relative(*, greater_is_better: bool, **traits: Any) -> Callable[[Function], Function]:
    """Declare a function of a `Resampling`, which can cluster the data again, to be an index.

    Parameters
    ----------
    greater_is_better : bool
        Whether a higher value means a better clustering.
    **traits
        As for `internal`.

    Returns
    -------
    callable
        A decorator, which returns the function itself.

    Examples
    --------
    >>> import cvicube
    >>> @cvicube.relative(greater_is_better=True)
    ... def kept_without_a_feature(r):
    ...     return (r.without_each_feature == r.labels).mean()
    >>> X = [[0, 0], [1, 1], [10, 10], [11, 11]]
    >>> cvicube.score(X, [0, 0, 1, 1], indices=kept_without_a_feature, algorithm="ward").to_dict()
    {'kept_without_a_feature': 1.0}
    """
    return _decorator("relative", greater_is_better, **traits)


def external(*, greater_is_better: bool, **traits: Any) -> Callable[[Function], Function]:
    """Declare a function of an `Agreement`, or `f(truth, labels)`, to be an index.

    Parameters
    ----------
    greater_is_better : bool
        Whether a higher value means a better clustering.
    **traits
        `rule="knee"` if it has a trend in k.

    Returns
    -------
    callable
        A decorator, which returns the function itself.

    Examples
    --------
    >>> import cvicube
    >>> @cvicube.external(greater_is_better=True)
    ... def purity(a):
    ...     return a.table.max(axis=0).sum() / a.n
    >>> cvicube.score(None, [0, 0, 0, 1], truth=[0, 0, 1, 1], indices=purity).to_dict()
    {'purity': 0.75}
    """
    return _decorator("external", greater_is_better, needs="labels", **traits)
