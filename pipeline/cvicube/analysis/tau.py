"""Kendall's tau-b between each index and the true error."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from cvicube.analysis.chunks import whole_along
from cvicube.analysis.tau_kernel import tau_b
from cvicube.core.names import unknown

Dims = str | Iterable[str]
POOLED = ("sigma2", "realization")
REASONS = ("", "too few cells", "constant error", "constant index")


def kendall(cube: xr.Dataset, dim: Dims = POOLED, oriented: bool = False) -> xr.DataArray:
    """Return Kendall's tau-b between score and error along `dim`, over the cells where both are defined.

    The default pools noise levels, as the paper does; "realization" stays at one level, and "algorithm" compares the
    algorithms on one data set. The sign is raw unless `oriented`, which makes it positive where a better score goes
    with a lower error. Undefined values are NaN, and `kendall_details` says why. A lazy cube gives a lazy result.
    """
    return correlate(cube, dim, oriented)["tau"]


def kendall_details(cube: xr.Dataset, dim: Dims = POOLED, oriented: bool = False) -> xr.Dataset:
    """Return `kendall` as `tau`, with the number of `cells` it rests on and the `reason` where it is undefined."""
    details = correlate(cube, dim, oriented)
    return details[["tau", "cells"]].assign(reason=in_words(details["reason"]))


def noise_baseline(cube: xr.Dataset) -> xr.DataArray:
    """Return the pooled tau of the noise level itself with error: what an index gets without seeing the clusters."""
    return kendall(noise_as_score(cube))


def noise_as_score(cube: xr.Dataset) -> xr.Dataset:
    error = checked(cube)["error"]
    return xr.Dataset({"score": xr.zeros_like(error) + error["sigma2"], "error": error})


def correlate(cube: xr.Dataset, dim: Dims, oriented: bool = False, with_influence: bool = False) -> xr.Dataset:
    """Return tau, cells, a reason code and, if asked for and realizations are reduced, the influence of each."""
    dims = sorted(dimensions(cube, dim), key=lambda name: name == "realization")
    if not dims:
        raise ValueError("dim is empty; name at least one dimension to correlate along")
    with_influence &= "realization" in dims
    units = cube.sizes["realization"] if with_influence else 1
    tau, cells, reason, influence = xr.apply_ufunc(
        tau_b,
        whole_along(cube["score"], dims),
        whole_along(cube["error"], dims),
        kwargs={"axes": len(dims), "units": units},
        input_core_dims=[dims, dims],
        output_core_dims=[[], [], [], ["unit"]],
        dask="parallelized",
        output_dtypes=[np.float64, np.int64, np.int64, np.float64],
        dask_gufunc_kwargs={"output_sizes": {"unit": units}},
        keep_attrs=False,
    )
    sign = badness(cube) if oriented else 1
    result = xr.Dataset({"tau": tau * sign, "cells": cells, "reason": reason})
    if not with_influence:
        return result
    return result.assign(influence=(influence * sign).rename(unit="realization"), realization=cube["realization"])


def badness(cube: xr.Dataset) -> xr.DataArray:
    """Return the factor, 1 or -1, that makes each index greater for a worse clustering."""
    return 1 - 2 * cube["greater_is_better"].astype(int)


def in_words(reason: xr.DataArray) -> xr.DataArray:
    words = np.array(REASONS)
    return xr.apply_ufunc(words.take, reason, dask="parallelized", output_dtypes=[words.dtype])


def checked(cube: xr.Dataset) -> xr.Dataset:
    if not isinstance(cube, xr.Dataset) or not {"score", "error"} <= set(cube.data_vars):
        raise ValueError("expected a cube, with the variables score and error, from cvicube.run or cvicube.open_cube")
    return cube


def dimensions(cube: xr.Dataset, dim: Dims) -> list[str]:
    """Return the named dimensions, each of which must be one that the error spans."""
    names = list(dict.fromkeys([dim] if isinstance(dim, str) else dim))
    valid = [str(name) for name in checked(cube)["error"].dims]
    for name in names:
        if name not in valid:
            raise unknown("dimension", name, valid)
    return names
