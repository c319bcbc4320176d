"""Averages with bootstrap intervals that resample whole realizations, or whole models.

An estimate is carried as its `value` and each unit's `influence`: the derivative of the value by that unit's weight.
A resample then moves the value by a weighted sum of influences. This is exact for a mean and right to first order
for a correlation, and it makes averages and paired differences of estimates as cheap as single ones.
"""

import math

import numpy as np
import xarray as xr
from scipy.special import ndtr, stdtrit

from cvicube.analysis.cubes import mean
from cvicube.core.arrays import Floats
from cvicube.core.seeds import rng_for

MIN_REALIZATIONS = 10  # or models, where those are resampled
MAX_UNITS = 1000
DRAWS = 2000


def average(
    value: xr.DataArray, dims: list[str], influence: xr.DataArray | None = None, unit: str = "realization"
) -> xr.Dataset:
    """Average along `dims`. Either the values span realizations, or they come with the influence of each."""
    centre = mean_over_units(value, dims, unit)
    by_realization = value - centre if influence is None else influence.where(value.notnull())
    realizations = by_realization.notnull().any([dim for dim in dims if dim != "realization"]).sum("realization")
    others = [dim for dim in dims if dim != unit]
    if unit == "realization":
        pulls, count = by_realization.sum(others, min_count=1), value.count(dims)
    else:  # the spread of the models' values already holds that of their realizations
        pulls = mean(value, others) - centre
        count = pulls.count(unit)
    pulls = pulls / count.where(count > 0)
    pulls = pulls.drop_vars([name for name in pulls.coords if unit in pulls[name].dims]).rename({unit: "unit"})
    runs = pulls.fillna(0)
    # Thousands of units are resampled in runs, which gives the same variance at a bounded cost.
    if unit == "realization" and (run := math.ceil(runs.sizes["unit"] / MAX_UNITS)) > 1:
        runs = runs.coarsen(unit=run, boundary="pad").reduce(np.nansum)
    return xr.Dataset({"value": centre, "influence": runs, "units": pulls.count("unit"), "realizations": realizations})


def mean_over_units(values: xr.DataArray, dims: list[str], unit: str) -> xr.DataArray:
    """Average along `dims`. Where models are the units each counts once, however many of its cases have a value."""
    if unit == "realization":
        return mean(values, dims)
    return mean(mean(values, [dim for dim in dims if dim != unit]), [unit])


def minus(first: xr.Dataset, second: xr.Dataset) -> xr.Dataset:
    """Return the paired difference of two estimates: each resample takes the same units for both."""
    return (first - second).assign({name: np.maximum(first[name], second[name]) for name in ("units", "realizations")})


def interval(estimate: xr.Dataset, confidence: float, bounds: tuple[float, float] = (-np.inf, np.inf)) -> xr.Dataset:
    """Return `value`, `low`, `high` and the counts of `units` and `realizations`. Too few units leave no interval."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence = {confidence!r}: it must lie between 0 and 1, as 0.95 does")
    estimate = estimate.compute()
    value, units = estimate["value"], estimate["units"]
    shifts = xr.apply_ufunc(
        _shifts,
        estimate["influence"],
        units,
        kwargs={"confidence": confidence},
        input_core_dims=[["unit"], []],
        output_core_dims=[[], []],
    )
    low, high = ((value + shift).clip(*bounds).where(units >= MIN_REALIZATIONS) for shift in shifts)
    return xr.Dataset({"value": value, "low": low, "high": high, **estimate[["units", "realizations"]]})


def _shifts(influence: Floats, counts: Floats, confidence: float) -> tuple[Floats, Floats]:
    """Return the percentiles of how far resampling moves each value, widened for small samples as Student's t is."""
    units = influence.shape[-1]
    weights = rng_for("bootstrap").multinomial(units, np.full(units, 1 / units), DRAWS).T - 1.0
    n = np.maximum(np.ravel(counts), 2)
    tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - confidence) / 2))
    ranks = np.round(np.stack([tail, 1 - tail], axis=1) * (DRAWS - 1)).astype(int)
    rows, shifts = influence.reshape(-1, units), np.empty(ranks.shape)
    for start in range(0, len(rows), 1000):
        batch = slice(start, start + 1000)
        shifts[batch] = np.take_along_axis(np.sort(rows[batch] @ weights), ranks[batch], axis=1)
    return shifts[:, 0].reshape(influence.shape[:-1]), shifts[:, 1].reshape(influence.shape[:-1])
