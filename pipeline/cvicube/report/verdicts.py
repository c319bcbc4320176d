"""Which indices can be trusted, in plain sentences. External indices have no part: a user cannot compute them."""

from collections.abc import Iterable

import pandas as pd
import xarray as xr

from cvicube.analysis.bootstrap import MIN_REALIZATIONS
from cvicube.analysis.rankings import best_first

TRUSTED, WEAK = 0.5, 0.2
USUAL = "silhouette"
RULE = (
    f"An index is trusted for an algorithm if the whole 95% interval of its tau at one noise level lies above "
    f"{TRUSTED}, and is a weak guide if above {WEAK}. At a tau of 0.5 it orders about three of four pairs of data sets "
    "correctly."
)
TOO_FEW = f"A verdict needs at least {MIN_REALIZATIONS} realizations."


def on_picking(regrets: xr.Dataset, candidate: str = "algorithm") -> str:
    """Judge a summary of regret over indices alone."""
    table = _defined(regrets)
    if table.empty:
        return f"Undefined: no data set has two finished candidates with a score, so there is no {candidate} to pick."
    best, better, worse = table.iloc[0], table[table["gain_low"] > 0], table[table["gain_high"] < 0]
    if best["baseline"] == 0:
        return f"Every {candidate} has the same error, so the pick does not matter."
    cost = f"adds {best['value']:.3f} to the least error, where a random pick adds {best['baseline']:.3f}"
    if pd.isna(best["low"]):
        return f"So far {best.name} picks the {candidate} best: it {cost}. {TOO_FEW}"
    if best["gain_low"] > 0:
        sentence = f"Pick the {candidate} by {best.name}: it {cost}."
    else:
        sentence = f"The index with the least regret is not clearly better than random: {best.name} {cost}."
    if len(table) == 1:
        return sentence
    sentence += f" Of the {len(table)} indices, {_do(len(better))} better than random and {_do(len(worse))} worse"
    return sentence + ("." if worse.empty else f", most of all {listed(worse.index[::-1][:3])}.")


def on_tracking(taus: xr.Dataset) -> tuple[str, str]:
    """Judge a summary of tau at one noise level over indices alone. Return a grade, and the sentence behind it."""
    table = _defined(taus)
    if table.empty:
        reasons = set(taus["reason"].to_numpy().tolist())
        return "undefined", f"Undefined: {listed(sorted(reasons))}."
    best = f"{table.index[0]} (tau {table['value'].iloc[0]:z.2f})"
    if table["low"].isna().all():
        return "too early", f"The best so far is {best}. {TOO_FEW}"
    trusted, weak, backwards = table[table["low"] > TRUSTED], table[table["low"] > WEAK], table[table["high"] < -WEAK]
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
        return f"Pooled tau is undefined: {listed(sorted(set(pooled['reason'].to_numpy().tolist())))}."
    best = table.iloc[0]
    sentence = (
        f"With noise levels pooled, the best index is {best.name} (tau {best['value']:z.2f}), and the noise level "
        f"alone has {best['baseline']:z.2f}."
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
    if USUAL in judged["index"] and (losses := judged["gain_high"].sel(index=USUAL).to_series() < 0).any():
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
        f"the {pairs} pairs of model and algorithm. Trusted most often is {counts.idxmax()}, for {counts.max()}."
    ]


def listed(names: Iterable[str], most: int = 4) -> str:
    names = list(names)
    *first, last = names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(first)} and {last}" if first else last


def _with_tau(table: pd.DataFrame) -> str:
    return listed((f"{name} ({value:.2f})" for name, value in table["value"].items()), most=3)


def _do(count: int) -> str:
    return f"{count} do" if count > 1 else f"{'one' if count else 'none'} does"


def _defined(result: xr.Dataset) -> pd.DataFrame:
    table = best_first(result).to_dataframe()
    return table[table["value"].notna() & (table["kind"] != "external")]
