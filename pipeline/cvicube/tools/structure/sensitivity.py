"""The power function of a test: how often it rejects on data from a given model."""

from collections.abc import Iterable
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cvicube import models
from cvicube.core.component import as_list
from cvicube.core.counts import whole_number
from cvicube.core.seeds import RandomState, rng_for, seed_for, seed_from
from cvicube.execution import spread
from cvicube.indices import INDICES
from cvicube.tools.structure.testing import null_test

if TYPE_CHECKING:
    from distributed import Client


def power(
    model: Any,
    sigma2: float | Iterable[float] = 1.0,
    realizations: int = 100,
    alpha: float = 0.05,
    draws: int = 99,
    random_state: RandomState = 0,
    client: "Client | None" = None,
    **test: Any,
) -> pd.DataFrame:
    """Return, for each noise level, the share of a model's data sets on which `null_test(X, **test)` rejects.

    Parameters
    ----------
    model : str, Model or function
        What draws the data sets.
    sigma2 : float or list of float
        The noise levels.
    realizations : int
        How many data sets to draw at each level.
    alpha : float
        The level of the test.
    draws : int
        How many null draws each Monte Carlo test takes.
    random_state : int or Generator
        The seed of the data sets and of the null draws.
    client : distributed.Client, optional
        Spreads the data sets over workers.
    **test
        The options of `null_test`. A test that needs labels is given the model's classes.

    Returns
    -------
    DataFrame
        A row for each level, with `power` and its 95% Wilson interval, `low` and `high`.

    Examples
    --------
    >>> two = models.model("gaussians", means=[[0, 0], [10, 0]], sizes=20)
    >>> power(two, sigma2=1, realizations=10).round(2)
            power   low  high
    sigma2
    1.0       1.0  0.72   1.0
    """
    from scipy.stats import binomtest

    source, seed = models.model(model), seed_from(random_state)
    realizations, draws = whole_number("realizations", realizations, 1), whole_number("draws", draws, 1)
    levels = np.array(as_list(sigma2), float)
    if not (len(levels) and np.isfinite(levels).all() and levels.min() > 0):
        raise ValueError(f"sigma2 = {sigma2!r}: give one or more noise levels above 0")
    if not 1 / (1 + draws) <= alpha < 1:
        raise ValueError(f"alpha = {alpha}: it must be below 1, and at least 1 / (1 + draws), the least p-value")
    needs_classes = _needs_classes(test.get("null"), test.get("statistic"))

    def rejects(cell: tuple[float, int]) -> bool:
        X, classes = source.draw(cell[0], rng_for(seed, source.name, *cell, "points"))
        known = classes if needs_classes else None
        return null_test(X, draws=draws, random_state=seed_for(seed, *cell), labels=known, **test).pvalue <= alpha

    outcomes = spread(rejects, product(levels.tolist(), range(realizations)), client, "data sets")
    counts = np.reshape(outcomes, (len(levels), realizations)).sum(axis=1)
    rows = [(count / realizations, *binomtest(count, realizations).proportion_ci(method="wilson")) for count in counts]
    return pd.DataFrame(rows, pd.Index(levels, name="sigma2"), ["power", "low", "high"])


def _needs_classes(null: Any, statistic: Any) -> bool:
    declared = INDICES.get(statistic.lower()) if isinstance(statistic, str) else statistic
    return str(null).lower() == "label" or getattr(getattr(declared, "declaration", declared), "kind", "") == "external"
