"""The algorithms, features and learning behind `advise`, each against a plain reckoning of the same thing."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist
from scipy.special import log_softmax, softmax
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from cvicube.algorithms import Algorithm
from cvicube.algorithms.communities import graph_spectral, paris, paris_tree
from cvicube.algorithms.network import Network
from cvicube.algorithms.spanning import density_peaks, density_tree, genie
from cvicube.analysis.ranker import FEATURES, evidence, perceptron
from cvicube.analysis.ranker.spaces import SPACES, space
from cvicube.geometry import Partition, Points, Splits, encode
from cvicube.indices import measure
from cvicube.models.families import FAMILIES, FORMLESS, STRUCTURED, UNSEEN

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
    network = Network.of(Points(np.random.default_rng(seed).normal(size=(20, 2))))
    weights, clusters, heights = network.affinities(4).toarray(), [[i] for i in range(20)], []

    def pull(pair):
        return weights[np.ix_(*pair)].sum() * weights.sum() / weights[pair[0]].sum() / weights[pair[1]].sum()

    while len(clusters) > 1:
        a, b = max(itertools.combinations(clusters, 2), key=pull)
        heights.append(1 / pull((a, b)))
        clusters = [c for c in clusters if c not in (a, b)] + [a + b]
    assert np.sort(paris_tree(network, 4)[1]) == pytest.approx(heights)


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


@seeded
@given(seeds, st.integers(2, 6))
def test_agreements_are_adjusted_rand_indices(seed, k):
    labels, *others = np.random.default_rng(seed).integers(0, k, (4, 60))
    expected = [adjusted_rand_score(labels, other) for other in others]
    assert evidence.agreements(labels, k, np.array(others)) == pytest.approx(expected)


def test_the_given_space_keeps_distances_up_to_one_factor():
    X = np.random.default_rng(0).normal(size=(60, 5)) @ np.random.default_rng(1).normal(size=(5, 300))
    ratios = pdist(space(Points(X), "given").points.X) / pdist(X)
    assert ratios == pytest.approx(ratios[0])


@pytest.mark.parametrize("name", SPACES)
def test_a_space_places_its_own_rows_where_they_are(name):
    X = np.random.default_rng(0).lognormal(size=(50, 80))
    where = space(Points(X), name)
    assert where.project(X[:7]) == pytest.approx(where.points.X[:7])


def test_features_ignore_units_and_the_order_of_columns():
    rng = np.random.default_rng(0)
    labels = np.arange(90) // 30
    X = np.exp(rng.normal(size=(90, 6)) + 2 * rng.normal(size=(3, 6))[labels])
    plain, changed = (measure(FEATURES, Partition(Points(Z), labels)).values for Z in (X, 1e-9 * X[:, ::-1]))
    assert changed == pytest.approx(plain, abs=1e-6)


@pytest.mark.parametrize("name", FAMILIES)
def test_families_draw_what_they_say(name):
    for seed, sigma2 in itertools.product(range(3), [0.25, 1.0, 4.0]):
        X, classes = FAMILIES[name].draw(sigma2, np.random.default_rng(seed))
        assert len(X) >= 20
        assert (classes.max() == 0) == (name in FORMLESS)
    assert np.array_equal(X, FAMILIES[name].draw(sigma2, np.random.default_rng(seed))[0])
    assert sum(name in group for group in (STRUCTURED, FORMLESS, UNSEEN)) == 1


def test_the_score_learns_along_the_slope_of_its_loss():
    rng = np.random.default_rng(0)
    output, ari, stands_for = rng.normal(size=(1, 6, 3)), rng.random((1, 6)), rng.random((1, 6))
    worthy = softmax(ari / perceptron._TEMPERATURE + stands_for)

    def loss(score):
        return -np.sum(worthy * log_softmax(score + stands_for) + perceptron._GREED * softmax(score + stands_for) * ari)

    slopes = [(loss(output[..., 0] + step) - loss(output[..., 0] - step)) / 2e-5 for step in 1e-5 * np.eye(6)]
    found = perceptron._loss_slope(output, ari, stands_for, np.array([[False]]))
    assert found[0, :, 0] == pytest.approx(slopes, abs=1e-5)


def test_a_network_learns_a_rule_that_no_one_input_gives():
    rng = np.random.default_rng(0)
    inputs = rng.integers(-48, 48, (500, 30, 4), np.int8)
    ari = np.exp(-np.abs(inputs[..., 0] - inputs[..., 1]) / 30, dtype=np.float32)
    layers = perceptron.learn([perceptron.Example(*one, False) for one in zip(inputs[:400], ari, strict=False)], rng)
    picks = perceptron.outputs(layers, inputs[400:])[..., 0].argmax(axis=1)
    assert ari[np.arange(400, 500), picks].mean() > 0.85 > 0.5 > ari.mean()
