"""What it costs to let an index pick the algorithm, or k, for one data set."""

import xarray as xr

from cvicube.analysis.tau import Dims, badness, dimensions
from cvicube.core.status import Status


def regret(cube: xr.Dataset, dim: Dims = "algorithm") -> xr.DataArray:
    """Return the error of each index's pick, minus the least error among the candidates along `dim`.

    Candidates that tie for the best score share the pick. Regret is NaN where the index is defined for no candidate,
    where fewer than two have an error, or where one is still pending.
    """
    dims = dimensions(cube, dim)
    error = cube["error"]
    loss = (cube["score"] * badness(cube)).where(error.notnull())
    is_pick = loss == loss.fillna(float("inf")).min(dims)
    excess = _excess(cube, dims).where(is_pick)
    return mean(excess, dims).where(is_finished(cube, dims)).rename("regret")


def random_regret(cube: xr.Dataset, dim: Dims = "algorithm") -> xr.DataArray:
    """Return the expected regret of a pick at random, which an index has to beat."""
    dims = dimensions(cube, dim)
    return mean(_excess(cube, dims), dims).rename("regret")


def is_finished(cube: xr.Dataset, dims: list[str]) -> xr.DataArray:
    return (cube["status"] != Status.PENDING.value).all(dims)


def mean(values: xr.DataArray, dims: list[str]) -> xr.DataArray:
    """Average what is not NaN, without NumPy's warning where nothing is."""
    count = values.count(dims)
    return values.sum(dims) / count.where(count > 0)


def _excess(cube: xr.Dataset, dims: list[str]) -> xr.DataArray:
    error = cube["error"]
    return (error - error.fillna(float("inf")).min(dims)).where(error.count(dims) > 1)
