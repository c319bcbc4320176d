"""`consensus`, in Python and on the command line."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from typer.testing import CliRunner

from cvicube import consensus
from cvicube.analysis.consensus import judging, scheme
from cvicube.cli import app
from cvicube.geometry import Points
from point_sets import same_partition
from r_values import R

QUICK = {"k": range(2, 6), "resamples": 20}


def groups(n=90, d=4, k=3, seed=0):
    truth = np.arange(n) % k
    return np.random.default_rng(seed).normal(size=(n, d)) + 7 * np.eye(k, d)[truth], truth


@pytest.mark.parametrize(("name", "metric", "features"), [("rows", "euclidean", 1), ("features", "correlation", 0.7)])
def test_it_equals_consensusclusterplus_on_its_resamples(name, metric, features, monkeypatch):
    def draw(count, share, seed, what, resample, ours=scheme._draw):
        return R[f"{name}_{what}"][resample].astype(int) if seed == 0 else ours(count, share, seed, what, resample)

    monkeypatch.setattr(scheme, "_draw", draw)
    found = consensus(R["X"], "average", [2, 3, 4], resamples=12, feature_share=features, metric=metric, references=0)
    expected = R[f"{name}_matrix"]
    np.testing.assert_allclose(found.matrix(3), expected)
    assert np.array_equal(found.labels_at(3), R[f"{name}_labels"])
    np.testing.assert_allclose(found.item_consensus(3), R[f"{name}_items"])
    np.testing.assert_allclose(found.cluster_consensus(3), R[f"{name}_clusters"])

    pairs = [found.matrix(k)[np.triu_indices(36, 1)] for k in (2, 3)]
    areas = [np.mean([np.mean(its <= step / 100) for step in range(1, 101)]) for its in pairs]
    assert found.pac[3] == pytest.approx(np.mean((pairs[1] > 0.1) & (pairs[1] <= 0.9)))
    assert found.delta_area[[2, 3]].tolist() == pytest.approx([areas[0], areas[1] / areas[0] - 1])


@pytest.mark.parametrize("algorithm", ["kmeans", "average", "pam"])
def test_groups_are_found_and_one_long_cloud_is_one(algorithm):
    for k in (2, 4):
        X, truth = groups(k=k, seed=k)
        found = consensus(X, algorithm, **QUICK)
        assert found.k == k and same_partition(found.labels, truth) and found.pvalue < 0.05
    one = consensus(np.random.default_rng(0).normal(size=(90, 3)) * [6, 2, 1], algorithm, **QUICK)
    assert one.k == 1 and not one.labels.any() and one.verdict.startswith("k = 1")
    assert (one.matrix(one.k) == 1).all() and one.plot().get_title().endswith("not supported")


def test_stable_clusters_are_one_where_the_structure_verdict_sees_one_population(monkeypatch):
    X, truth = groups()
    monkeypatch.setattr(judging, "verdict", lambda points: SimpleNamespace(pvalue=0.5))
    found = consensus(X, **QUICK)
    assert found.pvalue < 0.05 and found.k == 1 and "finds one population (p = 0.5)" in found.verdict
    assert same_partition(found.labels_at(3), truth)


@pytest.mark.parametrize("references", [0, 20])
@pytest.mark.parametrize("k", [1, 3])
def test_outliers_are_never_clusters(k, references):
    X, truth = groups(k=k)
    X[:2] += [[0, 0, 0, 40], [0, 0, 0, -30]]
    found = consensus(X, "average", range(2, 4 + k), resamples=30, references=references)
    assert found.pac[3] < 0.05 or k > 1  # by the PAC alone, the two outliers would win
    assert found.k == k and same_partition(found.labels[2:], truth[2:])
    assert found.to_frame()["outlier"].sum() == 2 * (k > 1)


def test_every_form_of_data_and_kind_of_algorithm():
    X, truth = groups()
    table = pd.DataFrame(X).assign(kind=pd.Categorical(truth)).rename(columns=str)
    table.iloc[::7, 1] = np.nan
    scaled = make_pipeline(StandardScaler(), KMeans(3, n_init=2))
    results = [
        consensus(cdist(X, X), metric="precomputed", **QUICK),
        consensus(Points(table, "gower"), "pam", metric="gower", feature_share=0.8, **QUICK),
        consensus(csr_array(X * (X > 1)), **QUICK),
        consensus(X, "leiden", resamples=10),
        consensus(X[:, :3] * [1, 1e4, 1e-4], scaled, resamples=5, references=0),
    ]
    assert [same_partition(found.labels, truth) for found in results] == [True] * 5
    assert "StandardScaler" in results[-1].to_dict()["steps"][-1]


def test_many_points_are_all_labelled_from_the_pairs_of_a_sample():
    X, truth = groups(n=30_000)
    found = consensus(X, k=[2, 3], resamples=6, max_points=200, references=0)
    assert np.mean(found.labels == truth) > 0.999 and "pairs are counted among 200" in found.notes[-1]
    assert found.to_frame()["consensus"].mean() > 0.99
    with pytest.raises(ValueError, match="at most 25,000 points"):
        found.matrix(3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"share": 80}, "share = 80"),
        ({"share": 0.01}, "raise share"),
        ({"feature_share": 0}, "feature_share = 0"),
        ({"resamples": 1}, "resamples = 1"),
        ({"references": 5}, "at least 19"),
        ({"algorithm": "leiden", "k": 3}, "takes no k"),
        ({"algorithm": lambda X, k: 1 / 0}, "ZeroDivisionError"),
        ({"metric": "gower", "algorithm": "ward"}, "needs coordinates"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        consensus(groups()[0], **options)


def test_the_command_saves_labels_and_a_report(tmp_path):
    X, truth = groups()
    pd.DataFrame(X, pd.Index([f"s{i}" for i in range(90)], name="id"), list("abcd")).to_csv(tmp_path / "data.csv")
    outputs = ["-o", tmp_path / "labels.csv", "--report", tmp_path / "report.html"]
    arguments = ["consensus", tmp_path / "data.csv", "-k", "2:5", "--resamples", "20", "-f", "json", *outputs]
    printed = json.loads(CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout)
    saved = pd.read_csv(tmp_path / "labels.csv", index_col=0)
    assert printed["k"] == 3 and saved.index[1] == "s1" and same_partition(saved["cluster"], truth)
    assert [row["pac"] for row in printed["table"]] == pytest.approx(consensus(X, **QUICK).pac.tolist())
    assert "Monti" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("algorithm", ["kmeans", "average"])
def test_wide_data_is_judged_as_its_principal_scores_are(algorithm):
    rng, truth = np.random.default_rng(0), np.arange(40) % 2
    noise = rng.normal(size=(40, 300)) * np.linspace(2, 0.5, 300)
    assert consensus(noise, algorithm, **QUICK).k == 1
    X = noise + rng.normal(0, 0.8, (2, 300))[truth]
    wide, narrow = (consensus(one, algorithm, **QUICK) for one in (X, PCA(39).fit_transform(X)))
    assert same_partition(wide.labels, truth)
    np.testing.assert_allclose(wide.judgement.halves.instability[0], narrow.judgement.halves.instability[0], atol=0.02)
