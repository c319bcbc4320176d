"""Preparing the numbers. Each step returns the new table and a phrase that says what it did."""

import numpy as np
import pandas as pd

from cvicube.files.sheet import count, some


def drop_missing(data: pd.DataFrame, how: str) -> tuple[pd.DataFrame, str]:
    axis, noun = (1, "row") if how == "drop-rows" else (0, "feature")
    lacking = ~np.isfinite(data.to_numpy()).all(axis=axis)
    if lacking.all():
        raise ValueError(f"every {noun} has a missing value, so --missing {how} leaves nothing")
    names = (data.index if axis else data.columns)[lacking]
    listed = f" ({some(names)})" if len(names) else ""
    kept = data.loc[~lacking] if axis else data.loc[:, ~lacking]
    return kept, f"dropped {count(len(names), noun)} with missing values{listed}"


def log2(data: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    if len(negative := np.argwhere(data.to_numpy() < 0)):
        row, column = negative[0]
        place = f"row {str(data.index[row])!r}, column {str(data.columns[column])!r}"
        raise ValueError(f"--log2 takes no negative value, but {place} is {data.iat[row, column]:g}; logs already?")
    return np.log2(data + 1), "took log2(x + 1)"


def top_variable(data: pd.DataFrame, n: int) -> tuple[pd.DataFrame, str]:
    if n < 1:
        raise ValueError(f"--top-variable must be at least 1, not {n}")
    keep = np.sort(np.argsort(-data.to_numpy().var(axis=0), kind="stable")[:n])
    return data.iloc[:, keep], f"kept the {len(keep):,} most variable of {count(data.shape[1], 'feature')}"


def standardize(data: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    values = data.to_numpy()
    constant = np.ptp(values, axis=0) == 0
    scaled = (values - values.mean(axis=0)) / np.where(constant, np.inf, values.std(axis=0))
    aside = f" (constant, so 0: {some(data.columns[constant])})" if constant.any() else ""
    return pd.DataFrame(scaled, data.index, data.columns), f"scaled each feature to mean 0 and variance 1{aside}"
