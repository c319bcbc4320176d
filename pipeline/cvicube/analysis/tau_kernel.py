"""Kendall's tau-b of many rows at once, in O(n log n) a row."""

import numpy as np

from cvicube.analysis.reasons import CONSTANT_ERROR, CONSTANT_INDEX, TOO_FEW_CELLS
from cvicube.core.arrays import Floats, Ints
from cvicube.jit import inline, kernel

BATCH_VALUES = 2**16


def tau_b(score: Floats, error: Floats, axes: int, units: int) -> tuple[Floats, Ints, Ints, Floats]:
    """Correlate over the last `axes` axes, skipping NaN. The leading axes broadcast.

    Returns tau, its number of cells, why it is undefined, and each unit's influence: the derivative of tau by the
    weight of that unit's cells, NaN where it has none. Cell j belongs to unit j % units.
    """
    shape = np.broadcast_shapes(score.shape[: score.ndim - axes], error.shape[: error.ndim - axes])
    tail = score.shape[score.ndim - axes :]
    rows, n = int(np.prod(shape)), int(np.prod(tail))
    scores = np.broadcast_to(score, shape + tail).reshape(rows, n)
    # Every index meets the same errors, so these are ranked once.
    error_rows = np.arange(int(np.prod(error.shape[:-axes]))).reshape(error.shape[:-axes])
    ranks = _ranks(error.reshape(error_rows.size, n))

    tau, influence = np.full(rows, np.nan), np.full((rows, units), np.nan)
    cells, reason = np.zeros(rows, np.int64), np.zeros(rows, np.int64)
    rank_row, step = np.broadcast_to(error_rows, shape).flatten(), BATCH_VALUES // max(n, 1) + 1
    for start in range(0, rows, step):
        part = slice(start, start + step)
        x = np.array(scores[part], np.float64, order="C")
        _correlate(x, x.argsort(), ranks, rank_row[part], tau[part], cells[part], reason[part], influence[part])
    return tau.reshape(shape), cells.reshape(shape), reason.reshape(shape), influence.reshape(*shape, units)


def _ranks(values: Floats) -> Ints:
    """Rank each row from 1, with equal ranks for ties and 0 for NaN."""
    order = values.argsort()
    ascending = np.take_along_axis(values, order, -1)
    rises = np.ones(values.shape, bool)
    rises[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    ranks = np.empty(values.shape, np.int64)
    np.put_along_axis(ranks, order, rises.cumsum(-1), -1)
    ranks[np.isnan(values)] = 0
    return ranks


@inline
def _balance(tree: Ints, tally: Ints, size: int, rank: int) -> int:
    """Of the `size` cells in a Fenwick tree, the number below this rank minus the number above it."""
    below, node = 0, rank - 1
    while node > 0:
        below += tree[node]
        node -= node & -node
    return 2 * below + tally[rank] - size


@kernel
def _correlate(
    x: Floats, order: Ints, ranks: Ints, rank_row: Ints, tau: Floats, cells: Ints, reason: Ints, influence: Floats
) -> None:
    n, units = x.shape[1], influence.shape[1]
    tree, tally = np.empty(n + 1, np.int64), np.empty(n + 1, np.int64)
    cell, agreement, unlike_x = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    for row in range(x.shape[0]):
        y, m = ranks[rank_row[row]], 0
        for j in order[row]:
            if y[j] > 0 and not np.isnan(x[row, j]):
                cell[m] = j
                m += 1
        for rank in range(n + 1):
            tree[rank] = tally[rank] = 0

        # A cell's concordant minus discordant partners are its balance among those of smaller x, less its balance
        # among those of greater x. The latter is the balance among all, less that among those of no greater x.
        start = 0
        while start < m:
            stop = start + 1
            while stop < m and x[row, cell[stop]] == x[row, cell[start]]:
                stop += 1
            for i in range(start, stop):
                agreement[i] = _balance(tree, tally, start, y[cell[i]])
                unlike_x[i] = m - (stop - start)
            for i in range(start, stop):
                node = y[cell[i]]
                tally[node] += 1
                while node <= n:
                    tree[node] += 1
                    node += node & -node
            for i in range(start, stop):
                agreement[i] += _balance(tree, tally, stop, y[cell[i]])
            start = stop
        net = untied_x = untied_y = 0
        for i in range(m):
            agreement[i] -= _balance(tree, tally, m, y[cell[i]])
            net += agreement[i]
            untied_x += unlike_x[i]
            untied_y += m - tally[y[cell[i]]]

        cells[row] = m
        if untied_x == 0 or untied_y == 0:
            reason[row] = TOO_FEW_CELLS if m < 2 else CONSTANT_ERROR if untied_y == 0 else CONSTANT_INDEX
            continue
        scale = np.sqrt(float(untied_x) * float(untied_y))
        tau[row] = net / scale
        for i in range(m):
            unit, unlike_y = cell[i] % units, m - tally[y[cell[i]]]
            pull = 2 * agreement[i] / scale - tau[row] * (unlike_x[i] / untied_x + unlike_y / untied_y)
            influence[row, unit] = pull if np.isnan(influence[row, unit]) else influence[row, unit] + pull
