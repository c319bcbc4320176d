"""`choose_k` and `stable_range`."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_iris, load_wine, make_moons
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cvicube
from cvicube import algorithm, choose_k, local_cluster, null_test, power, stable_range
from cvicube.algorithms import hierarchy
from cvicube.analysis.k_rules import EDGE
from cvicube.analysis.picks import picked_k
from cvicube.geometry import Points, Splits
from cvicube.report.style import offscreen

CLASSES = np.arange(200) % 4
SQUARE, LINE = [[0, 0], [0, 9], [9, 0], [9, 9]], [[0, 0], [8, 0], [16, 0], [24, 0]]


def four(centres=SQUARE, seed=0):
    return np.random.default_rng(seed).normal(size=(200, len(centres[0]))) + np.array(centres)[CLASSES]


def within(X, labels):
    return sum(np.square(X[labels == c] - X[labels == c].mean(axis=0)).sum() for c in set(labels))


def test_every_default_index_has_a_curve_and_nearly_all_find_four():
    X = four(np.random.default_rng(1).normal(0, 5, (4, 6)))
    choice = choose_k(X, "kmeans")
    assert (choice.k, choice.left_out, choice.notes) == (4, {}, [])
    assert list(choice.curves.index) == list(range(1, 11))
    assert list(choice.curves) == list(choice.by_index)
    assert sum(k == 4 for k in choice.by_index.values()) >= len(choice.by_index) - 3
    assert np.array_equal(choice.labels, CLASSES)
    assert choice.curves.loc[6, "silhouette"] == pytest.approx(silhouette_score(X, choice.labels_at(6)))
    assert choice.labels_at(12).max() == 11
    assert json.loads(json.dumps(choice.to_dict(), allow_nan=False))["curves"]["silhouette"]["1"] is None


@pytest.mark.parametrize(
    ("draw", "k", "by_gap"),
    [
        (lambda seed: four(SQUARE, seed), 4, True),
        (lambda seed: four(LINE, seed), 4, False),
        (lambda seed: four([[0, 0], [8, 0], [40, 0], [40, 8]], seed), 4, False),
        (lambda seed: np.random.default_rng(seed).random((200, 2)), 1, False),
        (lambda seed: np.random.default_rng(seed).normal(size=(200, 3)) @ np.tri(3), 1, False),
        (lambda seed: np.random.default_rng(seed).normal(size=(30, 300)) @ np.tri(300), 1, False),
    ],
    ids=["square", "line", "two pairs", "uniform", "gaussian", "wide gaussian"],
)
def test_the_headline_is_right_nine_times_in_ten(draw, k, by_gap):
    choices = [choose_k(draw(seed), "kmeans", indices="gap", references=20, random_state=seed) for seed in range(10)]
    assert sum(choice.k == k for choice in choices) >= 9
    assert not by_gap or sum(choice.by_index["gap"] == k for choice in choices) >= 9
    assert sum(choose_k(draw(seed), indices=[]).k == k for seed in range(10)) >= 9


def test_only_the_principal_box_suits_one_correlated_gaussian():
    X = np.random.default_rng(0).normal(size=(200, 3)) @ np.tri(3)
    assert choose_k(X, "kmeans", indices="gap", box="principal").by_index["gap"] == 1
    assert choose_k(X, "kmeans", indices="gap", box="features").by_index["gap"] > 1


def test_no_clusters_is_an_answer_with_labels():
    choice = choose_k(np.random.default_rng(0).random((200, 2)), "kmeans")
    assert choice.k == choice.by_index["gap"] == 1
    assert not choice.labels.any()
    assert choice.by_index["modified_hubert"] is None
    assert choice.table.loc["modified_hubert", "remark"] == "no knee"


@pytest.mark.parametrize("box", ["features", "principal"])
def test_the_gap_agrees_with_a_scipy_loop(box):
    def log_within(X):
        return np.log([within(X, labels) for labels in cut_tree(linkage(X, "ward"), range(2, 5)).T])

    X, rng = four([[0, 0], [5, 5], [10, 10], [15, 15]])[:60], np.random.default_rng(0)
    along = X if box == "features" else X @ np.linalg.eigh(np.cov(X.T))[1]
    logs = [log_within(rng.uniform(along.min(axis=0), along.max(axis=0), X.shape)) for _ in range(100)]
    choice = choose_k(X, "ward", range(2, 5), indices=[], headline="gap", references=400, box=box)
    assert choice.curves["gap"].to_numpy() == pytest.approx(np.mean(logs, axis=0) - log_within(X), abs=0.05)
    assert choice.standard_errors["gap"].to_numpy() == pytest.approx(np.std(logs, axis=0), rel=0.25)


def test_rules_across_k_follow_their_formulas_even_where_k_skips():
    X = four()
    cuts = {k: cut_tree(linkage(X, "ward"), k)[:, 0] for k in range(1, 8)}
    W = {k: within(X, labels) for k, labels in cuts.items()}
    curves = choose_k(X, "ward", [2, 3, 6], indices=["hartigan", "krzanowski_lai", "duda_hart"]).curves
    for k in curves.index:
        falls = [(j - 1) * W[j - 1] - j * W[j] for j in (k, k + 1)]
        (split,) = [cuts[k] == c for c in range(k) if len(set(cuts[k + 1][cuts[k] == c])) == 2]
        ratio = within(X[split], cuts[k + 1][split]) / within(X[split], cuts[k][split])
        expected = [(W[k] / W[k + 1] - 1) * (200 - k - 1), abs(falls[0] / falls[1]), ratio]
        assert curves.loc[k, ["hartigan", "krzanowski_lai", "duda_hart"]].tolist() == pytest.approx(expected)


def test_one_tree_serves_every_k(monkeypatch):
    grown, grow = [], hierarchy.grow
    monkeypatch.setattr(hierarchy, "grow", lambda *arguments: grown.append(1) or grow(*arguments))
    assert choose_k(four(), "average", indices=["hartigan"], headline="silhouette").k == 4
    assert len(grown) == 1


def quartiles(X, k):
    return X[:, 0].argsort().argsort() * k // len(X)


@pytest.mark.parametrize("use", ["em", "fuzzy_cmeans", "complete", KMeans(n_init=1), quartiles])
def test_any_algorithm_is_swept(use):
    assert choose_k(four(LINE), use, 5, indices=["silhouette"]).k == 4


def test_more_starts_keep_the_tightest_run():
    def at_random(X, k, rng):
        return rng.integers(k, size=len(X))

    once, often = (choose_k(four(), at_random, 4, indices=[], headline="trace_w", starts=s) for s in (1, 30))
    gains = once.curves["trace_w"] - often.curves["trace_w"]
    assert gains.min() == 0 < gains.max()
    assert choose_k(four(), "kmeans", k=3, indices=[], starts=2).algorithm.params == {"starts": 2}


def test_a_sweep_stops_at_one_less_than_n_and_says_so():
    choice = choose_k(four()[:10], "kmeans", k=range(2, 13))
    assert list(choice.curves.index) == list(range(2, 10))
    assert "k = 12 is too many clusters for n = 10 points, so k stops at 9" in repr(choice)


def test_fewer_clusters_than_asked_are_reported_and_not_picked():
    choice = choose_k([0, 0, 0, 9, 9, 9], "kmeans", k=4)
    assert (choice.k, choice.found[4]) == (2, 2)
    assert "k = 4 was asked and 2 found" in repr(choice)
    assert max(filter(None, choice.by_index.values())) == 2


def test_a_best_value_at_the_edge_is_flagged():
    choice = choose_k(four(), "kmeans", k=4, indices=["silhouette"])
    assert choice.picks["silhouette"] == choice.picks["gap_flat"] == (4, EDGE)
    assert EDGE in choice.verdict


def test_fuzzy_cmeans_at_its_limits():
    crisp = choose_k(four(), algorithm("fuzzy_cmeans", b=1.0001), range(2, 6), indices=["silhouette"])
    assert crisp.curves.notna().all(axis=None)
    with pytest.raises(ValueError, match="b = 1"):
        choose_k(four(), algorithm("fuzzy_cmeans", b=1))
    wide = np.random.default_rng(0).normal(size=(60, 500))
    assert "collapsed" in repr(choose_k(wide, "fuzzy_cmeans", 3, indices=[], headline="silhouette"))


def test_a_split_of_outliers_is_not_recommended_without_saying_so():
    choice = choose_k(load_wine().data, "single", indices=[], headline="silhouette")
    assert "177 and 1 points" in choice.verdict
    assert "outliers" in choice.verdict


def test_distances_alone_leave_out_what_needs_coordinates():
    choice = choose_k(squareform(pdist([[0], [1], [10], [11]])), "complete", metric="precomputed")
    assert (choice.k, choice.headline) == (2, "silhouette")
    assert choice.curves.loc[2, ["silhouette", "dunn"]].tolist() == pytest.approx([0.899749373433584, 9])
    assert "needs coordinates" in choice.left_out["gap"]
    assert "cannot answer k = 1" in choice.verdict


def test_a_large_set_is_sampled_only_for_what_is_slow():
    X = four()
    choice = choose_k(X, "kmeans", indices=["silhouette", "dunn_mst", "prediction_strength"], max_points=80)
    assert choice.notes == ["These used a random 80 of the 200 points: gap_flat, dunn_mst, prediction_strength."]
    assert choice.curves.loc[4, "silhouette"] == pytest.approx(silhouette_score(X, CLASSES))
    assert np.array_equal(choice.labels, CLASSES)


def test_units_and_unused_features_do_not_matter():
    X = four()[:40]
    wide = X @ np.linalg.qr(np.random.default_rng(0).normal(size=(300, 2)))[0].T
    plain, *others = (choose_k(each, "ward", 6, indices=[]).curves for each in (X, X * 1e-9, X + 1e9, wide))
    for other in others:
        assert np.allclose(other, plain, atol=1e-5)


def test_a_study_and_score_give_the_gaps_that_choose_k_does():
    X, names = four()[:60], ["gap", "gap_flat", "stability_normalized"]
    choice = choose_k(X, "ward", range(2, 5), indices=names)
    errors = [cvicube.index(name, f"{name}_se", standard_error=True) for name in names[:2]]
    scores = cvicube.score(X, choice.labels_at(3), indices=[*names, *errors], algorithm="ward")
    expected = [*choice.curves.loc[3, names], *choice.standard_errors.loc[3, names[:2]]]
    assert scores.tolist() == pytest.approx(expected)
    model = cvicube.model("gaussians", means=SQUARE, sizes=15)
    cube = cvicube.run(cvicube.Study(model, {"use": "ward", "k": [1, 2, 3, 4, 5, 6]}, names, realizations=2))
    assert (picked_k(cube) == 4).all()


@pytest.mark.parametrize("counts", [(10, 10, 10, 10), (3, 30, 7, 12)])
def test_no_index_passes_over_a_perfect_partition(counts):
    X = np.repeat([[0, 0], [0, 1], [5, 0], [9, 9]], counts, axis=0)
    picks = choose_k(X, "kmeans", indices=["calinski_harabasz", "dunn", "bic", "dunn_mst", "pbm"]).by_index
    assert set(picks.values()) == {4}


@pytest.mark.parametrize("size", [4, 5])
@pytest.mark.parametrize("headline", ["pac", "prediction_strength", "bootstrap_jaccard"])
def test_single_points_do_not_pass_for_stable_clusters(size, headline):
    X = np.random.default_rng(0).normal(size=(2 * size, 200)) + 2 * (np.arange(2 * size) < size)[:, None]
    assert choose_k(X, headline=headline, indices=[]).k == 2


def test_a_pick_within_the_error_of_another_is_undecided():
    choice = choose_k(load_iris().data, "kmeans", indices=[])
    assert choice.undecided == [2, 3]
    assert choice.verdict.startswith("Undecided: k = 2 or 3.")
    assert choice.table.loc["gap_flat", "rule"] == "most gap per cluster"
    assert choose_k(four(), "kmeans", indices=[]).undecided == []


def test_a_pipeline_is_judged_where_it_clusters():
    X = np.c_[four(np.eye(4) * 9), np.random.default_rng(1).normal(0, 1000, 200)]
    choice = choose_k(X, make_pipeline(StandardScaler(), KMeans(n_init=2)), 6, indices=["silhouette"])
    assert choice.k == choice.by_index["silhouette"] == 4
    scaled = StandardScaler().fit_transform(X)
    assert choice.curves.loc[4, "silhouette"] == pytest.approx(silhouette_score(scaled, choice.labels))
    assert "StandardScaler" in " ".join(choice.to_dict()["steps"])


def test_each_curve_gets_a_panel():
    pyplot.switch_backend("agg")
    choice = choose_k(four(), "kmeans", indices=["silhouette", "trace_w"])
    titles = [ax.get_title() for ax in choice.plot().axes]
    pyplot.close("all")
    assert titles == ["gap_flat\nk = 4", "silhouette\nk = 4", "trace_w\nk = 4"]


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([0, 1, 10, 11], {"k": [5]}, "k = 5 .* n = 4"),
        (four(), {"k": range(5)}, "k = 0"),
        (four(), {"k": [2.5]}, "whole number"),
        (four(), {"k": []}, "above 1"),
        (four(), {"k": range(2, 10**12)}, "1,000"),
        (four(), {"indices": ["rand"]}, "true classes"),
        (four(), {"indices": ["hartigen"]}, "did you mean 'hartigan'"),
        (four(), {"algorithm": "dbscan"}, "stable_range"),
        (four(), {"references": 1}, "references = 1"),
        (four(), {"metric": "cosine", "headline": "gap"}, "Euclidean"),
        (pdist(four()), {"algorithm": "kmeans", "metric": "precomputed"}, "kmeans cannot .* needs coordinates"),
        (np.ones((9, 2)), {}, "all points are equal"),
    ],
)
def test_bad_input_is_refused(X, options, message):
    with pytest.raises(ValueError, match=message):
        choose_k(X, **options)


@pytest.mark.parametrize("use", ["morphology", "dbscan"])
def test_the_widest_stable_range_has_the_true_count(use):
    result = stable_range(four(), use)
    assert adjusted_rand_score(CLASSES, result.labels) == 1
    assert result.low < result.value < result.high
    assert (result.counts.loc[result.low : result.high] == 4).all()
    assert result.plot(offscreen()).get_title() == "k = 4 over the widest range"
    assert stable_range(np.random.default_rng(0).random((200, 2)), use).k == 1


def test_a_sweep_counts_what_dbscan_finds_under_the_given_metric():
    X, classes = make_moons(200, noise=0.04, random_state=0)
    radii = np.linspace(0.1, 0.6, 21)
    result = stable_range(X, "dbscan", {"eps": radii}, metric="cityblock")
    assert result.counts.tolist() == [DBSCAN(eps, metric="cityblock").fit(X).labels_.max() + 1 for eps in radii]
    assert adjusted_rand_score(classes, result.labels) == 1


def test_a_sweep_of_resolution_scores_every_step_and_shows_how_clusters_split():
    X = four(np.eye(4) * 7)
    result = stable_range(X, "leiden")
    assert adjusted_rand_score(CLASSES, result.labels) == 1
    assert result.scores.loc[3.0, "silhouette"] == pytest.approx(silhouette_score(X, result.labels_at(3)))
    crossed = pd.crosstab(result.labels_at(3), result.labels_at(2)).stack()
    edges = result.tree.loc[3.0].set_index(["cluster", "parent"])
    assert edges["points"].to_dict() == crossed[crossed > 0].to_dict()
    assert edges["share"].groupby("cluster").sum().tolist() == pytest.approx([1] * result.counts[3.0])
    rows = result.plot(offscreen()).axes[0].collections[-len(result.counts) :]
    assert [len(row.get_offsets()) for row in rows] == result.counts.tolist()


def test_leiden_takes_the_graph_of_an_anndata():
    halves = np.arange(200) // 100  # which nothing in the coordinates shows
    adata = anndata.AnnData(
        obsm={"X_pca": four()}, obsp={"connectivities": csr_array(1.0 * (halves == halves[:, None]))}
    )
    result = stable_range(adata, "leiden", {"resolution": [0.2, 0.5]}, headline="silhouette")
    assert np.array_equal(result.labels, halves)
    assert "neighbour graph that came with the data" in " ".join(result.to_dict()["steps"])


def test_a_sweep_names_rival_steps_and_says_when_it_is_too_narrow(monkeypatch):
    monkeypatch.setattr("cvicube.tools.advice.shortlist._CLOSE", np.inf)
    result = stable_range(four(), "leiden", {"resolution": [0.1, 3]})
    assert f"The steps with 4 and {result.counts[3]} clusters are about as good as each other." in result.notes
    assert "widen the sweep" in stable_range(four(), "dbscan", {"eps": [50, 60]}, headline="advise").notes[-1]


def test_leiden_finds_no_clusters_in_one_cloud():
    result = stable_range(np.random.default_rng(0).normal(size=(200, 5)), "leiden")
    assert result.counts.max() > 1 == result.k
    assert result.value is None and not result.labels.any()


def test_any_parameter_is_swept_and_any_index_picks():
    X, classes = make_moons(120, noise=0.04, random_state=0)
    linkages = {"linkage": ["ward", "single", "complete"]}
    result = stable_range(
        X, algorithm(AgglomerativeClustering(), k=2), linkages, indices=["prediction_strength"], headline="dunn"
    )
    assert (result.value, adjusted_rand_score(classes, result.labels)) == ("single", 1)
    assert list(result.scores) == ["clusters", "dunn", "prediction_strength"]


def test_morphology_opens_a_thin_bridge_and_closes_a_crack():
    def clusters(columns, bridge=()):
        cells = [(x, y) for x in columns for y in range(12)] + [(x, 5) for x in bridge]
        whole = Splits(Points(np.array(cells, float)), 0).whole
        return algorithm("morphology", resolution=12).fit(whole).labels.max() + 1

    assert clusters([0, 1, 2, 3, 8, 9, 10, 11], bridge=[4, 5, 6, 7]) == 2
    assert clusters([0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11]) == 1


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (four(np.eye(4)), {}, "at most 3 features, not 4"),
        (four(), {"sweep": {"resolution": range(9_000, 9_005)}}, "at most 20,000,000 cells"),
        (four(), {"algorithm": "kmeans"}, "choose_k"),
        (four(), {"algorithm": "hdbscan"}, "which parameter"),
        (four(), {"sweep": {"resolution": [5, 6]}}, "at least 5"),
        (four(), {"sweep": {"eps": range(5)}}, "unknown parameter 'eps'"),
    ],
)
def test_a_bad_sweep_is_refused(X, options, message):
    with pytest.raises(ValueError, match=message):
        stable_range(X, **options)


def test_workers_change_nothing():
    def results(client):
        return [
            choose_k(four(), "kmeans", k=5, references=5, client=client).to_dict(),
            choose_k(four(), "fuzzy_cmeans", 3, indices=[], starts=2, client=client).to_dict(),
            stable_range(four(), client=client).to_dict(),
            null_test(four(), draws=9, client=client).to_dict(),
            null_test(four(), null="graph", draws=9, client=client).to_dict(),
            power("process1", realizations=4, draws=19, client=client).to_dict(),
        ]

    with local_cluster(2) as client:
        assert results(client) == results(None)
