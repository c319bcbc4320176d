"""Finding other clusterings among the features, by how a column of codes relates to the labels and to the rest."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cvicube.files import names, roles

_ROWS, _COLUMNS = 500, 60  # that are looked at
_CLOSE, _RELATED = 0.85, 0.4  # shares of the errors of a blind guess that are avoided
_FEWEST = 4  # errors of a blind guess, for those shares to mean something
_MANY_CODES = 6  # clusters may follow a trait or a grade exactly, but not so many levels of a measurement


def other_clusterings(frame: pd.DataFrame, features: list[str], labelings: Sequence[pd.Series]) -> dict[str, str]:
    """Return the features that are, or may be, labels. Each of `labelings` has a label for each row of the frame."""
    ends = features if len(features) <= _COLUMNS else features[: _COLUMNS // 2] + features[-_COLUMNS // 2 :]
    rows = np.arange(len(frame))
    rows = rows if len(rows) <= _ROWS else np.sort(np.random.default_rng(0).choice(rows, _ROWS, replace=False))
    part = frame.iloc[rows][ends]
    part = part.loc[:, [dtype.kind in "iuf" for dtype in part.dtypes]]
    values = part.to_numpy(float, na_value=np.nan)
    complete = np.isfinite(values).all(axis=0)
    values, columns = values[:, complete], part.columns[complete]
    levels = [np.unique(column) for column in values.T]
    most, named = min(len(rows) / 3, 50), zip(columns, levels, strict=True)
    coded = np.array([2 <= len(its) <= most and _may_be_codes(name, its) for name, its in named], np.bool_)
    if len(rows) < roles.ENOUGH_ROWS or not coded.any():
        return {}
    others = values[:, ~coded]
    if 2 * coded.sum() >= len(coded) and (others == np.round(others)).all():
        return {}  # a table of counts, scores or traits, in which codes are nothing special

    given = [pd.factorize(labels.iloc[rows])[0] + 1 for labels in labelings]
    stems = {_stem(str(labels.name)) for labels in labelings} - set(map(_stem, columns[~coded]))
    binary = sum(len(its) == 2 for its in levels)
    spaces = [others, others / np.where(np.ptp(others, axis=0) > 0, others.std(axis=0), 1)]
    neighbours = [_nearest_other(space) for space in spaces]
    found = {}
    for j in np.flatnonzero(coded):
        name, k, codes = columns[j], len(levels[j]), np.searchsorted(levels[j], values[:, j])
        if names.names_a_trait(name):
            continue
        follows = max((_gain(codes, _commonest(codes, by)) for by in given if by.max() <= len(by) / 3), default=0)
        guesses = [codes[nearest] for nearest in neighbours] + [_nearest_centre(space, codes) for space in spaces]
        compact = max(_gain(codes, guess) for guess in guesses)
        hinted = names.hints_at_clustering(name) or _stem(name) in stems
        if levels[j][0] == -1:  # noise lies anywhere, so the other points must tell
            placed = (codes > 0) & (guesses[0] > 0)
            compact = max(compact, _gain(codes[placed], guesses[0][placed]))
        is_lopsided = len(codes) - np.bincount(codes).max() < _FEWEST  # as single linkage's clusters are
        if levels[j].tolist() == [0, 1]:
            if (binary <= 2 or hinted) and max(follows, compact * (hinted or bool(given))) >= _CLOSE:
                found[name] = roles.LABELS_OR_MEASURED
        elif (hinted and max(follows, compact) >= _RELATED) or (k >= _MANY_CODES and follows >= _CLOSE):
            found[name] = "labels" if roles.are_codes(levels[j]) else roles.LABELS_OR_MEASURED
        elif max(follows, compact) >= _CLOSE or (hinted and is_lopsided) or levels[j].tolist() == [-1, 0]:
            found[name] = roles.LABELS_OR_MEASURED
    return found


def _may_be_codes(name: str, levels: np.ndarray) -> bool:
    """Codes run 1, 2, 3, but also 10, 20, 30 or 101, 102, 103. So do doses, and then the name must tell."""
    if roles.are_codes(levels):
        return True
    if len(levels) < 3 or names.names_a_measurement(name):
        return False
    return any(map(roles.are_codes, [levels / 10, levels / 100, levels - 100, levels - 1000]))


def _stem(name: str) -> str:
    """Return what `run_1` shares with `run_2`, and `fit_a` with `fit_b`."""
    return re.sub(r"[\W\d_]*\d$|[\W_][a-z]$", "", name.lower()) or name


def _gain(codes: np.ndarray, guess: np.ndarray) -> float:
    """Return Goodman and Kruskal's lambda: the share of errors avoided, against always guessing the commonest code."""
    blind = len(codes) - np.bincount(codes, minlength=1).max()
    return 1 - (guess != codes).sum() / blind if blind >= _FEWEST else 0.0


def _commonest(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the commonest code in each row's group."""
    table = np.zeros((groups.max() + 1, codes.max() + 1))
    np.add.at(table, (groups, codes), 1)
    return table.argmax(axis=1)[groups]


def _nearest_other(points: np.ndarray) -> np.ndarray:
    squares = _squared_distances(points, points)
    np.fill_diagonal(squares, np.inf)
    return squares.argmin(axis=1)


def _nearest_centre(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the code whose mean is nearest, with each point left out of its own."""
    sizes = np.bincount(codes)
    squares = _squared_distances(points, np.array([points[codes == code].mean(axis=0) for code in range(len(sizes))]))
    squares[np.arange(len(codes)), codes] *= (sizes[codes] / np.maximum(sizes[codes] - 1, 0.5)) ** 2
    return squares.argmin(axis=1)


def _squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    points, others = points - points.mean(axis=0), others - points.mean(axis=0)
    return (points**2).sum(axis=1)[:, None] - 2 * points @ others.T + (others**2).sum(axis=1)
