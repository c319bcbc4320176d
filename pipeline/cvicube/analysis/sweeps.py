"""The parts of a cube that hold one algorithm at several settings."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from cvicube.analysis.cubes import Labelled, coordinate, families, select


def sweeps(cube: xr.Dataset) -> dict[str, xr.Dataset]:
    """Return each sweep's part of the cube, by its algorithm's name."""
    return {name: cube.isel(algorithm=members) for name, members in families(cube).items() if len(members) > 1}


def asked_k_sweeps(cube: xr.Dataset) -> list[list[int]]:
    """Return the positions of the algorithms in each sweep that asks for several k."""
    asked = coordinate(cube, "asked_k", "algorithm", np.nan).to_numpy().ravel()
    return [members for members in families(cube).values() if np.unique(asked[members]).size > 1]


def found_k_sweeps(cube: xr.Dataset) -> dict[str, xr.Dataset]:
    """Return the sweeps, of k or any other parameter, among whose numbers of clusters the true k can be sought."""
    parts = sweeps(cube)
    return {name: part for name, part in parts.items() if _varies_k(part)} if parts and _knows_k(cube) else {}


def candidates_for_k(cube: xr.Dataset) -> dict[str, xr.Dataset]:
    """Return `found_k_sweeps`. Without any, as with partitions computed elsewhere, all candidates make one sweep."""
    cube = select(cube, algorithm=None, index=None)
    if not _knows_k(cube):
        raise ValueError("the results do not hold the true k; run the study again on its store, which adds it")
    if parts := found_k_sweeps(cube) or ({"all": cube} if _varies_k(cube) else {}):
        return parts
    raise ValueError('there is no k to pick: give an algorithm several, as in { use = "kmeans", k = [2, 3, 4, 5] }')


def for_each_sweep(parts: dict[str, xr.Dataset], reduce: Callable[[xr.Dataset], Labelled]) -> Labelled:
    """Reduce each sweep to one entry along `algorithm`."""
    joined = xr.concat([reduce(part).expand_dims(algorithm=[name]) for name, part in parts.items()], "algorithm")
    return joined.assign_coords(family=("algorithm", list(parts)))


def _knows_k(cube: xr.Dataset) -> bool:
    return "true_k" in cube and bool((cube["true_k"] > 0).any())


def _varies_k(sweep: xr.Dataset) -> bool:
    """Algorithms that are told the true k may find fewer clusters but never more, and they make no sweep."""
    most, fewest = sweep["found_k"].max("algorithm"), sweep["found_k"].min("algorithm")
    return bool(asked_k_sweeps(sweep) or ((most > sweep["true_k"]) & (most > fewest)).any())
