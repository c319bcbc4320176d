"""Pearson's and Spearman's correlation of many rows at once, with the influences that the bootstrap needs."""

import numpy as np

from cvicube.analysis.reasons import CONSTANT_ERROR, CONSTANT_INDEX, TOO_FEW_CELLS
from cvicube.core.arrays import Floats, Ints

BATCH_VALUES = 2**18


def pearson(
    score: Floats, error: Floats, axes: int, units: int, ranked: bool = False
) -> tuple[Floats, Ints, Ints, Floats]:
    """Return what `tau_b` does, for Pearson's r of the values or, if `ranked`, of their ranks."""
    score, error = np.broadcast_arrays(score, error)
    shape = score.shape[: score.ndim - axes]
    rows, n = int(np.prod(shape)), int(np.prod(score.shape[score.ndim - axes :]))
    x, y, step = score.reshape(rows, n), error.reshape(rows, n), BATCH_VALUES // max(n, 1) + 1
    with np.errstate(invalid="ignore", divide="ignore"):
        parts = [_rows(x[i : i + step], y[i : i + step], units, ranked) for i in range(0, max(rows, 1), step)]
    r, cells, reason, influence = map(np.concatenate, zip(*parts, strict=True))
    return r.reshape(shape), cells.reshape(shape), reason.reshape(shape), influence.reshape(*shape, units)


def _rows(x: Floats, y: Floats, units: int, ranked: bool) -> tuple[Floats, Ints, Ints, Floats]:
    used = ~np.isnan(x + y)
    n = used.sum(-1, keepdims=True)
    x, y = np.where(used, x, np.nan), np.where(used, y, np.nan)
    constant = [np.fmax.reduce(values, -1) == np.fmin.reduce(values, -1) for values in (y, x)]
    reason = np.select([n[:, 0] < 2, *constant], [TOO_FEW_CELLS, CONSTANT_ERROR, CONSTANT_INDEX])
    if ranked:
        ties_x, ties_y = _ties(x), _ties(y)
        x, y = np.where(used, sum(ties_x) / 2, np.nan), np.where(used, sum(ties_y) / 2, np.nan)
    (u, spread_x), (v, spread_y) = _standardized(x, n), _standardized(y, n)
    r = np.where(reason[:, None] == 0, np.clip((u * v).sum(-1, keepdims=True) / n, -1, 1), np.nan)
    pulls = u * v - r * (u**2 + v**2) / 2
    if ranked:  # a cell's weight also moves the ranks of the cells above it
        pulls += _sum_above(v - r * u, *ties_x) / spread_x + _sum_above(u - r * v, *ties_y) / spread_y
        pulls -= np.where(used, pulls, 0).sum(-1, keepdims=True) / n
    by_unit = len(x), x.shape[1] // units, units
    influence = np.where(used, pulls / n, 0).reshape(by_unit).sum(1)
    return r[:, 0], n[:, 0], reason, np.where(used.reshape(by_unit).any(1) & ~np.isnan(r), influence, np.nan)


def _standardized(values: Floats, n: Ints) -> tuple[Floats, Floats]:
    """Return z-scores, with 0 for NaN, and the standard deviation. Determinants overflow unless scaled first."""
    scale = np.fmax.reduce(np.abs(values), -1, keepdims=True)
    values = values / scale
    centred = np.nan_to_num(values - np.nansum(values, -1, keepdims=True) / n)
    spread = np.sqrt((centred**2).sum(-1, keepdims=True) / n)
    return centred / spread, spread * scale


def _ties(values: Floats) -> tuple[Ints, Ints]:
    """Return how many values of its row lie below each one, and how many do not lie above it."""
    from scipy.stats import rankdata

    values = np.nan_to_num(values, nan=np.inf)
    return rankdata(values, "min", axis=-1).astype(int) - 1, rankdata(values, "max", axis=-1).astype(int)


def _sum_above(terms: Floats, below: Ints, not_above: Ints) -> Floats:
    """Sum the terms of the cells above each one, and half of those that tie with it."""
    running = np.pad(np.take_along_axis(terms, below.argsort(-1), -1).cumsum(-1), ((0, 0), (1, 0)))
    return running[:, -1:] - (np.take_along_axis(running, below, -1) + np.take_along_axis(running, not_above, -1)) / 2
