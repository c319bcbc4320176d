"""A cube's answers as tables."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis import QUESTIONS, mean_error, paper, summary
from cvicube.analysis.bootstrap import MIN_REALIZATIONS
from cvicube.analysis.tau import REASONS
from cvicube.core.names import look_up

UNDEFINED = "undefined"
EXTERNAL = "External (these see the true classes)"


@dataclass
class Table:
    title: str
    text: pd.DataFrame
    values: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict)
    """The heading, if any, to print above a row, by its position."""

    @property
    def header(self) -> list[str]:
        return [str(self.text.index.name or ""), *map(str, self.text.columns)]

    @property
    def rows(self) -> list[list[str]]:
        return [[str(name), *cells] for name, *cells in self.text.itertuples()]

    def _repr_markdown_(self) -> str:
        from cvicube.report.formats import as_markdown

        return as_markdown(self)


def results(cube: xr.Dataset, question: str, oriented: bool = False) -> xr.Dataset:
    """Return what the tables of one of `QUESTIONS`, or of "error", show. Pooled tau is absolute unless `oriented`."""
    question = look_up("question", question, {name: name for name in [*QUESTIONS, "error"]})
    if question == "error":
        errors = mean_error(cube)
        return errors.assign(reason=xr.where(errors["cells"] > 0, "", REASONS[1])).assign_attrs(question=question)
    result = summary(cube, question, by=[dim for dim in ("model", "algorithm") if dim not in QUESTIONS[question].dims])
    result = result.isel(index=np.argsort(result["kind"].to_numpy() == "external", kind="stable"))
    if question != "pooled" or oriented:
        return result
    flip, low, high = result["value"] < 0, result["low"], result["high"]
    absolute = {"value": abs(result["value"]), "low": low.where(~flip, -high), "high": high.where(~flip, -low)}
    result = result.drop_vars(["gain", "gain_low", "gain_high"]).assign(absolute)
    return result.assign(baseline=abs(result["baseline"])).assign_attrs(absolute=True)


def tables(result: xr.Dataset, intervals: bool = False, as_in_paper: bool = False) -> list[Table]:
    """Lay `results` out, as one table or one for each model."""
    question = result.attrs["question"]
    if question == "error":
        measure, layout = "mean error", ("algorithm", "sigma2")
    else:
        sign = "absolute " if result.attrs.get("absolute") else "" if question == "regret" else "oriented "
        measure = sign + QUESTIONS[question].measure
        layout = "index", "algorithm" if "algorithm" in result.dims else "model"
    if "model" in layout:
        return [_table(measure.capitalize(), result.transpose(*layout), intervals)]
    laid_out = []
    for model in result["model"].to_numpy():
        number = f"Table {paper.TABLE_NUMBERS[model]}. " if as_in_paper and model in paper.TABLE_NUMBERS else ""
        laid_out.append(_table(f"{number}{model}: {measure}", result.sel(model=model).transpose(*layout), intervals))
    return laid_out


def rows(result: xr.Dataset) -> pd.DataFrame:
    """Return `results` with a row for each value, at full precision."""
    return result.drop_vars(["family", "swept", "greater_is_better"], errors="ignore").to_dataframe().reset_index()


def comparison_tables(comparison: pd.DataFrame, details: bool = False) -> list[Table]:
    """Lay `paper.compare` out: the gaps in sum and by algorithm, after every value if `details`."""
    laid_out = []
    for model, part in comparison.groupby("model") if details else ():
        ours, theirs = (_pivot(part, "index", column) for column in ("reproduced", "published"))
        title = f"Table {paper.TABLE_NUMBERS[str(model)]}. {model}: reproduced (published)"
        laid_out.append(Table(title, _numbers(ours, 2) + " (" + _numbers(theirs, 2) + ")", ours))
    gaps, by_algorithm = paper.gaps(comparison), _pivot(comparison, "model", "gap")
    text = _numbers(gaps, 3).assign(**gaps[["values", "defined"]].astype(str))
    notes = [paper.CAVEAT, *_support(comparison["cells"], comparison["reason"])]
    return [
        *laid_out,
        Table("Mean gap by model and algorithm", _numbers(by_algorithm, 3), by_algorithm),
        Table("Gap in absolute tau to tables 8-13 of Brun et al. (2007)", text, gaps, notes),
    ]


def example_table(comparison: pd.DataFrame) -> Table:
    """Lay `paper_examples.compare_example` out."""
    note = "z is the difference in standard errors of both runs; by chance, 19 in 20 lie between -2 and 2."
    return Table("Against Brun et al. (2007)", _numbers(comparison, 3), comparison, [note])


def _table(title: str, result: xr.Dataset, intervals: bool) -> Table:
    question = QUESTIONS.get(result.attrs["question"])
    digits = 2 if question and question.greater_is_better else 3
    values, low, high = (pd.DataFrame(result[name].to_pandas()) for name in ("value", "low", "high"))
    text = _numbers(values, digits)
    notes = _support(result["cells"].to_numpy().ravel(), result["reason"].to_numpy().ravel())
    if intervals:
        text += (" [" + _numbers(low, digits) + ", " + _numbers(high, digits) + "]").where(low.notna(), "")
        notes.append(f"In brackets, 95% intervals, where there are at least {MIN_REALIZATIONS} realizations.")
    if question is None:
        return Table(title, text.rename(columns="sigma2={:g}".format), values, notes)

    is_external = result["kind"].to_numpy() == "external"
    headings = {int(is_external.argmax()): EXTERNAL} if is_external.any() else {}
    if question.baseline != "chance":
        baseline = result["baseline"].to_pandas().mean().to_frame(question.baseline).T
        headings[len(values)] = "Baseline"
        values, text = pd.concat([values, baseline]), pd.concat([text, _numbers(baseline, digits)])
    if values.shape[1] > 1:
        means = values.mean(axis=1).to_frame("mean")
        notes += ["A row's mean is of its defined values."] if values.isna().any(axis=None) else []
        values, text = pd.concat([values, means], axis=1), pd.concat([text, _numbers(means, digits)], axis=1)
    return Table(title, text.rename_axis("index"), values, notes, headings)


def _support(cells: Iterable[int], reasons: Iterable[str]) -> list[str]:
    """Say how many cells the values rest on, and why some are undefined."""
    counts = [count for count, reason in zip(cells, reasons, strict=True) if not reason]
    notes = []
    if counts:
        span = f"{min(counts):,}" + (f" to {max(counts):,}" if max(counts) > min(counts) else "")
        notes.append(f"Each value rests on {span} cells.")
    if why := Counter(filter(None, reasons)):
        notes.append(f"Undefined: {', '.join(f'{reason} ({count})' for reason, count in why.items())}.")
    return notes


def _pivot(comparison: pd.DataFrame, down: str, values: str) -> pd.DataFrame:
    means = comparison.pivot_table(values, down, "algorithm", dropna=False)
    return means.reindex(index=comparison[down].unique(), columns=comparison["algorithm"].unique())


def _numbers(values: pd.DataFrame, digits: int) -> pd.DataFrame:
    return values.map(lambda value: UNDEFINED if np.isnan(value) else f"{value:z.{digits}f}")
