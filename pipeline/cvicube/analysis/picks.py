"""What each index picks on one data set, the algorithm or k, and what that pick costs."""

from typing import Any

import numpy as np
import xarray as xr

from cvicube.analysis.chunks import whole_along
from cvicube.analysis.cubes import (
    Dims,
    coordinate,
    dimensions,
    is_finished,
    loss_sign,
    mean,
    select,
    standard_errors,
    with_target,
    without_standard_errors,
)
from cvicube.analysis.curves import NO_K, pick_k
from cvicube.analysis.sweeps import asked_k_sweeps, candidates_for_k, for_each_sweep
from cvicube.core.arrays import Floats, Ints

_CANDIDATES = ["algorithm", "index"]


def regret(cube: xr.Dataset, dim: Dims = "algorithm", *, target: str | None = None) -> xr.DataArray:
    """Return the error of each index's pick, minus the least error among the candidates.

    The pick is the candidate with the best score, and candidates that tie share it. In a sweep of k, an index with a
    rule of its own, such as the knee, first keeps the one k that the rule picks.

    Parameters
    ----------
    cube : xarray.Dataset
        A study's results. A lazy cube gives a lazy result.
    dim : str or list of str
        Where the candidates lie.
    target : str, optional
        An external index of the study. Regret is then how far the pick falls short of that index's best value.

    Returns
    -------
    xarray.DataArray
        Regret on each data set. It is NaN where the index picks nothing, where fewer than two candidates have an
        error, or where one is still pending.

    Examples
    --------
    >>> import cvicube
    >>> study = cvicube.Study("model5", {"use": "ward", "k": [2, 3, 4, 5, 6]}, "trace_w", realizations=3)
    >>> regret(cvicube.run(study)).max().item()
    0.0
    """
    cube = with_target(cube, target)
    dims = dimensions(cube, dim)
    picked = is_pick(cube.assign(score=cube["score"].where(cube["error"].notnull())), dims)
    return mean(_excess(cube, dims).where(picked), dims).where(is_finished(cube, dims)).rename("regret")


def random_regret(cube: xr.Dataset, dim: Dims = "algorithm", *, target: str | None = None) -> xr.DataArray:
    """Return the expected regret of a pick at random, which an index has to beat.

    Parameters
    ----------
    cube, dim, target
        As for `regret`.

    Returns
    -------
    xarray.DataArray
        The mean over the candidates of their error, minus the least error, on each data set.

    Examples
    --------
    >>> import cvicube
    >>> study = cvicube.Study("model5", {"use": "ward", "k": [2, 4]}, "dunn", realizations=1)
    >>> random_regret(cvicube.run(study)).item()
    0.25
    """
    cube = with_target(cube, target)
    dims = dimensions(cube, dim)
    return mean(_excess(cube, dims), dims).rename("regret")


def picked_k(cube: xr.Dataset) -> xr.DataArray:
    """Return the number of clusters that each index picks by its own rule, as `choose_k` would.

    Parameters
    ----------
    cube : xarray.Dataset
        The results of a study that sweeps k, or another parameter that decides the number of clusters.

    Returns
    -------
    xarray.DataArray
        The pick on each data set, with one entry along `algorithm` for each sweep. It is 0 where the index picks no
        k, and NaN where a candidate is still pending.

    Examples
    --------
    >>> import cvicube
    >>> study = cvicube.Study("model5", {"use": "ward", "k": [2, 3, 4, 5, 6]}, ["trace_w", "dunn"], realizations=1)
    >>> picked_k(cvicube.run(study)).squeeze().to_series().to_dict()
    {'trace_w': 4.0, 'dunn': 4.0}
    """
    picks = for_each_sweep(candidates_for_k(cube), pick_in_sweep)
    return without_standard_errors(picks, cube).transpose(..., "algorithm", "index").rename("picked_k")


def is_pick(cube: xr.Dataset, dims: list[str]) -> xr.DataArray:
    """Mark the candidates along `dims` that each index picks: several if they tie, and none if its rule finds no k."""
    loss = (_kept_by_rules(cube) if "algorithm" in dims else cube["score"]) * loss_sign(cube)
    return loss == loss.fillna(np.inf).min(dims)


def pick_in_sweep(sweep: xr.Dataset) -> xr.DataArray:
    """Return `picked_k` for a cube that holds one sweep."""
    ks, names, errors = _number_of_clusters(sweep), sweep["index"].to_numpy().tolist(), standard_errors(sweep)
    picks = xr.apply_ufunc(
        _picks,
        whole_along(sweep["score"], _CANDIDATES),
        whole_along(ks, ["algorithm"]),
        kwargs={"indices": _how_to_read(sweep), "errors": {names.index(a): names.index(b) for a, b in errors.items()}},
        input_core_dims=[_CANDIDATES, ["algorithm"]],
        output_core_dims=[["index"]],
        dask="parallelized",
        output_dtypes=[np.int64],
    )
    return picks.where(is_finished(sweep, ["algorithm"]))


def _has_own_rule(cube: xr.Dataset) -> xr.DataArray:
    """Say which indices do not pick k simply at their best value."""
    return (coordinate(cube, "rule", "index", "best") != "best") | (cube["kind"] == "relative")


def _kept_by_rules(cube: xr.Dataset) -> xr.DataArray:
    """Return the scores, less those at the k that an index's own rule passes over."""
    score, ruled = cube["score"], _has_own_rule(cube)
    if not ruled.any() or not (groups := asked_k_sweeps(cube)):
        return score
    whole, wanted = select(cube, index=None), np.zeros(cube.sizes["algorithm"], int)
    picks = xr.concat([pick_in_sweep(whole.isel(algorithm=members)) for members in groups], "sweep")
    for number, members in enumerate(groups):
        wanted[members] = number
    picks = picks.isel(sweep=wanted).rename(sweep="algorithm")
    is_swept = xr.DataArray(np.isin(np.arange(len(wanted)), np.concatenate(groups)), dims="algorithm")
    kept = ~ruled | ~is_swept | (picks == _number_of_clusters(cube)) & (picks != NO_K)
    return score.where(kept if "index" in cube.dims else kept.squeeze("index"))


def _number_of_clusters(sweep: xr.Dataset) -> xr.DataArray:
    """Return each candidate's k. One that was asked for a k and found fewer clusters has none, as in `choose_k`."""
    asked = coordinate(sweep, "asked_k", "algorithm", np.nan).fillna(NO_K).astype(int)
    found = sweep.get("found_k", asked)
    return found.where(found != NO_K, asked).where((asked == NO_K) | (found == NO_K) | (found >= asked), NO_K)


def _how_to_read(cube: xr.Dataset) -> list[dict[str, Any]]:
    columns = coordinate(cube, "rule", "index", "best"), cube["greater_is_better"], cube["kind"] == "relative"
    rows = zip(*(column.to_numpy().tolist() for column in columns), strict=True)
    return [{"rule": rule, "greater_is_better": greater, "resampled": resampled} for rule, greater, resampled in rows]


def _picks(score: Floats, ks: Ints, indices: list[dict[str, Any]], errors: dict[int, int]) -> Ints:
    """Pick from scores by (..., candidate, index). `errors` says where an index's standard errors lie among them."""
    ks = np.broadcast_to(ks, score.shape[:-1])
    distinct = np.unique(ks[ks != NO_K]) if ks.any() else np.array([1])
    columns = np.where(ks == NO_K, len(distinct), distinct.searchsorted(ks)).reshape(-1, ks.shape[-1])
    places = np.arange(len(columns))[:, None] * (len(distinct) + 1) + columns

    def curves(i: int) -> Floats:
        """Of several candidates with one k, the best stands for it."""
        values = np.full((len(columns), len(distinct) + 1), np.nan)
        best = np.fmax if indices[i]["greater_is_better"] else np.fmin
        with np.errstate(invalid="ignore"):
            best.at(values.ravel(), places.ravel(), score[..., i].ravel())
        return values[:, :-1]

    none = np.zeros((len(columns), len(distinct)))
    picks = [
        pick_k(curves(i), distinct, errors=np.nan_to_num(curves(errors[i])) if i in errors else none, **how)
        for i, how in enumerate(indices)
    ]
    return np.stack(picks, axis=-1).reshape(*score.shape[:-2], len(indices))


def _excess(cube: xr.Dataset, dims: list[str]) -> xr.DataArray:
    error = cube["error"]
    return (error - error.fillna(np.inf).min(dims)).where(error.count(dims) > 1)
