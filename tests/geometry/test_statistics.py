import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples
from sklearn.metrics.cluster import contingency_matrix

from cvicube.geometry import Agreement, Partition, Points, encode
from point_sets import blobs, seeds


@given(seed=seeds, classes=st.integers(1, 12), clusters=st.integers(1, 12))
def test_the_error_is_that_of_the_optimal_matching(seed, classes, clusters):
    rng = np.random.default_rng(seed)
    truth, labels = encode(rng.integers(classes, size=80)), encode(rng.integers(clusters, size=80))
    table = contingency_matrix(truth, labels)
    assert Agreement(truth, labels).error == (80 - table[linear_sum_assignment(table, maximize=True)].sum()) / 80


@pytest.mark.parametrize(("n", "d"), [(2, 1), (37, 3), (403, 50), (1100, 6)])
def test_distances_are_scipys(n, d):
    X, _ = blobs(n, d)
    distances = Points(X + 1e6).distances
    np.testing.assert_allclose(distances, cdist(X + 1e6, X + 1e6), rtol=1e-13)
    assert np.array_equal(distances, distances.T)


@pytest.mark.parametrize("n", [30, 1203])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "seuclidean", "precomputed"])
def test_the_pass_over_pairs_from_a_matrix_and_from_strips(n, metric):
    X, labels = blobs(n, 4, 5, spread=1)
    labels[0] = 5
    if metric == "seuclidean":
        D = cdist(X / X.std(axis=0, ddof=1), X / X.std(axis=0, ddof=1))
    else:
        D = cdist(X, X, metric.replace("precomputed", "chebyshev"))
    p = Partition(Points(D if metric == "precomputed" else X, metric), labels)
    literal = {
        "sums": np.sum,
        "mins": np.min,
        "maxes": np.max,
        "farthest_nearest": lambda block: block.min(axis=1).max(),
        "nearest_farthest": lambda block: block.max(axis=1).min(),
    }
    for name, reduce in literal.items():
        expected = [[reduce(D[np.ix_(a, b)]) for b in p.members] for a in p.members]
        np.testing.assert_allclose(getattr(p.pairs, name), expected, rtol=1e-11)
    np.testing.assert_allclose(p.pairs.squares, np.square(D).sum(axis=1))
    np.testing.assert_allclose(p.pairs.other_min, np.where(labels == labels[:, None], np.inf, D).min(axis=1))
    np.testing.assert_allclose(p.silhouette_widths, silhouette_samples(D, labels, metric="precomputed"), atol=1e-12)


def test_labels_are_numbered_by_first_appearance():
    assert encode(["b", 7, "b", (1, 2)]).tolist() == [0, 1, 0, 2]
    with pytest.raises(ValueError, match="row 2 has no label"):
        encode([0, None, 1])


def test_distances_to_many_centroids_come_in_strips():
    X, labels = blobs(5000, 2, 500)
    p = Partition(Points(X), labels)
    expected = cdist([X[rows].mean(axis=0) for rows in p.members], X)
    strips = [strip for _, strip in p.strips_to_centroids()]
    assert len(strips) > 1
    np.testing.assert_allclose(np.hstack(strips), expected, atol=1e-12)
    np.testing.assert_allclose(p.sums_to_centroids, [expected[:, rows].sum(axis=1) for rows in p.members])
