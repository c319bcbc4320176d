"""Taking part of a cube by the names that users type."""

from collections.abc import Iterable

import xarray as xr

from cvicube.core.names import look_up


def select(cube: xr.Dataset, **wanted: str | float | Iterable[str | float] | None) -> xr.Dataset:
    """Keep the named entries of each dimension, which all stay dimensions. An algorithm's family names its sweep.

    >>> select(cube, model="model1", algorithm=["km", "fcm"], sigma2=25)  # doctest: +SKIP
    """
    for dim, names in wanted.items():
        if dim not in cube.dims:
            cube = cube.expand_dims(dim)
        if names is None:
            continue
        positions = {label(value): [i] for i, value in enumerate(cube[dim].to_numpy())}
        if dim == "algorithm":
            positions = families(cube) | positions
        names = [names] if isinstance(names, str) or not isinstance(names, Iterable) else names
        found = [i for name in names for i in look_up(dim, _level(name) if dim == "sigma2" else str(name), positions)]
        cube = cube.isel({dim: list(dict.fromkeys(found))})
    return cube


def families(cube: xr.Dataset) -> dict[str, list[int]]:
    """Return the positions of each family's algorithms."""
    members: dict[str, list[int]] = {}
    for position, family in enumerate(cube["family"].to_numpy().ravel()):
        members.setdefault(str(family), []).append(position)
    return members


def _level(given: str | float) -> str:
    try:
        return label(float(given))
    except ValueError:
        return str(given)


def label(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, int | float) else str(value)
