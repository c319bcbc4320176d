"""What the ranker knows of a clustering. Each feature is an internal index, so a study can record it."""

import math

import numpy as np

from cvicube.algorithms.communities import paris_tree
from cvicube.algorithms.network import Network
from cvicube.algorithms.spanning import valleys
from cvicube.analysis.ranker import evidence
from cvicube.analysis.ranker.panel import PANEL, panel_labels
from cvicube.analysis.ranker.spaces import SPACES, Space, space
from cvicube.core.arrays import Floats
from cvicube.geometry import Partition, Points
from cvicube.indices import Index

_NEIGHBOURS = 10
_GAUSSIAN_AXES = 5

_IN_A_SPACE = (
    *evidence.GRAPH,
    *(f"density_{name}" for name in evidence.TREE),
    *(f"paris_{name}" for name in evidence.TREE),
    *evidence.CENTRES,
    *evidence.GAUSSIANS,
    "variance_ratio",
    "round_likelihood",
    "beyond_one_gaussian",
)
_OF_A_SPACE = ("first_axis", "second_axis", "kept_variance", "effective_axes", "crowding", "unevenness", "kurtosis")

QUALITIES = (*(f"{name}@{where}" for where in SPACES for name in _IN_A_SPACE), "consensus", "close_consensus")
"""Features for which greater is better, and which are therefore also compared among the candidates."""
TRAITS = (
    "clusters",
    "balance",
    "smallest_size",
    "smallest_share",
    "largest_share",
    *(f"like_{name}" for name in PANEL),
)
"""Other features of a clustering."""
SETTING = ("points", "features", *(f"{name}@{where}" for where in SPACES for name in _OF_A_SPACE))
"""Features of the data, the same for every candidate."""
NAMES = (*QUALITIES, *TRAITS, *SETTING)


def feature(p: Partition, position: int) -> float:
    """One of the features from which the ranker of `advise` predicts agreement with the truth."""
    return p.shared(_describe)[position]


FEATURES = [Index(f"ranker:{name}", feature, {"position": position}) for position, name in enumerate(NAMES)]


def _describe(p: Partition) -> list[float]:
    spaces = [space(p.points, name) for name in SPACES]
    qualities = {where: _qualities(where, Partition(where.points, p.labels)) for where in dict.fromkeys(spaces)}
    panel = p.points.shared((_describe, p.k), lambda: np.stack([panel_labels(p.points, name, p.k) for name in PANEL]))
    likeness, shares = evidence.agreements(p.labels, p.k, panel), p.sizes / p.n
    consensus = [likeness.mean(), (likeness**8).mean()]
    balance, smallest = -(shares @ np.log(shares)) / math.log(p.k), p.sizes.min()
    sizes = [math.log(p.k), balance, math.log(smallest), math.log(smallest / p.n), shares.max()]
    setting = p.points.shared(_setting, lambda: _setting(p.points))
    return np.concatenate([*(qualities[where] for where in spaces), consensus, sizes, likeness, setting]).tolist()


def _qualities(where: Space, q: Partition) -> Floats:
    graph, density, communities, columns = q.points.shared(_prepare, lambda: _prepare(where))
    centroids, (n, d), k = q.centroids, q.points.X.shape, q.k
    within = min(q.within_ss / n + 1e-6, 1 - 1e-6)  # the total variance is 1
    variances = (centroids.squares + within) / (q.sizes + 1)
    scatter = [
        math.log((1 - within) / within * (n - k) / (k - 1) / n),
        q.sizes @ (np.log(q.sizes / n) / d - np.log(variances) / 2) / n,
        (1 - within) / where.shares[: k - 1].sum() * where.shares.sum(),
    ]
    return np.concatenate(
        [
            evidence.along_graph(q.labels, q.sizes, *graph),
            evidence.along_tree(q.labels, k, *density),
            evidence.along_tree(q.labels, k, *communities),
            evidence.between_centres(q.labels, q.sizes, np.array(q.to_centroids), np.array(q.centroid_distances)),
            evidence.as_gaussians(q.labels, q.sizes, columns, centroids.positions, centroids.residuals),
            scatter,
        ]
    )


def _prepare(where: Space) -> tuple:
    network = Network.of(where.points)
    graph = *map(np.array, network.nearest(_NEIGHBOURS)), network.radii(5), *network.spanning_tree()
    (dense_ends, masses), (linked_ends, heights) = valleys(network, 5), paris_tree(network, _NEIGHBOURS)
    density, communities = (dense_ends, np.log(masses + 0.1)), (linked_ends, np.log(heights))
    return graph, density, communities, where.whole.columns[0, :_GAUSSIAN_AXES].copy()


def _setting(points: Points) -> list[float]:
    values = [math.log(points.n), math.log(space(points, "given").varying.sum())]
    for name in SPACES:
        where = space(points, name)
        shares, network, first = where.shares, Network.of(where.points), where.points.X[:, 0]
        radii = np.log(network.radii(_NEIGHBOURS))
        effective = math.log(shares.sum() ** 2 / (shares @ shares))
        kurtosis = math.log(np.mean(first**4) / np.mean(first**2) ** 2)
        values += [shares[0], shares[1:2].sum(), shares.sum(), effective, radii.mean(), radii.std(), kurtosis]
    return values
