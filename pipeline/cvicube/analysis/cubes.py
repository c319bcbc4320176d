"""What every analysis needs of a cube: its parts by name, its factors, its sweeps and its target."""

import json
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from cvicube.core.component import as_list
from cvicube.core.names import look_up, one_of, unknown
from cvicube.core.status import Status
from cvicube.study.entries import RULES_WITH_ERRORS

Dims = str | Iterable[str]
Labelled = TypeVar("Labelled", xr.Dataset, xr.DataArray)


def checked(cube: xr.Dataset) -> xr.Dataset:
    if not isinstance(cube, xr.Dataset) or not {"score", "error"} <= set(cube.data_vars):
        raise ValueError("expected a cube, with the variables score and error, from cvicube.run or cvicube.open_cube")
    return cube


def distinct(names: Dims) -> list[str]:
    return list(dict.fromkeys(as_list(names)))


def dimensions(cube: xr.Dataset, dim: Dims) -> list[str]:
    """Return the named dimensions, each of which must be one that the error spans."""
    valid = [str(name) for name in checked(cube)["error"].dims]
    for name in (names := distinct(dim)):
        if name not in valid:
            raise unknown("dimension", name, valid)
    return names


def factors(cube: xr.Dataset, varying: bool = True) -> list[str]:
    """Return the parameters that the study swept over its models: by default, those that still vary."""
    swept = [name for name, dim in json.loads(cube.attrs.get("factors", "{}")).items() if dim == "model"]
    return [name for name in swept if name in cube.coords and cube[name].ndim and len(levels(cube, name)) > varying]


def levels(cube: xr.Dataset, factor: str) -> list[Any]:
    """Return a factor's values: numbers in ascending order, and words in the study's."""
    values = cube[factor].to_series().dropna().unique()
    return [value for value in (np.sort(values) if values.dtype.kind in "biuf" else values).tolist() if value != ""]


def coordinate(cube: xr.Dataset, name: str, dim: str, default: object) -> xr.DataArray:
    """Return a coordinate that a cube lacks if it was not read by `open_cube`."""
    like = cube[dim]
    return cube[name] if name in cube.coords else xr.DataArray(np.full(like.shape, default), like.coords, like.dims)


def with_target(cube: xr.Dataset, target: str | None) -> xr.Dataset:
    """Put an external index in the place of the error, negated if greater is better, so that less is always better."""
    if is_error(target):
        return checked(cube)
    names = [str(name) for name in np.atleast_1d(checked(cube)["index"])[np.atleast_1d(is_external(cube))]]
    try:
        name = one_of("target", str(target), ["error", *names])
    except ValueError as problem:
        raise ValueError(f"{problem} (the target is the error or one of the study's external indices)") from None
    one = select(cube, index=name).isel(index=0)
    sign = loss_sign(one).item()
    error = one["score"].variable * sign
    return cube.assign(error=error.transpose(*cube["error"].dims)).assign_attrs(target=name, target_sign=sign)


def is_error(target: str | None) -> bool:
    return target is None or target.strip().lower() == "error"


def is_external(cube: xr.Dataset) -> xr.DataArray:
    return cube["kind"] == "external"


def standard_errors(cube: xr.Dataset) -> dict[str, str]:
    """Return, for each index such as `gap` whose rule needs them, the entry that holds its standard errors."""
    names = [str(name) for name in cube["index"].to_numpy().ravel()]
    rules = coordinate(cube, "rule", "index", "best").to_numpy().ravel()
    pairs = zip(names, rules, strict=True)
    return {name: f"{name}_se" for name, rule in pairs if rule in RULES_WITH_ERRORS and f"{name}_se" in names}


def without_standard_errors(values: Labelled, cube: xr.Dataset) -> Labelled:
    return values.drop_sel(index=names) if (names := list(standard_errors(cube).values())) else values


def loss_sign(cube: xr.Dataset) -> xr.DataArray:
    """Return the factor, 1 or -1, that makes each index greater for a worse clustering."""
    return 1 - 2 * cube["greater_is_better"].astype(int)


def is_finished(cube: xr.Dataset, dims: list[str]) -> xr.DataArray:
    return (cube["status"] != Status.PENDING.value).all(dims)


def mean(values: xr.DataArray, dims: list[str]) -> xr.DataArray:
    """Average what is not NaN, without NumPy's warning where nothing is."""
    count = values.count(dims)
    return values.sum(dims) / count.where(count > 0)


def select(cube: xr.Dataset, **wanted: str | float | Iterable[str | float] | None) -> xr.Dataset:
    """Keep the named entries of each dimension, which all stay dimensions. A family's name stands for its sweep."""
    for dim, names in wanted.items():
        if dim not in cube.dims:
            cube = cube.expand_dims(dim)
        if names is None:
            continue
        positions = families(cube, dim) | {label(value): [i] for i, value in enumerate(cube[dim].to_numpy())}
        names = as_list(names)
        found = [i for name in names for i in look_up(dim, _level(name) if dim == "sigma2" else str(name), positions)]
        if not found:
            raise ValueError(f"no {dim} is named; name at least one")
        cube = cube.isel({dim: list(dict.fromkeys(found))})
    return cube


def select_indices(cube: xr.Dataset, names: Iterable[str] | None) -> xr.Dataset:
    """Keep the named indices, with the standard errors that their rules need."""
    kept = select(cube, index=names)["index"].to_numpy().tolist()
    return select(cube, index=[*kept, *(entry for name, entry in standard_errors(cube).items() if name in kept)])


def families(cube: xr.Dataset, dim: str = "algorithm") -> dict[str, list[int]]:
    """Return the positions along `dim` of the entries that each sweep expanded into."""
    members: dict[str, list[int]] = {}
    name = "family" if dim == "algorithm" else f"{dim}_family"
    for position, family in enumerate(cube[name].to_numpy().ravel() if name in cube.coords else ()):
        members.setdefault(str(family), []).append(position)
    return members


def _level(given: str | float) -> str:
    try:
        return label(float(given))
    except ValueError:
        return str(given)


def label(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, int | float) and not isinstance(value, bool) else str(value)
