"""A stack of equally sized views of one data set, which an algorithm fits in a single call."""

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import Sharing, cached
from cvicube.geometry.points import Points
from cvicube.jit import kernel
from cvicube.jit.arrays import zeros
from cvicube.jit.lanes import padded


class Views(Sharing):
    """View v holds the points `rows[v]`, without the feature `dropped[v]` if that is given."""

    def __init__(self, points: Points, rows: Ints, seed: int, dropped: Ints | None = None) -> None:
        self.points, self.rows, self.seed, self.dropped = points, rows, seed, dropped
        self.count, self.n = rows.shape

    @property
    def d(self) -> int:
        return self.points.d - (self.dropped is not None)

    @cached
    def columns(self) -> Floats:
        """(view, feature, point), with the points padded by zeros: the layout that kernels work on."""
        dropped = np.full(self.count, self.d) if self.dropped is None else self.dropped
        return _gather(self.points.X, self.rows, dropped, self.d)

    def __getitem__(self, v: int) -> Points:
        if self.dropped is None:
            return self.points.subset(self.rows[v], with_ids=False)
        return Points(np.delete(self.points.X[self.rows[v]], self.dropped[v], axis=1), self.points.metric)


@kernel
def _gather(X: Floats, rows: Ints, dropped: Ints, d: int) -> Floats:
    count, n = rows.shape
    columns = zeros(count, d, padded(n))
    for v in range(count):
        for start in range(0, n, 64):  # few enough rows to stay in the cache from one feature to the next
            for j in range(d):
                feature = j + (j >= dropped[v])
                for i in range(start, min(start + 64, n)):
                    columns[v, j, i] = X[rows[v, i], feature]
    return columns
