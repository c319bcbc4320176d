"""What the ranker knows of a clustering. Each feature is an internal index, so a study can record it."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from cvicube.algorithms.communities import paris_tree, spectrum
from cvicube.algorithms.knn_graph import KnnGraph
from cvicube.algorithms.panel.members import EVERYWHERE
from cvicube.algorithms.panel.spaces import SPACES, Space, space, variable
from cvicube.algorithms.spanning import valleys
from cvicube.analysis.ranker import evidence, markers, recurrence
from cvicube.core.arrays import Floats, Ints
from cvicube.core.provenance import revised
from cvicube.geometry import Partition, Points
from cvicube.indices import Index

_NEIGHBOURS = 10
_GAUSSIAN_AXES = 5
_SHAPE_METHODS = ("average", "fine_spectral", "paris", "genie", "density_tree", "density_peaks")

QUALITIES = (
    *evidence.GRAPH,
    *(f"density_{name}" for name in evidence.TREE),
    *(f"paris_{name}" for name in evidence.TREE),
    *evidence.CENTRES,
    *evidence.GAUSSIANS,
    *("variance_ratio", "round_likelihood", "beyond_axes", "beyond_one_gaussian", "first_axis_explained"),
    *("eigengap", "axis_gap", "last_axis"),
    *(f"like_{method}" for method in EVERYWHERE),
    *("holds_finer", "refines_coarser"),
)
"""Of a clustering in one space. Greater is better, so these are also compared among the candidates."""
SHAPE = ("first_axis", "second_axis", "kept_variance", "effective_axes", "crowding", "unevenness", "kurtosis")
"""Of one space, the same for every candidate."""
OVERALL = (*markers.NAMES, *recurrence.NAMES)
"""Qualities that belong to no one space."""
TRAITS = (
    *("clusters", "balance", "effective_clusters", "smallest_size", "smallest_share", "largest_share"),
    *(f"like_{method}" for method in _SHAPE_METHODS),
    *("follows_level", "follows_spread", "points", "features", "other_metric"),
)
"""Of a clustering, or of the data, in no space."""
NAMES = (*(f"{name}@{where}" for where in SPACES for name in (*QUALITIES, *SHAPE)), *OVERALL, *TRAITS)


@revised(2)
def feature(p: Partition, position: int) -> float:
    """One of the features from which the ranker of `advise` predicts agreement with the truth."""
    return p.shared(_describe_one)[position]


FEATURES = [Index(f"ranker:{name}", feature, {"position": position}) for position, name in enumerate(NAMES)]


class Labelings(NamedTuple):
    """A stack of labelings of the same points, each with from 2 to n - 1 clusters."""

    labels: Ints
    ks: Ints
    sizes: Ints  # padded with zeros

    @classmethod
    def of(cls, labels: Ints) -> Self:
        ks = labels.max(axis=1) + 1
        return cls(labels, ks, np.stack([np.bincount(row, minlength=ks.max()) for row in labels]))

    def by_k(self, function: Callable[[Ints, int], Floats]) -> Floats:
        """Return a row for each labeling, from a function of those that have one number of clusters."""
        rows = [function(self.labels[self.ks == k], k) for k in np.unique(self.ks).tolist()]
        return np.concatenate(rows)[np.argsort(np.argsort(self.ks, kind="stable"))]


def describe(points: Points, labels: Ints) -> Floats:
    """Return the features of each row of `labels`, in the order of `NAMES`."""
    stack, spaces = Labelings.of(labels), [space(points, name) for name in SPACES]
    in_space = {where: _in_space(where, stack) for where in dict.fromkeys(spaces)}
    overall = [stack.by_k(partial(function, points)) for function in (markers.markers, recurrence.recurrence)]
    return np.column_stack([*(in_space[where] for where in spaces), *overall, *_traits(points, stack)])


def _describe_one(p: Partition) -> list[float]:
    return describe(p.points, p.labels[None])[0].tolist()


def _in_space(where: Space, stack: Labelings) -> Floats:
    X, (labels, ks, sizes) = where.points.X, stack
    edges, density, communities, shape = where.points.shared(_prepare, lambda: _prepare(where))
    centres, variances = evidence.moments(labels, sizes, X)
    leading = where.whole.columns[0, :_GAUSSIAN_AXES].copy()
    return np.column_stack(
        [
            evidence.along_graph(*stack, *edges),
            evidence.along_tree(labels, ks, *density),
            evidence.along_tree(labels, ks, *communities),
            evidence.between_centres(*stack, X, centres, variances),
            evidence.as_gaussians(*stack, leading, centres, X.var(axis=0) + 1e-18),
            *_scatter(where, stack, centres, variances),
            *_gaps(where, ks),
            stack.by_k(partial(recurrence.like, where, methods=EVERYWHERE)),
            stack.by_k(partial(recurrence.nesting, where)),
            np.broadcast_to(shape, (len(ks), len(shape))),
        ]
    )


def _prepare(where: Space) -> tuple:
    def highest_first(ends: Ints, heights: Floats) -> tuple[Ints, Floats]:
        order = np.argsort(-heights)
        return np.ascontiguousarray(ends[:, order]), heights[order]

    graph, shares, first = KnnGraph.of(where.points), where.shares, where.points.X[:, 0]
    edges = *map(np.array, graph.nearest(_NEIGHBOURS)), graph.radii(5), *graph.spanning_tree()
    (dense_ends, masses), (linked_ends, heights) = valleys(graph, 5), paris_tree(graph, _NEIGHBOURS)
    radii, effective = np.log(graph.radii(_NEIGHBOURS)), math.log(shares.sum() ** 2 / (shares @ shares))
    kurtosis = math.log(np.mean(first**4) / np.mean(first**2) ** 2)
    shape = [shares[0], shares[1:2].sum(), shares.sum(), effective, radii.mean(), radii.std(), kurtosis]
    return edges, highest_first(dense_ends, np.log(masses + 0.1)), highest_first(linked_ends, np.log(heights)), shape


def _scatter(where: Space, stack: Labelings, centres: Floats, variances: Floats) -> list[Floats]:
    (n, d), (_, ks, sizes), axes = where.points.X.shape, stack, where.shares / where.shares.sum()
    within = ((sizes * variances).sum(axis=1) / n + 1e-6).clip(max=1 - 1e-6)  # the total variance is 1
    shrunk = (sizes * variances + within[:, None]) / (sizes + 1)
    # The least distortion at which log k nats can code a Gaussian with these axes, by reverse water-filling.
    used = np.arange(1, d + 1)
    level = np.exp((np.log(axes).cumsum() - 2 * np.log(ks)[:, None]) / used).max(axis=1)
    return [
        np.log((1 - within) / within * (n - ks) / (ks - 1) / n),
        (sizes * (np.log(sizes.clip(1) / n) / d - np.log(shrunk) / 2)).sum(axis=1) / n,
        (1 - within) / axes.cumsum()[(ks - 2).clip(max=d - 1)],
        np.log(np.minimum(axes, level[:, None]).sum(axis=1) / within),
        (sizes * centres[:, :, 0] ** 2).sum(axis=1) / n / axes[0],
    ]


def _gaps(where: Space, ks: Ints) -> list[Floats]:
    """k clusters leave k small eigenvalues in the graph's Laplacian, and k - 1 long principal axes."""

    def at(values: Floats, positions: Ints) -> Floats:
        return values[positions.clip(max=len(values) - 1)]

    eigenvalues, axes = np.log(spectrum(KnnGraph.of(where.points), _NEIGHBOURS, 1)[0] + 2e-3), np.log(where.shares)
    return [at(eigenvalues, ks) - at(eigenvalues, ks - 1), at(axes, ks - 2) - at(axes, ks - 1), at(axes, ks - 2)]


def _traits(points: Points, stack: Labelings) -> list[Floats]:
    (labels, ks, sizes), n, given = stack, points.n, space(points, "given")
    entropy, smallest = -(sizes * np.log(sizes.clip(1) / n)).sum(axis=1) / n, np.where(sizes, sizes, n).min(axis=1)
    means = evidence.moments(labels, sizes, points.shared(_row_scales, lambda: _row_scales(points)))[0]
    return [
        *(np.log(ks), entropy / np.log(ks), entropy, np.log(smallest), np.log(smallest / n), sizes.max(axis=1) / n),
        stack.by_k(partial(recurrence.like, given, methods=_SHAPE_METHODS)),
        *(sizes[:, :, None] * means**2).sum(axis=1).T / n,
        *(np.full(len(ks), math.log(count)) for count in (n, len(given.columns))),
        np.full(len(ks), points.metric != "euclidean"),
    ]


def _row_scales(points: Points) -> Floats:
    """Return the standardised ranks of each row's mean and spread, which follow its depth or quality."""
    X = variable(points)[0]
    ranks = pd.DataFrame(np.c_[X.mean(axis=1), X.std(axis=1)]).rank().to_numpy() - (len(X) + 1) / 2
    return np.ascontiguousarray(ranks / (ranks.std(axis=0) + 1e-9))
