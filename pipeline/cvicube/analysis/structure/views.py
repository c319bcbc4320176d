"""The views in which clusters are looked for. None of them makes a second mode where there is one population."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from cvicube.algorithms.panel.transforms import are_amounts, geometric_mean, greatest, or_one, skewed_amounts
from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import Points

MAX_AXES = 12
_VARIABLE = 1000  # features kept of a wide table
PROFILE_FROM = 30  # features, from which a row's level and noise can be told from its signal
_DOMINANT = 8.0  # times the standard deviation of the next feature
_ISOLATED = 3.0  # times the usual distance to a near neighbour


def dither(X: Floats, rng: Generator) -> Callable[[Floats], Floats]:
    """Return a function that spreads each value of a discrete feature over its step, so that a step is no gap."""
    gaps = np.diff(np.sort(X, axis=0), axis=0)
    distinct, least = (gaps > 0).sum(axis=0) + 1, np.where(gaps > 0, gaps, np.inf).min(axis=0)
    steps = np.where((distinct > 1) & (distinct <= 0.7 * len(X)), least, 0.0)
    return lambda rows: rows + steps * (rng.random(rows.shape) - 0.5) if steps.any() else rows


def distinct_values(X: Floats) -> Ints:
    return (np.diff(np.sort(X, axis=0), axis=0) > 0).sum(axis=0) + 1


def most_variable(X: Floats, count: int = _VARIABLE) -> Ints | slice:
    return slice(None) if X.shape[1] <= count else greatest(X.var(axis=0), count)


def dominant(X: Floats) -> Ints:
    """Return the one, two or three features, if there are any, whose spreads dwarf all others."""
    spreads = X.std(axis=0)
    order = np.argsort(-spreads, kind="stable")[:4]
    steps = np.flatnonzero(spreads[order[:-1]] > _DOMINANT * spreads[order[1:]])
    return order[: steps[-1] + 1 if len(steps) else 0]


def standardiser(X: Floats) -> Callable[[Floats], Floats]:
    """Return the map that puts skewed amounts on a log scale, and gives the bulk of each feature a variance of 1."""
    logged = skewed_amounts(X)
    knees = _knee(X[:, logged], axis=0)

    def unskewed(rows: Floats) -> Floats:
        rows = rows.copy()
        rows[..., logged] = np.arcsinh(rows[..., logged] / knees)
        return rows

    Z = unskewed(X)
    ordered, tail = np.sort(Z, axis=0), len(Z) // 50
    bulk = Z.clip(ordered[tail], ordered[-1 - tail]).std(axis=0)
    mean, spreads = Z.mean(axis=0), or_one(np.maximum(bulk, 0.2 * Z.std(axis=0)))
    return lambda rows: (unskewed(rows) - mean) / spreads


def levels(X: Floats) -> Floats | None:
    """Return the variable features of a wide table, with amounts at one depth and on a log scale. None if narrow."""
    if X.shape[1] < PROFILE_FROM:
        return None
    if are_amounts(X):
        totals = or_one(np.abs(X).sum(axis=1, keepdims=True))
        X = X * (np.median(totals) / totals)
        X = np.arcsinh(X / _knee(X[:: 1 + X.size // 200_000], axis=None))
    X = X[:, most_variable(X)]
    X = X - X.mean(axis=0)
    return X - X.mean(axis=1, keepdims=True)


def principal_scores(X: Floats, count: int = MAX_AXES) -> Floats:
    """Return the rows on their leading principal axes."""
    Z = X - X.mean(axis=0)
    n, d = Z.shape
    if min(n, d) > 250:  # a few steps of subspace iteration find the leading axes
        basis = np.random.default_rng(0).normal(size=(n, 3 * count))
        for _ in range(2):
            basis = Z @ np.linalg.qr(Z.T @ basis)[0]
        return principal_scores(Z @ np.linalg.qr(Z.T @ basis)[0], count)
    squares, vectors = np.linalg.eigh(Z.T @ Z if d <= n else Z @ Z.T)  # asked for a few, LAPACK can fail on ties
    real = np.flatnonzero(squares >= 1e-12 * squares[-1])[::-1][:count]
    return Z @ vectors[:, real] if d <= n else vectors[:, real] * np.sqrt(squares[real])


def at_equal_noise(Z: Floats) -> Floats:
    """Return principal scores of centred rows, each over the size of what the leading axes leave of it.

    Dividing by a row's whole length would push the two ends of a gradient apart.
    """
    scores = principal_scores(Z, min(5, len(Z) // 8 + 1))
    noise = np.sqrt(np.maximum(np.square(Z).sum(axis=1) - np.square(scores).sum(axis=1), 0))
    return Z / or_one(np.maximum(noise, 0.3 * np.median(noise)))[:, None]


def inliers(scores: Floats) -> Ints:
    """Return the rows but for a few whose neighbours are neither near, nor much nearer than the middle of all."""
    n = len(scores)
    reach = Points(scores).neighbours(2 if n < 40 else 3).distances[:, -1]
    limit = max(_ISOLATED * np.median(reach), np.sort(reach)[-2 - n // 20])
    return np.flatnonzero(
        (reach <= limit) | (_ISOLATED * reach < np.linalg.norm(scores - np.median(scores, axis=0), axis=1))
    )


def axes_for(n: int) -> int:
    """Return as many principal axes as so many rows can estimate."""
    return min(MAX_AXES, max(2, n // 5))


def leading_axes(X: Floats) -> tuple[Ints, Floats]:
    """Return the inliers, and their scores on their leading principal axes."""
    scores = principal_scores(X, 2 * MAX_AXES)
    rows = inliers(scores[:, :MAX_AXES])
    return rows, principal_scores(scores[rows], axes_for(len(X)))


def _knee(X: Floats, axis: int | None) -> Floats:
    """Return where arcsinh turns from a line to a logarithm."""
    return geometric_mean(X, axis) / 3
