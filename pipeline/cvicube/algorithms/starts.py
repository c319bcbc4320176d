"""Several starts for any algorithm."""

import inspect
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np

from cvicube.algorithms import Algorithm, Fit, algorithm
from cvicube.algorithms.foreign import Estimator
from cvicube.core.arrays import Seeds
from cvicube.core.seeds import seed_for
from cvicube.geometry import Partition, Views


def with_starts(clusterer: Algorithm, starts: int) -> Algorithm:
    """Return the algorithm with that many starts: its own if it has them, or else the tightest of that many runs."""
    function = clusterer.function
    settings = (
        function.wrapped.get_params() if isinstance(function, Estimator) else inspect.signature(function).parameters
    )
    for name in ("starts", "n_init"):
        if name in settings:
            return algorithm(clusterer, None, None, **{name: starts})

    @wraps(function, updated=())
    def tightest(views: Views, k: int, seeds: Seeds, **params: Any) -> Fit:
        first = function(views, k, seeds, **params)
        if first.trees is not None:  # a tree is the same from every start
            return first
        others = (np.array([seed_for(seed, start) for seed in seeds], np.uint64) for start in range(1, starts))
        runs = np.stack([first.labels, *(function(views, k, fresh, **params).labels for fresh in others)], axis=1)
        best = [min(runs[v], key=lambda labels: Partition(views[v], labels).within_ss) for v in range(views.count)]
        return Fit(np.stack(best), note=first.note)

    return replace(clusterer, function=tightest)
