"""The correlation of each index with the true error: Kendall's tau-b, Spearman's rho or Pearson's r."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from cvicube.analysis.chunks import whole_along
from cvicube.analysis.cubes import Dims, checked, dimensions, loss_sign, with_target
from cvicube.analysis.pearson import pearson
from cvicube.analysis.reasons import in_words, with_statuses
from cvicube.analysis.tau_kernel import tau_b
from cvicube.core.names import look_up

POOLED = ("sigma2", "realization")


class Method(NamedTuple):
    symbol: str
    function: Callable[..., Any]


METHODS = {
    "kendall": Method("tau", tau_b),
    "spearman": Method("Spearman's rho", partial(pearson, ranked=True)),
    "pearson": Method("Pearson's r", pearson),
}


def correlation(
    cube: xr.Dataset, dim: Dims = POOLED, *, method: str = "kendall", target: str | None = None, oriented: bool = False
) -> xr.DataArray:
    """Correlate each index with the error, over the cells where both are defined.

    Parameters
    ----------
    cube : xarray.Dataset
        A study's results. A lazy cube gives a lazy result.
    dim : str or list of str
        What to correlate along. The default pools noise levels, as Brun et al. (2007) do. "realization" stays at one
        level, and "algorithm" compares the algorithms on one data set.
    method : {"kendall", "spearman", "pearson"}
        Kendall's is tau-b.
    target : str, optional
        An external index of the study, to take the place of the error.
    oriented : bool
        Make the sign positive where a better score goes with a better clustering. Otherwise it is the raw sign.

    Returns
    -------
    xarray.DataArray
        The coefficient along the other dimensions. It is NaN with under two cells, or if either side is constant.

    Examples
    --------
    >>> import cvicube
    >>> cube = cvicube.run(cvicube.Study("process1", "kmeans", ["rand", "jaccard"], realizations=20))
    >>> correlation(cube, method="spearman").sel(index="rand").round(2).item()
    -1.0
    """
    cube = with_target(cube, target)
    values = correlate(cube, dim, method)["value"]
    return (values * (loss_sign(cube) if oriented else cube.attrs.get("target_sign", 1))).rename(method.lower())


def kendall(cube: xr.Dataset, dim: Dims = POOLED, oriented: bool = False, *, target: str | None = None) -> xr.DataArray:
    """Return Kendall's tau-b between each index and the error.

    Parameters
    ----------
    cube, dim, oriented, target
        As for `correlation`.

    Returns
    -------
    xarray.DataArray
        Tau, equal to SciPy's. Where it is NaN, `kendall_details` says why.

    Examples
    --------
    >>> import cvicube
    >>> cube = cvicube.run(cvicube.Study("process1", "kmeans", "rand", realizations=20))
    >>> kendall(cube, "realization", oriented=True).round(2).item()
    1.0
    """
    return correlation(cube, dim, target=target, oriented=oriented).rename("tau")


def kendall_details(cube: xr.Dataset, dim: Dims = POOLED, oriented: bool = False) -> xr.Dataset:
    """Return `kendall` with what it rests on.

    Parameters
    ----------
    cube, dim, oriented
        As for `correlation`.

    Returns
    -------
    xarray.Dataset
        `tau`, its number of `cells`, and the `reason` where it is undefined.

    Examples
    --------
    >>> import cvicube
    >>> cube = cvicube.run(cvicube.Study("model1", "kmeans", "silhouette", realizations=5))
    >>> kendall_details(cube)["reason"].item()
    'constant error'
    """
    found = correlate(cube, dim)
    reason = with_statuses(found["reason"], cube, dimensions(cube, dim)) if "status" in cube else found["reason"]
    tau = found["value"] * (loss_sign(cube) if oriented else 1)
    return xr.Dataset({"tau": tau, "cells": found["cells"], "reason": in_words(reason, cube)})


def noise_baseline(cube: xr.Dataset) -> xr.DataArray:
    """Return the pooled tau of the noise level itself with the error: what an index gets without seeing the clusters.

    Parameters
    ----------
    cube : xarray.Dataset
        A study's results, at several noise levels.

    Returns
    -------
    xarray.DataArray
        Tau by model and algorithm.

    Examples
    --------
    >>> import cvicube
    >>> cube = cvicube.run(cvicube.Study("process1", "kmeans", "rand", sigma2=[1, 9], realizations=20))
    >>> noise_baseline(cube).item() > 0.6
    True
    """
    return kendall(noise_as_score(cube))


def noise_as_score(cube: xr.Dataset) -> xr.Dataset:
    error = checked(cube)["error"]
    return xr.Dataset({"score": xr.zeros_like(error) + error["sigma2"], "error": error})


def correlate(cube: xr.Dataset, dim: Dims, method: str = "kendall", with_influence: bool = False) -> xr.Dataset:
    """Return `value`, `cells`, a `reason` code and, if wanted and realizations are reduced, their `influence`."""
    dims = sorted(dimensions(cube, dim), key=lambda name: name == "realization")
    if not dims:
        raise ValueError("dim is empty; name at least one dimension to correlate along")
    with_influence &= "realization" in dims
    units = cube.sizes["realization"] if with_influence else 1
    value, cells, reason, influence = xr.apply_ufunc(
        look_up("method", method, METHODS).function,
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
    result = xr.Dataset({"value": value, "cells": cells, "reason": reason})
    if not with_influence:
        return result
    return result.assign(influence=influence.rename(unit="realization"), realization=cube["realization"])
