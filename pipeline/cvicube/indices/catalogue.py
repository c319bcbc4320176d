"""From what a user gives to an `Index`."""

from dataclasses import dataclass, replace
from typing import Any

from cvicube.core import plugins
from cvicube.core.component import checked_params
from cvicube.core.names import look_up
from cvicube.geometry import Partition
from cvicube.indices.base import INDICES, Index


def index(use: Any, name: str | None = None, greater_is_better: bool | None = None, **params: Any) -> Index:
    """Return an index from a name, a declared function, a plain `f(X, labels)` or `file.py:name`.

    >>> index("stability_knn", name="stability_50", halvings=50, normalized=True)
    <Index stability_50>
    """
    base = _resolve(use, greater_is_better)
    if name is None and not params:
        return base
    name = str(name or base.name)
    return replace(base, name=name, params=checked_params(name, base.function, 1, {**base.params, **params}))


@dataclass(frozen=True)
class OnArrays:
    wrapped: Any

    def __call__(self, p: Partition, **params: Any) -> float:
        return self.wrapped(p.points.X.copy(), p.labels.copy(), **params)


def _resolve(use: Any, greater_is_better: bool | None) -> Index:
    if plugins.is_reference(use):
        use = plugins.load(use)
    if isinstance(use, str):
        return look_up("index", use, INDICES)
    if isinstance(found := getattr(use, "declaration", use), Index):
        return found
    if callable(use) and greater_is_better is not None:
        return Index(use.__name__, OnArrays(use), greater_is_better=greater_is_better)
    raise ValueError(f"{use!r} is not an index: give a name, or a function f(X, labels) and greater_is_better")
