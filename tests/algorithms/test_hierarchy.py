import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from cvicube.algorithms import algorithm
from cvicube.algorithms.centroid_chain import grow_ward
from cvicube.algorithms.tree import Trees
from cvicube.core.status import Undefined
from cvicube.geometry import Points, Splits
from point_sets import blobs, fit, same_partition, seeds

LINKAGES = ["single", "complete", "average", "ward"]


def condensed(X, metric):
    return 1 - abs(1 - pdist(X, metric[4:])) if metric.startswith("abs_") else pdist(X, metric)


@pytest.mark.parametrize("linkage", LINKAGES)
@given(n=st.integers(2, 90), d=st.sampled_from([1, 2, 7, 40]), seed=seeds)
def test_the_tree_is_scipys(linkage, n, d, seed):
    X, _ = blobs(n, d, seed=seed)
    expected, k = hierarchy.linkage(X, linkage), min(n, 1 + seed % 7)
    result = fit(linkage, X, k)
    np.testing.assert_allclose(result.trees.linkage(), expected, rtol=1e-9)
    assert same_partition(result.labels[0], hierarchy.cut_tree(expected, k)[:, 0])


@pytest.mark.parametrize("linkage", LINKAGES[:3])
@pytest.mark.parametrize("metric", ["euclidean", "abs_cosine", "abs_correlation", "cityblock"])
@pytest.mark.parametrize("d", [5, 35])
def test_every_view_is_clustered_as_if_alone(linkage, metric, d):
    splits = Splits(Points(blobs(51, d)[0]), 3)
    for views in (splits.whole, splits.halves(3), *splits.without_each_feature()):
        for v, labels in enumerate(algorithm(linkage, metric=metric).fit(views, 4).labels):
            tree = hierarchy.linkage(condensed(views[v].X, metric), linkage)
            assert same_partition(labels, hierarchy.fcluster(tree, 4, "maxclust"))


@pytest.mark.parametrize("linkage", LINKAGES)
@given(seed=seeds, n=st.integers(8, 80))
def test_ties_give_a_valid_tree_and_keep_duplicates_together(linkage, seed, n):
    X = np.vstack([np.random.default_rng(seed).integers(0, 4, (n, 2)), [[0, 0], [3, 3]]]) / 10
    result = fit(linkage, X, 5)
    assert hierarchy.is_valid_linkage(result.trees.linkage())
    distinct = len(np.unique(X, axis=0))
    assert result.labels.max() + 1 == min(5, distinct)
    assert len(np.unique(np.column_stack([X, result.labels[0]]), axis=0)) == distinct


def from_centroids(X):
    return Trees(*grow_ward(Splits(Points(X), 0).whole.columns, len(X)))


@given(n=st.integers(2, 90), d=st.sampled_from([1, 2, 7]), seed=seeds)
def test_wards_tree_from_centroids_is_scipys_wherever_the_origin_is(n, d, seed):
    X = blobs(n, d, seed=seed)[0] + 1e9
    np.testing.assert_allclose(from_centroids(X).linkage(), hierarchy.linkage(X, "ward"), rtol=1e-9)


@given(seed=seeds, n=st.integers(8, 120))
def test_wards_tree_from_centroids_is_valid_with_ties(seed, n):
    X = np.vstack([np.random.default_rng(seed).integers(0, 5, (n, 2)), [[0, 0], [4, 4]]]) / 10
    tree = from_centroids(X).linkage()
    assert hierarchy.is_valid_linkage(tree) and (tree[:, 2] > 0).sum() == len(np.unique(X, axis=0)) - 1
    assert (tree[:, 2] ** 2).sum() / 2 == pytest.approx(len(X) * X.var(axis=0).sum())


def test_wards_linkage_of_many_points_clusters_each_view_as_scipy_does():
    halves = Splits(Points(blobs(4_100, 3)[0]), 0).halves(1)
    for v, labels in enumerate(algorithm("ward").fit(halves, 9).labels):
        assert same_partition(labels, hierarchy.fcluster(hierarchy.linkage(halves[v].X, "ward"), 9, "maxclust"))


def test_precomputed_distances_give_the_same_labels():
    X, _ = blobs()
    given_matrix = fit("average", squareform(pdist(X)), 5, points_metric="precomputed")
    assert np.array_equal(given_matrix.labels, fit("average", X, 5).labels)


@pytest.mark.parametrize(("metric", "d"), [("abs_cosine", 1), ("abs_correlation", 2), ("abs_correlation", 1)])
def test_rounding_noise_is_not_clustered(metric, d):
    with pytest.raises(Undefined):
        fit("complete", blobs(40, d)[0], 2, metric=metric)


def test_points_on_one_line_have_no_cosine_clusters():
    with pytest.raises(Undefined, match="every distance is zero"):
        fit("single", np.outer(np.linspace(-3, 7, 30), [0.3, 1.7, 2.9]), 2, metric="abs_cosine")


@given(seed=seeds, k=st.integers(2, 9))
def test_ties_never_join_what_single_linkage_does_not_link(seed, k):
    X = np.random.default_rng(seed).permutation(np.argwhere(np.ones((9, 9))))[:25]
    result, distances = fit("single", X, k), squareform(pdist(X))
    for labels in (result.labels[0], hierarchy.cut_tree(result.trees.linkage(), k)[:, 0]):
        linked = (labels == labels[:, None]) & (distances <= distances[labels != labels[:, None]].min())
        assert connected_components(linked)[0] == k
