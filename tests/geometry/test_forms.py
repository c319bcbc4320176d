from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy.sparse import coo_array, csr_array, random_array
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import rankdata
from sklearn.metrics import silhouette_samples

from cvicube.algorithms.foreign import attach
from cvicube.core.status import Undefined
from cvicube.geometry import Partition, Points
from cvicube.indices import INDICES, index, measure
from point_sets import blobs, seeds

DATA = Path(__file__).parents[1] / "data"
METRICS = ["euclidean", "sqeuclidean", "cityblock", "braycurtis", "jaccard", "seuclidean", "mahalanobis", "canberra"]
METRICS += ["cosine", "abs_cosine", "correlation", "abs_correlation", "spearman"]


def scipys(X, metric):
    if metric.startswith("abs_"):
        return 1 - np.abs(1 - scipys(X, metric[4:]))
    return squareform(pdist(rankdata(X, axis=1), "correlation") if metric == "spearman" else pdist(X, metric))


def counts(seed, n=70, d=45, signed=False):
    """Mostly zeros, with ties, two equal rows and no empty one."""
    rng = np.random.default_rng(seed)
    X = rng.poisson(2, (n, d)) * (rng.random((n, d)) < 0.15) * (rng.choice([-1, 1], (n, d)) if signed else 1.0)
    X[np.arange(n), np.arange(n) % d] = 9
    X[-1] = X[-2]
    return X, np.arange(n) % 3


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("form", [np.asarray, csr_array])
@settings(max_examples=4)
@given(seed=seeds)
def test_every_form_gives_scipys_distances(metric, form, seed):
    X, labels = counts(seed, signed=seed % 2)
    points, expected, rows = Points(form(X), metric), scipys(X, metric), np.array([5, 1, 69, 68])
    close = {"rtol": 1e-9, "atol": 1e-13}
    np.testing.assert_allclose(points.between(np.arange(70), rows), expected[:, rows], **close)
    np.testing.assert_allclose(points.subset(rows).distances, expected[np.ix_(rows, rows)], **close)
    np.testing.assert_allclose(points.subset(rows).distances_from(X[:3]), expected[:3, rows], rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(points.distances, expected, **close)
    assert np.array_equal(points.distances, points.distances.T)
    assert points.distances[68, 69] == 0 == points.distances.trace()
    p, widths = Partition(points, labels), silhouette_samples(expected, labels, metric="precomputed")
    np.testing.assert_allclose(p.silhouette_widths, widths, atol=1e-10)
    means = np.array([expected[:, labels == c].mean(axis=1) + 1e9 * (labels == c) for c in range(3)])
    np.testing.assert_allclose(means[p.nearest_cluster, np.arange(70)], means.min(axis=0))


@pytest.mark.parametrize("metric", ["euclidean", "braycurtis", "correlation"])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_large_inputs_take_the_threads_and_strips(metric, form, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    X, labels = counts(0, 1100)
    expected = scipys(X, metric)
    np.testing.assert_allclose(Points(form(X), metric).distances, expected, atol=1e-12)
    monkeypatch.setattr(Points, "prefers_matrix", False)
    p = Partition(Points(form(X), metric), labels)
    sums = [[expected[np.ix_(a, b)].sum() for a in p.members] for b in p.members]
    np.testing.assert_allclose(p.pairs.sums, sums)
    np.testing.assert_allclose(p.points.neighbours(4).distances, np.sort(expected)[:, 1:5], atol=1e-12)


def test_of_equally_near_neighbours_the_earlier_comes_first():
    X = np.random.default_rng(0).integers(0, 3, (90, 2))
    expected = np.argsort(cdist(X, X) + np.diag(np.full(90, np.inf)), kind="stable")
    points = Points(X)
    for count in (3, 40, 7, 200):
        assert np.array_equal(points.neighbours(count).rows, expected[:, : min(count, 89)])


def test_empty_samples_are_equal_under_bray_curtis():
    assert Points([[0, 0], [0, 0], [1, 2]], "braycurtis").distances.tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
@pytest.mark.parametrize("noise", [1, 2])
def test_noise_joins_clusters_under_the_wholes_fit(metric, noise):
    X, labels = blobs(60, 3, spread=1)
    X, unplaced = X * [1, 100, 0.01], np.arange(60) < noise
    expected = attach(Points(scipys(X, metric), "precomputed"), labels.copy(), unplaced)
    assert np.array_equal(attach(Points(X, metric), labels.copy(), unplaced), expected)


def daisys_table():
    stages = pd.CategoricalDtype(["0", "I", "II", "III", "IV"], ordered=True)
    return pd.read_csv(DATA / "daisy_table.csv", dtype={"stage": stages})


@pytest.mark.parametrize("retyped", [lambda table: table, pd.DataFrame.convert_dtypes])
def test_gowers_distance_is_daisys(retyped):
    points, expected = Points(retyped(daisys_table()), "gower"), squareform(np.loadtxt(DATA / "daisy_distances.txt"))
    np.testing.assert_allclose(points.distances, expected, atol=1e-12)
    rows = np.array([3, 0, 7])
    part = points.subset(rows).replace(notes=["a note"])
    np.testing.assert_allclose(part.distances, expected[np.ix_(rows, rows)], atol=1e-12)


def test_rows_that_share_no_feature_have_no_gower_distance():
    with pytest.raises(Undefined, match="rows 2 and 3 have no feature"):
        _ = Points(pd.DataFrame({"a": [1, None, 2], "b": ["x", "y", None]}), "gower").distances


def test_subsets_keep_ids_notes_and_the_graph():
    graph = csr_array(np.arange(16.0).reshape(4, 4))
    part = Points(np.eye(4), ids=list("abcd"), features=list("wxyz"), notes=["a note"], graph=graph).subset([3, 1])
    assert (list(part.ids), list(part.features), part.notes) == (["d", "b"], list("wxyz"), ("a note",))
    assert part.graph.toarray().tolist() == [[15, 13], [7, 5]]


@pytest.mark.parametrize("offset", [0, 1e9])
def test_sparse_points_score_as_dense_ones_and_stay_sparse(offset):
    X, labels = counts(1, 90, 120)
    X[:, 0] += offset
    indices = [one for one in INDICES.values() if one.kind == "internal"] + [index("bic", covariance="spherical")]
    points = Points(coo_array(X))
    found, expected = (measure(indices, Partition(one, labels)) for one in (points, Points(X)))
    assert all(isinstance(problem, Undefined) for problem in found.problems.values())
    np.testing.assert_allclose(found.values, expected.values, rtol=1e-6 if offset else 1e-10)
    assert "X" not in vars(points)


def test_sparse_duplicates_have_no_spread():
    X = random_array((3, 50), density=0.2, rng=0, format="csr")
    labels = np.arange(21) % 3
    assert Partition(Points(X[labels]), labels).within_ss == 0
    assert Points(X[[1, 1]]).identical
    assert not Points(X).identical


@pytest.mark.parametrize("n", [40, 700, 2100])
def test_classical_scaling_recovers_euclidean_distances(n):
    X = blobs(n, 6)[0] * 1e100
    embedded = Points(squareform(pdist(X)), "precomputed").embedded()
    assert embedded.d == 6
    np.testing.assert_allclose(pdist(embedded.X[::7]), pdist(X[::7]), rtol=1e-8)


def test_classical_scaling_finds_the_leading_axes_of_other_metrics():
    X = blobs(600, 30, 5)[0]
    centring = np.eye(600) - 1 / 600
    expected = np.linalg.eigvalsh(-centring @ scipys(X, "cityblock") ** 2 @ centring / 2)[::-1]
    np.testing.assert_allclose(np.square(Points(X, "cityblock").embedded(20).X).sum(axis=0)[:4], expected[:4])
    np.testing.assert_allclose(pdist(Points(X, "cosine").embedded().X) ** 2, pdist(X, "cosine"))
