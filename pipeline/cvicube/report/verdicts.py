"""Which indices can be trusted, in plain sentences. External indices have no part: a user cannot compute them."""

from collections.abc import Iterable

import pandas as pd
import xarray as xr

from cvicube.analysis.bootstrap import MIN_REALIZATIONS
from cvicube.analysis.cubes import is_external
from cvicube.analysis.questions import QUESTIONS
from cvicube.analysis.rankings import best_first
from cvicube.report.plain import in_words

TRUSTED, WEAK = 0.5, 0.2
USUAL = "silhouette"
RULE = (
    f"An index is trusted for an algorithm if the whole 95% interval of its tau at one noise level lies above "
    f"{TRUSTED}, and is a weak guide if above {WEAK}. At a tau of 0.5 it orders about three of four pairs of data sets "
    "correctly."
)
TOO_FEW = f"A verdict needs at least {MIN_REALIZATIONS} realizations."


def on_ranking(result: xr.Dataset) -> str:
    """Name the best index, or all that tie for it, in a summary over indices alone."""
    table, question, measure = _defined(result), result.attrs["question"], result.attrs["measure"]
    if table.empty:
        return f"No index has a {measure}: {_reasons(result)}."
    best, first, baseline = table.iloc[0], _leaders(table), QUESTIONS[question].baseline
    shown = {"k": "{:.1%}", "regret": "{:.3f}"}.get(question, "{:z.2f}").format
    sentence = f"{listed(first)} {'tie for' if first[1:] else 'has'} the best {measure}: {shown(best['value'])}"
    sentence += (
        "."
        if baseline == "chance"
        else f", where {'a' if 'pick' in baseline else 'the'} {baseline} has {shown(best['baseline'])}."
    )
    if best["gain_low"] <= 0:
        sentence += " That is not clearly better." if baseline != "chance" else " That is not clearly above chance."
    if USUAL in table.index and USUAL not in first:
        usual = table.loc[USUAL]
        sentence += (
            f" The usual choice, {USUAL}, has {shown(usual['value'])} and ranks {usual['rank']} of {len(table)}."
        )
    return sentence


def on_ranks(ranks: xr.Dataset) -> str:
    """Give the outcome of Friedman's test and Nemenyi's, from `mean_ranks` over indices alone."""
    count, p, critical = (ranks[name].item() for name in ("data_sets", "pvalue", "critical_difference"))
    if count < 2:
        return "A test needs at least two data sets on which the indices can be compared."
    unit = "data sets" if ranks.attrs["unit"] == "realization" else "models, each taken as one data set"
    statistic, means = ranks["statistic"].item(), ranks["mean_rank"].to_series()
    sentence = f"Friedman's test over {count:,} {unit}: chi-squared({len(means) - 1}) = {statistic:,.1f}, "
    sentence += "p < 0.001." if p < 0.001 else f"p = {p:.3f}."
    if not p < ranks.attrs["alpha"]:
        return f"{sentence} The indices are not shown to differ."
    close = means.index[means - means.min() < critical]
    sentence += f" Nemenyi's critical difference at the {ranks.attrs['alpha']:.0%} level is {critical:.2f}"
    return sentence + (
        f", which does not separate {listed(close)}." if len(close) > 1 else f", and {close[0]} leads by more."
    )


def on_picking(regrets: xr.Dataset, candidate: str = "algorithm") -> str:
    """Judge a summary of regret over indices alone."""
    table = _defined(regrets)
    if table.empty:
        return f"Undefined: no data set has two finished candidates with a score, so there is no {candidate} to pick."
    best, name = table.iloc[0], _any_of(_leaders(table)) + ", which tie" * (len(_leaders(table)) > 1)
    better, worse = table[table["gain_low"] > 0], table[(table["gain_high"] < 0) & (table["silent"] == 0)]
    if best["baseline"] == 0:
        return f"Every {candidate} does equally well, so the pick does not matter."
    cost = f"has a {regrets.attrs['measure']} of {best['value']:.3f}, and a random pick {best['baseline']:.3f}"
    if pd.isna(best["low"]):
        return f"So far the {candidate} is best picked by {name}: that {cost}. {TOO_FEW}"
    if best["gain_low"] > 0:
        sentence = f"Pick the {candidate} by {name}: that {cost}."
    else:
        sentence = f"No pick is clearly better than random. The best is by {name}: that {cost}."
    if len(table) == 1:
        return sentence
    sentence += f" Of the {len(table)} indices, {_do(len(better))} better than random and {_do(len(worse))} worse"
    return sentence + ("." if worse.empty else f", most of all {listed(worse.index[::-1][:3])}.")


def on_tracking(taus: xr.Dataset) -> tuple[str, str]:
    """Judge a summary of tau at one noise level over indices alone. Return a grade, and the sentence behind it."""
    table = _defined(taus)
    if table.empty:
        return "undefined", f"Undefined: {_reasons(taus)}."
    best = f"{_any_of(_leaders(table))} (tau {table['value'].iloc[0]:z.2f})"
    if table["low"].isna().all():
        return "too early", f"The best so far is {best}. {TOO_FEW}"
    trusted, weak, backwards = (
        table[table["low"] > TRUSTED],
        table[table["low"] > WEAK],
        table[(table["high"] < -WEAK) & (table["silent"] == 0)],
    )
    warning = "" if backwards.empty else f" Pointing the wrong way: {listed(backwards.index[::-1])}."
    if not trusted.empty:
        return "trusted", f"Trust {_with_tau(trusted)}.{warning}"
    if not weak.empty:
        return "weak", f"Only a weak guide, on this evidence: {_with_tau(weak)}.{warning}"
    return "none", f"Trust no index. The best is {best}.{warning}"


def tally(grades: list[str]) -> str:
    """Sum up the grades that `on_tracking` gave to one model's algorithms."""
    if not {"trusted", "weak", "none"} & set(grades):
        return "At one noise level, no algorithm has a verdict."
    trusted, weak = (grades.count(grade) or "none" for grade in ("trusted", "weak"))
    return f"By algorithm, at one noise level: an index to trust for {trusted}, only a weak guide for {weak}."


def on_pooling(pooled: xr.Dataset, level: xr.Dataset) -> str:
    """Set summaries of pooled tau and of tau at one noise level, over indices alone, side by side."""
    table = _defined(pooled)
    if table.empty:
        return f"Pooled tau is undefined: {_reasons(pooled)}."
    best = table.iloc[0]
    sentence = (
        f"With noise levels pooled, the best index is {_any_of(_leaders(table))} "
        f"(tau {best['value']:z.2f}), and the noise level alone has {best['baseline']:z.2f}."
    )
    if len(table) > 1 and table["low"].notna().any():
        sentence += f" Of the {len(table)} indices, {_do((table['gain_low'] > 0).sum())} clearly better than that."
    at_one_level = level["value"].sel(index=best.name).item()
    return sentence if pd.isna(at_one_level) else f"{sentence} At one level, {best.name} has {at_one_level:z.2f}."


def on_every_model(regrets: xr.Dataset) -> list[str]:
    """Name the indices that beat a random pick on every model of a summary of regret by model."""
    judged = regrets.isel(model=(regrets["gain_low"].notnull() & (regrets["baseline"] > 0)).any("index").to_numpy())
    if (count := judged.sizes["model"]) < 2:
        return []
    wins = (best_first(judged)["gain_low"] > 0).all("model").to_series()
    if wins.any():
        sentences = [f"Better than random at picking the algorithm, on all {count} models: {listed(wins.index[wins])}."]
    else:
        sentences = [f"No index picks the algorithm better than random on all {count} models."]
    is_worse = (judged["gain_high"] < 0) & (judged["silent"] == 0)
    if USUAL in judged["index"] and (losses := is_worse.sel(index=USUAL).to_series()).any():
        sentences.append(f"The usual choice, {USUAL}, picks worse than random on {listed(losses.index[losses])}.")
    return sentences


def on_every_algorithm(taus: xr.Dataset) -> list[str]:
    """Say how often any index is trusted, from a summary of tau at one noise level by model and algorithm."""
    pairs, trusted = int(taus["low"].notnull().any("index").sum()), taus["low"] > TRUSTED
    if pairs < 2:
        return []
    counts = trusted.sum(["model", "algorithm"]).to_series()
    if not counts.any():
        return ["At one noise level, no index can be trusted to track the error, for any model or algorithm."]
    return [
        f"At one noise level, some index can be trusted to track the error for {int(trusted.any('index').sum())} of "
        f"the {pairs} pairs of model and algorithm. Trusted most often, for {counts.max()}: "
        f"{listed(counts.index[counts == counts.max()])}."
    ]


def listed(names: Iterable[str], most: int = 4) -> str:
    names = list(names)
    return in_words(names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"])


def _any_of(names: list[str]) -> str:
    return " or ".join(listed(names).rsplit(" and ", 1))


def leaders(result: xr.Dataset) -> list[str]:
    """Return the indices that share the first rank in a summary over indices alone."""
    return _leaders(_defined(result))


def _leaders(table: pd.DataFrame) -> list[str]:
    return list(table.index[table["rank"] == 1])


def _reasons(result: xr.Dataset) -> str:
    return listed(sorted(set(result["reason"].to_numpy().tolist())))


def _with_tau(table: pd.DataFrame) -> str:
    return listed((f"{name} ({value:.2f})" for name, value in table["value"].items()), most=3)


def _do(count: int) -> str:
    return f"{count} do" if count > 1 else f"{'one' if count else 'none'} does"


def _defined(result: xr.Dataset) -> pd.DataFrame:
    return best_first(result.isel(index=~is_external(result).to_numpy())).to_dataframe().dropna(subset="value")
