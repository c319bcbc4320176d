"""A run of the paper's presets beside its published values, as tables."""

import pandas as pd

from cvicube.analysis import paper
from cvicube.report.formats import TextTable, numbers
from cvicube.report.tables import support
from cvicube.report.verdicts import listed


def comparison_tables(comparison: pd.DataFrame, pearson: pd.Series, details: bool = False) -> list[TextTable]:
    """Lay `paper.compare` and `paper.pearson` out: the gaps in sum and by algorithm, after every value if `details`."""
    laid_out = []
    for model, part in comparison.groupby("model") if details else ():
        ours, theirs = (_pivot(part, "index", column) for column in ("reproduced", "published"))
        title = f"Table {paper.TABLE_NUMBERS[str(model)]}. {model}: reproduced (published)"
        laid_out.append(TextTable(title, numbers(ours, 2) + " (" + numbers(theirs, 2) + ")", ours))
    gaps, by_algorithm = paper.gaps(comparison), _pivot(comparison, "model", "gap")
    text = numbers(gaps, 3).assign(**gaps[["values", "defined"]].astype(str))
    notes = [paper.CAVEAT, *support(comparison["cells"], comparison["reason"])]
    if not pearson.empty:
        values = listed(f"{value:.3f} for {name}" for name, value in pearson.items())
        notes.append(f"Pearson's correlation with the error, which section 9.3 gives as {paper.PEARSON}, is {values}.")
    return [
        *laid_out,
        TextTable("Mean gap by model and algorithm", numbers(by_algorithm, 3), by_algorithm),
        TextTable("Gap in absolute tau to tables 8-13 of Brun et al. (2007)", text, gaps, notes),
    ]


def example_table(comparison: pd.DataFrame) -> TextTable:
    """Lay `paper_examples.compare_example` out."""
    note = "z is the difference in standard errors of both runs; by chance, 19 in 20 lie between -2 and 2."
    return TextTable("Against Brun et al. (2007)", numbers(comparison, 3), comparison, [note])


def _pivot(comparison: pd.DataFrame, down: str, values: str) -> pd.DataFrame:
    means = comparison.pivot_table(values, down, "algorithm", dropna=False)
    return means.reindex(index=comparison[down].unique(), columns=comparison["algorithm"].unique())
