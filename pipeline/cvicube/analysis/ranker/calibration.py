"""From the networks' guess to an expected ARI and its interval, by how picks with that guess fared."""

import math

import numpy as np
import pandas as pd

from cvicube.analysis.ranker.network import STEPS_PER_UNIT, Bytes
from cvicube.core.arrays import Bools, Floats

COVERAGE = 0.8
_REAL_COVERAGE = 0.9  # of the picks on a few dozen studies, to cover 80% of those on other studies
_SIMULATED_BINS, _REAL_BINS = 14, 6
_REAL_PRIOR = 8.0  # the odds that a user's data is real


def calibrations(outcomes: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return the tables for simulated and for real data. With no real sets, the first serves for both."""

    def table(rows: pd.DataFrame, bins: int, coverage: float = COVERAGE) -> Floats:
        return calibration(rows["guess"].to_numpy(), rows["ari"].to_numpy(), bins, coverage)

    real, simulated = outcomes[outcomes["real"]], table(outcomes[~outcomes["real"]], _SIMULATED_BINS)
    return simulated, table(real, _REAL_BINS, _REAL_COVERAGE) if len(real) else simulated


def calibration(guesses: Floats, truths: Floats, bins: int, coverage: float) -> Floats:
    """Group the picks by their guess. For each group, return its mean guess, mean ARI and interval."""
    groups = np.array_split(np.argsort(guesses), min(bins, len(guesses)))
    columns = [[guesses[its].mean(), truths[its].mean(), *_shortest_interval(truths[its], coverage)] for its in groups]
    table = np.array([[0, 0, 0, 0], *columns, [1, 1, 1, 1]]).T
    table[2] = np.minimum.accumulate(table[2, ::-1])[::-1]  # where its ends do not rise, the interval widens
    return np.maximum.accumulate(table, axis=1)


def realism(picks: Bytes, is_real: Bools) -> Floats:
    """Return the weights, and then the bias, that give the log odds of a pick's data being real."""
    from sklearn.linear_model import LogisticRegression

    if not is_real.any():
        return np.zeros(picks.shape[1] + 1)
    shrink = 0.1  # on the features, as scikit-learn's name for the strength of the penalty depends on its version
    model = LogisticRegression(class_weight="balanced", max_iter=500).fit(shrink * picks / STEPS_PER_UNIT, is_real)
    return np.r_[shrink * model.coef_[0], model.intercept_ + math.log(_REAL_PRIOR)]


def _shortest_interval(values: Floats, coverage: float) -> tuple[float, float]:
    ordered, span = np.sort(values), math.ceil(coverage * len(values)) - 1
    start = np.argmin(ordered[span:] - ordered[: len(values) - span])
    return ordered[start], ordered[start + span]
