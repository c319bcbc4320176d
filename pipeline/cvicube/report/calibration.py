"""A calibration in plain sentences."""

import pandas as pd
import xarray as xr

from cvicube.report.verdicts import USUAL, leaders, listed

ALIKE = 0.8  # the resemblance from which a model passes for the data
_MATTERS = 0.1  # a weight, or a difference in regret, that is worth a sentence
_POOR = 0.25  # an error


def on_indices(ranked: xr.Dataset) -> str:
    table = ranked.to_dataframe()
    best = table.iloc[0]
    if pd.isna(best["value"]):
        return f"No index is defined on the models' draws, so there is no ranking, and {best.name} is only the first."
    others = {"a random pick": best["baseline"]}
    if USUAL in table.index[1:]:
        others = {USUAL: table.loc[USUAL, "value"]} | others
    against = listed(f"{regret:.3f} for {name}" for name, regret in others.items())
    cost = f"On models of this data, its pick adds {best['value']:.3f} to the least error, against {against}."
    if not best["gain_low"] > 0:
        return f"No index is clearly better than a random pick. The best is {best.name}. {cost}"
    close = table.index[1:][table["low"].iloc[1:] <= best["high"]]
    tied = leaders(ranked)
    close = close.drop(tied, errors="ignore")
    first = f"{listed(tied)}, which tie" if len(tied) > 1 else best.name
    return f"Pick by {first}. {cost}" + ("" if close.empty else f" About as good: {listed(close)}.")


def dissent(by_model: pd.DataFrame, models: pd.DataFrame, best: str) -> list[str]:
    """Describe each credible model on which another index is clearly, and much, better than the best overall."""
    found = []
    for name in models.index[(models["weight"] >= _MATTERS) & (models["resemblance"] >= ALIKE)]:
        own, overall = by_model.loc[name].iloc[0], by_model.loc[name].loc[best]
        if overall["low"] > own["high"] and overall["regret"] - own["regret"] > _MATTERS:
            found.append(
                f"on {name}, {best} has a regret of {overall['regret']:.2f} and {own.name} {own['regret']:.2f}"
            )
    return found


def on_models(by_model: pd.DataFrame, models: pd.DataFrame, best: str) -> list[str]:
    sentences = []
    if (closest := models["resemblance"].max()) < ALIKE:
        sentences.append(
            f"No model resembles the data (the closest scores {closest:.2f} of 1), so the ranking may not hold for it. "
            "Repeated rows and features with few distinct values are common causes."
        )
    if cases := dissent(by_model, models, best):
        sentences.append(f"The models disagree, so the index to trust depends on which is right: {'; '.join(cases)}.")
    return sentences


def on_candidates(errors: pd.DataFrame, pick: str) -> list[str]:
    sentences, ks = [], errors["k"].dropna()
    if (least := errors["error"].min()) > _POOR:
        sentences.append(
            f"No candidate suits the models: the best misplaces {least:.0%} of the points. The grouping is unclear, "
            "or the features need rescaling; `advise` tries that."
        )
    if pick in ks.index and ks[pick] == ks.max() > ks.min():
        sentences.append(f"The pick has the largest k that was tried, {ks[pick]}, so a better one may lie beyond it.")
    return sentences
