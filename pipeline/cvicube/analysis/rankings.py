"""Indices ranked, and compared in pairs, with intervals."""

import dask
import numpy as np
import xarray as xr

from cvicube.analysis.bootstrap import average, interval, mean_over_units, minus
from cvicube.analysis.cubes import Dims, checked, is_external, mean, with_target
from cvicube.analysis.grouping import by_factors, checked_by, unit_of
from cvicube.analysis.questions import QUESTIONS, performance
from cvicube.analysis.reasons import DEFINED, TOO_FEW_CELLS, in_words
from cvicube.core.names import look_up

_SHARES = ("silent", "guessed", "too_few", "too_many", "unreachable")
DIGITS = 12  # values that agree to this many decimals tie, in whatever order they were summed


def summary(
    cube: xr.Dataset,
    question: str = "regret",
    by: Dims = (),
    confidence: float = 0.95,
    *,
    target: str | None = None,
    method: str = "kendall",
    unit: str | None = None,
) -> xr.Dataset:
    """Answer one question for each index, with an interval and a baseline.

    Parameters
    ----------
    cube : xarray.Dataset
        A study's results.
    question : {"regret", "k", "choice", "level", "pooled"}
        What to measure; see `QUESTIONS`.
    by : str or list of str
        The dimensions and swept factors to keep apart. All else is averaged.
    confidence : float
        The level of the intervals.
    target : str, optional
        An external index of the study, to take the place of the error.
    method : {"kendall", "spearman", "pearson"}
        The correlation of "choice", "level" and "pooled".
    unit : {"model", "realization"}, optional
        What the intervals resample. By default that is the models, if an average spans real data sets or at least ten
        simulated models.

    Returns
    -------
    xarray.Dataset
        `value`, with its interval from `low` to `high`. `baseline` is what the noise level alone, chance or a random
        pick gets on the same data, and `gain`, `gain_low` and `gain_high` say how much better the index is. `cells`,
        `realizations` and `units` count what the value rests on. `silent` is the share of cases in which the index is
        undefined, and `guessed` of those in which it is constant or its rule picks no k. Where it gives no answer at
        all, `value` is NaN, `reason` says why, and `counted` is what a wider average takes in its place. The question
        "k" adds the shares of picks with `too_few` and `too_many` clusters, and of cases where the true k is
        `unreachable` because no candidate has it.

    Examples
    --------
    >>> import cvicube
    >>> study = cvicube.Study("model5", {"use": "ward", "k": [2, 3, 4, 5, 6]}, "silhouette", realizations=10)
    >>> found = summary(cvicube.run(study), "k")
    >>> found["value"].item(), found["baseline"].round(2).item()
    (1.0, 0.2)
    """
    result = summarize(performance(cube, question, method, target, by=by), by, confidence, unit)
    return result if "index" in cube.dims else result.squeeze("index")


def ranking(
    cube: xr.Dataset,
    question: str = "regret",
    by: Dims = (),
    external: bool = False,
    confidence: float = 0.95,
    *,
    target: str | None = None,
    method: str = "kendall",
    unit: str | None = None,
) -> xr.Dataset:
    """Return `summary` for the indices that need no truth, best first overall.

    Parameters
    ----------
    cube, question, by, confidence, target, method, unit
        As for `summary`.
    external : bool
        Rank the external indices instead. They see the true classes, so the two kinds are never ranked together.

    Returns
    -------
    xarray.Dataset
        The summary, with each index's overall `rank` from 1. Indices that tie share a rank.

    Examples
    --------
    >>> import cvicube
    >>> study = cvicube.Study("model5", {"use": "ward", "k": [2, 4, 6]}, ["silhouette", "dunn"], realizations=5)
    >>> ranking(cvicube.run(study))["rank"].to_series().to_dict()
    {'silhouette': 1, 'dunn': 1}
    """
    cube = with_target(cube, target)
    keep = is_external(cube).to_numpy() == external
    if not keep.any():
        raise ValueError(f"the cube has no {'external' if external else 'internal or relative'} index to rank")
    return best_first(summary(cube.isel(index=keep), question, by, confidence, method=method, unit=unit))


def difference(
    cube: xr.Dataset,
    first: str,
    second: str,
    question: str = "regret",
    by: Dims = (),
    confidence: float = 0.95,
    *,
    target: str | None = None,
    method: str = "kendall",
    unit: str | None = None,
) -> xr.Dataset:
    """Return one index's value minus another's, with an interval from the same resamples for both.

    Parameters
    ----------
    first, second : str
        The two indices.
    cube, question, by, confidence, target, method, unit
        As for `summary`.

    Returns
    -------
    xarray.Dataset
        `value`, `low`, `high`, the counts of `cells`, `realizations` and `units`, and the `reason` where it is NaN.

    Examples
    --------
    >>> import cvicube
    >>> study = cvicube.Study("model5", {"use": "ward", "k": [2, 4, 6]}, ["silhouette", "dunn"], realizations=5)
    >>> difference(cvicube.run(study), "silhouette", "dunn")["value"].item()
    0.0
    """
    positions = {str(name): i for i, name in enumerate(checked(cube)["index"].to_numpy())}
    wanted = [look_up("index", name, positions) for name in (first, second)]
    pair = performance(cube, question, method, target, by=by).isel(index=wanted)
    pair["counted"] = pair["counted"].where(pair["counted"].notnull().all("index"))
    by = checked_by(pair, by, pair.attrs["measure"], pair["value"].dims)
    unit = unit_of(pair, by, unit)

    def reduce(part: xr.Dataset) -> xr.Dataset:
        own, _, support = _averages(part, by, unit)
        a, b = (own.isel(index=i, drop=True) for i in (0, 1))
        reason = support["reason"].reset_coords(drop=True).drop_vars("index")
        reason = reason.isel(index=0).where(reason.isel(index=0) != "", reason.isel(index=1))
        return interval(minus(a, b), confidence).assign(cells=support["cells"].min("index"), reason=reason)

    return by_factors(pair, by, reduce).assign_attrs(unit=unit)


def mean_error(
    cube: xr.Dataset, by: Dims | None = None, confidence: float = 0.95, *, target: str | None = None
) -> xr.Dataset:
    """Return the algorithms' mean error, or their mean of an external index.

    Parameters
    ----------
    by : str or list of str, optional
        The dimensions and swept factors to keep apart; by default the model, noise level and algorithm.
    cube, confidence, target
        As for `summary`.

    Returns
    -------
    xarray.Dataset
        `value`, with its interval from `low` to `high`, and the counts of `cells`, `realizations` and `units`.

    Examples
    --------
    >>> import cvicube
    >>> cube = cvicube.run(cvicube.Study("model5", "ward", "adjusted_rand", realizations=5))
    >>> mean_error(cube)["value"].item(), mean_error(cube, target="adjusted_rand")["value"].item()
    (0.0, 1.0)
    """
    cube = with_target(cube, target)
    name, sign = cube.attrs.get("target"), cube.attrs.get("target_sign", 1)
    errors, measure = (
        (sign * cube["error"]).to_dataset(name="error").assign_attrs(cube.attrs),
        f"mean {name or 'error'}",
    )
    dims = [str(dim) for dim in errors.dims]
    by = checked_by(errors, [dim for dim in dims if dim != "realization"] if by is None else by, measure, tuple(dims))
    unit, over = unit_of(errors, by), [dim for dim in dims if dim not in by]

    def reduce(part: xr.Dataset) -> xr.Dataset:
        found = interval(average(part["error"], over, unit=unit), confidence, (-np.inf, np.inf) if name else (0, 1))
        return found.assign(cells=part["error"].count(over).compute())

    return (
        by_factors(errors, by, reduce)
        .transpose(*by)
        .drop_attrs()
        .assign_attrs(measure=measure, unit=unit, greater_is_better=sign < 0)
    )


def summarize(answers: xr.Dataset, by: Dims = (), confidence: float = 0.95, unit: str | None = None) -> xr.Dataset:
    """Return `summary` from the result of `performance`, which several summaries can share."""
    asked = QUESTIONS[answers.attrs["question"]]
    by = checked_by(answers, by, answers.attrs["measure"], answers["value"].dims)
    unit = unit_of(answers, by, unit)

    def reduce(part: xr.Dataset) -> xr.Dataset:
        own, baseline, support = _averages(part, by, unit)
        gain = interval(minus(own, baseline) if asked.greater_is_better else minus(baseline, own), confidence)
        gains = {
            "baseline": baseline["value"],
            "gain": gain["value"],
            "gain_low": gain["low"],
            "gain_high": gain["high"],
        }
        return interval(own, confidence, asked.bounds).assign(gains).assign(support)

    result = by_factors(answers, by, reduce).transpose(*by, "index").drop_attrs()
    attrs = {key: answers.attrs[key] for key in ("question", "measure", "trends") if key in answers.attrs}
    return result.assign_attrs(attrs, confidence=confidence, unit=unit, greater_is_better=asked.greater_is_better)


def best_first(result: xr.Dataset) -> xr.Dataset:
    """Sort a summary's indices by their mean, and add the `rank` of each. Those undefined throughout come last."""
    others = [str(dim) for dim in result["value"].dims if dim != "index"]
    means = mean(result["counted"], others).where(result["value"].count(others) > 0).to_series().round(DIGITS)
    ranks = means.rank(method="min", ascending=not result.attrs["greater_is_better"], na_option="bottom")
    return result.assign_coords(rank=("index", ranks.to_numpy(int))).isel(index=ranks.to_numpy().argsort(kind="stable"))


def _averages(answers: xr.Dataset, by: list[str], unit: str) -> tuple[xr.Dataset, xr.Dataset, xr.Dataset]:
    """Average the groups that `by` does not keep apart: the index's values, the baseline's, and what they rest on."""
    over = [str(dim) for dim in answers["value"].dims if dim not in (*by, "index")]
    answers = _on_shared_cases(answers, over)
    counted, is_defined = answers["counted"], answers["value"].notnull().any(over)
    value = counted.where(is_defined)
    cases = answers.assign(guessed=answers["value"].isnull() & ~answers["silent"])
    shares = {name: cases[name].where(counted.notnull()) for name in _SHARES if name in cases}
    support = {name: mean_over_units(values, over, unit) for name, values in (shares | {"counted": counted}).items()}
    support |= {"cells": answers["cells"].sum(over), "reason": answers["reason"].max(over).where(~is_defined, DEFINED)}
    own, baseline, facts = dask.compute(
        average(value, over, answers.get("influence"), unit),
        average(answers["baseline"].where(value.notnull()), over, answers.get("baseline_influence"), unit),
        xr.Dataset(support),
    )
    return own, baseline, facts.assign(reason=in_words(facts["reason"], answers))


def _on_shared_cases(answers: xr.Dataset, over: list[str]) -> xr.Dataset:
    """Leave out for all indices the cases where one is pending, unless it is pending in every case."""
    is_judged = answers["counted"].notnull()
    is_left_out = is_judged & (~is_judged & is_judged.any(over)).any("index")
    blanks = {"value": np.nan, "counted": np.nan, "cells": 0, "reason": TOO_FEW_CELLS}
    return answers.assign({name: answers[name].where(~is_left_out, blank) for name, blank in blanks.items()})
