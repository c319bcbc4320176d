"""The questions to ask of an index, each with the baseline that it has to beat."""

from typing import NamedTuple

import dask
import numpy as np
import xarray as xr

from cvicube.analysis.bootstrap import average
from cvicube.analysis.picks import is_finished, random_regret, regret
from cvicube.analysis.tau import POOLED, correlate, dimensions, noise_as_score
from cvicube.analysis.tau_kernel import TOO_FEW_CELLS


class Question(NamedTuple):
    text: str
    measure: str
    baseline: str
    dims: tuple[str, ...]
    greater_is_better: bool = True

    @property
    def bounds(self) -> tuple[float, float]:
        return (-1, 1) if self.greater_is_better else (0, 1)


QUESTIONS = {
    "pooled": Question("Does the index track error across noise levels?", "pooled tau", "noise level alone", POOLED),
    "level": Question("Does the index track error at one noise level?", "tau at one level", "chance", ("realization",)),
    "choice": Question("Does the index order the algorithms well?", "tau over algorithms", "chance", ("algorithm",)),
    "regret": Question("How much error does the index's pick add?", "regret", "random pick", ("algorithm",), False),
}


class Answer(NamedTuple):
    """Each index's figure and its baseline, as `bootstrap` carries them, and the `cells` and `reason` behind it."""

    figure: xr.Dataset
    baseline: xr.Dataset
    support: xr.Dataset


def answer(cube: xr.Dataset, question: Question, by: list[str]) -> Answer:
    """Answer in each group of cells, and average the groups that `by` does not keep apart."""
    dims = dimensions(cube, question.dims)
    for dim in by:
        if dim in (*dims, "realization"):
            raise ValueError(f"{question.measure} is taken over {dim}, so it cannot also be given by {dim}")
    groups = [str(dim) for dim in cube["error"].dims if dim not in dims + by]
    own, baseline = _regrets(cube, dims) if question is QUESTIONS["regret"] else _taus(cube, dims)

    # Leaving out the groups where an index is silent would flatter it, so there it counts as a blind guess.
    defined = own["value"].notnull()
    is_silent = ~defined & own["blind"].notnull() & is_finished(cube, dims) & defined.any(groups)
    value = own["value"].where(~is_silent, own["blind"])
    support = {"cells": own["cells"].sum(groups), "reason": own["reason"].max(groups).where(~defined.any(groups), 0)}
    lazy = (
        average(value, groups, own.get("influence")),
        average(baseline["value"].where(value.notnull()), groups, baseline.get("influence")),
        xr.Dataset(support),
    )
    return Answer(*dask.compute(*lazy))


def _taus(cube: xr.Dataset, dims: list[str]) -> tuple[xr.Dataset, xr.Dataset]:
    own = correlate(cube, dims, oriented=True, with_influence=True).rename(tau="value")
    error = cube["error"]
    varies = error.fillna(-np.inf).max(dims) > error.fillna(np.inf).min(dims)
    own["blind"] = xr.zeros_like(varies, float).where(varies)
    # The noise level is the baseline throughout. Where it is fixed it says nothing, which is a tau of 0.
    return own, correlate(noise_as_score(cube), dims, with_influence=True).rename(tau="value").fillna(0)


def _regrets(cube: xr.Dataset, dims: list[str]) -> tuple[xr.Dataset, xr.Dataset]:
    value, blind = regret(cube, dims), random_regret(cube, dims)
    cells = (cube["score"] + cube["error"]).count(dims).where(value.notnull(), 0)
    own = xr.Dataset({"value": value, "blind": blind, "cells": cells, "reason": xr.full_like(cells, TOO_FEW_CELLS)})
    return own, xr.Dataset({"value": blind})
