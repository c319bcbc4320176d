"""The questions to ask of an index, and its answer to each in every group of cells."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from cvicube.analysis import reasons
from cvicube.analysis.chunks import reduce_by_model
from cvicube.analysis.correlations import METHODS, POOLED, correlate, noise_as_score
from cvicube.analysis.cubes import (
    Dims,
    checked,
    coordinate,
    dimensions,
    distinct,
    is_external,
    is_finished,
    loss_sign,
    select,
    with_target,
    without_standard_errors,
)
from cvicube.analysis.curves import NO_K
from cvicube.analysis.picks import pick_in_sweep, random_regret, regret
from cvicube.analysis.sweeps import asked_k_sweeps, candidates_for_k, for_each_sweep, found_k_sweeps, sweeps
from cvicube.core.names import one_of

_NEEDED = ("score", "error", "status", "true_k", "found_k")


class Question(NamedTuple):
    text: str
    measure: str
    baseline: str
    dims: tuple[str, ...]
    greater_is_better: bool = True
    bounds: tuple[float, float] = (-1, 1)

    @property
    def is_correlation(self) -> bool:
        return "tau" in self.measure


QUESTIONS = {
    "pooled": Question("Does the index track error across noise levels?", "pooled tau", "noise level alone", POOLED),
    "level": Question("Does the index track error at one noise level?", "tau at one level", "chance", ("realization",)),
    "choice": Question("Does the index order the algorithms well?", "tau over algorithms", "chance", ("algorithm",)),
    "regret": Question(
        "How much error does the index's pick add?", "regret", "random pick", ("algorithm",), False, (0, np.inf)
    ),
    "k": Question(
        "How often does the index find the true k?", "success at finding k", "random pick", ("algorithm",), True, (0, 1)
    ),
}


def performance(
    cube: xr.Dataset,
    question: str,
    method: str = "kendall",
    target: str | None = None,
    *,
    by: Dims = (),
    absolute: bool = False,
) -> xr.Dataset:
    """Answer a question for each index in each group of cells, such as one data set.

    `value` is NaN where the index gives no answer, and `counted` is what an average takes for it. `baseline` is what
    it has to beat, and `cells`, `silent` and `reason` say what it rests on. A question that compares algorithms is
    asked within each sweep if its averages are to be given `by` algorithm.
    """
    name = one_of("question", question, QUESTIONS)
    asked, method = QUESTIONS[name], one_of("method", method, METHODS)
    cube = with_target(select(checked(cube), index=None), target)
    cube = cube.drop_vars([variable for variable in cube.data_vars if variable not in _NEEDED])
    dims = dimensions(cube, asked.dims)
    if name == "k":
        apart = candidates_for_k(cube)
    else:
        apart = sweeps(cube) if "algorithm" in dims and _names_algorithm(by) else {}

    def answer(part: xr.Dataset) -> xr.Dataset:
        if asked.is_correlation:
            found = _correlations(part, dims, method, absolute)
        else:
            found = _successes(part) if name == "k" else _regrets(part, dims)
        return found.assign(_support(found, part, dims))

    def answers(some: xr.Dataset) -> xr.Dataset:
        parts = {family: some.sel(algorithm=sweep["algorithm"]) for family, sweep in apart.items()}
        found = without_standard_errors(for_each_sweep(parts, answer) if parts else answer(some), cube)
        return found.assign(counted=_counted(found, 1 if asked.greater_is_better else -1)).drop_vars("guess")

    attrs = {key: cube.attrs[key] for key in ("factors", "reasons", "target") if key in cube.attrs}
    attrs |= {"question": name, "measure": _measure(name, method, cube.attrs.get("target"), absolute)}
    if name == "choice" and asked_k_sweeps(cube):
        attrs["trends"] = cube["index"][coordinate(cube, "rule", "index", "best") == "knee"].to_numpy().tolist()
    return reduce_by_model(cube, answers).drop_attrs().assign_attrs(attrs)


def answerable(cube: xr.Dataset, method: str = "kendall", by: Dims = (), skip: str = "") -> Iterator[xr.Dataset]:
    """Yield the `performance` on each question that the study can answer, the most telling first."""
    several = {dim for dim, size in cube.sizes.items() if size > 1}
    possible = {
        "k": skip != "k" and bool(found_k_sweeps(cube)),
        "regret": bool(sweeps(cube)) if _names_algorithm(by) else "algorithm" in several,
        "level": "realization" in several,
        "pooled": "sigma2" in several,
    }
    for question in filter(possible.get, possible):
        if (answers := performance(cube, question, method, by=by))["value"].count():
            yield answers


def _names_algorithm(by: Dims) -> bool:
    return any(name.strip().lower() in ("algorithm", "family") for name in distinct(by))


def _measure(question: str, method: str, target: str | None, absolute: bool) -> str:
    asked = QUESTIONS[question]
    if not asked.is_correlation:
        return asked.measure + (f" in {target}" if target and question == "regret" else "")
    measure = asked.measure.replace("tau", METHODS[method].symbol)
    return "absolute " * absolute + measure + (f" with {target}" if target else "")


def _counted(found: xr.Dataset, sign: int) -> xr.DataArray:
    """Leaving out the groups where an index gives no answer would flatter it.

    A constant index, or a curve without a knee, counts as a guess. An undefined index counts as the worst of its
    rivals if that is worse still, so that it never gains on one of them by its silence.
    """
    merit, external = (sign * found["value"]).fillna(np.inf), is_external(found)
    worst = xr.where(external, *(merit.where(rivals, np.inf).min("index") for rivals in (external, ~external)))
    guess = sign * found["guess"]
    return found["value"].fillna(sign * guess.where(~found["silent"], np.minimum(guess, worst)))


def _support(found: xr.Dataset, cube: xr.Dataset, dims: list[str]) -> dict[str, Any]:
    guess = found["guess"].where(is_finished(cube, dims))
    silent = guess.notnull() & (found["reason"] == reasons.TOO_FEW_CELLS)
    return {"guess": guess, "silent": silent, "reason": reasons.with_statuses(found["reason"], cube, dims)}


def _correlations(cube: xr.Dataset, dims: list[str], method: str, absolute: bool) -> xr.Dataset:
    own = correlate(cube, dims, method, with_influence=True)
    # The noise level is the baseline throughout. Where it is fixed it says nothing, which is a correlation of 0.
    baseline = correlate(noise_as_score(cube), dims, method, with_influence=True).fillna(0)
    signed = [name for name in ("value", "influence") if name in own]
    own.update(own[signed] * (np.sign(own["value"]) if absolute else loss_sign(cube)))
    baseline = baseline[signed] * (np.sign(baseline["value"]) if absolute else 1)
    error = cube["error"]
    varies = error.fillna(-np.inf).max(dims) > error.fillna(np.inf).min(dims)
    extra = {"baseline_influence": baseline["influence"]} if "influence" in own else {}
    return own.assign(guess=xr.zeros_like(varies, float).where(varies), baseline=baseline["value"]).assign(extra)


def _regrets(cube: xr.Dataset, dims: list[str]) -> xr.Dataset:
    value, guess = regret(cube, dims), random_regret(cube, dims)
    cells = (cube["score"] + cube["error"]).count(dims).where(guess.notnull() & is_finished(cube, dims), 0)
    reason = xr.where(cells > 0, reasons.NO_PICK, reasons.TOO_FEW_CELLS).where(value.isnull(), reasons.DEFINED)
    return xr.Dataset({"value": value, "guess": guess, "baseline": guess, "cells": cells, "reason": reason})


def _successes(sweep: xr.Dataset) -> xr.Dataset:
    """A curve without a knee finds no k, which is a miss."""
    dims, true_k, found_k = ["algorithm"], sweep["true_k"], sweep["found_k"]
    candidates = (found_k != NO_K).sum(dims)
    picks = pick_in_sweep(sweep).where((true_k > 0) & (candidates > 0))
    cells = sweep["score"].count(dims).where(picks.notnull(), 0)
    return xr.Dataset(
        {
            "value": (picks == true_k).where(cells > 0),
            "too_few": ((picks != NO_K) & (picks < true_k)).where(picks.notnull()),
            "too_many": (picks > true_k).where(picks.notnull()),
            "unreachable": (found_k != true_k).all(dims).where(picks.notnull()),
            "guess": 0 * picks,
            "baseline": (found_k == true_k).sum(dims) / candidates.where(candidates > 0),
            "cells": cells,
            "reason": xr.where(cells > 0, reasons.DEFINED, reasons.TOO_FEW_CELLS),
        }
    )
