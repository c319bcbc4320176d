"""`diagnose`, in Python and on the command line."""

import json
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine, make_circles
from sklearn.metrics import adjusted_rand_score, silhouette_samples
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from typer.testing import CliRunner

from cvicube import advise, algorithm, diagnose, local_cluster
from cvicube.cli import app
from cvicube.geometry import Partition, Points
from cvicube.tools.diagnosis import diagnosing, resampling
from point_sets import fit, same_partition
from r_values import R


def groups(n=180, d=6, k=3, seed=0):
    """Return classes that are 7 SD apart."""
    truth = np.arange(n) % k
    return np.random.default_rng(seed).normal(size=(n, d)) + 7 / 2**0.5 * np.eye(k, d)[truth], truth


def cut(X, k):
    return fit("kmeans", X, k).labels[0]


def command(*arguments):
    return CliRunner().invoke(app, ["diagnose", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(("n", "d", "k"), [(100, 5, 2), (400, 30, 4), (900, 12, 6)])
def test_pieces_of_classes_merge_and_whole_classes_hold(n, d, k):
    X, truth = groups(n, d, k, seed=n)
    pieces, whole = diagnose(X, cut(X, 2 * k + 1), resamples=0), diagnose(X, truth, resamples=0)
    assert pieces.k == k and adjusted_rand_score(truth, pieces.labels) > 0.95
    assert np.array_equal(whole.labels, truth) and set(whole.clusters["verdict"]) == {"holds"}
    assert "clusters hold: each is distinct" in whole.verdict and whole.clusters["separation"].between(6, 8).all()


def test_one_population_merges_to_one_although_its_pieces_differ():
    rng, shapes = np.random.default_rng(1), [(300, 2), (90, 8), (60, 500), (150, 30)]
    clouds = [draw(size=shape) for draw in (rng.normal, rng.random, rng.exponential) for shape in shapes]
    found = [diagnose(X, cut(X, 3), resamples=0) for X in clouds]
    assert sum(one.k == 1 for one in found) >= 11 and "merge into one" in found[0].verdict


@pytest.mark.parametrize("named", [False, True])
def test_labels_are_judged_where_they_were_made(named):
    wine = load_wine(as_frame=True).data
    advice = advise(wine)
    found = diagnose(wine, advice.labels, advice.pick.name if named else None, resamples=5)
    assert advice.k == 3 and set(found.clusters["verdict"]) == {"holds"}
    assert found.clusters["stability"].min() > 0.8 and found.clusters["markers"].str.contains("proline").any()
    assert found.notes[0].startswith("The clusters are judged") and "hardly count" not in repr(found)
    assert diagnose(wine, advice.labels, "kmeans", resamples=0).k == 2


def test_a_gradient_that_scaled_rows_tear_in_two_is_merged():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        gradient = rng.normal(size=(200, 1)) * rng.normal(0, 3, 60) + rng.normal(size=(200, 60))
        X = np.r_[gradient, rng.normal(size=(50, 60)) + rng.normal(0, 2, 60)]
        labels = np.r_[fit("kmeans_profiles", gradient, 2).labels[0], [2] * 50]
        assert diagnose(X, labels, "kmeans_profiles", resamples=0).k == 2


def test_every_verdict_is_given():
    rng = np.random.default_rng(0)
    X, truth = groups(500, 8, 5)
    labels = np.array(["halved", "whole", "two", "two", "other"], object)[truth]
    labels[(truth == 0) & (X[:, 6] > 0)], labels[[1, 6, 11]] = "half", "few"
    X = np.r_[X, rng.normal(0, 9, (20, 8)), np.full((1, 8), 60.0), rng.normal(size=(4, 8))]
    found = diagnose(X, np.r_[labels, ["scattered"] * 20, ["alone"], [-1] * 4], resamples=10)
    table = found.clusters
    assert table["verdict"].to_dict() == {
        **{"half": "merge with halved", "halved": "merge with half", "whole": "holds", "other": "holds"},
        **{"two": "split", "few": "too small to tell", "scattered": "outliers", "alone": "outliers"},
    }
    assert list(table.index[~table["distinct"]]) == ["few", "half", "halved"] and table["merged"]["few"] == "whole"
    assert found.k == 4 and list(found.labels[-6:]) == ["scattered", "alone", -1, -1, -1, -1]
    assert found.points[["silhouette", "confidence"]][-4:].isna().all(axis=None) and "4 of the 525" in repr(found)


def test_shapes_hold_and_are_found_inside_one_cluster():
    X, rings = make_circles(400, noise=0.04, factor=0.4, random_state=0)
    found = diagnose(X, rings, resamples=10)
    assert set(found.clusters["verdict"]) == {"holds"} and found.clusters["stability"].min() > 0.9
    assert diagnose(X, np.zeros(400)).verdict == "The one cluster hides a split."
    assert diagnose(groups(k=1)[0], ["a"] * 180).clusters["verdict"].tolist() == ["holds"]


def test_equal_points_under_two_labels_merge_and_four_replicates_can_hold():
    equal = diagnose(np.repeat([[0.1, 0.7], [0.3, 1.1]], 20, axis=0), np.repeat([0, 1, 2, 3], [9, 11, 7, 13]))
    assert same_partition(equal.labels, np.arange(40) // 20)
    rng, truth = np.random.default_rng(0), np.arange(8) // 4
    X = rng.normal(size=(8, 300)) + rng.normal(0, 1.5, (2, 300))[truth]
    assert diagnose(X, truth, resamples=0).verdict.startswith("Both clusters hold")
    wrong = diagnose(X, np.arange(8) % 2, resamples=0)
    assert wrong.k == 1 and "these labels follow no clear border" in wrong.notes[-1]


def test_labels_that_the_algorithm_does_not_give_are_not_stable():
    X, truth = groups()
    found = diagnose(X, np.random.default_rng(0).permutation(truth), "kmeans", resamples=10)
    assert found.k == 1 and found.clusters["split"].all() and found.clusters["stability"].max() < 0.4
    assert "kmeans does not give these labels" in found.notes[-1]


def test_stability_equals_clusterboots_and_silhouettes_scikit_learns(monkeypatch):
    monkeypatch.setattr(resampling, "bootstrap_rows", lambda n, seed, v: np.flatnonzero(R["boot_drawn"][v]))
    labels = fit("average", R["X"], 5).labels[0]
    found, widths = diagnose(R["X"], labels, "average", resamples=20), silhouette_samples(R["X"], labels)
    np.testing.assert_allclose(found.clusters["stability"], R["clusterboot"][0])
    np.testing.assert_allclose(found.points["silhouette"], widths)
    np.testing.assert_allclose(found.clusters["silhouette"], pd.Series(widths).groupby(labels).mean())


def test_a_point_between_two_clusters_has_little_confidence():
    X, truth = groups(k=2)
    X[0] = (X[truth == 0][1:].mean(axis=0) + X[truth == 1].mean(axis=0)) / 2
    confidence = diagnose(X, truth, "kmeans").points["confidence"]
    assert confidence[0] < 0.9 < confidence[1:].min()


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_markers_equal_their_formula(form):
    X, truth = groups(d=40)
    X[:, -1] = 0.1
    found = diagnose(form(X), truth, resamples=0).markers
    for cluster in range(3):
        inside, outside = X[truth == cluster, :-1], X[truth != cluster, :-1]
        effects = (inside.mean(0) - outside.mean(0)) / np.sqrt((inside.var(0) + outside.var(0)) / 2)
        assert found.loc[cluster, "feature"].tolist() == np.argsort(-effects)[:10].tolist()
        np.testing.assert_allclose(found.loc[cluster, "effect"], np.sort(effects)[::-1][:10])


def test_clusters_that_follow_a_covariate_are_named():
    (X, truth), rng = groups(), np.random.default_rng(1)
    covariates = {
        "batch": np.where(truth == 2, 3, rng.integers(1, 3, 180)),
        "donor": [f"d{one}" for one in np.where(truth == 0, rng.integers(3, size=180), rng.integers(3, 9, 180))],
        "depth": np.where(np.arange(180) % 17, rng.lognormal(8 - 2 * (truth == 1), 0.3), np.nan),
        "sex": rng.choice(["f", "m", None], 180),
        "age": rng.uniform(20, 80, 180),
    }
    found = diagnose(X, truth, covariates=covariates, resamples=0)
    follows = found.covariates["follows"].unstack()
    assert follows["batch"].tolist() == [False, False, True] and follows["donor"][0] and follows["depth"][1]
    assert "Following batch, which may be what sets them apart: 2." in found.verdict
    assert "No cluster follows sex or age." in found.notes
    assert diagnose(X, truth, covariates=covariates["donor"], resamples=0).clusters["follows"][0] == "covariate"


@pytest.mark.parametrize("metric", ["cosine", "precomputed", "gower"])
def test_pieces_merge_under_any_metric(metric):
    X, truth = groups()
    mixed = pd.DataFrame(X).add_prefix("x").assign(kind=np.array([*"abc"])[truth])
    mixed.iloc[::9, 4] = np.nan
    data = {"cosine": X, "precomputed": cdist(X, X, "cityblock"), "gower": mixed}[metric]
    found = diagnose(data, np.where((truth == 0) & (X[:, 5] > 0), 3, truth), metric=metric, resamples=5)
    assert same_partition(found.labels, truth)
    assert found.markers.empty if metric == "precomputed" else found.markers.loc[1, "feature"].iloc[0] in (1, "kind=b")


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_what_a_metric_ignores_hides_no_cluster(metric):
    (X, truth), rng = groups(300, 20), np.random.default_rng(1)
    X = (X + 2) * rng.lognormal(0, 1.5, (300, 1)) + (metric == "correlation") * rng.normal(0, 20, (300, 1))
    assert np.array_equal(diagnose(X, truth, metric=metric, resamples=0).labels, truth)
    assert diagnose(X, np.maximum(truth, 1), metric=metric, resamples=0).clusters["split"].tolist() == [True, False]


def test_a_gap_across_long_clusters_is_seen():
    X, truth = groups()
    found = diagnose(X * [1, 1, 1, 10, 10, 10], truth, resamples=0)
    assert np.array_equal(found.labels, truth) and set(found.clusters["evidence"]) == {"a gap"}


def test_a_pipeline_is_judged_where_it_clustered_and_marked_by_the_given_features():
    X, _ = groups(d=4)
    frame = pd.DataFrame(X * [1, 1, 1, 1e4], columns=[*"abcd"])
    pipeline = make_pipeline(StandardScaler(), KMeans(3, n_init=3, random_state=0))
    found = diagnose(frame, pipeline.fit_predict(frame), pipeline, resamples=5)
    assert set(found.clusters["verdict"]) == {"holds"} and found.clusters["silhouette"].min() > 0.3
    assert set(found.markers.groupby("cluster")["feature"].first()) == {*"abc"}


def test_an_anndata_is_clustered_on_its_graph_and_marked_by_its_genes(tmp_path):
    X, truth = groups(300)
    with pd.option_context("future.infer_string", False):  # anndata cannot write pandas 3's strings
        cells = pd.DataFrame({"leiden": np.array(["10", "2", "0"])[truth]}, [f"c{i}" for i in range(300)])
        graph, genes = kneighbors_graph(X, 10), pd.DataFrame(index=["Cd3e", "Cd19", "Lyz"])
        data = anndata.AnnData(csr_array(np.eye(3)[truth]), cells, genes, obsm={"X_pca": X})
        data.obsp["connectivities"] = graph + graph.T
        data.write_h5ad(tmp_path / "cells.h5ad")
    found = diagnose(data, "leiden", "leiden", resamples=5, max_points=100)
    assert list(found.clusters.index) == ["0", "2", "10"] and found.points.index.equals(cells.index)
    assert found.clusters["stability"].min() > 0.8 and "bootstrap samples, clustered by leiden" in found.method
    printed = json.loads(command(tmp_path / "cells.h5ad", "--labels", "leiden", "--resamples", 0, "-f", "json").stdout)
    for markers in found.clusters["markers"], [row["markers"] for row in printed["clusters"]]:
        assert [text.split()[0] for text in markers] == ["Lyz", "Cd19", "Cd3e"]


def test_principal_components_are_marked_by_the_features_behind_them(tmp_path):
    X, truth = groups()
    pd.DataFrame(X).add_prefix("gene").assign(kind=truth).to_csv(tmp_path / "a.csv", index=False)
    printed = command(tmp_path / "a.csv", "--labels", "kind", "--pca", 3, "--resamples", 0, "-f", "json").stdout
    assert [row["markers"].split()[0] for row in json.loads(printed)["clusters"]] == ["gene0", "gene1", "gene2"]


def test_many_points_are_judged_from_samples_that_keep_a_rare_cluster(monkeypatch):
    X, truth = groups(6_000)
    labels = np.where((truth == 0) & (X[:, 5] > 0), 3, truth)
    X[:20, 4], labels[:20], truth[:20] = X[:20, 4] + 12, 4, 4
    X[:20, :3] = X[:20, 3:6] - [0, 12, 0]
    monkeypatch.setattr(diagnosing, "_ALL_SILHOUETTES", 5_000)
    monkeypatch.setattr(diagnosing, "_SOME_SILHOUETTES", 500)
    found = diagnose(X, labels, "kmeans", resamples=20, max_points=500)
    assert same_partition(found.labels, truth) and found.clusters["verdict"][4] == "holds"
    assert found.points["confidence"].notna().all() and 500 <= found.points["silhouette"].count() < 550


def test_a_sample_is_clustered_without_the_distances_of_all_the_points():
    X, truth = groups(6_000, 60)
    diagnose(X[:90], truth[:90], "average", resamples=2)
    tracemalloc.start()
    resampling.resample(Partition(Points(X), truth), algorithm("average"), 2, 500, 0, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) ** 2 / 2


def test_workers_give_the_same_result():
    X, _ = groups()
    with local_cluster(1) as client:
        spread = diagnose(X, cut(X, 4), resamples=6, client=client)
    assert spread.to_dict() == diagnose(X, cut(X, 4), resamples=6).to_dict()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"labels": None}, "one label a point"),
        ({"labels": [0, 1]}, "2 labels for 180 points"),
        ({"labels": np.arange(180)}, "are they ids"),
        ({"labels": [-1] * 180}, "every point is noise"),
        ({"labels": [0, None] * 90}, "row 2 has no label"),
        ({"covariates": {"batch": [1, 2]}}, "batch must hold one value for each of 180"),
        ({"markers": np.eye(5)}, "markers has 5 rows"),
        ({"resamples": -1}, "resamples = -1"),
        ({"algorithm": lambda X, k: 1 / 0}, "ZeroDivisionError"),
        ({"algorithm": "ward", "metric": "gower"}, "needs coordinates"),
    ],
)
def test_bad_input_is_refused(options, cause):
    X, truth = groups()
    with pytest.raises(ValueError, match=cause):
        diagnose(X, **{"labels": truth} | options)


def test_the_command_saves_merged_labels_and_a_report_in_which_names_stay_text(tmp_path):
    X, truth = groups()
    names = np.array(["<script>", r"$\x$", "B", "A"])[np.where((truth == 2) & (X[:, 5] > 0), 3, truth)]
    frame = pd.DataFrame(X, pd.Index([f"s{i}" for i in range(180)], name="id"), [*"abcdef"])
    frame.assign(kind=names, depth=1e3 * (1 + (truth == 0)) + X[:, 4]).to_csv(tmp_path / "data.csv")
    outputs = ["-o", tmp_path / "labels.csv", "--report", tmp_path / "report.html"]
    printed = command(tmp_path / "data.csv", "--labels", "kind", "--covariate", "depth", "--resamples", 5, *outputs)
    saved, page = pd.read_csv(tmp_path / "labels.csv", index_col=0), (tmp_path / "report.html").read_text("utf-8")
    assert saved.index[1] == "s1" and same_partition(saved["cluster"], truth) and list(saved["given"]) == list(names)
    assert "merge with B" in printed.stdout and "Following depth" in page and "Hennig" in page
    assert "&lt;script&gt;" in page and "<script>" not in page
