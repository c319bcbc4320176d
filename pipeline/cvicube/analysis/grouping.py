"""Splitting an average by dimensions and factors, and choosing the unit that its interval resamples."""

from collections.abc import Callable

import xarray as xr

from cvicube.analysis.bootstrap import MIN_REALIZATIONS
from cvicube.analysis.cubes import Dims, coordinate, distinct, factors, levels
from cvicube.core.names import one_of

UNITS = ("realization", "model")


def checked_by(data: xr.Dataset, by: Dims, measure: str, spanned: tuple[object, ...]) -> list[str]:
    """Return the names in `by`: dimensions among those `spanned`, or coordinates of the models or algorithms."""
    coordinates = [str(name) for name in ("model_family", "family", "asked_k") if name in data.coords]
    valid = ["model", "sigma2", "algorithm", "realization", *factors(data, varying=False), *coordinates]
    names = [one_of("factor", name, valid) for name in distinct(by) if name != "index"]
    for name in names:
        dim = data[name].dims[0] if name in data.coords and data[name].ndim else name
        if dim not in spanned or dim == "realization":
            raise ValueError(f"{measure} is taken over {dim}, so it cannot also be given by {name}")
        if name != dim and dim in names:
            raise ValueError(f"{name} belongs to the {dim}, so give {measure} by only one of the two")
        if name != dim and not levels(data, name):
            raise ValueError(f"no {dim} has a value of {name}")
    return names


def by_factors(data: xr.Dataset, by: list[str], reduce: Callable[[xr.Dataset], xr.Dataset]) -> xr.Dataset:
    """Reduce the part at each level of the factors in `by`, which become dimensions. Missing combinations are NaN."""
    factor = next((name for name in by if name not in data.dims), None)
    if factor is None:
        return reduce(data)
    rest, found = [name for name in by if name != factor], levels(data, factor)
    parts = {level: data.isel({data[factor].dims[0]: (data[factor] == level).to_numpy()}) for level in found}
    parts = {level: part for level, part in parts.items() if all(levels(part, name) for name in rest)}
    if not parts:
        raise ValueError(f"no model has all of the factors {', '.join(by)}")
    results = [by_factors(part, rest, reduce) for part in parts.values()]
    fill = {"reason": "too few cells", "cells": 0, "units": 0, "realizations": 0}
    joined = xr.concat(
        results, factor, data_vars="all", coords="minimal", compat="override", join="outer", fill_value=fill
    )
    return joined.assign_coords({factor: list(parts)})


def unit_of(data: xr.Dataset, by: list[str], unit: str | None = None) -> str:
    """Return what varies at random: the models, if an average spans real data sets or enough simulated ones.

    More realizations of the same data sets say nothing more about other data sets.
    """
    spans_models = data.sizes.get("model", 1) > 1 and "model" not in by
    if unit is not None:
        unit = one_of("unit", unit, UNITS)
        if unit == "model" and not spans_models:
            raise ValueError("unit = 'model' needs an average over several models")
        return unit
    if not spans_models:
        return "realization"
    grouped = [name for name in by if data[name].dims == ("model",)]
    models = data["model"].coords.to_dataset().to_dataframe()
    fewest = models.groupby(grouped).size().min() if grouped else len(models)
    is_real = coordinate(data, "is_real", "model", False).any()
    return "model" if is_real or fewest >= MIN_REALIZATIONS else "realization"
