"""Why a correlation, a regret or a success rate is undefined."""

import json

import numpy as np
import xarray as xr

from cvicube.core.status import Status

# A code for each status of a score follows these.
DEFINED, TOO_FEW_CELLS, CONSTANT_ERROR, CONSTANT_INDEX, NO_PICK = range(5)
_OWN = ("", "too few cells", "constant {target}", "constant index", "its rule picks no k")


def with_statuses(reason: xr.DataArray, cube: xr.Dataset, dims: list[str]) -> xr.DataArray:
    """Where there are too few cells because the scores are undefined, give the reason of those scores."""
    if all(cube.sizes[dim] == 1 for dim in dims):  # too few, whatever the scores
        return reason
    status = cube["status"].max(dims).astype(int)
    return reason.where((reason != TOO_FEW_CELLS) | (status <= Status.OK.value), len(_OWN) + status)


def in_words(reason: xr.DataArray, cube: xr.Dataset) -> xr.DataArray:
    """Return each code as text. For an undefined score that is the index's own message, if the cube holds it."""
    messages = json.loads(cube.attrs.get("reasons", "{}"))

    def words(index: str) -> list[str]:
        own = messages.get(index, {})
        return [
            *(text.format(target=cube.attrs.get("target", "error")) for text in _OWN),
            *("; ".join(text for text in own if own[text] == state) or status_in_words(state) for state in Status),
        ]

    names = reason["index"].to_numpy() if "index" in reason.coords else np.array("")
    table = np.array([words(str(name)) for name in names.ravel()])
    rows = xr.DataArray(np.arange(names.size).reshape(names.shape), dims=["index"] * names.ndim)
    return xr.apply_ufunc(table.take, reason + table.shape[1] * rows, dask="parallelized", output_dtypes=[table.dtype])


def status_in_words(state: Status) -> str:
    return state.name.lower().replace("_", " ")
