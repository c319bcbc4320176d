"""The graph of each point's nearest neighbours, on which the graph and density algorithms work."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.tree import Trees
from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Points, Views
from cvicube.geometry.graphs import spanning_tree
from cvicube.geometry.points import nothing_to_cluster
from cvicube.jit import kernel
from cvicube.jit.arrays import integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_POINTS = 10_000
_USUAL = 15  # so many neighbours are found at once, whatever was asked for


class KnnGraph:
    """Neighbours, densities and spanning trees of one data set. Get one with `KnnGraph.of(points)`."""

    def __init__(self, points: Points) -> None:
        if points.n > MAX_POINTS:
            raise Undefined(f"graph algorithms take at most {MAX_POINTS:,} points, not {points.n:,}", Status.SKIPPED)
        if points.n < 2 or points.identical:
            raise nothing_to_cluster()
        self.points, self.n = points, points.n
        self.distances = points.padded_distances  # first, so that the search for neighbours uses them

    @classmethod
    def of(cls, points: Points) -> "KnnGraph":
        return points.shared("knn graph", lambda: cls(points))

    def nearest(self, count: int) -> tuple[Ints, Floats]:
        """Return each point's neighbours and their distances, nearest first. There are at most n - 1."""
        rows, lengths = self.points.neighbours(max(count, _USUAL))
        return rows[:, :count], lengths[:, :count]

    @cached
    def resolution(self) -> float:
        """The least length that counts, so that repeated points do not have an infinite density."""
        return 1e-3 * float(self.points.distances[0].mean())

    def radii(self, count: int) -> Floats:
        """Return each point's mean distance to its neighbours, which is small where the points are dense."""
        return self.points.shared(("radii", count), lambda: self.nearest(count)[1].mean(axis=1) + self.resolution)

    def spanning_tree(self, count: int = 0) -> tuple[Ints, Floats]:
        """Return the ends and lengths of edges, ordered as `Trees` needs. With `count`, it keeps to dense regions."""

        def grow() -> tuple[Ints, Floats]:
            floors = np.zeros(self.distances.shape[1])
            floors[: self.n] = self.radii(count) if count else 0.0
            parents, lengths = spanning_tree(self.distances, floors)
            children = _from_the_root(parents)
            return np.stack([parents[children], children]), lengths[children]

        return self.points.shared((spanning_tree, count), grow)

    def affinities(self, count: int) -> "csr_array":
        """Return symmetric weights that fall with distance on each point's own scale (Zelnik-Manor and Perona, 2004).

        Faint links along the spanning tree keep the graph in one piece.
        """
        from scipy.sparse import csr_array

        def weigh() -> csr_array:
            (rows, lengths), radii = self.nearest(count), self.radii(count)
            weights = np.exp(-np.square(lengths) / (radii[:, None] * radii[rows]))
            ends, gaps = self.spanning_tree()
            faint = 1e-3 / (1 + np.square(gaps) / radii[ends].prod(axis=0))
            pairs = np.r_[np.arange(self.n).repeat(rows.shape[1]), ends[0]], np.r_[rows.ravel(), ends[1]]
            directed = csr_array((np.r_[weights.ravel(), faint], pairs), shape=(self.n, self.n))
            return directed + directed.T

        return self.points.shared(("affinities", count), weigh)


def each_view(views: Views) -> list[Points]:
    """Return the views as points. The whole data set is itself, and so keeps what has been computed from it."""

    def split() -> list[Points]:
        if views.dropped is None and np.array_equal(views.rows, np.arange(views.points.n)[None]):
            return [views.points]
        return [views[v] for v in range(views.count)]

    return views.shared(each_view, split)


def cut_trees(views: Views, k: int, grow: Callable[..., tuple[Ints, Floats]], *settings: float) -> Fit:
    """Cut at k the tree that `grow(graph, *settings)` gives each view. It is grown once for all k."""

    def grow_all() -> Trees:
        grown = [grow(KnnGraph.of(points), *settings) for points in each_view(views)]
        return Trees(*map(np.stack, zip(*grown, strict=True)))

    return Fit(views.shared((grow, settings), grow_all).cut(k))


@kernel
def _from_the_root(parents: Ints) -> Ints:
    """Return every point but the root, point 0, each after its parent."""
    order, listed, end = integers(len(parents) - 1), integers(len(parents)), 0
    listed[0] = 1
    for start in range(len(parents)):
        point = start
        while not listed[point]:
            point, end = parents[point], end + 1
        point, place = start, end - 1
        while not listed[point]:
            order[place], listed[point] = point, 1
            point, place = parents[point], place - 1
    return order
