"""The evidence for clusters in a table: each statistic in each view, beside its values on matched null draws."""

import math

import numpy as np
from numpy.random import Generator

from cvicube.analysis.structure import statistics, views
from cvicube.core.arrays import Floats
from cvicube.models.nulls import copula_draws, rotations

VIEWS = {
    "given": "the features as given",
    "rest": "the features that are not in large units",
    "standardised": "the standardised features",
    "profiles": "the rows' profiles, at equal depth and noise",
    "whitened": "the three leading axes, at equal variance",
    "directions": "the rows' directions from their centre",
    "copula": "the features' dependence on each other",
}
_COPULA_FEATURES = 32
_TABLE_FEATURES = 100
_TREE_POINTS = 1000


def evidence(X: Floats, rng: Generator) -> list[Floats]:
    """Return the numbers for each of `VIEWS`, and last those that describe the table. Every feature must vary."""
    n, draws = len(X), int(np.clip(700 // len(X), 1, 8))
    X = X / np.abs(X).max()
    levels, kept = views.levels(X), X[:, views.most_variable(X)]
    dithered = views.dither(kept, rng)(kept)
    standardised = views.standardiser(kept)(dithered)
    quality = _row_quality(standardised)

    def beside_gaussians(scores: Floats) -> Floats:
        return np.concatenate([scores[None], rotations(scores, draws, rng)])

    def examined(table: Floats) -> tuple[Floats, Floats]:
        rows, scores = views.leading_axes(table)
        stack = beside_gaussians(scores / (np.sqrt(scores.var(axis=0).sum()) or 1.0))
        nuisance = np.abs(_unit(quality[rows]).T @ _unit(scores[:, :2][:, [0, -1]])).ravel()
        return stack, np.r_[_excess(stack), _shape(stack[0]), _spectrum(table[rows], scores), nuisance, len(rows) / n]

    given, scaled, large = examined(dithered), examined(standardised), views.dominant(dithered)
    rest = examined(np.delete(dithered, large, axis=1)) if len(large) else given
    stack, profiles = scaled if levels is None else examined(views.at_equal_noise(levels))
    leading = stack[0, :, :3]
    whitened = beside_gaussians(leading / (leading.std(axis=0) * np.sqrt(leading.shape[1]) + 1e-300))
    directions = stack / np.sqrt(np.square(stack).sum(axis=2, keepdims=True) + 0.1)
    few = X
    if levels is not None and X.shape[1] > _COPULA_FEATURES:
        few = levels[:, views.most_variable(levels, _COPULA_FEATURES)]
    others = map(_excess, [whitened, directions, _beside_copulas(few, draws, rng)])
    some = slice(None, None, math.ceil(kept.shape[1] / _TABLE_FEATURES))
    table = _table(kept.shape[1], kept[:, some], dithered[:, some], standardised[:, some])
    return [np.arcsinh(part) for part in (given[1], rest[1], scaled[1], profiles, *others, table)]


def _row_quality(standardised: Floats) -> Floats:
    """Return the ranks of the rows' levels, their squares, and the ranks of the rows' spreads."""
    level, spread = np.argsort(np.argsort([standardised.mean(axis=1), standardised.std(axis=1)]))
    return np.c_[level, np.square(level - level.mean()), spread]


def _unit(X: Floats) -> Floats:
    Z = X - X.mean(axis=0)
    return Z / (np.linalg.norm(Z, axis=0) + 1e-300)


def _beside_copulas(X: Floats, draws: int, rng: Generator) -> Floats:
    """Return the data and its copula draws, each standardised and on its own leading axes."""
    stack = np.concatenate([X[None], copula_draws(X, draws, rng)])
    stack = views.standardiser(X)(views.dither(X, rng)(stack)).clip(-4, 4)
    stack -= stack.mean(axis=1, keepdims=True)
    stack = stack @ np.linalg.eigh(stack.transpose(0, 2, 1) @ stack)[1][..., ::-1][..., : views.axes_for(len(X))]
    return stack / (np.sqrt(stack.var(axis=1).sum(axis=1)) + 1e-300)[:, None, None]


def _excess(stack: Floats) -> Floats:
    """Return by how much the data exceeds its null draws, on the scale of a standard error, and some plain values."""
    tightness, valleys, separation, gaps = statistics.partition_statistics(stack)
    first, second = stack[..., 0].T, stack[..., :2][..., -1].T
    means = np.r_[tightness, separation, statistics.neighbour_statistics(stack)]
    means = np.r_[means, [statistics.bimodality(first) / 2, statistics.bimodality(second) / 2]]
    scaled = np.r_[means * np.sqrt(stack.shape[1]) / 2, valleys, [statistics.marginal_valleys(first)]]
    return np.r_[scaled[:, 0] - scaled[:, 1:].mean(axis=1), valleys[:, 0], separation[:, 0], gaps[:, 0]]


def _shape(scores: Floats) -> Floats:
    """Return the gaps of any shape, the modes on the leading axes, their shares, and how uneven the radii are."""
    leading, shares = scores[:, :4], np.r_[scores.var(axis=0), 0]
    modes = statistics.marginal_valleys(leading).max(), statistics.bimodality(leading).max()
    radii = np.log(np.square(scores).sum(axis=1) + 1e-3).std()
    gaps = statistics.density_gaps(scores[:: -(-len(scores) // _TREE_POINTS)])
    return np.r_[gaps, modes, shares[:2], np.square(shares).sum(), radii]


def _spectrum(X: Floats, scores: Floats) -> Floats:
    """Return the leading axes' share of the variance, and how far the first two stand above a later one."""
    (n, d), variances = X.shape, scores.var(axis=0)
    total = X.var(axis=0).sum() + 1e-300
    later = max(total - variances.sum(), 0) / max(min(n - 1, d) - len(variances), 1) + 1e-4 * total
    return np.r_[variances.sum() / total, np.log1p(variances[:2][[0, -1]] / later)]


def _table(d: int, X: Floats, dithered: Floats, standardised: Floats) -> Floats:
    """Return the size, how discrete and heaped the features are, and the modes of those that are not heaped."""
    n, distinct = len(X), views.distinct_values(X)
    heaped = (np.maximum((X.min(axis=0) == X).sum(axis=0), (X.max(axis=0) == X).sum(axis=0)) - 1) / n
    valleys = statistics.marginal_valleys(standardised) * (heaped < 0.1)
    on_both_scales = np.minimum(valleys, statistics.marginal_valleys(dithered))
    discrete = np.mean(distinct <= 2), np.mean(distinct <= min(10, n // 3)), heaped.mean(), heaped.max()
    modes = valleys.max(), valleys.mean(), on_both_scales.max(), on_both_scales.mean()
    is_continuous = distinct > min(10, n // 2)
    flattest = np.sort(np.r_[0, 0, statistics.bimodality(standardised) * is_continuous * (heaped < 0.2)])[-2:]
    return np.r_[flattest, np.log(n / 100), np.log(d / 10), discrete, modes]
