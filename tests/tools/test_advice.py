import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, Birch
from sklearn.datasets import load_wine, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import cvicube
from cvicube import advise
from cvicube.algorithms.panel.extension import extend
from cvicube.analysis import regret
from cvicube.analysis.ranker import FEATURES, candidates, shipped, with_ranker
from cvicube.cli import main
from cvicube.core.status import Status
from cvicube.geometry import Points

BLOBS, TRUTH = make_blobs(120, centers=[[0, 0], [8, 0], [0, 9]], random_state=0)
TABLES = Path(__file__).parents[1] / "data" / "tables"


@pytest.fixture(scope="module")
def advice():
    return advise(BLOBS)


def test_it_finds_blobs_and_says_how_sure_it_is(advice):
    assert adjusted_rand_score(TRUTH, advice.labels) == 1
    assert 0.7 < advice.interval[0] <= advice.expected_ari <= advice.interval[1] <= 1
    assert (advice.undecided, advice.coarser, advice.finer) == ([], None, None)
    assert advice.no_clusters < 0.4
    assert not advice.notes
    assert "Recommended: 3 clusters" in repr(advice)


def test_runners_up_differ_from_the_pick_and_each_other(advice):
    shortlist = [advice.labels, *(one.labels for one in advice.runners_up)]
    assert len(shortlist) == 4
    assert all(adjusted_rand_score(a, b) < 0.8 for i, a in enumerate(shortlist) for b in shortlist[:i])


@pytest.mark.parametrize("make", [make_moons, lambda **how: make_circles(factor=0.4, **how)])
def test_it_finds_shapes(make):
    X, truth = make(n_samples=300, noise=0.05, random_state=1)
    assert adjusted_rand_score(truth, advise(X).labels) > 0.9


def test_it_finds_classes_in_raw_intensities_of_many_genes():
    rng, truth = np.random.default_rng(0), np.arange(45) % 3
    markers = rng.normal(0, 1.2, (3, 3000)) * (rng.random(3000) < 0.1)
    X = np.exp(rng.normal(5, 2, 3000) + markers[truth] + rng.normal(0, 1, (45, 3000)) + rng.normal(0, 0.4, (45, 1)))
    assert adjusted_rand_score(truth, advise(X).labels) > 0.9


def test_it_sees_past_a_noisy_feature_in_large_units():
    X = np.c_[BLOBS, np.random.default_rng(0).normal(0, 1000, 120)]
    assert adjusted_rand_score(TRUTH, advise(X).labels) > 0.9


@pytest.mark.parametrize("cloud", ["normal", "uniform"])
def test_one_cloud_has_no_clusters(cloud):
    shapes = [(40, 2), (200, 2), (100, 5), (60, 1), (40, 500)]
    answers = [advise(getattr(np.random.default_rng(0), cloud)(size=shape)) for shape in shapes]
    quiet = [one for one in answers if not one.has_clusters]
    assert len(quiet) >= 4
    assert all(one.no_clusters >= 0.4 and one.runners_up and one.labels_at(3).max() == 2 for one in quiet)
    assert all(one.k == 1 and not one.labels.any() and "No evidence of clusters" in repr(one) for one in quiet)
    assert json.loads(json.dumps(quiet[0].to_dict(), allow_nan=False))["interval"] is None


@pytest.mark.parametrize(
    "X", [BLOBS + 1e9, BLOBS * 1e-100, BLOBS * 1e100, np.c_[BLOBS, np.full(120, 0.1)], BLOBS[:, ::-1]]
)
def test_units_origin_and_constant_features_change_nothing(advice, X):
    assert np.array_equal(advise(X).labels, advice.labels)


def test_a_few_values_many_times_over():
    truth = np.arange(90) % 3
    assert np.array_equal(advise(np.array([[0, 0], [5, 1], [2, 7]])[truth]).labels, truth)


def test_the_range_of_k_grows_when_the_pick_is_at_its_top():
    X, truth = make_blobs(750, centers=np.indices((5, 5)).reshape(2, -1).T * 10, random_state=0)
    assert adjusted_rand_score(truth, advise(X).labels) > 0.99
    assert "there may be more" in repr(advise(X, k=range(2, 17)))


@pytest.mark.parametrize("d", [2, 30, 1000])
def test_four_samples_against_four(d):
    truth = np.arange(8) % 2
    X = np.random.default_rng(d).normal(size=(8, d)) + truth[:, None] * (3 + 30 / d)
    assert np.array_equal(advise(X).labels, truth)


@pytest.mark.parametrize("prepare", [lambda counts: counts, lambda counts: np.log2(counts + 1), csr_array])
def test_subtypes_at_very_unequal_depths(prepare):
    rng, truth = np.random.default_rng(0), np.arange(60) % 2
    levels = rng.normal(0, 1.5, 800) + np.outer(truth, rng.normal(0, 1.2, 800) * (rng.random(800) < 0.15))
    counts = rng.poisson(np.exp(levels + rng.uniform(0, 4, (60, 1)))).astype(float)
    assert np.array_equal(advise(prepare(counts)).labels, truth)


def test_a_column_in_large_units_is_named():
    advice = advise(cvicube.read_table(TABLES / "income.csv"))
    assert advice.k == 3
    assert "'income'" in repr(advice)


def test_both_levels_of_nested_groups_are_shown():
    centres = [[x + dx, dy] for x in (0, 45) for dx, dy in ([0, 0], [9, 0], [0, 9])]
    X, truth = make_blobs(300, centers=centres, random_state=0)
    advice = advise(X)
    levels = {one.k: one.labels for one in (advice.pick, advice.coarser or advice.finer)}
    assert adjusted_rand_score(truth, levels[6]) == adjusted_rand_score(truth // 3, levels[2]) == 1
    assert "is real too" in advice.verdict


def test_a_close_call_is_undecided(advice):
    ranking = advice.ranking.copy()
    ranking.iloc[(ranking["k"] == 4).argmax(), ranking.columns.get_loc("score")] = ranking["score"].max() - 0.1
    close = replace(advice, ranking=ranking)
    assert close.undecided == [3, 4]
    assert "k is undecided: 3 and 4" in close.verdict


@pytest.mark.parametrize("n", [150, 2500])
def test_a_picks_name_gives_its_labels_anywhere(n):
    X = make_blobs(n, 8, centers=4, cluster_std=3, random_state=0)[0]
    advice = advise(X, random_state=3)
    for one in (advice.pick, advice.runners_up[-1]):
        again = cvicube.choose_k(X, one.name, k=[one.k], indices=["calinski_harabasz"])
        assert np.array_equal(again.labels_at(one.k), one.labels)
    named = {"algorithm": advice.pick.name}
    assert cvicube.diagnose(X[:150], advice.labels[:150], resamples=3, **named).clusters["stability"].min() > 0.5
    study = cvicube.Study(["model1"], [advice.pick.name], ["silhouette"], realizations=1)
    assert cvicube.run(study)["score"].notnull().all()


@pytest.mark.parametrize("metric", ["cityblock", "gower", "precomputed"])
def test_other_metrics_and_distances_alone(metric):
    X, truth = make_blobs(2100 if metric == "cityblock" else 90, centers=np.eye(3) * 12, random_state=0)
    advice = advise(cdist(X, X, "chebyshev") if metric == "precomputed" else X, metric=metric)
    assert adjusted_rand_score(truth, advice.labels) == 1
    assert "pam_given" in set(advice.ranking["name"])


def test_another_ranker_file(advice, tmp_path):
    replace(shipped(), networks=shipped().networks[:1]).save(tmp_path / "one.npz")
    other = advise(BLOBS, ranker=tmp_path / "one.npz")
    assert np.array_equal(other.labels, advice.labels)
    assert other.ranking["score"].max() != advice.ranking["score"].max()
    replace(shipped(), probed=shipped().probed + np.eye(len(FEATURES))[1]).save(tmp_path / "stale.npz")
    with pytest.raises(ValueError, match="'uncut_near@given' has changed"):
        advise(BLOBS, ranker=tmp_path / "stale.npz")


def test_k_limits_the_pick():
    assert advise(BLOBS, k=2).k == 2
    assert set(advise(BLOBS, k=[5, 20]).ranking["k"]) == {5, 20}
    assert "k stops at 19" in repr(advise(BLOBS[:20], k=range(1, 25)))


def test_a_lopsided_split_is_called_so():
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[:8] += 30
    advice = advise(X, k=2)
    assert advice.pick.sizes == [192, 8]
    assert "lopsided" in advice.notes[-1]


def test_unscaled_wine_is_not_split_lopsidedly():
    wine = load_wine()
    advice = advise(wine.data, candidates=["single", "average"])
    assert not advice.pick.lopsided


def test_data_unlike_the_simulations_is_called_so():
    assert advise(np.eye(60) * 2.0 ** np.arange(60)).unfamiliar


def test_users_candidates_are_ranked_under_their_names():
    frame = pd.DataFrame(BLOBS, [f"s{i}" for i in range(120)])
    right = pd.Series(np.array(list("abc"))[TRUTH], frame.index)[::-1]
    own = {"right": right, "wrong": np.arange(120) % 3, "one": [7] * 120, "birch": Birch(), "dbscan": DBSCAN(1.0)}
    advice = advise(frame, candidates=own)
    ranks = advice.ranking.reset_index().groupby("name")["rank"].min()
    assert advice.pick.name == "right"
    assert ranks["birch"] == 1 < 50 < ranks["wrong"]
    assert "dbscan" in ranks
    assert "'one' was not ranked" in repr(advice)
    assert advice.to_frame().index.equals(frame.index)
    assert advise(BLOBS, candidates=TRUTH.tolist()).pick.name == "labels"


def test_every_row_of_a_large_set_gets_its_label():
    X, truth = make_moons(30_000, noise=0.05, random_state=0)
    advice = advise(X)
    assert adjusted_rand_score(truth, advice.labels) > 0.99
    assert "2,000 of the 30,000 rows" in advice.notes[0]


def test_a_flat_boundary_is_extended_better_than_by_neighbours():
    X = np.random.default_rng(0).normal(size=(5000, 10))
    truth, rows = (X[:, 0] > 0).astype(np.int64), np.arange(1000)
    assert np.mean(extend(Points(X), rows, truth[rows] ^ truth[0]) == truth ^ truth[0]) > 0.95


@pytest.mark.parametrize(
    ("X", "settings", "message"),
    [
        (BLOBS[:5], {}, "at least 6 points, and there are 5"),
        (np.ones((30, 2)), {}, "all points are equal"),
        (np.r_[BLOBS, [[1, np.nan]]], {}, "row 121, column 2"),
        (BLOBS[:20], {"k": 25}, "k = 25 is too many clusters for n = 20"),
        (BLOBS, {"k": [1]}, "above 1"),
        (BLOBS, {"k": 2.5}, "whole number"),
        (BLOBS, {"k": range(2, 10**9)}, "from 1 to 50"),
        (BLOBS, {"candidates": {"mine": [0, 1]}}, "2 labels of 'mine' for 120 points"),
        (BLOBS, {"candidates": {"mine": np.arange(120)}}, "120 clusters"),
        (BLOBS, {"ranker": __file__}, "cannot read .* as a ranker"),
        (BLOBS, {"candidates": ["kmean"]}, "did you mean 'kmeans'"),
    ],
)
def test_bad_input(X, settings, message):
    with pytest.raises(ValueError, match=message):
        advise(X, **settings)


def test_the_plot_shows_the_pick_and_the_runners_up(advice):
    first, *others = advice.plot(ax=Figure().add_subplot()).axes
    assert first.get_title().startswith(f"Pick: k = 3\n{advice.pick.name}")
    assert [len(line.get_xdata()) for line in first.lines] == [40, 40, 40]
    assert len(others) == 4


def test_the_command(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cvicube", "advise", "data.csv", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    ids = pd.Index([f"s{i}" for i in range(120)], name="sample")
    pd.DataFrame(BLOBS, ids, ["x", "y"]).assign(guess=["a", "b"] * 60).to_csv("data.csv")
    answer = json.loads(run("-o", "out.csv", "--plot", "out.png", "--labels", "guess", "--k", "2:5", "-f", "json"))
    written = pd.read_csv("out.csv", index_col=0)
    assert written.index.equals(ids)
    assert written["cluster"].tolist() == answer["labels"]
    assert adjusted_rand_score(TRUTH, answer["labels"]) == 1
    assert answer["own"][0]["expected_ari"] < 0.3
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    assert "already exists" in run("-o", "data.csv")
    assert "such as 2:16" in run("--k", "many")
    assert ".png or .pdf or .svg" in run("--plot", "out.txt")


def test_the_ranker_is_judged_beside_other_indices(tmp_path):
    ring = {"use": "arc", "radius": 10, "angle_sd": 2.0, "sizes": [40, 120], "variance": 0.3}
    study = cvicube.Study([ring], candidates(range(2, 7)), [*FEATURES, "silhouette"], realizations=2)
    cube = with_ranker(cvicube.run(study))
    assert cube["index"].to_numpy().tolist() == ["ranker", "silhouette"]
    assert regret(cube).sel(index="ranker").max() < 0.05 < regret(cube).sel(index="silhouette").min()
    tau = cvicube.kendall(cube, "algorithm", oriented=True)
    assert (tau.sel(index="ranker") > tau.sel(index="silhouette") + 0.3).all()

    unfinished = cvicube.run(study.replace(algorithms=study.algorithms[:10]))
    unfinished["status"][0, 0, 1, 0], unfinished["score"][0, 0, 1, 0] = Status.PENDING, np.nan
    lazy = with_ranker(unfinished.chunk(algorithm=3))["score"].sel(index="ranker")
    assert lazy.chunks
    assert lazy.notnull().sum("algorithm").to_numpy().ravel().tolist() == [10, 0]
    with pytest.raises(ValueError, match="lacks the ranker's features"):
        with_ranker(cube)
