"""Clusters as groups that few edges of the neighbour graph leave."""

import numpy as np

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.kmeans import Count, kmeans
from cvicube.algorithms.knn_graph import KnnGraph, cut_trees, each_view
from cvicube.core.arrays import Floats, Ints, Seeds
from cvicube.geometry import Points, Splits, Views
from cvicube.jit import kernel
from cvicube.jit.arrays import empty, integers

_VECTORS = 16  # are found at once, to serve every k up to that
_SPARSE_FROM = 200  # points; below it a dense solver is quicker


def graph_spectral(views: Views, k: int, seeds: Seeds, neighbours: Count = 10) -> Fit:
    """k-means on the leading eigenvectors of the neighbour graph, scaled to unit rows (Ng, Jordan and Weiss, 2002)."""
    labels = np.empty((views.count, views.n), np.int64)
    for v, points in enumerate(each_view(views)):
        vectors = spectrum(KnnGraph.of(points), neighbours, k)[1][:, :k]
        directions = Points(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
        labels[v] = kmeans(Splits(directions, 0).whole, k, seeds[v : v + 1], starts=2).labels[0]
    return Fit(labels)


def paris(views: Views, k: int, seeds: Seeds, neighbours: Count = 10) -> Fit:
    """Agglomerative clustering of the neighbour graph, by the links between two clusters over the product of their
    degrees (Bonald et al., 2018)."""
    return cut_trees(views, k, paris_tree, neighbours)


def paris_tree(graph: KnnGraph, neighbours: int) -> tuple[Ints, Floats]:
    """Return the merges. A height is the weight that chance would put between two clusters over what is there."""

    def merge() -> tuple[Ints, Floats]:
        weights = graph.affinities(neighbours).toarray()
        return _merge_linked(weights, weights.sum(axis=0))

    return graph.points.shared((paris_tree, neighbours), merge)


def spectrum(graph: KnnGraph, neighbours: int, at_least: int) -> tuple[Floats, Floats]:
    """Return the least eigenvalues of the graph's normalised Laplacian, ascending, and their eigenvectors."""
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import LinearOperator, eigsh, splu

    count = _VECTORS * -(-at_least // _VECTORS)

    def solve() -> tuple[Floats, Floats]:
        weights = graph.affinities(neighbours)
        scale = weights.sum(axis=1) ** -0.5
        laplacian = (1 + 1e-6) * eye_array(graph.n) - weights * scale * scale[:, None]
        if graph.n < max(_SPARSE_FROM, 3 * count):
            values, vectors = np.linalg.eigh(laplacian.toarray())
            return values[:count], vectors[:, :count]
        factors = splu(laplacian.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        start = np.random.default_rng(0).random(graph.n)
        inverses, vectors = eigsh(LinearOperator(laplacian.shape, factors.solve), count, v0=start, tol=1e-4)
        return 1 / inverses[::-1], vectors[:, ::-1]

    return graph.points.shared((spectrum, neighbours, count), solve)


@kernel
def _merge_linked(weights: Floats, degrees: Floats) -> tuple[Ints, Floats]:
    """The nearest-neighbour chain. A cluster keeps the row of one of its points, and `live` lists those rows."""
    n = len(weights)
    ends, heights, chain, live = integers(2, n - 1), empty(n - 1), integers(n), integers(n)
    whole, left, depth = 0.0, n, 1
    for a in range(n):
        live[a], whole = a, whole + degrees[a]
    while left > 1:
        a = chain[depth - 1]
        b = chain[depth - 2] if depth > 1 else a
        pull = weights[a, b] / (degrees[a] * degrees[b]) if depth > 1 else 0.0
        for other in live[:left]:
            if weights[a, other] and other != a and weights[a, other] / (degrees[a] * degrees[other]) > pull:
                b, pull = other, weights[a, other] / (degrees[a] * degrees[other])
        if depth == 1 or b != chain[depth - 2]:
            chain[depth], depth = b, depth + 1
            continue
        left, depth, place = left - 1, max(depth - 2, 1), 0
        ends[0, left - 1], ends[1, left - 1], heights[left - 1] = b, a, 1 / (pull * whole)
        for slot in range(left + 1):
            other = live[slot]
            place = slot if other == a else place
            if weights[a, other]:
                weights[b, other] += weights[a, other]
                weights[other, b] = weights[b, other]
        live[place], degrees[b] = live[left], degrees[a] + degrees[b]
    return ends, heights
