"""The ranker as one more index of a cube."""

import numpy as np
import xarray as xr

from cvicube.analysis.chunks import whole_along
from cvicube.analysis.ranker.context import distinct
from cvicube.analysis.ranker.features import FEATURES
from cvicube.analysis.ranker.trained import Ranker, shipped
from cvicube.analysis.tau import checked
from cvicube.core.arrays import Floats
from cvicube.core.status import Status


def with_ranker(cube: xr.Dataset, ranker: Ranker | None = None) -> xr.Dataset:
    """Return the cube with one index, `ranker`, in place of the `FEATURES` that it holds. A lazy cube stays lazy.

    Its score compares the algorithms on one data set, so judge it by `regret` and by `kendall(cube, "algorithm")`.
    """
    names, dims = [feature.name for feature in FEATURES], ["algorithm", "index"]
    if not set(names) <= set(checked(cube)["index"].to_numpy()):
        raise ValueError("the cube lacks the ranker's features; add cvicube.analysis.ranker.FEATURES to its indices")
    features, chosen = cube.sel(index=names), ranker or shipped()
    score = xr.apply_ufunc(
        lambda values: _scores(values, chosen),
        whole_along(features["score"], dims),
        input_core_dims=[dims],
        output_core_dims=[["algorithm"]],
        vectorize=True,
        dask="parallelized",
        output_dtypes=[np.float64],
    )
    # Each score depends on the other candidates, so none is final while one of them is pending.
    finished = (features["status"] != Status.PENDING.value).all(dims)
    status = features["status"].max("index").where(finished, Status.PENDING.value)
    added = xr.Dataset({"score": score.where(finished), "status": status}).expand_dims(index=["ranker"], axis=-1)
    added = added.assign_coords(kind=("index", ["internal"]), greater_is_better=("index", [True]))
    joined = xr.concat(
        [cube[["score", "status"]].drop_sel(index=names), added], "index", coords="minimal", compat="override"
    )
    return joined.assign(error=cube["error"]).assign_attrs(cube.attrs)


def _scores(features: Floats, ranker: Ranker) -> Floats:
    rows, place = distinct(features)
    return np.append(ranker.verdicts(features[rows]).score if len(rows) else [], np.nan)[place]
