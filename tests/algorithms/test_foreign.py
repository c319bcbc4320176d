import numpy as np
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cvicube.algorithms import algorithm, expand
from point_sets import blobs, fit, same_partition

X, TRUTH = blobs(spread=30)


@pytest.mark.parametrize(
    "estimator",
    [
        KMeans,
        KMeans(),
        GaussianMixture(),
        AgglomerativeClustering(metric="precomputed", linkage="average"),
        make_pipeline(StandardScaler(), KMeans(n_init=5)),
        "sklearn.cluster:Birch",
    ],
)
def test_estimators_are_told_k(estimator):
    assert same_partition(fit(estimator, X, 3).labels[0], TRUTH)


def test_an_estimator_keeps_a_k_that_it_was_given():
    assert algorithm(KMeans(5)).k == 5
    assert algorithm(KMeans()).k is None
    assert algorithm(KMeans, n_clusters=8).k == 8
    assert not algorithm(AgglomerativeClustering(None, distance_threshold=1)).takes_k


def test_estimators_are_seeded():
    noise = np.random.default_rng(0).uniform(size=(100, 5))
    first, again, other = (fit(KMeans(n_init=1), noise, 9, seed).labels for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_noise_points_join_the_nearest_cluster():
    result = fit(DBSCAN(eps=1.5, min_samples=2), np.array([[-50.0], [0], [1], [10], [11], [60]]), None)
    assert result.labels.tolist() == [[0, 0, 0, 1, 1, 1]]
    assert "2 of the 6" in result.note


def test_a_function_cannot_change_the_points():
    def vandal(X, k, rng):
        X[:] = 0
        return rng.choice(list("abc"[:k]), len(X))

    copy = X.copy()
    assert fit(vandal, copy, 2).labels.max() == 1
    assert np.array_equal(copy, X)


def test_a_sweep_expands_into_algorithms():
    swept = expand("dbscan", sweep={"eps": [0.5, 2]})
    assert [(a.name, a.family, a.swept) for a in swept] == [
        ("dbscan[eps=0.5]", "dbscan", 0.5),
        ("dbscan[eps=2]", "dbscan", 2),
    ]
    assert [a.k for a in expand("ward", k=range(2, 5))] == [2, 3, 4]


@pytest.mark.parametrize(
    ("use", "params", "message"),
    [
        ("kmean", {}, "did you mean 'kmeans'"),
        ("kmeans", {"strats": 3}, "did you mean 'starts'"),
        ("kmeans", {"starts": 0}, "starts = 0"),
        ("kmeans", {"k": 2.5}, "k = 2.5"),
        ("single", {"metric": "euclidian"}, "euclidean"),
        ("dbscan", {"k": 3}, "takes no k"),
        ("dbscan", {"eps": -1}, "eps"),
        ("dbscan", {"epps": 1}, "did you mean 'eps'"),
        (42, {}, "not an algorithm"),
    ],
)
def test_mistakes_are_named(use, params, message):
    with pytest.raises(ValueError, match=message):
        algorithm(use, **params)
