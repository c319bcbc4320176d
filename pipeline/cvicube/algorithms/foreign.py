"""Users' functions and scikit-learn's clusterers, made to fit a stack of views as the built-in algorithms do."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cvicube.algorithms.fit import Fit
from cvicube.core.arrays import Bools, Floats, Ints, Seeds
from cvicube.core.caching import cached
from cvicube.core.component import checked_params
from cvicube.core.names import unknown
from cvicube.core.provenance import describe
from cvicube.geometry import Points, Views, encode
from cvicube.geometry.memberships import as_memberships, put_in_label_order

_BLOCK_VALUES = 4_000_000


@dataclass(frozen=True)
class Function:
    """`f(X)` or `f(X, k)`, which may also take `rng`, `seed` or `random_state`, and returns a label for each row,
    or a row of memberships for each."""

    wrapped: Callable[..., Any]

    @cached
    def _arguments(self) -> list[str]:
        return list(inspect.signature(self.wrapped).parameters)

    def k_parameter(self, params: dict[str, Any]) -> str | None:
        return next((name for name in ("k", "n_clusters") if name in self._arguments), None)

    def checked(self, name: str, params: dict[str, Any]) -> dict[str, Any]:
        checked_params(name, self.wrapped, 1, self._supplied(2, 0) | params)
        return params

    def _supplied(self, k: int | None, seed: int) -> dict[str, Any]:
        offered = {"k": k, "n_clusters": k, "seed": seed % 2**32, "random_state": seed % 2**32}
        supplied: dict[str, Any] = {name: offered[name] for name in self._arguments[1:] if name in offered}
        return supplied | ({"rng": np.random.default_rng(seed)} if "rng" in self._arguments else {})

    def __call__(self, views: Views, k: int | None, seeds: Seeds, **params: Any) -> Fit:
        def cluster(points: Points, seed: int) -> tuple[Any, Floats | None]:
            X = points.X if points.has_coordinates else points.distances
            found = np.asarray(self.wrapped(X, **self._supplied(k, seed) | params))
            if found.ndim != 2 or found.shape[1] == 1:
                return found, None
            memberships = as_memberships(found, points.n)
            return memberships.argmax(axis=1), memberships

        return _each_view(views, seeds, cluster)


@dataclass(frozen=True)
class Estimator:
    """Anything with `fit_predict`, `get_params` and `set_params`. A `random_state` of None is seeded."""

    wrapped: Any

    @cached
    def _own(self) -> dict[str, Any]:
        return self.wrapped.get_params()

    @cached
    def _final(self) -> tuple[str, Any]:
        """The prefix of the clusterer's settings, and the clusterer: the estimator, or a pipeline's last step."""
        prefix, final = "", self.wrapped
        while hasattr(final, "steps"):
            prefix, final = f"{prefix}{final.steps[-1][0]}__", final.steps[-1][1]
        return prefix, final

    def k_parameter(self, params: dict[str, Any]) -> str | None:
        """Name the clusterer's setting for k."""
        last = self._final[0]
        name = next((last + name for name in ("n_clusters", "n_components") if last + name in self._own), None)
        return name if name and (self._own | params)[name] is not None else None

    def own_k(self) -> int | None:
        """Return the k that the estimator was given, if that is not its class's default."""
        name, final = self.k_parameter({}), self._final[1]
        if name is None:
            return None
        default = inspect.signature(type(final)).parameters[name.rpartition("__")[2]].default
        return self._own[name] if isinstance(self._own[name], int | np.integer) and self._own[name] != default else None

    def checked(self, name: str, params: dict[str, Any]) -> dict[str, Any]:
        for key in params.keys() - self._own.keys():
            raise ValueError(f"{name}: {unknown('parameter', key, self._own)}")
        if hasattr(self.wrapped, "_parameter_constraints"):
            self._copy(params)._validate_params()
        return params

    def _copy(self, params: dict[str, Any]) -> Any:
        from sklearn.base import clone

        return clone(self.wrapped).set_params(**params)

    def __call__(self, views: Views, k: int | None, seeds: Seeds, **params: Any) -> Fit:
        name, settings = self.k_parameter(params), self._own | params
        takes_distances = "precomputed" in (settings.get("metric"), settings.get("affinity"))

        def cluster(points: Points, seed: int) -> tuple[Any, Floats | None]:
            estimator = self._copy(params | ({name: k} if name else {}) | _seeds(settings, seed))
            X = points.distances if takes_distances else points.X
            labels, is_fuzzy = estimator.fit_predict(X), views.count == 1 and hasattr(estimator, "predict_proba")
            return labels, estimator.predict_proba(X) if is_fuzzy else None

        return _each_view(views, seeds, cluster)

    def last_step(self, points: Points, seed: int, params: dict[str, Any]) -> tuple["Estimator", Points]:
        """Return a pipeline's clusterer, and the points as the steps before it leave them."""
        pipeline = self._copy(params)
        before, last = pipeline[:-1], Estimator(pipeline[-1])

        def transform() -> Points:
            named = not isinstance(points.features, pd.RangeIndex)  # a step may pick columns by name
            X = pd.DataFrame(points.X, columns=points.features, copy=True) if named else points.X.copy()
            values = before.set_params(**_seeds(before.get_params(), seed)).fit_transform(X)
            names = ", ".join(type(step).__name__ for _, step in before.steps if step not in (None, "passthrough"))
            steps = (*points.steps, f"The pipeline's steps before its clusterer were applied: {names}.")
            metric = "precomputed" if last._own.get("metric") == "precomputed" else points.metric
            return points.replace(values=values, metric=metric, features=None, graph=None, steps=steps)

        return last, points.shared((repr(describe(before.steps)), seed), transform) if len(before) else points


def _seeds(settings: dict[str, Any], seed: int) -> dict[str, int]:
    return {key: seed % 2**32 for key, value in settings.items() if key.endswith("random_state") and value is None}


def _each_view(views: Views, seeds: Seeds, cluster: Callable[[Points, int], tuple[Any, Floats | None]]) -> Fit:
    labels, noise = np.empty((views.count, views.n), np.int64), 0
    for v, seed in enumerate(seeds.tolist()):
        found, shares = cluster(views[v], seed)  # a copy, so that no plug-in can change the points for the next
        found = np.asarray(found)
        labels[v] = encode(found, views.n)
        if found.dtype.kind in "if" and (unplaced := found == -1).any():
            labels[v], noise = attach(views[v], labels[v], unplaced), int(unplaced.sum())
    note = f"{noise:,} of the {views.n:,} points were noise, and joined the nearest cluster"
    memberships = None
    if shares is not None and views.count == 1:
        memberships = np.array(shares.T[None], np.float64, order="C")
        put_in_label_order(memberships, labels)
    return Fit(labels, memberships=memberships, note=note if noise else None)


def attach(points: Points, labels: Ints, unplaced: Bools) -> Ints:
    """Give each unplaced point the label of its nearest placed point, so that none is left out of a comparison."""
    placed, noise = np.flatnonzero(~unplaced), np.flatnonzero(unplaced)
    if len(placed):
        for rows in np.array_split(noise, 1 + len(noise) * len(placed) // _BLOCK_VALUES):
            labels[rows] = labels[placed[points.between(rows, placed).argmin(axis=1)]]
    return encode(labels)
