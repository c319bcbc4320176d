"""An index, and the decorators that declare one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from cvicube.core.component import Component
from cvicube.core.provenance import is_built_in

Function = TypeVar("Function", bound=Callable[..., Any])
Kind = Literal["internal", "relative", "external"]
Needs = Literal["labels", "coordinates", "distances"]
Rule = Literal["best", "knee", "threshold"]
Cost = Literal["points", "matrices", "pairs", "neighbours", "graphs", "ranks", "consensus"]


@dataclass(frozen=True, eq=False, repr=False)
class Index(Component):
    """A formula over a `Partition` (internal), a `Resampling` (relative) or an `Agreement` (external)."""

    kind: Kind = "internal"
    greater_is_better: bool = True
    needs: Needs = "coordinates"
    # How it chooses k: at its best value; at its knee, if it has a trend in k; or the largest k that scores 0.8.
    rule: Rule = "best"
    one_cluster: bool = False  # whether an internal index has a value at k = 1
    cost: Cost = "points"  # the dearest thing that it computes, which decides up to what size it is a default

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"kind": self.kind, "greater_is_better": self.greater_is_better}


INDICES: dict[str, Index] = {}
"""The built-in indices, in the order of their declarations."""


def declare(index: Index) -> None:
    vars(index.function).setdefault("declaration", index)
    if is_built_in(index.function):
        INDICES[index.name] = index


def _decorator(kind: Kind, greater_is_better: bool, **traits: Any) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        declare(Index(function.__name__, function, {}, kind, greater_is_better, **traits))
        return function

    return decorate


def internal(*, greater_is_better: bool, **traits: Any) -> Callable[[Function], Function]:
    """Declare a function of a `Partition` to be an index. It cannot see the truth."""
    return _decorator("internal", greater_is_better, **traits)


def relative(*, greater_is_better: bool, **traits: Any) -> Callable[[Function], Function]:
    """Declare a function of a `Resampling` to be an index."""
    return _decorator("relative", greater_is_better, **traits)


def external(*, greater_is_better: bool, **traits: Any) -> Callable[[Function], Function]:
    """Declare a function of an `Agreement` to be an index."""
    return _decorator("external", greater_is_better, needs="labels", **traits)
