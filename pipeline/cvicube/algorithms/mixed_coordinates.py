"""Coordinates in which to look for the classes of a table of numbers and categories.

Under Gower's distance, every combination of categories is a tight group of its own, even in one population. So here
discrete columns keep only what they share with other columns, by a factor analysis of mixed data.
"""

import numpy as np

from cvicube.core.arrays import Floats
from cvicube.core.seeds import rng_for
from cvicube.geometry import Points
from cvicube.geometry.gower import Mixed

_MOST_LEVELS = 10  # of a number that is discrete
_RARE = 0.01  # the share of rows below which a category is treated as a gap
_PERMUTATIONS = 9
_LEAST_AXES = 2  # for a table that is all discrete


def mixed_coordinates(points: Points) -> Floats:
    """Return a row for each of these points under Gower's distance: standardised numbers, and smoothed categories."""
    assert isinstance(points.form, Mixed)
    columns = points.form.rows.T
    # Numbers lie from 0 to 1, so a greater value is a code. For two categories, either reading gives the same.
    are_codes = [bool((column > 1).any()) for column in columns]
    blocks = [(_indicators if codes else _standardised)(one) for one, codes in zip(columns, are_codes, strict=True)]
    few_values = [len(np.unique(column[~np.isnan(column)])) <= _MOST_LEVELS for column in columns]
    discrete = np.repeat(np.logical_or(are_codes, few_values), [block.shape[1] for block in blocks])
    table = np.hstack(blocks)
    if discrete.any():
        axes = np.linalg.svd(table, full_matrices=False).U[:, : max(_shared_axes(blocks), _LEAST_AXES * discrete.all())]
        table[:, discrete] = axes @ (axes.T @ table[:, discrete])
    return table


def _standardised(column: Floats) -> Floats:
    """A gap takes the mean."""
    known = column[~np.isnan(column)]
    if len(np.unique(known)) < 2:
        return np.zeros((len(column), 1))
    return np.nan_to_num((column - known.mean()) / known.std())[:, None]


def _indicators(column: Floats) -> Floats:
    """Return a centred column for each category, scaled so that each contrast has the variance of one number."""
    codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    common = counts >= max(2, _RARE * len(column))
    held, shares = column[:, None] == codes[common], counts[common] / counts[common].sum()
    return (held - shares) / np.sqrt(shares) * held.any(axis=1, keepdims=True)


def _shared_axes(blocks: list[Floats]) -> int:
    """Return how many leading axes have more variance than they ever do once the columns are shuffled apart."""
    rng = rng_for("mixed coordinates")
    shuffled = [_variances(np.hstack([rng.permutation(block) for block in blocks])) for _ in range(_PERMUTATIONS)]
    return int(np.cumprod(_variances(np.hstack(blocks)) > (1 + 1e-9) * np.max(shuffled, axis=0)).sum())


def _variances(table: Floats) -> Floats:
    return np.linalg.eigvalsh(table.T @ table if len(table) > table.shape[1] else table @ table.T)[::-1]
