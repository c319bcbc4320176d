"""Users' functions and scikit-learn's clusterers, made to fit a stack of views as the built-in algorithms do."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cvicube.algorithms.fit import Fit
from cvicube.core.arrays import Ints, Seeds
from cvicube.core.caching import cached
from cvicube.core.component import checked_params
from cvicube.core.names import unknown
from cvicube.geometry import Points, Views, encode
from cvicube.geometry.distances import between


@dataclass(frozen=True)
class Function:
    """`f(X)` or `f(X, k)`, which may also take `rng`, `seed` or `random_state`, and returns a label for each row."""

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
        def cluster(points: Points, seed: int) -> Any:
            return self.wrapped(points.values, **self._supplied(k, seed) | params)

        return _each_view(views, seeds, cluster)


@dataclass(frozen=True)
class Estimator:
    """Anything with `fit_predict`, `get_params` and `set_params`. A `random_state` of None is seeded."""

    wrapped: Any

    @cached
    def _own(self) -> dict[str, Any]:
        return self.wrapped.get_params()

    def k_parameter(self, params: dict[str, Any]) -> str | None:
        """Name the setting for k: the estimator's own, or that of a pipeline's last step."""
        last = f"{self.wrapped.steps[-1][0]}__" if hasattr(self.wrapped, "steps") else ""
        name = next((last + name for name in ("n_clusters", "n_components") if last + name in self._own), None)
        return name if name and (self._own | params)[name] is not None else None

    def own_k(self) -> int | None:
        """Return the k that the estimator was given, if that is not its class's default."""
        name = self.k_parameter({})
        final = self.wrapped.steps[-1][1] if hasattr(self.wrapped, "steps") else self.wrapped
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
        unseeded = [key for key, value in settings.items() if key.endswith("random_state") and value is None]
        takes_distances = "precomputed" in (settings.get("metric"), settings.get("affinity"))

        def cluster(points: Points, seed: int) -> Any:
            estimator = self._copy(params | ({name: k} if name else {}) | dict.fromkeys(unseeded, seed % 2**32))
            return estimator.fit_predict(points.distances if takes_distances else points.X)

        return _each_view(views, seeds, cluster)


def _each_view(views: Views, seeds: Seeds, cluster: Callable[[Points, int], Any]) -> Fit:
    labels, noise = np.empty((views.count, views.n), np.int64), 0
    for v, seed in enumerate(seeds.tolist()):
        found = np.asarray(cluster(views[v], seed))  # a copy, so that no plug-in can change the points for the next
        labels[v] = encode(found, views.n)
        if found.dtype.kind in "if" and (unplaced := found == -1).any():
            labels[v], noise = attach(views[v], labels[v], unplaced), int(unplaced.sum())
    note = f"{noise:,} of the {views.n:,} points were noise, and joined the nearest cluster"
    return Fit(labels, note=note if noise else None)


def attach(points: Points, labels: Ints, unplaced: Any) -> Ints:
    """Give each noise point its nearest clustered point's label, so that no algorithm gains by leaving points out."""
    placed, noise = np.flatnonzero(~unplaced), np.flatnonzero(unplaced)
    if len(placed):
        for rows in np.array_split(noise, 1 + len(noise) * len(placed) // 10_000_000):
            if points.has_coordinates:
                distances = between(points.X[rows], points.X[placed], points.metric)[:, : len(placed)]
            else:
                distances = points.distances[np.ix_(rows, placed)]
            labels[rows] = labels[placed[distances.argmin(axis=1)]]
    return encode(labels)
