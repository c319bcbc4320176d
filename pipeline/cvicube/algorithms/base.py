"""An algorithm: a named way to cluster, with its parameters."""

import math
from dataclasses import dataclass, replace
from typing import Any

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.foreign import Estimator
from cvicube.core.component import Component
from cvicube.core.seeds import seeds_for
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Points, Views


@dataclass(frozen=True, eq=False, repr=False)
class Algorithm(Component):
    """`function(views, k, seeds, **params)` returns a `Fit`. Build one with `cvicube.algorithm`."""

    family: str = ""  # the name before a sweep added its value
    k: int | None = None  # None: in a study, the model's number of classes
    takes_k: bool = True
    swept: float = math.nan
    is_random: bool = True  # if not, it is spared the making of seeds

    def fit(self, views: Views, k: int | None = None) -> Fit:
        k = (k or self.k) if self.takes_k else None
        if self.takes_k and k is None:
            raise ValueError(f"{self.name} needs a number of clusters, k")
        if k is not None and k > views.n:
            raise Undefined(f"k = {k} is more than the n = {views.n} points to cluster", Status.TOO_FEW_POINTS)
        seeds = seeds_for(views.count, views.seed, self.family, k) if self.is_random else None
        return self.function(views, k and int(k), seeds, **self.params)

    def unwrapped(self, points: Points, seed: int = 0) -> tuple["Algorithm", Points]:
        """Return a pipeline's clusterer under the same name, and the points in the space where it works.

        Any other algorithm comes back as it is, with the same points.
        """
        if not isinstance(self.function, Estimator) or not hasattr(self.function.wrapped, "steps"):
            return self, points
        last, points = self.function.last_step(points, seed, dict(self.params))
        return replace(self, function=last, params={}).unwrapped(points, seed)

    def definition(self) -> dict[str, Any]:
        return super().definition() | {"family": self.family, "k": self.k}
