"""A study's answers as tables, with one row for each index."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis import QUESTIONS, mean_error, paper
from cvicube.analysis.bootstrap import MIN_REALIZATIONS
from cvicube.analysis.cubes import Dims, distinct, is_external, label, mean, with_target
from cvicube.analysis.questions import answerable, performance
from cvicube.analysis.rankings import best_first, summarize
from cvicube.core.names import look_up
from cvicube.report.formats import TextTable, numbers
from cvicube.report.verdicts import listed

EXTERNAL = "External (these see the true classes)"
_OVERALL = ("value", "low", "high", "baseline")


def results(
    cube: xr.Dataset,
    question: str | None = None,
    oriented: bool = False,
    *,
    by: Dims | None = None,
    target: str | None = None,
    method: str = "kendall",
    unit: str | None = None,
) -> xr.Dataset:
    """Compute what `cvicube tables` prints.

    Parameters
    ----------
    cube, by, target, method, unit
        As for `analysis.summary`. The last name in `by` gives the columns, and each level of the others a table.
    question : str, optional
        One of `analysis.QUESTIONS`, or "error" for the algorithms' mean error. By default it is the first of "k",
        "regret", "level" and "pooled" that the study can answer.
    oriented : bool
        Sign the pooled correlation, which is otherwise absolute, as in Brun et al. (2007).

    Returns
    -------
    xarray.Dataset
        The summary, for `tables` and `rows`.

    Examples
    --------
    >>> import cvicube
    >>> study = cvicube.Study("model5", {"use": "ward", "k": [2, 4, 6]}, "silhouette", realizations=3)
    >>> results(cvicube.run(study)).attrs["measure"]
    'success at finding k'
    """
    cube = with_target(cube, target)
    if question is None and (answers := next(answerable(cube, method, by or ()), None)) is not None:
        return with_overall(answers, by or (), unit)
    if question is None or question.lower() == "error":
        return _errors(cube, by)
    if by is None:
        by = finest(question) if paper.is_the_papers(cube) else ()
    answers = performance(cube, question, method, by=by, absolute=question.lower() == "pooled" and not oriented)
    return with_overall(answers, by, unit)


def finest(question: str) -> list[str]:
    """Return the `by` that keeps models apart, and algorithms unless the question compares them."""
    return [dim for dim in ("model", "algorithm") if dim not in look_up("question", question, QUESTIONS).dims]


def with_overall(answers: xr.Dataset, by: Dims, unit: str | None = None) -> xr.Dataset:
    """Return the summary by `by`, and as `overall_value` and so on the same with the last of them averaged too."""
    result = summarize(answers, by, unit=unit)
    if apart := [str(dim) for dim in result["value"].dims[:-1]]:
        last = answers[apart[-1]]  # a model or algorithm without this factor is in no column, so not in their mean
        shown = answers.isel({last.dims[0]: last.isin(result[apart[-1]].to_numpy()).to_numpy()})
        overall = summarize(shown, apart[:-1], unit=unit)
        result = result.assign({f"overall_{name}": overall[name] for name in _OVERALL})
    return result


def tables(result: xr.Dataset, intervals: bool = False, as_in_paper: bool = False) -> list[TextTable]:
    """Lay `results` out.

    Parameters
    ----------
    result : xarray.Dataset
        From `results`.
    intervals : bool
        Print each value's interval beside it.
    as_in_paper : bool
        Keep the study's order of the indices, where the best would come first, and number tables 8-13.

    Returns
    -------
    list of TextTable
        Tables that a notebook shows, and that `report.latex.as_latex` writes.

    Examples
    --------
    >>> import cvicube
    >>> study = cvicube.Study("model5", {"use": "ward", "k": [2, 4, 6]}, "silhouette", realizations=3)
    >>> tables(results(cvicube.run(study)))[0].rows()[0]
    ['silhouette', '100.0', '0.0', '0.0', '0.0']
    """
    down = "algorithm" if result.attrs["question"] == "error" else "index"
    laid_out = []
    for names, part in split(result, [str(dim) for dim in result["value"].dims if dim != down][:-1]):
        if down == "index":
            part = part if as_in_paper else _best_first(part)
            part = part.isel(index=is_external(part).to_numpy().argsort(kind="stable"))
        number = paper.TABLE_NUMBERS.get(names) if as_in_paper else None
        title = title_of(f"Table {number}. {names}" if number else names, result.attrs["measure"])
        laid_out.append(_table(title, part.transpose(down, ...), intervals))
    return laid_out


def rows(result: xr.Dataset) -> pd.DataFrame:
    """Return a result with a row for each value, at full precision."""
    unwanted = ["family", "swept", "asked_k", "greater_is_better", "rule", "counted", "index_family", "model_family"]
    unwanted += ["is_real", "is_fixed", *(f"overall_{name}" for name in _OVERALL)]
    dims = result["value"].dims
    return (
        result.drop_vars([name for name in unwanted if name not in dims], errors="ignore")
        .to_dataframe(dims)
        .reset_index()
    )


def split(result: xr.Dataset, dims: list[str]) -> Iterator[tuple[str, xr.Dataset]]:
    """Yield the part at each combination of the levels of `dims`, with its name."""
    for positions in np.ndindex(*(result.sizes[dim] for dim in dims)):
        part = result.isel(dict(zip(dims, positions, strict=True)))
        yield ", ".join(level_name(dim, part[dim].item()) for dim in dims), part


def level_name(dim: object, level: object) -> str:
    return label(level) if dim in ("model", "algorithm", "family", "model_family") else f"{dim}={label(level)}"


def title_of(names: str, measure: str) -> str:
    return f"{names}: {measure}" if names else measure[0].upper() + measure[1:]


def scale_of(question: str) -> tuple[int, int]:
    """Return the factor by which a question's values are printed, and their decimals."""
    return {"k": (100, 1), "regret": (1, 3), "error": (1, 3)}.get(question, (1, 2))


def best_in_columns(values: pd.DataFrame, digits: int, greater_is_better: bool) -> pd.DataFrame:
    """Mark each column's best value, and all that print the same."""
    printed = values.map(lambda value: round(float(value), digits))
    return (printed == (printed.max() if greater_is_better else printed.min())) & (len(values) > 1)


def support(cells: Iterable[int], reasons: Iterable[str]) -> list[str]:
    """Say how many cells the values rest on, and why some are undefined."""
    counts = [count for count, reason in zip(cells, reasons, strict=True) if not reason]
    notes = []
    if counts:
        span = f"{min(counts):,}" + (f" to {max(counts):,}" if max(counts) > min(counts) else "")
        notes.append(f"Each value rests on {span} cell{'s' * (span != '1')}.")
    if why := Counter(filter(None, reasons)):
        notes.append(f"Undefined: {', '.join(f'{reason} ({count})' for reason, count in why.items())}.")
    return notes


def _errors(cube: xr.Dataset, by: Dims | None) -> xr.Dataset:
    apart = ["model", "sigma2"] if by is None else [name for name in distinct(by) if name != "algorithm"]
    if by is None and cube.sizes.get("sigma2", 1) == 1:
        apart = ["sigma2", "model"] if "sigma2" in cube.dims else ["model"]
    errors = mean_error(cube, [*apart, "algorithm"])
    return errors.assign(reason=xr.where(errors["cells"] > 0, "", "too few cells")).assign_attrs(question="error")


def _best_first(part: xr.Dataset) -> xr.Dataset:
    if "overall_value" not in part:
        return best_first(part)
    overall = part["overall_value"]
    order = best_first(xr.Dataset({"value": overall, "counted": overall}, attrs=part.attrs))["index"]
    return part.sel(index=order.to_numpy())


def _table(title: str, result: xr.Dataset, intervals: bool) -> TextTable:
    name, (down, *across) = result.attrs["question"], result["value"].dims
    factor, digits = scale_of(name)

    def frame(variable: str) -> pd.DataFrame:
        if not across:
            return factor * result[variable].to_series().to_frame("success" if name == "k" else result.attrs["measure"])
        table = pd.DataFrame(result[variable].to_pandas()).rename(columns=lambda level: level_name(across[0], level))
        if table.shape[1] > 1 and f"overall_{variable}" in result:
            table.insert(table.shape[1], "mean", result[f"overall_{variable}"].to_numpy(), allow_duplicates=True)
        return factor * table

    values, low, high = frame("value"), frame("low"), frame("high")
    text = numbers(values, digits)
    notes = support(result["cells"].to_numpy().ravel(), result["reason"].to_numpy().ravel())
    if intervals:
        text += (" [" + numbers(low, digits) + ", " + numbers(high, digits) + "]").where(low.notna(), "")
        units = f"{result.attrs['unit']}s"
        notes.append(
            f"In brackets, 95% intervals over {units}."
            if low.notna().any(axis=None)
            else f"There are no intervals, as those take at least {MIN_REALIZATIONS} {units}."
        )
    external = is_external(result).to_numpy() if down == "index" else np.zeros(len(values), bool)
    best = np.zeros(values.shape, bool)
    best[~external] = best_in_columns(values[~external], digits, result.attrs["greater_is_better"])
    headings = {int(external.argmax()): EXTERNAL} if external.any() else {}
    if name == "k" and not across:
        misses = factor * pd.DataFrame(
            {"too few": result["too_few"].to_series(), "too many": result["too_many"].to_series()}
        )
        misses["no pick"] = factor - values.iloc[:, 0] - misses.sum(axis=1)
        text = pd.concat([text, numbers(misses, digits)], axis=1)
    if down == "index" and (baseline := QUESTIONS[name].baseline) != "chance":
        row = frame("baseline").mean().to_frame(baseline).T
        headings[len(values)] = "Baseline"
        values, text = pd.concat([values, row]), pd.concat([text, numbers(row, digits)]).fillna("")
    best = np.pad(best, [(0, more - size) for more, size in zip(text.shape, best.shape, strict=True)])
    notes += _caveats(result) if down == "index" else []
    return TextTable(
        title + " (%)" * (name == "k"),
        text.rename_axis(str(down)),
        values,
        notes,
        headings,
        best,
        result.attrs["greater_is_better"],
    )


def _caveats(result: xr.Dataset) -> list[str]:
    notes, names = [], result["index"].to_numpy()
    others = [str(dim) for dim in result["value"].dims if dim != "index"]
    if (silent := ((result["silent"] > 0).any(others) & result["value"].notnull().any(others)).to_numpy()).any():
        counts = (
            "a miss" if result.attrs["question"] == "k" else "a guess, or as the worst other index if that is worse"
        )
        notes.append(f"Undefined in some cases, which count in a mean as {counts}: {listed(names[silent])}.")
    guessed = mean(result["guessed"], others).to_series()
    if len(guessed := guessed[guessed > 0.005].sort_values(ascending=False, kind="stable")):
        shares = listed(f"{name} ({share:.0%})" for name, share in guessed.items())
        notes.append(f"Constant, or with no k by its rule, in a share of cases that count as a guess: {shares}.")
    if "unreachable" in result and (share := result["unreachable"].mean().item()) > 0:
        notes.append(f"In {share:.1%} of the cases no candidate has the true k, so every index misses it.")
    if result.attrs["question"] == "choice" and (trends := result.attrs.get("trends")):
        notes.append(f"These have a trend in k, so judge them by regret instead: {listed(trends)}.")
    return notes
