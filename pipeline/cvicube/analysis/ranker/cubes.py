"""The ranker as one more index of a cube."""

from typing import TYPE_CHECKING

import numpy as np

from cvicube.analysis.ranker.context import distinct
from cvicube.analysis.ranker.features import FEATURES
from cvicube.analysis.ranker.trained import Ranker, shipped
from cvicube.core.arrays import Floats
from cvicube.core.status import Status

if TYPE_CHECKING:
    import xarray as xr


def with_ranker(cube: "xr.Dataset", ranker: Ranker | None = None) -> "xr.Dataset":
    """Return the cube with one index, `ranker`, in place of the `FEATURES` that it holds. A lazy cube stays lazy.

    Its score compares the algorithms on one data set, so judge it by `regret` and by `kendall(cube, "algorithm")`.
    """
    import xarray as xr  # here, as `advise` needs neither it nor Dask

    from cvicube.analysis.chunks import whole_along
    from cvicube.analysis.cubes import checked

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
    # One feature's place is taken over, with its kind and direction.
    result = cube.drop_sel(index=names[1:])
    is_ranker = result["index"] == names[0]
    result["score"] = result["score"].where(~is_ranker, score.where(finished))
    result["status"] = result["status"].where(~is_ranker, status)
    return result.assign_coords(index=np.where(is_ranker, "ranker", result["index"]))


def _scores(features: Floats, ranker: Ranker) -> Floats:
    scores, defined = np.full(len(features), np.nan), ~np.isnan(features).any(axis=1)
    if defined.any():
        firsts, place = distinct(features[defined].astype(np.float16))
        scores[defined] = ranker.judge(features[defined][firsts]).score[place]
    return scores
