"""Averages with bootstrap intervals that resample whole realizations.

A figure is carried as its `value` and each realization's `influence`: the derivative of the value by that
realization's weight. A resample then moves the value by a weighted sum of influences. This is exact for a mean and
right to first order for tau, and it makes averages and paired differences of figures as cheap as single ones.
"""

import math

import numpy as np
import xarray as xr
from scipy.special import ndtr, stdtrit

from cvicube.analysis.picks import mean
from cvicube.core.arrays import Floats
from cvicube.core.seeds import rng_for

MIN_REALIZATIONS = 10
MAX_UNITS = 1000
DRAWS = 2000


def average(value: xr.DataArray, dims: list[str], influence: xr.DataArray | None = None) -> xr.Dataset:
    """Average along `dims`. Either the values span realizations, or they come with the influence of each."""
    centre, count = mean(value, dims), value.count(dims)
    pulls = value - centre if influence is None else influence.where(value.notnull())
    pulls = pulls.sum([dim for dim in dims if dim != "realization"], min_count=1) / count.where(count > 0)
    units = pulls.fillna(0).drop_vars("realization", errors="ignore")
    # Thousands of realizations are resampled in runs, which gives the same variance at a bounded cost.
    if (run := math.ceil(units.sizes["realization"] / MAX_UNITS)) > 1:
        units = units.coarsen(realization=run, boundary="pad").reduce(np.nansum)
    return xr.Dataset({"value": centre, "influence": units, "realizations": pulls.count("realization")})


def minus(first: xr.Dataset, second: xr.Dataset) -> xr.Dataset:
    """Return the paired difference of two figures: each resample takes the same realizations for both."""
    return (first - second).assign(realizations=np.maximum(first["realizations"], second["realizations"]))


def interval(figure: xr.Dataset, confidence: float, bounds: tuple[float, float] = (-np.inf, np.inf)) -> xr.Dataset:
    """Return the figure's `value`, `low`, `high` and number of `realizations`. Too few leave the interval NaN."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence = {confidence!r}: it must lie between 0 and 1, as 0.95 does")
    figure = figure.compute()
    value, realizations = figure["value"], figure["realizations"]
    shifts = xr.apply_ufunc(
        _shifts,
        figure["influence"],
        realizations,
        kwargs={"confidence": confidence},
        input_core_dims=[["realization"], []],
        output_core_dims=[[], []],
    )
    low, high = ((value + shift).clip(*bounds).where(realizations >= MIN_REALIZATIONS) for shift in shifts)
    return xr.Dataset({"value": value, "low": low, "high": high, "realizations": realizations})


def _shifts(influence: Floats, realizations: Floats, confidence: float) -> tuple[Floats, Floats]:
    """Return the percentiles of how far resampling moves each figure, widened for small samples as Student's t is."""
    units = influence.shape[-1]
    weights = rng_for("bootstrap").multinomial(units, np.full(units, 1 / units), DRAWS).T - 1.0
    n = np.maximum(np.ravel(realizations), 2)
    tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - confidence) / 2))
    ranks = np.round(np.stack([tail, 1 - tail], axis=1) * (DRAWS - 1)).astype(int)
    rows, shifts = influence.reshape(-1, units), np.empty(ranks.shape)
    for start in range(0, len(rows), 1000):
        batch = slice(start, start + 1000)
        shifts[batch] = np.take_along_axis(np.sort(rows[batch] @ weights), ranks[batch], axis=1)
    return shifts[:, 0].reshape(influence.shape[:-1]), shifts[:, 1].reshape(influence.shape[:-1])
