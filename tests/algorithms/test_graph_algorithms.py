"""The algorithms on graphs and densities, each against a plain reckoning of the same thing."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from cvicube.algorithms import Algorithm
from cvicube.algorithms.communities import graph_spectral, paris, paris_tree
from cvicube.algorithms.knn_graph import KnnGraph
from cvicube.algorithms.spanning import density_peaks, density_tree, genie
from cvicube.geometry import Points, Splits, encode

seeded = settings(max_examples=15)
seeds = st.integers(0, 2**32 - 1)


def fit(function, X, k, **params):
    return Algorithm("test", function, params).fit(Splits(Points(X), 0).whole, k).labels[0]


def literal_genie(X, k, threshold):
    tree = minimum_spanning_tree(cdist(X, X)).tocoo()
    edges, labels = sorted(zip(tree.data, tree.row, tree.col, strict=True)), np.arange(len(X))
    while len(set(labels)) > k:
        size = np.bincount(labels)
        sizes = size[size > 0]
        gini = np.abs(sizes[:, None] - sizes).sum() / 2 / ((len(sizes) - 1) * len(X))
        edge = next(e for e in edges if gini <= threshold or size[labels[list(e[1:])]].min() == sizes.min())
        edges.remove(edge)
        labels[labels == labels[edge[2]]] = labels[edge[1]]
    return encode(labels)


@seeded
@given(seeds, st.integers(2, 8), st.sampled_from([0.11, 0.31, 0.61]))
def test_genie_follows_its_definition(seed, k, gini):
    X = np.random.default_rng(seed).standard_t(3, (50, 2))
    assert np.array_equal(fit(genie, X, k, gini=gini), literal_genie(X, k, gini))


def test_genie_without_its_constraint_is_single_linkage():
    X = np.random.default_rng(0).normal(size=(80, 3))
    assert np.array_equal(fit(genie, X, 5, gini=1.0), encode(fcluster(linkage(X), 5, "maxclust")))


@seeded
@given(seeds)
def test_paris_merges_as_a_greedy_search_does(seed):
    graph = KnnGraph.of(Points(np.random.default_rng(seed).normal(size=(20, 2))))
    weights, clusters, heights = graph.affinities(4).toarray(), [[i] for i in range(20)], []

    def pull(pair):
        return weights[np.ix_(*pair)].sum() * weights.sum() / weights[pair[0]].sum() / weights[pair[1]].sum()

    while len(clusters) > 1:
        a, b = max(itertools.combinations(clusters, 2), key=pull)
        heights.append(1 / pull((a, b)))
        clusters = [c for c in clusters if c not in (a, b)] + [a + b]
    assert np.sort(paris_tree(graph, 4)[1]) == pytest.approx(heights)


@pytest.mark.parametrize("function", [genie, density_tree, graph_spectral, paris])
@pytest.mark.parametrize("make", [make_moons, lambda **how: make_circles(factor=0.4, **how)])
def test_graph_algorithms_follow_shapes(function, make):
    X, truth = make(n_samples=400, noise=0.04, random_state=0)
    assert adjusted_rand_score(truth, fit(function, X, 2)) == 1


@pytest.mark.parametrize("function", [density_tree, density_peaks])
def test_density_algorithms_spend_no_cluster_on_an_outlier(function):
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(0, 1, (100, 2)), rng.normal(7, 1, (100, 2)), [[40, -40]]]
    assert adjusted_rand_score(np.arange(200) // 100, fit(function, X, 2)[:200]) == 1


@pytest.mark.parametrize("function", [genie, density_tree, density_peaks, graph_spectral, paris])
def test_graph_algorithms_fit_stacks_of_views_with_many_ties(function):
    halves = Splits(Points(np.random.default_rng(0).integers(0, 5, (120, 2)) / 1), 0).halves(2)
    labels = Algorithm("test", function).fit(halves, 3).labels
    assert labels.shape == (4, 60)
    assert all(np.array_equal(row, encode(row)) and 1 <= row.max() < 3 for row in labels)
