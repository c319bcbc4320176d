"""Keeping a reduction of a lazy cube within memory."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import dask
import numpy as np
import xarray as xr
from dask.utils import parse_bytes


def whole_along(array: xr.DataArray, dims: Sequence[str]) -> xr.DataArray:
    """Return the array with each chunk spanning all of `dims`, and cut along the others to stay small."""
    if array.chunks is None:
        return array
    import dask.array

    chunks = [array.sizes[dim] if dim in dims else max(sizes) for dim, sizes in array.variable.chunksizes.items()]
    if math.prod(chunks) * array.dtype.itemsize <= _budget():
        return array.copy(data=array.variable.chunk(dict.fromkeys(dims, -1)).data)
    for axis, dim in enumerate(array.dims):
        if dim not in dims:
            fitting = max(_budget() * chunks[axis] // (math.prod(chunks) * array.dtype.itemsize), 1)
            chunks[axis] = math.ceil(chunks[axis] / math.ceil(chunks[axis] / fitting))  # in equal parts
    return array.copy(data=dask.array.from_array(_Rereader(array.data), tuple(chunks), name=False, meta=array.data))


def in_memory_if_small(cube: xr.Dataset) -> xr.Dataset:
    """Load a cube that fits with ease, since Dask costs more than the analysis of one."""
    return cube.compute() if cube.nbytes <= _budget() else cube


def reduce_by_model(cube: xr.Dataset, reduce: Callable[[xr.Dataset], xr.Dataset]) -> xr.Dataset:
    """Apply a reduction that keeps models apart. A result that fits in memory is loaded, as it is read many times.

    Where they fit, a few models at a time are loaded first: Dask would spend ten times as long on their many steps.
    """
    result = reduce(cube)
    if not cube["score"].chunks or result.nbytes > 4 * _budget():
        return result
    step = cube.sizes.get("model", 0) * _budget() // (4 * cube.nbytes)
    if not step:
        return result.compute()
    parts = [reduce(cube.isel(model=slice(i, i + step)).compute()) for i in range(0, cube.sizes["model"], step)]
    return xr.concat(parts, "model", data_vars="minimal", coords="minimal", compat="override")


def _budget() -> int:
    return parse_bytes(dask.config.get("array.chunk-size"))


class _Rereader:
    """Computes each slice of a lazy array afresh. A rechunk would hold every stored chunk until its last use."""

    def __init__(self, lazy: Any) -> None:
        self.lazy, self.shape, self.dtype, self.ndim = lazy, lazy.shape, lazy.dtype, lazy.ndim

    def __getitem__(self, slices: tuple[slice, ...]) -> np.ndarray:
        part = self.lazy[slices]
        values = np.empty(part.shape, part.dtype)
        part.store(values, lock=False, scheduler=dask.get)  # `compute` would hold the pieces and their join at once
        return values
