"""`null_test`, `hopkins` and `power`."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN, KMeans

from cvicube import hopkins, model, null_test, power
from cvicube.models.nulls import flat_null, gaussian_null, uniform_null
from cvicube.report.style import offscreen

CLASSES = np.arange(90) % 3
BLOBS = np.random.default_rng(0).normal(size=(90, 2)) + np.array([[0, 0], [10, 0], [5, 9]])[CLASSES]
DISTANCES = squareform(pdist(BLOBS))


@pytest.mark.parametrize(
    "test",
    [
        {"k": 3},
        {"null": "gaussian"},
        {"k": 3, "alternative": "two-sided"},
        {"k": 3, "null": "position"},
        {"k": 3, "null": "position", "box": "principal"},
        {"k": 3, "null": "position", "labels": CLASSES, "statistic": "adjusted_rand"},
        {"k": 3, "algorithm": "ward", "statistic": "silhouette"},
        {"k": 3, "metric": "cityblock"},
        {"null": "graph"},
        {"null": "graph", "algorithm": "single", "k": 3, "statistic": "silhouette"},
        {"null": "label", "labels": CLASSES},
        {"null": "label", "labels": CLASSES, "k": 3, "statistic": "rand"},
    ],
    ids=lambda test: " ".join(str(value) for key, value in test.items() if key != "labels"),
)
def test_every_test_finds_three_blobs(test):
    result = null_test(BLOBS, **test)
    assert result.pvalue <= 0.01
    assert len(result.draws) == 199
    assert "is rejected" in result.verdict


NULLS = {
    "position": lambda rng: {"X": rng.random((30, 2)) * [1, 3], "null": "position"},
    "graph": lambda rng: {"X": rng.random(66), "null": "graph", "metric": "precomputed"},
    "label": lambda rng: {"X": rng.random((30, 2)), "null": "label", "labels": rng.permutation(30) % 3},
    "gaussian": lambda rng: {"X": rng.normal(size=(30, 3)) @ rng.normal(size=(3, 3)), "k": 2},
    "gaussian, d > n": lambda rng: {"X": rng.normal(size=(15, 40)) + rng.normal(size=(15, 1)), "k": 2},
}


@pytest.mark.parametrize("name", NULLS)
def test_a_true_null_is_rejected_at_the_stated_rate(name):
    rng = np.random.default_rng(1)
    p = np.array([null_test(**NULLS[name](rng), draws=19, random_state=seed).pvalue for seed in range(300)])
    assert 0.02 <= np.mean(p <= 0.05) <= 0.08
    assert 0.4 <= np.mean(p <= 0.5) <= 0.6


def test_the_default_statistic_is_within_over_total_scatter():
    within = KMeans(3, n_init=5, random_state=0).fit(BLOBS).inertia_
    assert null_test(BLOBS, k=3, draws=1).statistic == pytest.approx(within / BLOBS.var(axis=0).sum() / 90)


def test_the_label_statistic_is_the_correlation_of_distances_with_labels():
    expected = np.corrcoef(pdist(BLOBS), pdist(CLASSES[:, None]) > 0)[0, 1]
    assert null_test(BLOBS, null="label", labels=CLASSES, draws=1).statistic == pytest.approx(expected)


@pytest.mark.parametrize("method", ["single", "complete"])
def test_the_graph_statistic_is_goodman_and_kruskals_gamma(method):
    distances = pdist(BLOBS[:12])
    pairs = combinations(zip(distances, cophenet(linkage(distances, method)), strict=True), 2)
    signs = np.array([np.sign((a - b) * (c - d)) for (a, c), (b, d) in pairs])
    result = null_test(BLOBS[:12], method, null="graph", draws=1)
    assert result.statistic == pytest.approx(signs.sum() / np.abs(signs).sum())


def test_every_draw_is_clustered_afresh():
    seen = set()

    def halves(X, k):
        seen.add(X.tobytes())
        return X[:, 0] > np.median(X[:, 0])

    null_test(BLOBS, halves, draws=19)
    assert len(seen) == 20


@given(st.integers(4, 20), st.integers(1, 30), st.sampled_from([gaussian_null, flat_null]))
def test_draws_have_the_datas_mean_and_covariance(n, d, null):
    rng = np.random.default_rng([n, d])
    X = rng.normal(size=(n, d)) @ rng.normal(size=(d, d)) + 5
    drawn, _ = null(X).draw(1.0, rng)
    assert np.allclose(drawn.mean(axis=0), X.mean(axis=0))
    assert np.allclose(np.cov(drawn.T), np.cov(X.T))
    assert not np.allclose(drawn, X)


def test_uniform_draws_fill_the_box_that_was_asked_for():
    rng = np.random.default_rng(0)
    line = np.linspace(0, 1, 200)[:, None] * [1, 2]
    in_features, _ = uniform_null(line, touching=True).draw(1.0, rng)
    along_axes, _ = uniform_null(line, "principal").draw(1.0, rng)
    assert np.allclose([in_features.min(axis=0), in_features.max(axis=0)], [[0, 0], [1, 2]])
    assert abs(np.corrcoef(in_features.T)[0, 1]) < 0.2
    assert np.allclose(along_axes[:, 1], 2 * along_axes[:, 0])


def test_more_features_than_points_change_neither_statistic_nor_answer():
    wide = BLOBS[:30] @ np.linalg.qr(np.random.default_rng(0).normal(size=(500, 2)))[0].T
    assert null_test(wide, k=3).statistic == pytest.approx(null_test(BLOBS[:30], k=3).statistic)
    assert null_test(wide, k=3).pvalue <= 0.01


def test_the_seed_decides_the_draws_and_the_units_do_not():
    draws = null_test(BLOBS, k=2, draws=9).draws
    assert np.array_equal(draws, null_test(BLOBS, k=2, draws=19).draws[:9])
    assert np.allclose(draws, null_test(BLOBS * 1e-9, k=2, draws=9).draws)
    assert np.allclose(draws, null_test(BLOBS + 1e9, k=2, draws=9).draws, rtol=1e-4)
    assert not np.array_equal(draws, null_test(BLOBS, k=2, draws=9, random_state=1).draws)


def test_labels_are_joined_by_id():
    frame = pd.DataFrame(BLOBS, [f"p{i}" for i in range(90)])
    shuffled = pd.Series(CLASSES, frame.index).sample(frac=1, random_state=0)
    assert null_test(frame, null="label", labels=shuffled).pvalue == 0.005


def test_the_result_says_what_limits_it():
    assert "random 30 of the 90" in repr(null_test(BLOBS, max_points=30))
    assert "few draws" in repr(null_test(BLOBS, k=2, draws=5))
    assert "undefined on" in repr(null_test(BLOBS, DBSCAN(eps=1.8), statistic="silhouette", draws=19))
    assert "collapsed" in repr(null_test(np.random.default_rng(0).normal(size=(60, 500)), "fuzzy_cmeans", draws=1))
    assert "does not show that it is true" in null_test(BLOBS, alternative="greater").verdict


def test_the_result_is_plotted_and_saved():
    result = null_test(BLOBS, k=2, draws=19)
    ax = result.plot(offscreen())
    assert sum(bar.get_height() for bar in ax.patches) == 19
    assert ax.lines[0].get_xdata()[0] == result.statistic
    assert json.loads(json.dumps(result.to_dict()))["pvalue"] == 0.05


@pytest.mark.parametrize(
    ("X", "test", "message"),
    [
        (BLOBS, {"null": "label", "k": 3}, "not fitted to these points"),
        (BLOBS, {"labels": CLASSES}, "give its algorithm and k, not its labels"),
        (BLOBS, {"statistic": "rand"}, "needs labels"),
        (BLOBS, {"null": "graph", "algorithm": "kmeans"}, "only ranks of distances"),
        (BLOBS, {"null": "graph", "statistic": "hopkins"}, "measures positions"),
        (BLOBS, {"null": "graph", "statistic": "trace_w"}, "needs coordinates"),
        (BLOBS, {"statistic": "cophenetic_gamma"}, "suits the graph null"),
        (BLOBS, {"null": "label", "labels": CLASSES, "statistic": "fom"}, "does not depend on the labels"),
        (BLOBS, {"null": "label", "labels": CLASSES[1:]}, "89 labels for 90 points"),
        (BLOBS, {"null": "label", "labels": [0] * 90}, "only one cluster"),
        (DISTANCES, {"metric": "precomputed", "k": 2}, "needs coordinates; with distances use graph or label"),
        (BLOBS, {"null": "gausian"}, "did you mean 'gaussian'"),
        (BLOBS, {"null": "population", "k": 3}, "takes no k"),
        (BLOBS, {"draws": 0}, "draws = 0"),
        (BLOBS, {"k": 1}, "k = 1"),
        ([0, 1, 10, 11], {"k": 5}, "k = 5.*n = 4"),
        (np.ones((9, 2)), {}, "all points are equal"),
    ],
)
def test_a_null_that_does_not_suit_is_refused_with_the_reason(X, test, message):
    with pytest.raises(ValueError, match=message):
        null_test(X, **test)


def test_hopkins_is_a_half_for_uniform_points_and_near_one_for_blobs():
    uniform, blobs = hopkins(np.random.default_rng(0).random((600, 2)), draws=39), hopkins(BLOBS)
    assert float(uniform) == pytest.approx(0.5, abs=0.1)
    assert uniform.draws.mean() == pytest.approx(0.5, abs=0.03)
    assert float(blobs) > 0.8
    assert blobs.pvalue <= 0.05


def test_power_falls_from_one_to_the_level_as_noise_rises():
    two = model("gaussians", means=[[0, 0], [6, 0]], sizes=20)
    table = power(two, [0.5, 400], realizations=40, draws=19, k=2)
    assert table.loc[0.5].tolist() == pytest.approx([1, 40 / (40 + 1.959964**2), 1])
    assert table.loc[400, "low"] <= 0.05 <= table.loc[400, "high"]
    assert power(two, realizations=5, draws=19, null="label")["power"].item() == 1
    with pytest.raises(ValueError, match="least p-value"):
        power(two, alpha=0.001)
