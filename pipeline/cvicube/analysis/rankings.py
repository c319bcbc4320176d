"""Indices ranked, and compared in pairs, with intervals."""

import xarray as xr

from cvicube.analysis.bootstrap import average, interval, minus
from cvicube.analysis.picks import is_finished
from cvicube.analysis.questions import QUESTIONS, Question, answer
from cvicube.analysis.tau import Dims, checked, dimensions, in_words
from cvicube.core.names import look_up
from cvicube.core.status import Status


def ranking(
    cube: xr.Dataset, question: str = "regret", by: Dims = (), external: bool = False, confidence: float = 0.95
) -> xr.Dataset:
    """Return `summary` for the indices that need no truth, best first overall; with `external`, for those that do.

    The two are never ranked together: an external index sees the true classes, which a user does not have.
    """
    keep = (checked(cube)["kind"] == "external").to_numpy() == external
    if not keep.any():
        raise ValueError(f"the cube has no {'external' if external else 'internal or relative'} index to rank")
    return best_first(summary(cube.isel(index=keep), question, by, confidence))


def summary(cube: xr.Dataset, question: str = "regret", by: Dims = (), confidence: float = 0.95) -> xr.Dataset:
    """Answer one of `QUESTIONS` for each index, averaged over the dimensions that `by` does not name.

    `value` is oriented tau or regret, and `low` and `high` its interval. `baseline` is what the noise level alone,
    chance or a random pick gets on the same data; `gain`, `gain_low` and `gain_high` say how much better the index is.
    `cells` and `realizations` count what the value rests on, and `reason` says why it is NaN.
    """
    asked = _question(question)
    figure, baseline, support = answer(cube, asked, dimensions(cube, by))
    gain = minus(figure, baseline) if asked.greater_is_better else minus(baseline, figure)
    gain = interval(gain, confidence)
    result = interval(figure, confidence, asked.bounds).assign(
        baseline=baseline["value"],
        gain=gain["value"],
        gain_low=gain["low"],
        gain_high=gain["high"],
        cells=support["cells"],
        reason=in_words(support["reason"]),
    )
    return result.transpose(..., "index", missing_dims="ignore").assign_attrs(
        question=question.lower(), confidence=confidence
    )


def best_first(result: xr.Dataset) -> xr.Dataset:
    """Sort a summary's indices by their mean value. Undefined ones come last."""
    means = result["value"].to_series().groupby("index", sort=False).mean().round(12)  # so that equals tie
    order = means.sort_values(ascending=not QUESTIONS[result.attrs["question"]].greater_is_better, kind="stable")
    return result.sel(index=order.index.to_numpy())


def difference(
    cube: xr.Dataset, first: str, second: str, question: str = "regret", by: Dims = (), confidence: float = 0.95
) -> xr.Dataset:
    """Return the first index's `value` minus the second's, with an interval from the same resamples for both."""
    positions = {str(name): i for i, name in enumerate(checked(cube)["index"].to_numpy())}
    pair = cube.isel(index=[look_up("index", name, positions) for name in (first, second)])
    both = is_finished(pair, ["index"])
    pair = pair.assign(score=pair["score"].where(both), status=pair["status"].where(both, Status.PENDING.value))
    figure, _, support = answer(pair, _question(question), dimensions(cube, by))
    a, b = (figure.isel(index=i, drop=True) for i in (0, 1))
    return interval(minus(a, b), confidence).assign(
        cells=support["cells"].min("index"), reason=in_words(support["reason"].max("index"))
    )


def mean_error(cube: xr.Dataset, by: Dims | None = None, confidence: float = 0.95) -> xr.Dataset:
    """Return the mean error as `value`, with `low`, `high` and `cells`, by model, noise level and algorithm or `by`."""
    error = checked(cube)["error"]
    dims = ["realization"] if by is None else [str(dim) for dim in error.dims if dim not in dimensions(cube, by)]
    if "realization" not in dims:
        raise ValueError("the mean error is taken over realization, so it cannot also be given by realization")
    return interval(average(error, dims), confidence, (0, 1)).assign(cells=error.count(dims).compute())


def _question(name: str) -> Question:
    return look_up("question", name, QUESTIONS)
