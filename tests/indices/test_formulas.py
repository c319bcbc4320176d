"""Each index against a literal transcription of its definition."""

import math
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn import metrics

import cvicube
from cvicube.geometry.ranks import concordance
from point_sets import blobs, every_index, seeds


def value(name, X, labels, metric="euclidean", **params):
    return cvicube.score(X, labels, indices=cvicube.index(name, **params), metric=metric)[name]


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-12)


@st.composite
def clusterings(draw, least=1, grid=False):
    """Points, their labels and their clusters. On a grid, distances tie and points repeat."""
    rng, d = np.random.default_rng(draw(seeds)), draw(st.integers(1 + grid, 4))
    sizes = [max(least, 3), *draw(st.lists(st.integers(least, 22), min_size=1, max_size=3))]
    labels = rng.permutation(np.arange(len(sizes)).repeat(sizes))
    X = rng.normal(size=(len(labels), d)) + rng.normal(0, 2, (len(sizes), d))[labels]
    X = np.round(2 * X) if grid else X
    return X, labels, [X[labels == c] for c in range(len(sizes))]


def davies_bouldin(clusters, spreads):
    gaps = cdist(*[[cluster.mean(axis=0) for cluster in clusters]] * 2)
    others = [[j for j in range(len(clusters)) if j != i] for i in range(len(clusters))]
    return np.mean([max((spreads[i] + spreads[j]) / gaps[i, j] for j in js) for i, js in enumerate(others)])


@given(clusterings(), st.sampled_from([1, 2, 3.5]))
def test_davies_bouldin(case, q):
    X, labels, clusters = case
    spreads = [np.mean(np.linalg.norm(c - c.mean(axis=0), axis=1) ** q) ** (1 / q) for c in clusters]
    assert value("davies_bouldin", X, labels, q=q) == close(davies_bouldin(clusters, spreads))


def longest_edge(points, graph):
    squares = cdist(points, points, "sqeuclidean")  # exact on a grid
    if graph == "mst":
        return minimum_spanning_tree(np.sqrt(squares) * 1e6).max() / 1e6  # SciPy takes tiny lengths for no edge
    a, b, edge = squares[:, None, :], squares[None, :, :], squares[:, :, None]
    blocked = a + b <= edge if graph == "gabriel" else np.maximum(a, b) < edge
    return math.sqrt(squares[~(blocked & (a > 0) & (b > 0)).any(axis=2)].max())


@pytest.mark.parametrize("graph", ["mst", "rng", "gabriel"])
@given(case=clusterings() | clusterings(grid=True))
def test_graph_indices(graph, case):
    X, labels, clusters = case
    sizes, gap = [longest_edge(c, graph) for c in clusters], pdist([c.mean(axis=0) for c in clusters]).min()
    if gap > 1e-9 and max(sizes):
        assert value(f"dunn_{graph}", X / 10, labels) == close(gap / max(sizes))
        assert value(f"davies_bouldin_{graph}", X / 10, labels) == close(davies_bouldin(clusters, sizes))


def test_the_graphs_of_a_triangle():
    X, labels = [[0, 0], [6, 0], [3, 4], [3, 4 / 3 + 30]], [0, 0, 0, 1]
    assert [30 / value(f"dunn_{graph}", X, labels) for graph in ("mst", "rng", "gabriel")] == close([5, 5, 6])


@given(clusterings() | clusterings(grid=True), st.sampled_from(["euclidean", "cityblock"]))
def test_indices_of_ranks(case, metric):
    X, labels, _ = case
    distances, apart = pdist(X, metric), pdist(labels[:, None]) > 0
    within, across, ordered = distances[~apart], distances[apart], np.sort(distances)
    plus, minus, comparisons = (
        (within[:, None] < across).sum(),
        (within[:, None] > across).sum(),
        math.comb(len(apart), 2),
    )
    least, most = ordered[: len(within)].sum(), ordered[-len(within) :].sum()
    expected = {
        "gamma": (plus - minus) / (plus + minus),
        "g_plus": minus / comparisons,
        "tau": (plus - minus) / math.sqrt(len(within) * len(across) * comparisons),
        "c_index": (within.sum() - least) / (most - least),
        "point_biserial": np.corrcoef(distances, apart)[0, 1],
    }
    assert cvicube.score(X, labels, indices=list(expected), metric=metric).to_dict() == close(expected)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=40))
def test_concordance(entries):
    signs = [np.sign((a[0] - b[0]) * (a[1] - b[1])) for a, b in combinations(entries, 2)]
    assert concordance(*np.array(entries, float).T) == (signs.count(1), signs.count(-1))


@pytest.mark.parametrize("covariance", ["full", "diagonal", "spherical", "pooled"])
@pytest.mark.parametrize("k", [1, 3])
def test_information_criteria(covariance, k):
    X, labels = blobs(n=91, d=4, k=k, spread=1)
    n, d = X.shape
    full = [np.cov(X[labels == c].T, bias=True) for c in range(k)]
    shares = np.bincount(labels) / n
    shapes, free = {
        "full": (full, k * d * (d + 1) / 2),
        "diagonal": ([np.diag(np.diag(S)) for S in full], k * d),
        "spherical": ([np.trace(S) / d for S in full], k),
        "pooled": ([shares @ [np.trace(S) / d for S in full]] * k, 1),
    }[covariance]
    free += k * d + k - 1
    logs = np.array([multivariate_normal(X[labels == c].mean(axis=0), shapes[c]).logpdf(X) for c in range(k)])
    logs += np.log(shares)[:, None]
    deviance = -2 * logsumexp(logs, axis=0).sum()
    expected = {
        "aic": deviance + 2 * free,
        "caic": deviance + free * (math.log(n) + 1),
        "bic": deviance + free * math.log(n),
        "icl": -2 * logs[labels, np.arange(n)].sum() + free * math.log(n),
    }
    assert {name: value(name, X, labels, covariance=covariance) for name in expected} == close(expected)


def test_a_simpler_covariance_works_with_more_features_than_points():
    X, labels = blobs(n=30, d=200)
    assert math.isnan(value("bic", X, labels))
    assert value("bic", X, labels, covariance="diagonal") < value("bic", X, 0 * labels, covariance="diagonal")


@given(clusterings(least=8))
def test_scott_symons(case):
    X, labels, clusters = case
    expected = sum(len(c) * np.linalg.slogdet(np.atleast_2d(np.cov(c.T, bias=True)))[1] for c in clusters)
    assert value("scott_symons", X, labels) == close(expected)


@given(clusterings())
def test_cop_and_s_dbw(case):
    X, labels, clusters = case
    k, centres = len(clusters), [cluster.mean(axis=0) for cluster in clusters]
    ratios = [cdist(C, [centres[c]]).sum() / cdist(X[labels != c], C).max(axis=1).min() for c, C in enumerate(clusters)]
    assert value("cop", X, labels) == close(sum(ratios) / len(X))

    norms = [np.linalg.norm(cluster.var(axis=0)) for cluster in clusters]

    def density(a, b, point):
        return (cdist(np.vstack([clusters[a], clusters[b]]), [point]) < math.sqrt(sum(norms)) / k).sum()

    between = [
        density(a, b, (centres[a] + centres[b]) / 2) / max(density(a, b, centres[a]), density(a, b, centres[b]), 1)
        for a, b in combinations(range(k), 2)
    ]
    assert value("s_dbw", X, labels) == close(np.mean(norms) / np.linalg.norm(X.var(axis=0)) + np.mean(between))


@given(clusterings() | clusterings(grid=True), st.integers(1, 30))
def test_connectivity_takes_the_earlier_of_tied_neighbours(case, neighbours):
    X, labels, _ = case
    order = np.argsort(cdist(X, X) - np.eye(len(X)), kind="stable")[:, 1 : neighbours + 1]
    expected = ((labels[order] != labels[:, None]) / np.arange(1, order.shape[1] + 1)).sum()
    assert value("connectivity", X, labels, neighbours=neighbours) == close(expected)


def test_dunn_owa_is_finite_and_grows_when_no_neighbour_is_in_another_cluster():
    X, labels = blobs(k=2, spread=0)
    near, far, farther = (value("dunn_owa", X + gap * labels[:, None], labels) for gap in (1, 20, 40))
    assert near < far < farther < math.inf


@given(clusterings(least=2))
def test_dbcv(case):
    X, labels, _ = case
    D, d, cores, inner, sparseness = cdist(X, X, "sqeuclidean"), X.shape[1], np.zeros(len(X)), {}, {}
    for c in set(labels):
        rows = np.flatnonzero(labels == c)
        for i in rows:
            cores[i] = np.mean([D[i, j] ** -d for j in rows if j != i]) ** (-1 / d)
        edges, tree = [], [rows[0]]
        while rest := [j for j in rows if j not in tree]:  # Prim's method, with ties broken as the authors' code does
            edges.append(min(((max(D[i, j], *cores[[i, j]]), j, i) for j in rest for i in tree), key=lambda e: e[0]))
            tree.append(edges[-1][1])
        inner[c] = [i for i in rows if sum(i in edge[1:] for edge in edges) > 1] or list(rows)
        sparseness[c] = max([edge for edge in edges if set(edge[1:]) <= set(inner[c])] or edges)[0]
    expected = 0
    for c in inner:
        separation = min(max(D[i, j], *cores[[i, j]]) for b in inner if b != c for i in inner[c] for j in inner[b])
        expected += np.mean(labels == c) * (separation - sparseness[c]) / max(separation, sparseness[c])
    assert value("dbcv", X, labels) == pytest.approx(expected, rel=1e-7, abs=1e-9)


def test_dbcv_in_many_features_prefers_the_truth():
    X, labels = blobs(n=60, d=1500, spread=2)
    assert value("dbcv", X, labels) > 0.5 > 0 > value("dbcv", X, np.sort(labels))


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_strips_give_what_the_whole_matrix_gives(metric, monkeypatch):
    X, labels = blobs(n=150, spread=1)
    whole = every_index(X, labels, labels, metric)
    monkeypatch.setattr("cvicube.geometry.Points.prefers_matrix", False)
    assert every_index(X, labels, labels, metric).to_dict() == close(whole.to_dict())


@settings(max_examples=60)
@given(seeds, st.integers(1, 5), st.integers(1, 5), st.sampled_from([6, 40, 3000]))
def test_external_indices(seed, classes, clusters, n):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.arange(n) ** 2 % 11 % classes)
    labels = np.where(rng.random(n) < 0.6, truth % clusters, rng.integers(clusters, size=n))
    scores = cvicube.score(None, labels, truth)
    assert scores["adjusted_rand"] == close(metrics.adjusted_rand_score(truth, labels))
    assert scores["normalized_mutual_info"] == close(metrics.normalized_mutual_info_score(truth, labels))
    assert scores["adjusted_mutual_info"] == pytest.approx(metrics.adjusted_mutual_info_score(truth, labels), abs=1e-9)
    table = metrics.cluster.contingency_matrix(truth, labels)
    if (k := len(table)) > 1:
        shares = np.pad(table / table.sum(axis=1, keepdims=True), [(0, 0), (0, max(k - table.shape[1], 0))])
        best = max(shares[range(k), order].sum() for order in permutations(range(shares.shape[1]), k))
        assert scores["normalized_accuracy"] == close((best - 1) / (k - 1))
