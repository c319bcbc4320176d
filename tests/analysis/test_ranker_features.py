"""The ranker's features and spaces, each against a plain reckoning of the same thing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist
from scipy.special import logsumexp
from scipy.stats import f_oneway, multivariate_normal
from sklearn.metrics import adjusted_rand_score, pair_confusion_matrix

from cvicube.algorithms.knn_graph import KnnGraph
from cvicube.algorithms.panel.members import EVERYWHERE, fitted
from cvicube.algorithms.panel.spaces import SPACES, space
from cvicube.analysis.ranker import FEATURES, evidence, markers, recurrence, shipped
from cvicube.analysis.ranker.features import NAMES, Labelings, describe
from cvicube.geometry import Partition, Points, Splits, encode
from cvicube.indices import measure

cases = given(st.integers(0, 2**32 - 1), st.integers(2, 5))
few = settings(max_examples=8)


def clustered(seed, k, n=61, d=3):
    rng = np.random.default_rng(seed)
    labels = encode(rng.permutation(np.r_[np.arange(2 * k) % k, rng.integers(k, size=n - 2 * k)]))
    return rng.normal(size=(n, d)) + 2 * rng.normal(size=(k, d))[labels], labels, Labelings.of(labels[None])


@few
@cases
def test_moments(seed, k):
    X, labels, stack = clustered(seed, k)
    centres, variances = evidence.moments(stack.labels, stack.sizes, X)
    assert centres[0] == pytest.approx(np.array([X[labels == c].mean(axis=0) for c in range(k)]))
    assert variances[0] == pytest.approx([X[labels == c].var(axis=0).sum() for c in range(k)])


@few
@cases
def test_overlaps(seed, k):
    (_, labels, _), (_, other, _) = clustered(seed, k), clustered(seed + 1, 4)
    pairs, jaccard = evidence.overlaps(labels[None], k, other[None], 6)
    (_, only_theirs), (only_own, both) = pair_confusion_matrix(labels, other) / 2
    assert pairs[:, 0, 0].tolist() == [both, both + only_own, both + only_theirs]
    own, theirs = labels == np.arange(k)[:, None], other == np.arange(4)[:, None]
    assert jaccard[0, 0] == pytest.approx(1 - cdist(own, theirs, "jaccard").min(axis=1))


@few
@cases
def test_along_graph(seed, k):
    X, labels, stack = clustered(seed, k)
    graph = KnnGraph.of(Points(X))
    (rows, lengths), radii, (ends, gaps) = map(np.array, graph.nearest(10)), graph.radii(5), graph.spanning_tree()
    found = evidence.along_graph(*stack, rows, lengths, radii, ends, gaps)[0]

    links, members = np.zeros((len(X), len(X))), labels == np.arange(k)[:, None]
    np.put_along_axis(links, rows, 1, axis=1)
    flows, sizes = members @ (links + links.T) @ members.T / 2, members.sum(axis=1)
    leaving = flows.sum(axis=1) - flows.diagonal()
    cut, closed = leaving.sum() / links.sum(), -np.log(leaving / (10 * sizes) + 2e-3)
    links[tuple(ends)] = 1
    widths = np.where(links + links.T, np.maximum(cdist(X, X), np.maximum.outer(radii, radii)), np.inf)
    way_out = np.array([widths[np.ix_(its, ~its)].min() for its in members])
    valleys = np.log(way_out / [radii[its].mean() for its in members])
    expected = [
        *(-np.log(cut + 1e-3), -np.log(np.mean(labels[rows[:, :3]] != labels[:, None]) + 1e-3)),
        *(closed.min(), closed.mean(), 1 - cut - np.square(sizes / len(X)).sum(), valleys.min(), valleys.mean()),
        np.log(way_out / [radii[its].min() for its in members]).min(),
    ]
    assert found == pytest.approx(expected)


@few
@cases
def test_along_tree(seed, k):
    X, labels, stack = clustered(seed, k)
    ends, heights = KnnGraph.of(Points(X)).spanning_tree()
    ends, heights = np.ascontiguousarray(ends[:, np.argsort(-heights)]), -np.sort(-heights)
    crossing = labels[ends[0]] != labels[ends[1]]
    hidden, weakest = heights[~crossing].max(), heights[crossing][k - 2]
    expected = [-hidden, weakest, weakest - hidden, np.log((k - 1) / crossing.sum())]
    assert evidence.along_tree(stack.labels, stack.ks, ends, heights)[0] == pytest.approx(expected)


@few
@cases
def test_between_centres(seed, k):
    X, labels, stack = clustered(seed, k)
    centres, variances = evidence.moments(stack.labels, stack.sizes, X)
    found = evidence.between_centres(*stack, X, centres, variances)[0]

    members, centres = labels == np.arange(k)[:, None], centres[0]
    sizes = members.sum(axis=1)

    def widths(distances):
        own, other = distances[members.T], np.where(members.T, np.inf, distances).min(axis=1)
        return (other - own) / np.maximum(other, own)

    squares = cdist(X, X, "sqeuclidean") @ members.T / (sizes - members.T)
    margins, silhouettes = widths(cdist(X, centres)), widths(np.sqrt(squares))
    home, middle, spread = np.full((3, k, k), np.nan)
    for a, b in np.argwhere(~np.eye(k, dtype=bool)):
        line = centres[b] - centres[a]
        along = (X[members[a]] - centres[a]) @ line / (line @ line)
        home[a, b], middle[a, b] = np.sum(abs(along) < 0.2), np.sum(abs(along - 0.5) < 0.2)
        spread[a, b] = np.sqrt(np.mean(along**2))
    lesser, between = np.minimum(home, home.T), middle + middle.T
    dips, apart = np.nanmin(np.log((lesser + 1) / (between + 1)), 1), np.nanmin(-np.log(spread + spread.T + 0.02), 1)
    by_cluster = members @ silhouettes / sizes
    expected = [
        *(margins.mean(), min(members @ margins / sizes), silhouettes.mean(), by_cluster.mean(), by_cluster.min()),
        *(np.mean(margins >= 0), dips.min(), dips.mean()),
        *(np.arcsinh(np.nanmin((lesser - between) / np.sqrt(lesser + between + 1))), apart.min(), apart.mean()),
    ]
    assert found == pytest.approx(expected)


@few
@cases
def test_as_gaussians(seed, k):
    X, labels, stack = clustered(seed, k)
    centres, (n, d) = evidence.moments(stack.labels, stack.sizes, X)[0], X.shape
    found = evidence.as_gaussians(*stack, Splits(Points(X), 0).whole.columns[0], centres, X.var(axis=0))[0]

    residuals = X - centres[0, labels]
    parts, pooled = (
        [residuals[labels == c] for c in range(k)],
        residuals.T @ residuals / n + np.diag(X.var(axis=0)) / 1e3,
    )
    covariances = np.array([(part.T @ part + d * pooled) / (len(part) + d) for part in parts])
    joint = np.log(stack.sizes.T / n) + [
        multivariate_normal.logpdf(X, *one) for one in zip(centres[0], covariances, strict=True)
    ]
    one_gaussian = multivariate_normal.logpdf(X, X.mean(axis=0), X.var(axis=0)).mean()
    soft, hard = logsumexp(joint, axis=0).mean() - one_gaussian, joint[labels, np.arange(n)].mean() - one_gaussian
    penalty = (k - 1) * (1 + d + d * (d + 1) / 2) * np.log(n) / (2 * n)
    squares = np.einsum("ia,iab,ib->i", residuals, np.linalg.inv(covariances)[labels], residuals)
    leans = [np.linalg.norm(squares[labels == c] @ parts[c] / np.sqrt(pooled.diagonal())) for c in range(k)]
    expected = [
        *(soft, soft - penalty, hard - penalty, -np.log(soft - hard + 1e-3)),
        *(np.sqrt(squares).mean() ** 2 / squares.mean(), -np.log(sum(leans) / n + 0.01)),
        -np.std(np.linalg.slogdet(covariances).logabsdet / 2) / d,
    ]
    assert found == pytest.approx(expected, abs=1e-6)


@few
@cases
def test_markers_explain_what_an_analysis_of_variance_does(seed, k):
    X, labels, stack = clustered(seed, k)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    found = dict(zip(markers.NAMES, markers.markers(Points(X), stack.labels, k)[0], strict=True))
    F = f_oneway(*(X[labels == c] for c in range(k))).statistic
    adjusted = np.sort((F - 1) / (F + (len(X) - k) / (k - 1)))[::-1]
    assert [found[f"{one}_explained"] for one in ("best", "second", "third")] == pytest.approx(adjusted, abs=1e-5)
    against_rest = [max(np.corrcoef(labels == c, column)[0, 1] ** 2 for column in X.T) for c in range(k)]
    assert found["worst_against_rest"] == pytest.approx(min(against_rest), abs=1e-5)


def test_likeness_is_the_adjusted_rand_index():
    X, labels, stack = clustered(0, 4)
    where = space(Points(X), "given")
    expected = [adjusted_rand_score(labels, fitted(where.whole, method, 4)) for method in EVERYWHERE]
    assert recurrence.like(where, stack.labels, 4, EVERYWHERE)[0] == pytest.approx(expected)


def test_a_stack_has_the_features_of_each_of_its_labelings():
    X, stack = clustered(0, 3, d=7)[0], np.array([clustered(seed, k)[1] for seed, k in enumerate([4, 2, 4, 3])])
    each = [measure(FEATURES, Partition(Points(X), labels)).values for labels in stack]
    assert describe(Points(X), stack) == pytest.approx(np.array(each), abs=1e-5)


def test_features_ignore_units_and_the_order_of_columns():
    X, _, stack = clustered(0, 3, 90, 6)
    plain, changed = (describe(Points(Z), stack.labels) for Z in (np.exp(X), 1e-9 * np.exp(X)[:, ::-1]))
    # These compare with k-means at up to 16 clusters, where rounding picks between two starts that are equally good.
    over_k = np.isin(NAMES, recurrence.NAMES)
    assert changed[:, ~over_k] == pytest.approx(plain[:, ~over_k], abs=1e-6)
    assert changed[:, over_k] == pytest.approx(plain[:, over_k], abs=2e-3)


def test_no_feature_has_changed_under_the_shipped_weights():
    assert shipped().changed_features() == []


def test_the_given_space_keeps_distances_up_to_one_factor():
    X = np.random.default_rng(0).normal(size=(60, 5)) @ np.random.default_rng(1).normal(size=(5, 300))
    ratios = pdist(space(Points(X), "given").points.X) / pdist(X)
    assert ratios == pytest.approx(ratios[0])


@pytest.mark.parametrize("name", SPACES)
def test_a_space_places_its_own_rows_where_they_are_whether_dense_or_sparse(name):
    X = np.random.default_rng(0).lognormal(size=(50, 80)).round()
    where = space(Points(csr_array(X)), name)
    assert where.project(csr_array(X[:7])) == pytest.approx(space(Points(X), name).points.X[:7])
