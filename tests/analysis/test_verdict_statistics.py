"""The statistics and null draws behind the verdict, against independent transcriptions."""

from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, squareform
from scipy.stats import kurtosis, skew, spearmanr
from sklearn.decomposition import PCA

from cvicube.analysis.structure import statistics, views
from cvicube.analysis.structure.kernels import between_centres, joined_branches
from cvicube.models.nulls import copula_draws, rotations

partitions = given(st.integers(2, 6), st.integers(1, 4), st.floats(0.5, 8))


def blobs(k, d, spread):
    rng = np.random.default_rng([k, d])
    labels = np.r_[np.arange(k), rng.integers(k, size=12 * k)]
    return rng.normal(size=(len(labels), d)) + spread * rng.normal(size=(k, d))[labels], labels


def places(X, labels, a, b):
    """Return where the points of a, and of b, lie on the line from a's centre at 0 to b's at 1."""
    start, end = X[labels == a].mean(axis=0), X[labels == b].mean(axis=0)
    along = (X - start) @ (end - start) / np.sum((end - start) ** 2)
    return along[labels == a], along[labels == b]


@partitions
def test_scatter_separation_and_gap_follow_their_definitions(k, d, spread):
    X, labels = blobs(k, d, spread)
    sizes, variances, gaps = np.bincount(labels), np.zeros((k, k)), np.ones((k, k))
    for a, b in permutations(range(k), 2):
        left, right = places(X, labels, a, b)
        variances[a, b] = (len(left) * left.var() + len(right) * right.var()) / (len(left) + len(right) - 2)
        gaps[a, b] = right.min() - left.max()
    within, _, separation, gap = between_centres(X, labels, k)
    assert within == pytest.approx(sum(sizes[a] * X[labels == a].var(axis=0).sum() for a in range(k)))
    assert separation == pytest.approx(np.average(-np.log(variances.max(axis=1) + 1e-3) / 2, weights=sizes))
    assert gap == pytest.approx(gaps.min(axis=1)[sizes >= 4].max(initial=0))


@partitions
def test_the_valley_is_where_the_clusters_come_apart_as_the_level_rises(k, d, spread):
    X, labels = blobs(k, d, spread)
    saddles, own = np.full((k, k), -1.0), np.zeros((k, k))
    for a, b in permutations(range(k), 2):
        windows = np.convolve(
            np.histogram(np.concatenate(places(X, labels, a, b)), 16, (-0.5, 1.5))[0], [1] * 3, "valid"
        )
        saddles[a, b], own[a, b] = windows[4:10].min(), windows[:6].max()
    peaks = [own[a][saddles[a] == saddles[a].max()].min() for a in range(k)]
    parts = {level: connected_components(saddles >= level)[1] for level in np.unique(saddles)}
    depths = [
        np.sqrt(2 * min(peaks[a], peaks[b]) + 0.75)
        - np.sqrt(2 * max(h for h, of in parts.items() if of[a] == of[b]) + 0.75)
        for a, b in combinations(range(k), 2)
    ]
    assert between_centres(X, labels, k)[1] == pytest.approx(max(0, *depths))


def test_an_empty_cluster_changes_nothing():
    X, labels = blobs(3, 2, 5)
    assert between_centres(X, labels, 5) == pytest.approx(between_centres(X, labels, 3))


@given(st.integers(2, 40))
def test_branches_are_those_of_scipys_single_linkage(n):
    rng = np.random.default_rng(n)
    parents, heights, cores = (rng.random(n) * np.arange(n)).astype(np.int64), rng.uniform(1, 3, n), rng.random(n)
    distances = 9 * (1 - np.eye(n))
    distances[np.arange(1, n), parents[1:]] = distances[parents[1:], np.arange(1, n)] = heights[1:]
    joins = to_tree(linkage(squareform(distances), "single"), rd=True)[1][n:]
    for found, join in zip(joined_branches(1 + heights[1:].argsort(), parents, heights, cores), joins, strict=True):
        rises = [join.dist - cores[branch.pre_order()] for branch in (join.left, join.right)]
        expected = sorted((len(one), one.sum(), (one - np.log(2)).clip(0).sum()) for one in rises)
        assert np.allclose(sorted(found.tolist()), expected)


def test_the_density_tree_counts_separate_groups_whatever_their_shape():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    rings = np.vstack([radius * np.c_[np.cos(angles), np.sin(angles)] for radius in (1, 2, 3)])
    assert np.expm1(statistics.density_gaps(rings)[5]) == pytest.approx(2)
    assert not statistics.density_gaps(rings[:200])[4:6].any()


def test_neighbours_and_moments_match_scipy():
    X = np.random.default_rng(0).lognormal(size=(60, 3))
    squares = np.sort(cdist(X, X, "sqeuclidean"))[:, [3, 10]]
    assert np.allclose(
        statistics.neighbour_statistics(X[None])[:, 0], -np.log(squares + 1e-5).mean(axis=0) / 2, atol=1e-4
    )
    assert np.allclose(statistics.bimodality(X), -np.log((kurtosis(X, fisher=False) - skew(X) ** 2 - 1) / 2 + 1e-3))


def test_a_histogram_has_a_deep_valley_only_between_two_modes():
    Z = np.random.default_rng(0).normal(size=400)
    *single, double = statistics.marginal_valleys(np.c_[Z, np.exp(Z), Z + 6 * (np.arange(400) % 2)])
    assert max(single) < 3 < 6 < double


@pytest.mark.parametrize("shape", [(50, 8), (20, 100), (320, 330)])
def test_principal_scores_match_scikit_learn(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) + rng.normal(size=(shape[0], 3)) * [9, 5, 3] @ rng.normal(size=(3, shape[1]))
    expected = PCA(3, svd_solver="full").fit_transform(X)
    assert np.allclose(np.abs(views.principal_scores(X, 3)), np.abs(expected), atol=1e-3)


@given(st.integers(6, 40), st.integers(1, 5), st.booleans())
def test_rotations_keep_the_covariance(n, d, flat):
    rng = np.random.default_rng([n, d])
    scores = views.principal_scores(rng.lognormal(size=(n, d)))
    for drawn in rotations(scores, 2, rng, flat):
        assert np.allclose(drawn.T @ drawn, scores.T @ scores)
        assert np.allclose(drawn.mean(axis=0), 0)


def test_copula_draws_keep_each_features_values_and_the_rank_correlations():
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(400, 3)) + rng.normal(size=(400, 1))
    X = np.c_[np.exp(Z[:, 0]), Z[:, 1] > 0.5, np.round(Z[:, 2])]
    draws = copula_draws(X, 10, rng)
    assert (np.sort(draws, axis=1) == np.sort(X, axis=0)).all()
    assert np.allclose(np.mean([spearmanr(drawn)[0] for drawn in draws], axis=0), spearmanr(X)[0], atol=0.06)
