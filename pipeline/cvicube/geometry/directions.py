"""Rows as directions, whose squared distance is one minus their cosine, correlation or rank correlation."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from cvicube.core.arrays import Floats, Ints, is_sparse
from cvicube.core.status import Status, Undefined
from cvicube.geometry.sparse import with_values
from cvicube.jit import kernel
from cvicube.jit.arrays import empty


def directions(X: Any, metric: str) -> tuple[Any, Floats]:
    """Return the rows at a length of sqrt(1/2), and for each what remains to be subtracted to centre it.

    A sparse row cannot be centred and stay sparse. Its mean times sqrt(d) is returned, as one more coordinate whose
    squared difference counts against the distance.
    """
    (n, d), centred = X.shape, not metric.endswith("cosine")
    if centred and d < 2:
        raise Undefined("with one feature, points have no correlation", Status.ZERO_DISTANCE)
    values, starts = (X.data, X.indptr.astype(np.int64)) if is_sparse(X) else (X.ravel(), np.arange(n + 1) * d)
    if metric == "spearman":
        orders = [values[a:b].argsort() for a, b in pairwise(starts)] if is_sparse(X) else X.argsort(axis=1)
        values = _ranks(values, starts, np.concatenate(orders, axis=None), d)
    scaled, offsets = np.empty_like(values), np.empty(n)
    if (blank := _scale(values, starts, d, centred, not is_sparse(X), scaled, offsets)) >= 0:
        raise Undefined(f"row {blank + 1} is {'constant' if centred else 'all zeros'}, so it has no {metric} distance")
    return with_values(X, scaled) if is_sparse(X) else scaled.reshape(n, d), offsets


@kernel
def _scale(values: Floats, starts: Ints, d: int, centred: bool, dense: bool, scaled: Floats, offsets: Floats) -> int:
    """Return the first row that has no direction, or -1."""
    for i in range(len(offsets)):
        row, out = values[starts[i] : starts[i + 1]], scaled[starts[i] : starts[i + 1]]
        mean = 0.0
        if centred:
            first = row[0] if len(row) == d else 0.0  # so that a constant row is exactly its mean
            for j in range(len(row)):
                mean += row[j] - first
            mean = first + mean / d
        squares = (d - len(row)) * mean * mean
        for j in range(len(row)):
            squares += (row[j] - mean) * (row[j] - mean)
        if not squares:
            return i
        scale, shift = 1 / math.sqrt(2 * squares), mean if dense else 0.0
        for j in range(len(row)):
            out[j] = (row[j] - shift) * scale
        offsets[i] = (mean - shift) * scale * math.sqrt(d)
    return -1


@kernel
def _ranks(values: Floats, starts: Ints, orders: Ints, d: int) -> Floats:
    """Rank within rows, with ties at their mean rank, less the rank of the zeros that a sparse row leaves out."""
    ranks = empty(len(values))
    for i in range(len(starts) - 1):
        start, stop = starts[i], starts[i + 1]
        row, order, out = values[start:stop], orders[start:stop], ranks[start:stop]
        negative, first = 0, 0
        for j in range(len(row)):
            negative += row[j] < 0
        for after in range(1, len(row) + 1):
            if after == len(row) or row[order[after]] != row[order[first]]:
                zeros = d - len(row) if first >= negative else len(row) - d
                for place in range(first, after):
                    out[order[place]] = (first + after + zeros) / 2 - negative
                first = after
    return ranks
