import json
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.cluster import DBSCAN, Birch
from sklearn.datasets import load_wine, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import cvicube
from cvicube import advise
from cvicube.analysis import regret
from cvicube.analysis.ranker import FEATURES, Ranker, candidates, shipped, training, with_ranker
from cvicube.analysis.ranker.extension import extend
from cvicube.analysis.ranker.spaces import space
from cvicube.analysis.ranker.trained import SHIPPED
from cvicube.cli import main
from cvicube.core.status import Status
from cvicube.geometry import Points
from cvicube.models.families import STRUCTURED

BLOBS, TRUTH = make_blobs(120, centers=[[0, 0], [8, 0], [0, 9]], random_state=0)


@pytest.fixture(scope="module")
def advice():
    return advise(BLOBS)


def test_it_finds_blobs_and_says_how_sure_it_is(advice):
    assert adjusted_rand_score(TRUTH, advice.labels) == 1
    assert 0.7 < advice.interval[0] <= advice.expected_ari <= advice.interval[1] <= 1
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
    formless = [one for one in answers if not one.has_clusters]
    assert len(formless) >= 4
    assert all(one.k == 1 and not one.labels.any() and "No evidence of clusters" in repr(one) for one in formless)
    assert json.loads(json.dumps(formless[0].to_dict(), allow_nan=False))["interval"] is None


@pytest.mark.parametrize(
    "X", [BLOBS + 1e9, BLOBS * 1e-100, BLOBS * 1e100, np.c_[BLOBS, np.full(120, 0.1)], BLOBS[:, ::-1]]
)
def test_units_origin_and_constant_features_change_nothing(advice, X):
    assert np.array_equal(advise(X).labels, advice.labels)


def test_a_few_values_many_times_over():
    truth = np.arange(90) % 3
    assert np.array_equal(advise(np.array([[0, 0], [1, 0], [0, 1]])[truth]).labels, truth)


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
    assert np.mean(extend(X, rows, space(Points(X[rows]), "given"), truth[rows]) == truth) > 0.95


@pytest.mark.parametrize(
    ("X", "settings", "message"),
    [
        (BLOBS[:19], {}, "at least 20 points, and there are 19"),
        (np.ones((30, 2)), {}, "all points are equal"),
        (np.r_[BLOBS, [[1, np.nan]]], {}, "row 121, column 2"),
        (BLOBS[:20], {"k": 25}, "k = 25 is too many clusters for n = 20"),
        (BLOBS, {"k": [1]}, "above 1"),
        (BLOBS, {"k": 2.5}, "whole number"),
        (BLOBS, {"k": range(2, 10**9)}, "from 1 to 50"),
        (BLOBS, {"candidates": {"mine": [0, 1]}}, "2 labels of 'mine' for 120 points"),
        (BLOBS, {"candidates": {"mine": np.arange(120)}}, "120 clusters"),
        (BLOBS, {"candidates": ["kmean"]}, "did you mean 'kmeans'"),
    ],
)
def test_bad_input(X, settings, message):
    with pytest.raises(ValueError, match=message):
        advise(X, **settings)


def test_the_plot_shows_the_pick_and_the_runners_up(advice):
    first, *others = advice.plot(ax=Figure().add_subplot()).axes
    assert first.get_title().startswith(f"Pick: {advice.pick.name}, k = 3")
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


def test_the_shipped_arrays_are_small_and_plain():
    assert SHIPPED.stat().st_size < 2_000_000
    with np.load(SHIPPED, allow_pickle=False) as arrays:
        assert all(array.dtype.kind in "fiU" for array in arrays.values())
    mean, low, high = shipped().expected_ari(np.linspace(0, 1, 101))
    assert (np.diff(mean) >= 0).all()
    assert ((low <= mean) & (mean <= high)).all()


def test_training_from_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(
        training, "STRUCTURED", {name: STRUCTURED[name] for name in ("blobs", "rings", "haloes", "warped")}
    )
    monkeypatch.setattr(training, "candidates", lambda: candidates(range(2, 5)))
    ranker = training.train(realizations=2)
    ranker.save(tmp_path / "ranker.npz")
    features = np.random.default_rng(0).normal(size=(9, len(FEATURES)))
    again = Ranker.load(tmp_path / "ranker.npz").verdicts(features).score
    assert again == pytest.approx(ranker.verdicts(features).score, abs=0.02)
    assert np.ptp(again) > 0.1


def test_calibration_covers_what_it_should():
    rng = np.random.default_rng(0)
    guesses = rng.random(20_000)
    truths = rng.beta(1 + 5 * guesses**2, 6 - 5 * guesses**2)
    table = training.calibration(guesses[::2], truths[::2])
    low, high = (np.interp(guesses[1::2], table[0], row) for row in table[2:])
    assert np.mean((low <= truths[1::2]) & (truths[1::2] <= high)) == pytest.approx(0.8, abs=0.02)
