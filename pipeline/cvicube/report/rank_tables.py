"""Mean ranks, and the tests of them, as tables."""

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.report.formats import UNDEFINED, TextTable, numbers
from cvicube.report.tables import best_in_columns, level_name, scale_of, split, title_of
from cvicube.report.verdicts import on_ranks


def rank_tables(ranks: xr.Dataset, pairs: pd.DataFrame | None = None) -> list[TextTable]:
    """Lay `analysis.mean_ranks` out. Where nothing is kept apart, `pairs` from `post_hoc` adds a column."""
    by, measure = [str(dim) for dim in ranks["mean_rank"].dims[:-1]], f"mean rank by {ranks.attrs['measure']}"
    if not by:
        return [_overall(title_of("", measure), ranks, pairs)]
    return [_by_factor(title_of(names, measure), part, by[-1]) for names, part in split(ranks, by[:-1])]


def pair_table(pairs: pd.DataFrame, ranks: xr.Dataset) -> TextTable:
    """Lay `analysis.post_hoc` out."""
    factor, digits = scale_of(ranks.attrs["question"])
    *by, _, _ = pairs.index.names
    names = [", ".join([*map(level_name, by, levels), f"{first} - {second}"]) for *levels, first, second in pairs.index]
    values = pairs.set_axis(pd.Index(names, name="pair"))
    tests = values[["nemenyi", "wilcoxon", "holm"]].map(_p_value).rename(columns=lambda name: f"{name.capitalize()} p")
    text = pd.concat([numbers(factor * values[["difference"]], digits), tests], axis=1)
    note = (
        "Nemenyi's test compares mean ranks. Holm's p is that of Wilcoxon's signed-rank test, corrected for all pairs."
    )
    return TextTable(f"Pairs of indices by {ranks.attrs['measure']}", text, values, [note])


def _p_value(p: float) -> str:
    return UNDEFINED if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def _overall(title: str, ranks: xr.Dataset, pairs: pd.DataFrame | None) -> TextTable:
    factor, digits = scale_of(ranks.attrs["question"])
    values = ranks["mean_rank"].to_series().to_frame("mean rank")
    means = factor * ranks["value"].to_series().to_frame(ranks.attrs["measure"] + " (%)" * (factor > 1))
    text, notes = pd.concat([numbers(values, 2), numbers(means, digits)], axis=1), [on_ranks(ranks)]
    if pairs is not None and ranks["data_sets"] > 1:
        text["p"] = pairs.loc[values.index[0], "holm"].map(_p_value).reindex(text.index, fill_value="")
        notes.append(
            f"p is Wilcoxon's signed-rank test against {values.index[0]}, with Holm's correction for all pairs."
        )
    best = np.pad(best_in_columns(values, 2, False), [(0, 0), (0, text.shape[1] - 1)])
    return TextTable(title, text, values, notes, best=best)


def _by_factor(title: str, ranks: xr.Dataset, factor: str) -> TextTable:
    names = [level_name(factor, level) for level in ranks[factor].to_numpy().tolist()]
    values = pd.DataFrame(ranks["mean_rank"].transpose("index", factor).to_pandas()).set_axis(names, axis=1)
    tests = {
        "data sets": [f"{count:,.0f}" for count in ranks["data_sets"].fillna(0).to_numpy()],
        "Friedman's p": list(map(_p_value, ranks["pvalue"].to_numpy())),
        "critical difference": list(numbers(ranks["critical_difference"].to_series().to_frame(), 2).iloc[:, 0]),
    }
    text = pd.concat([numbers(values, 2), pd.DataFrame(tests, names).T]).rename_axis("index")
    best = np.pad(best_in_columns(values, 2, False), [(0, len(tests)), (0, 0)])
    note = f"Rank 1 is the best. The critical difference is Nemenyi's, at the {ranks.attrs['alpha']:.0%} level."
    return TextTable(title, text, values, [note], {len(values): "Tests"}, best)
