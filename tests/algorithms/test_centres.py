"""k-means, fuzzy c-means, the SOM and EM."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from cvicube.algorithms import ALGORITHMS, algorithm
from cvicube.core.seeds import seeds_for
from cvicube.geometry import Points, Splits, Views
from point_sets import blobs, fit, same_partition, seeds


def centroids(X, labels):
    return np.array([X[labels == c].mean(axis=0) for c in range(labels.max() + 1)])


def inertia(X, labels):
    return np.square(X - centroids(X, labels)[labels]).sum()


def splitmix(seed, nth):
    bits = (int(seed) + (nth + 1) * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return ((bits ^ bits >> 31) >> 11) / 2**53


def shuffled(n, name, k, seed):
    """The order in which a kernel draws the points of a whole data set."""
    (start,), order = seeds_for(1, Splits(Points(np.eye(n)), seed).whole.seed, name, k), list(range(n))
    for i in range(n):
        j = i + int(splitmix(start, i) * (n - i))
        order[i], order[j] = order[j], order[i]
    return order


@given(n=st.sampled_from([40, 64, 97, 600]), d=st.integers(1, 9), k=st.integers(1, 4), seed=seeds)
def test_kmeans_follows_scikit_learn_from_the_same_start(n, d, k, seed):
    X, _ = blobs(n, d, spread=1, seed=seed)
    expected = KMeans(k, init=X[shuffled(n, "km", k, seed)[:k]], n_init=1).fit_predict(X)
    assert same_partition(fit("km", X, k, seed).labels[0], expected)


@pytest.mark.parametrize(("n", "d", "k"), [(300, 2, 12), (3000, 10, 8), (50, 400, 3)])
def test_kmeans_is_as_tight_as_scikit_learns(n, d, k):
    X, _ = blobs(n, d, k, seed=n)
    assert inertia(X, fit("kmeans", X, k).labels[0]) <= 1.02 * KMeans(k, n_init=10, random_state=0).fit(X).inertia_


@pytest.mark.parametrize("b", [1.5, 2.0, 3.0])
def test_fuzzy_cmeans_ends_at_a_fixed_point_of_its_equations(b):
    X, truth = blobs(spread=30)
    result = fit("fuzzy_cmeans", X, 3, b=b, tolerance=1e-11)
    weights = result.memberships[0] ** b
    closeness = cdist(weights @ X / weights.sum(axis=1, keepdims=True), X) ** (-2 / (b - 1))
    np.testing.assert_allclose(result.memberships[0], closeness / closeness.sum(axis=0), atol=1e-9)
    assert same_partition(result.labels[0], truth)
    assert result.note is None


def test_fuzzy_cmeans_at_its_limits():
    X, truth = blobs(spread=30)
    nearly_hard = fit("fuzzy_cmeans", X, 3, b=1.0001)
    assert np.isfinite(nearly_hard.memberships).all()
    assert same_partition(nearly_hard.labels[0], truth)
    assert "collapsed" in fit("fuzzy_cmeans", blobs(100, 500, spread=0.1)[0], 3).note
    with pytest.raises(ValueError, match=r"b = 1: .* greater than 1"):
        algorithm("fuzzy_cmeans", b=1)


@pytest.mark.parametrize("neighbourhood", ["bubble", "gaussian"])
@pytest.mark.parametrize(("k", "d"), [(2, 3), (5, 3), (4, 37)])
def test_som_is_the_literal_online_rule(neighbourhood, k, d):
    X, steps = blobs(70, d, spread=1)[0], 500
    sequence = X[shuffled(len(X), "som", k, 0)]
    nodes = sequence[::-1][:k].copy()
    for step in range(steps):
        x, left = sequence[step % len(X)], 1 - step / steps
        away, radius = abs(np.arange(k) - cdist([x], nodes).argmin()), k / 2 * left
        pull = away < radius if neighbourhood == "bubble" else np.exp(-(away**2) / (2 * radius**2))
        nodes += (0.01 + 0.89 * left) * pull[:, None] * (x - nodes)
    labels = fit("som", X, k, neighbourhood=neighbourhood, steps=steps).labels[0]
    assert same_partition(labels, cdist(X, nodes).argmin(axis=1))


@pytest.mark.parametrize(("ours", "theirs"), [("spherical", "spherical"), ("diagonal", "diag"), ("full", "full")])
@pytest.mark.parametrize("seed", range(3))
def test_em_ends_where_scikit_learn_does(ours, theirs, seed):
    X, _ = blobs(400, 4, spread=3, seed=seed)
    result = fit("em", X, 3, covariance=ours, tolerance=1e-10)
    start = fit("kmeans", X, 3).labels[0]
    covariances = np.array([np.cov(X[start == c].T, bias=True) for c in range(3)])
    variances = covariances.diagonal(axis1=1, axis2=2)
    precisions = {"spherical": 1 / variances.mean(axis=1), "diag": 1 / variances, "full": np.linalg.inv(covariances)}
    expected = GaussianMixture(3, covariance_type=theirs, tol=1e-10, max_iter=5000, precisions_init=precisions[theirs])
    expected.set_params(means_init=centroids(X, start), weights_init=np.bincount(start) / len(X))
    assert same_partition(result.labels[0], expected.fit_predict(X))
    assert -2 * result.log_likelihood[0] + 2 * result.free_parameters == pytest.approx(expected.aic(X), rel=1e-7)


def test_pooled_em_ends_at_a_fixed_point_of_its_equations():
    X, _ = blobs(200, 3, spread=2)
    result = fit("em", X, 3, covariance="pooled", tolerance=1e-13)
    shares = result.memberships[0]
    means = shares @ X / shares.sum(axis=1, keepdims=True)
    variance = (shares * cdist(means, X, "sqeuclidean")).sum() / X.size
    logs = [np.log(s.mean()) + multivariate_normal(m, variance).logpdf(X) for s, m in zip(shares, means, strict=True)]
    np.testing.assert_allclose(shares, np.exp(logs - logsumexp(logs, axis=0)), atol=1e-4)
    assert result.log_likelihood[0] == pytest.approx(logsumexp(logs, axis=0).sum())


EUCLIDEAN = ["kmeans", "fuzzy_cmeans", "som", "em", "em[pooled]", "single", "complete", "average", "ward"]


@pytest.mark.parametrize("name", EUCLIDEAN)
def test_origin_and_units_change_nothing(name):
    X, _ = blobs(spread=30)
    assert np.array_equal(fit(name, X + 1e9, 3).labels, fit(name, X, 3).labels)
    assert np.array_equal(fit(name, X * 1e-9, 3).labels, fit(name, X, 3).labels)


@pytest.mark.parametrize("name", EUCLIDEAN)
def test_duplicates_are_not_split_to_reach_k(name):
    assert fit(name, np.array([[0.0], [0], [0], [9], [9], [9]]), 4).labels.tolist() == [[0, 0, 0, 1, 1, 1]]


@pytest.mark.parametrize("name", ["km", "fcm", "so[eu,b]", "em[diag]"])
def test_a_view_does_not_depend_on_the_others_in_its_stack(name):
    halves = Splits(Points(blobs(spread=1)[0]), 0).halves(10)
    first = Views(halves.points, halves.rows[:3], halves.seed)
    assert np.array_equal(ALGORITHMS[name].fit(halves, 3).labels[:3], ALGORITHMS[name].fit(first, 3).labels)


def test_more_clusters_than_points_names_both():
    with pytest.raises(ValueError, match=r"k = 5 .* n = 4"):
        fit("kmeans", np.array([[0.0], [1], [10], [11]]), 5)


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("kind", ["continuous", "binary", "repeated"])
def test_kmeans_from_distances_gives_the_labels_of_kmeans_from_coordinates(kind, init, monkeypatch):
    X, _ = blobs(n=70, d=80, spread=0.3)
    X = {"continuous": X + 1e6, "binary": 1.0 * (X > 1), "repeated": X[np.arange(70) % 6]}[kind]
    halves, kmeans = Splits(Points(X), 0).halves(3), algorithm("kmeans", init=init)
    found = [kmeans.fit(halves, k).labels for k in (1, 2, 5, 8)]
    assert "columns" not in vars(halves)
    monkeypatch.setattr("cvicube.algorithms.kmeans.is_wide", lambda *_: False)
    assert np.array_equal(found, [kmeans.fit(halves, k).labels for k in (1, 2, 5, 8)])
