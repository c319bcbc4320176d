"""From what a user gives to an `Index`."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cvicube.core import plugins
from cvicube.core.component import checked_params
from cvicube.core.names import look_up
from cvicube.indices.annotation import Annotation
from cvicube.indices.base import INDICES, Index, from_function
from cvicube.indices.direction import observed_direction
from cvicube.indices.plain import Plain


def index(use: Any, name: str | None = None, greater_is_better: bool | None = None, **params: Any) -> Index:
    """Return a validity index, with its parameters.

    Parameters
    ----------
    use : str, Index or callable
        A built-in index's name, `file.py:name`, a declared function, or a plain `f(X, labels)`,
        `f(distances, labels)` or `f(truth, labels)`.
    name : str, optional
        Its name in results.
    greater_is_better : bool, optional
        The direction of a plain function. By default it is found by trying the function on well-separated blobs.
    **params
        The index's own parameters, which `cvicube list indices` shows.

    Returns
    -------
    Index

    Examples
    --------
    >>> index("stability_knn", name="stability_50", halvings=50, normalized=True)
    <Index stability_50>
    """
    if not isinstance(greater_is_better, bool | None):
        raise ValueError(f"greater_is_better = {greater_is_better!r}: it must be true or false")
    use = plugins.load(use) if plugins.is_reference(use) else use
    if declared := _declared(use):
        if greater_is_better not in (None, declared.greater_is_better):
            raise ValueError(f"{declared.name} is declared with greater_is_better = {declared.greater_is_better}")
        return declared if name is None and not params else _configured(declared, name, params)
    if not callable(use):
        raise ValueError(f"{use!r} is not an index: give a name, or a function f(X, labels)")
    repeatable = isinstance(use, Hashable) and all(isinstance(value, int | float | str) for value in params.values())
    return (_remembered if repeatable else _undeclared)(use, name, greater_is_better, tuple(params.items()))


def annotated(indices: Sequence[Index], annotation: Any) -> list[Index]:
    """Give the annotation, which is read once, to each index that needs one and has none."""
    read = None if annotation is None else Annotation.of(annotation)
    lacking = {one for one in indices if one.needs == "annotation" and one.params.get("annotation") is None}
    return [index(one, annotation=read) if one in lacking else one for one in indices]


def _declared(use: Any) -> Index | None:
    if isinstance(use, str):
        return look_up("index", use, INDICES)
    if isinstance(use, Index):
        return use
    declaration = getattr(use, "declaration", None)  # `functools.wraps` copies it to functions that it is not about
    return declaration if isinstance(declaration, Index) and declaration.source is use else None


def _configured(base: Index, name: str | None, params: dict[str, Any]) -> Index:
    name, given = str(name or base.name), 2 if isinstance(base.function, Plain) else 1
    if base.needs == "annotation" and params.get("annotation") is not None:
        params = params | {"annotation": Annotation.of(params["annotation"])}
    return replace(base, name=name, params=checked_params(name, base.source, given, {**base.params, **params}))


def _undeclared(function: Callable[..., Any], name: str | None, greater_is_better: bool | None, params: tuple) -> Index:
    made = _configured(from_function(function), name, dict(params))
    if greater_is_better is None:
        advice = "say which way is better, as in index(function, greater_is_better=True)"
        try:
            greater_is_better = observed_direction(made)
        except Exception as error:
            raise ValueError(f"{made.name} raised {type(error).__name__} on trial data ({error}); {advice}") from error
        if greater_is_better is None:
            raise ValueError(f"{made.name} does not tell true labels of separated blobs from shuffled ones; {advice}")
    return replace(made, greater_is_better=greater_is_better)


_remembered = lru_cache(maxsize=128)(_undeclared)
