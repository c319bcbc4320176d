"""Leiden, PAM and NMF, and the memberships and spaces that algorithms hand on."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvicube.algorithms import algorithm
from cvicube.algorithms.leiden import communities, fuzzy_graph
from cvicube.geometry import Points, Splits
from point_sets import blobs, fit, same_partition, seeds
from r_values import R


def modularity(weights, labels, resolution):
    degrees = weights.sum(axis=1)
    return ((weights - resolution * np.outer(degrees, degrees) / degrees.sum()) * (labels == labels[:, None])).sum()


def cost(distances, labels):
    return sum(distances[np.ix_(labels == c, labels == c)].sum(axis=0).min() for c in set(labels))


@settings(max_examples=25)
@given(seeds, st.integers(2, 25), st.floats(0.05, 0.6), st.floats(0.2, 3))
def test_leiden_leaves_connected_communities_that_no_move_or_merge_improves(seed, n, density, resolution):
    rng = np.random.default_rng(seed)
    weights = np.triu(rng.random((n, n)) * (rng.random((n, n)) < density), 1)
    weights[0, 1] = 1
    weights += weights.T
    labels = communities(csr_array(weights), resolution, seed, iterations=12)
    assert connected_components(weights * (labels == labels[:, None]))[0] == labels.max() + 1
    moves = [np.where(np.arange(n) == i, c, labels) for i in range(n) for c in range(labels.max() + 2)]
    merges = [np.where(labels == a, b, labels) for a, b in combinations(set(labels), 2)]
    best = max(modularity(weights, other, resolution) for other in moves + merges)
    assert best <= modularity(weights, labels, resolution) + 1e-8


def test_leiden_finds_classes_and_splits_them_at_a_higher_resolution():
    X, truth = blobs(n=300, d=10)
    assert same_partition(fit("leiden", X, None, resolution=0.3).labels[0], truth)
    assert fit("leiden", X, None, resolution=4).labels.max() > 5
    assert same_partition(fit("leiden", cdist(X, X), None, 0, "precomputed", resolution=0.3).labels[0], truth)


def test_leiden_takes_the_given_graph_unless_neighbours_are_asked_for():
    X, truth = blobs(d=10)
    halves = np.arange(120) // 60
    whole = Splits(Points(X, graph=csr_array(halves == halves[:, None], dtype=np.float32)), 0).whole
    assert same_partition(algorithm("leiden").fit(whole).labels[0], halves)
    assert same_partition(algorithm("leiden", neighbours=20).fit(whole).labels[0], truth)


def test_the_fuzzy_graph_has_umaps_weights():
    from scipy.optimize import brentq

    X, _ = blobs(n=40)
    directed = np.zeros((40, 40))
    for row, distances in zip(directed, cdist(X, X), strict=True):
        near = distances.argsort()[1:15]
        beyond = distances[near] - distances[near[0]]
        row[near] = np.exp(-beyond / brentq(lambda s, b=beyond: np.exp(-b / s).sum() - np.log2(15), 1e-6, 1e3))
    expected = 1 - (1 - directed) * (1 - directed.T)
    np.testing.assert_allclose(fuzzy_graph(Points(X), 14).toarray(), expected, atol=1e-4)


@pytest.mark.parametrize(("metric", "name"), [("euclidean", "pam_euclidean"), ("cityblock", "pam_manhattan")])
def test_pam_starts_as_rs_pam_and_ends_no_worse(metric, name):
    distances = cdist(R["X"], R["X"], metric)
    first = [cost(distances, fit("pam", R["X"], k, 0, metric, starts=1).labels[0]) for k in range(2, 10)]
    best = [cost(distances, fit("pam", distances, k, 0, "precomputed").labels[0]) for k in range(2, 10)]
    assert first == pytest.approx(R[name])
    assert (best <= R[name] + 1e-9).all()


@settings(max_examples=10)
@given(seeds, st.integers(1, 4), st.sampled_from([4, 17, 140]))
def test_no_swap_improves_pam_from_random_medoids(seed, k, n):
    X = np.random.default_rng(seed).normal(size=(n, 2))
    labels, distances = fit("pam", X, k, seed, starts=1, init="random").labels[0], cdist(X, X)
    medoids = [np.where(labels == c, distances[labels == c].sum(axis=0), np.inf).argmin() for c in range(k)]
    if np.bincount(labels).min() > 2:  # a pair has two medoids
        for c in range(k):
            rest = distances[np.delete(medoids, c)].min(axis=0, initial=np.inf)
            assert np.minimum(distances, rest).sum(axis=1).min() >= cost(distances, labels) - 1e-9


def test_pam_fits_each_view_on_its_own_points():
    X, _ = blobs(spread=8)
    splits = Splits(Points(X), 0)
    for views in (splits.halves(2), *splits.without_each_feature()):
        found = algorithm("pam", starts=1).fit(views, 3).labels
        assert all(same_partition(found[v], fit("pam", views[v].X, 3, starts=1).labels[0]) for v in range(views.count))


@pytest.mark.parametrize("loss", ["frobenius", "kullback-leibler"])
def test_nmf_finds_groups_with_their_own_features(loss):
    truth = np.arange(60) % 3
    counts = np.random.default_rng(0).poisson(1 + 8 * (truth[:, None] == np.arange(30) % 3)).astype(float)
    found, centred = fit("nmf", counts, 3, loss=loss), fit("nmf", counts - counts.mean(axis=0), 3, loss=loss)
    assert same_partition(found.labels[0], truth) and found.note is None
    assert same_partition(centred.labels[0], truth) and "negative part" in centred.note


def softly(X, k):
    closeness = 1 / (1e-9 + cdist(X, X[k - 1 :: -1]))
    return closeness / closeness.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("use", ["fuzzy_cmeans", "em", "nmf", GaussianMixture(), softly])
def test_memberships_are_in_the_labels_order(use):
    for seed in range(3):
        found = fit(use, blobs(k=5, seed=seed)[0], 5, seed)
        assert np.array_equal(found.whole_memberships.argmax(axis=1), found.labels[0])
        np.testing.assert_allclose(found.whole_memberships.sum(axis=1), 1)


def test_a_pipeline_gives_its_clusterer_and_the_space_where_that_works():
    points = Points(blobs()[0], ids=np.arange(120) + 5, features=list("abc"))
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), ["a", "c"])), make_pipeline(KMeans(4)))
    clusterer, space = algorithm(pipeline, pipeline__kmeans__n_init=2).unwrapped(points)
    np.testing.assert_allclose(space.X, StandardScaler().fit_transform(points.X[:, [0, 2]]))
    assert space.ids.equals(points.ids) and "ColumnTransformer" in space.steps[-1]
    assert clusterer.function.wrapped.n_init == 2
    assert clusterer.fit(Splits(space, 0).whole).labels.max() == 3
    assert algorithm("ward").unwrapped(points)[1] is points
