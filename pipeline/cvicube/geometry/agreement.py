"""How two labellings of the same points agree."""

import math

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.status import Status, Undefined
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import integers, zeros

MAX_TABLE = 25_000_000


class Agreement:
    """`truth` and `labels` are each 0..k-1 with none unused."""

    def __init__(self, truth: Ints, labels: Ints) -> None:
        self.truth, self.labels, self.n = truth, labels, len(truth)
        self.class_sizes, self.cluster_sizes = sizes_of(truth), sizes_of(labels)

    @cached
    def table(self) -> Ints:
        """The number of points in each class (row) and cluster (column)."""
        return _tabulate(self.truth, self.labels, *self._table_shape())

    @cached
    def counts(self) -> Ints:
        """The table's entries, less some or all of its zeros, at any number of clusters."""
        if len(self.class_sizes) * len(self.cluster_sizes) <= 10 * self.n:
            return self.table.ravel()
        return np.unique(self.truth * len(self.cluster_sizes) + self.labels, return_counts=True)[1]

    @cached
    def pairs(self) -> tuple[int, int, int, int]:
        """How many pairs are together in both, in the truth, in the labels, and how many there are.

        They are Python integers, because their products pass 64 bits.
        """
        sizes = self.counts, self.class_sizes, self.cluster_sizes
        return *map(pairs_within, sizes), self.n * (self.n - 1) // 2  # type: ignore[return-value]

    @cached
    def error(self) -> float:
        """The share of points that disagree under the best one-to-one renaming of clusters."""
        return mismatch(self.truth[None], self.labels[None], *self._table_shape())

    def _table_shape(self) -> tuple[int, int]:
        rows, columns = len(self.class_sizes), len(self.cluster_sizes)
        if rows * columns > MAX_TABLE:
            raise Undefined(f"classes times clusters is {rows * columns:,}; the limit is {MAX_TABLE:,}", Status.SKIPPED)
        return rows, columns


@kernel
def sizes_of(labels: Ints) -> Ints:
    k = 0
    for i in range(len(labels)):
        k = max(k, int(labels[i]) + 1)
    sizes = integers(k)
    for label in labels:
        sizes[np.uint64(label)] += 1
    return sizes


@kernel
def pairs_within(sizes: Ints) -> int:
    pairs = 0
    for size in sizes:
        pairs += size * (size - 1) // 2
    return pairs


@kernel
def _tabulate(truth: Ints, labels: Ints, rows: int, columns: int) -> Ints:
    table = integers(rows, columns)
    for i in range(len(truth)):
        table[truth[i], labels[i]] += 1
    return table


@kernel
def mismatch(first: Ints, second: Ints, first_k: int, second_k: int) -> float:
    """Return the partition error between row v of `first` and row v of `second`, averaged over the rows."""
    if first_k > second_k:
        first, second, first_k, second_k = second, first, second_k, first_k
    tables = zeros(len(first), first_k, second_k)
    for i in range(first.shape[1]):
        for v in range(len(first)):  # innermost, so that no count waits for the one before
            tables[v, np.uint64(first[v, i]), np.uint64(second[v, i])] += 1.0
    matched, prices, links = 0.0, zeros(3, second_k + 1), integers(3, second_k + 1)
    for v in range(len(first)):
        matched += _heaviest_matching(tables[v], prices, links)
    return (first.size - matched) / first.size


@kernel
def heaviest_matching(weights: Floats) -> float:
    """Return the greatest sum of one weight from each row, each in its own column. Rows may not outnumber columns."""
    return _heaviest_matching(weights, zeros(3, weights.shape[1] + 1), integers(3, weights.shape[1] + 1))


@inline
def _heaviest_matching(weights: Floats, prices: Floats, links: Ints) -> float:
    """The Hungarian method by shortest augmenting paths, for no more rows than columns."""
    rows, columns = weights.shape
    row_price, column_price, slack = prices[0], prices[1], prices[2]
    owner, came_from, reached = links[0], links[1], links[2]
    for c in range(columns + 1):
        row_price[c], column_price[c], owner[c] = 0.0, 0.0, -1
    for new_row in range(rows):
        column = columns  # a spare one, where the path starts
        owner[column] = new_row
        for c in range(columns + 1):
            slack[c], reached[c] = math.inf, 0
        while owner[column] >= 0:
            reached[column], row, step, best = 1, owner[column], math.inf, 0
            for c in range(columns):
                if not reached[c]:
                    cost = -weights[row, c] - row_price[row] - column_price[c]
                    if cost < slack[c]:
                        slack[c], came_from[c] = cost, column
                    if slack[c] < step or (slack[c] == step and owner[c] < 0):
                        step, best = slack[c], c
            for c in range(columns + 1):
                if reached[c]:
                    row_price[owner[c]] += step
                    column_price[c] -= step
                else:
                    slack[c] -= step
            column = best
        while column != columns:
            owner[column] = owner[came_from[column]]
            column = came_from[column]
    matched = 0.0
    for c in range(columns):
        if owner[c] >= 0:
            matched += weights[owner[c], c]
    return matched
