"""The views of a data set that relative indices cluster again."""

from collections.abc import Callable, Iterator

import numpy as np

from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.core.caching import Sharing, cached
from cvicube.core.seeds import seed_for, seeds_for
from cvicube.core.status import Status, Undefined
from cvicube.geometry.partition import Partition
from cvicube.geometry.points import Points
from cvicube.geometry.views import Views
from cvicube.jit import kernel
from cvicube.jit.arrays import integers, zeros
from cvicube.jit.random import shuffle

_STACK_VALUES = 10_000_000


class Splits(Sharing):
    """One data set's seeded views. They do not depend on the algorithm, so all algorithms share them."""

    def __init__(self, points: Points, seed: int) -> None:
        self.points, self.seed = points, seed
        self._partitions: dict[bytes, Partition] = {}

    @cached
    def whole(self) -> Views:
        return self.views("whole", np.arange(self.points.n)[None])

    def views(self, purpose: str, rows: Ints, dropped: Ints | None = None) -> Views:
        return Views(self.points, rows, seed_for(self.seed, purpose), dropped)

    def halves(self, halvings: int) -> Views:
        """Views 0..halvings-1 are the first halves and the rest the second. An odd point sits out."""
        if self.points.n < 4:
            raise Undefined("two halves need at least 4 points", Status.TOO_FEW_POINTS)
        return self.shared(("halves", halvings), lambda: self._halved(halvings))

    def _halved(self, halvings: int) -> Views:
        return self.views("halves", _halve(self.points.n, seeds_for(halvings, self.seed, "halving")))

    def without_each_feature(self) -> Iterator[Views]:
        """All d views, in as few stacks as bounded memory allows."""
        d = self.points.d
        if d < 2:
            raise Undefined("leaving a feature out needs at least 2 features", Status.SKIPPED)
        yield self._first_without
        for start in range(self._first_without.count, d, self._first_without.count):
            yield self._without(start)

    @cached
    def _first_without(self) -> Views:
        return self._without(0)

    def _without(self, start: int) -> Views:
        n, d = self.points.X.shape
        dropped = np.arange(start, min(d, start + 1 + _STACK_VALUES // (n * d)))
        return self.views(f"without {start}", self.whole.rows.repeat(len(dropped), axis=0), dropped)

    def partition(self, labels: Ints) -> Partition:
        """Algorithms often agree, and then share their partition's statistics."""
        key = labels.tobytes()
        if key not in self._partitions:
            if len(self._partitions) * self.points.values.size > _STACK_VALUES:
                self._partitions.clear()
            self._partitions[key] = Partition(self.points, labels)
        return self._partitions[key]


class Resampling(Sharing):
    """What a relative index is given: the `labels` of the whole, and `fit`, which clusters any views again."""

    def __init__(self, splits: Splits, labels: Ints, fit: Callable[[Views], Ints]) -> None:
        self.splits, self.points, self.labels, self.fit = splits, splits.points, labels, fit

    @cached
    def partition(self) -> Partition:
        return self.splits.partition(self.labels)

    def halves(self, halvings: int) -> tuple[Views, Ints, int]:
        """Return the halves, their labels, and the most clusters that one of them has."""
        return self.shared(("halves", halvings), lambda: self._fitted_halves(halvings))

    def _fitted_halves(self, halvings: int) -> tuple[Views, Ints, int]:
        views = self.splits.halves(halvings)
        labels = self.fit(views)
        return views, labels, int(labels.max()) + 1

    @cached
    def without_each_feature(self) -> Ints:
        """d x n: the labels with each feature left out in turn."""
        stacks = [self.fit(views) for views in self.splits.without_each_feature()]
        return stacks[0] if len(stacks) == 1 else np.concatenate(stacks)

    @cached
    def left_out_spreads(self) -> Floats:
        """For each feature, its root mean square deviation within the clusters that were found without it."""
        return _spreads(self.splits.whole.columns[0], self.without_each_feature)


@kernel
def _halve(n: int, seeds: Seeds) -> Ints:
    half, rows, order = n // 2, integers(2 * len(seeds), n // 2), integers(n)
    for v, seed in enumerate(seeds):
        for i in range(n):
            order[i] = i
        shuffle(order, n, seed, 0)
        for i in range(half):
            rows[v, i], rows[len(seeds) + v, i] = order[i], order[half + i]
    return rows


@kernel
def _spreads(columns: Floats, labels: Ints) -> Floats:
    d, n = labels.shape
    k = 0
    for label in labels.flat:
        k = max(k, int(label) + 1)
    means, sizes, spreads = zeros(d, k), zeros(d, k), zeros(d)
    for i in range(n):
        for j in range(d):
            means[j, labels[j, i]] += columns[j, i] - columns[j, 0]
            sizes[j, labels[j, i]] += 1.0
    for j in range(d):
        for c in range(k):
            means[j, c] /= sizes[j, c]
        squares = 0.0
        for i in range(n):
            squares += (columns[j, i] - columns[j, 0] - means[j, labels[j, i]]) ** 2
        spreads[j] = (squares / n) ** 0.5
    return spreads
