"""`calibrate` and its command, on small studies."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from typer.testing import CliRunner

import cvicube
from cvicube.cli import app
from cvicube.report import calibration as verdicts

FEW = {"k": [2, 3, 4], "algorithms": ["kmeans", "genie"], "indices": ["silhouette", "calinski_harabasz", "dbcv"]}
quick = partial(cvicube.calibrate, **FEW)
RINGS, RING = make_circles(200, noise=0.03, factor=0.4, random_state=0)
BLOBS, BLOB = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)


@pytest.fixture(scope="module")
def rings():
    return quick(RINGS)


def test_on_rings_a_density_index_beats_silhouette_and_picks_the_rings(rings):
    assert rings.best == rings.ranking.index[0] == "dbcv" and rings.ranking["regret"].is_monotonic_increasing
    assert rings.ranking.loc["dbcv", "high"] < rings.ranking.loc["silhouette", "low"]
    assert rings.pick == "genie[k=2]" and adjusted_rand_score(RING, rings.labels) == 1
    assert rings.algorithms.index.tolist() == ["genie", "kmeans"] and rings.algorithms.loc["genie", "k"] == 2
    assert rings.resembles and rings.models.loc["gaussian1", "weight"] < rings.models.loc["smoothed1", "weight"]
    assert rings.verdict.startswith("Pick by dbcv.")


def test_regrets_and_errors_are_weighted_means_over_the_cube(rings):
    error, weights = rings.cube["error"].to_numpy()[:, 0], rings.models["weight"].to_numpy()
    scores = rings.cube["score"].sel(index="silhouette").to_numpy()[:, 0]
    regrets = (np.take_along_axis(error, scores.argmax(-1)[..., None], -1)[..., 0] - error.min(-1)).mean(-1)
    assert weights.sum() == pytest.approx(1)
    assert rings.ranking.loc["silhouette", "regret"] == pytest.approx(weights @ regrets)
    assert rings.by_model["regret"].xs("silhouette", level="index").to_numpy() == pytest.approx(regrets)
    assert rings.errors["error"].to_numpy() == pytest.approx(np.sort(weights @ error.mean(1)))
    assert rings.ranking.eval("low <= regret <= high").all()


def test_a_client_changes_nothing_and_a_seed_does(rings):
    with cvicube.local_cluster(1) as client:
        spread = quick(RINGS, client=client)
    pd.testing.assert_frame_equal(spread.ranking, rings.ranking, check_exact=True)
    assert spread.cube["score"].equals(rings.cube["score"])
    assert not quick(RINGS, random_state=1).cube["score"].equals(rings.cube["score"])


def test_the_labels_are_never_those_of_a_candidate_that_it_believes_poor():
    result = quick(RINGS, indices="silhouette")
    assert result.picks["silhouette"].startswith("kmeans") and result.pick == result.errors.index[0] == "genie[k=2]"
    assert adjusted_rand_score(RING, result.labels) == 1
    assert "The labels are those of genie[k=2]" in result.verdict


def test_distances_alone_put_pam_among_the_candidates():
    result = cvicube.calibrate(squareform(pdist(BLOBS, "cityblock")), k=[2, 3, 4], metric="precomputed")
    assert "pam" in result.algorithms.index and not result.left_out
    assert adjusted_rand_score(BLOB, result.labels) == 1


def test_a_candidate_that_cannot_cluster_the_data_is_named_and_not_picked():
    result = quick(pdist(BLOBS), algorithms=["kmeans", "average"], indices="silhouette", metric="precomputed")
    assert result.pick == "average[k=3]"
    assert "kmeans could not cluster the data itself: it needs coordinates" in " ".join(result.notes)


def test_a_pipeline_is_modelled_where_it_clusters():
    X = np.c_[BLOBS, BLOBS, np.random.default_rng(0).normal(0, 1000, 90)]
    result = quick(X, algorithms=make_pipeline(StandardScaler(), AgglomerativeClustering()), indices="silhouette")
    assert adjusted_rand_score(BLOB, result.labels) == 1


def test_more_features_than_points():
    X, truth = make_blobs(40, 2000, centers=3, cluster_std=15, random_state=0)
    result = cvicube.calibrate(X, k=[2, 3, 4])
    assert adjusted_rand_score(truth, result.labels) == 1 and result.ranking["regret"].notna().all()


def test_a_large_set_is_sampled_and_every_row_labelled():
    X, truth = make_blobs(6000, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)
    frame = pd.DataFrame(X, [f"cell{i}" for i in range(len(X))])
    result = quick(frame, draw_size=60)
    assert result.to_frame().index.equals(frame.index) and adjusted_rand_score(truth, result.labels) == 1
    assert "2,000 of the 6,000 rows" in " ".join(result.notes)


def test_own_algorithms_and_indices_and_one_that_is_undefined():
    def never(p):
        raise cvicube.Undefined("it never has a value")

    own = [{"use": "ward", "k": 2}, DBSCAN(eps=2), "average"]
    result = quick(BLOBS, algorithms=own, indices=["silhouette", cvicube.index(never, greater_is_better=True)])
    assert set(result.errors.index) == {"ward", "DBSCAN", "average[k=2]", "average[k=3]", "average[k=4]"}
    assert result.ranking.index.tolist() == ["silhouette"] and result.left_out == {"never": "it never has a value"}
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["best"] == "silhouette"


def test_it_says_when_no_model_resembles_the_data():
    result = quick(np.random.default_rng(0).integers(4, size=(300, 2)))
    assert not result.resembles and "No model resembles the data" in " ".join(result.notes)


def test_it_says_when_there_are_no_clusters():
    assert "no evidence of clusters" in quick(np.random.default_rng(0).normal(size=(200, 3))).notes[0]


def test_it_says_when_the_pick_is_lopsided():
    X = np.r_[BLOBS, [[200, 200]]]
    assert " and 1 points. The split is lopsided" in quick(X, algorithms="single", indices="silhouette").verdict


@pytest.mark.parametrize("weight, gap, said", [(0.4, 0.3, True), (0.05, 0.3, False), (0.4, 0.05, False)])
def test_models_disagree_when_one_of_some_weight_much_prefers_another_index(weight, gap, said):
    rows = pd.MultiIndex.from_tuples([("a", "dunn"), ("a", "pbm"), ("b", "pbm"), ("b", "dunn")])
    by_model = pd.DataFrame({"regret": [0, 0.5, 0, gap]}, rows).eval("low = regret - 0.01\nhigh = regret + 0.01")
    models = pd.DataFrame({"weight": [1 - weight, weight], "resemblance": 1.0}, ["a", "b"])
    sentences = " ".join(verdicts.on_models(by_model, models, "dunn"))
    assert ("The models disagree" in sentences and "on b, dunn" in sentences) == said


@pytest.mark.parametrize(
    "X, options, message",
    [
        (BLOBS[:19], {}, "at least 20 points, and there are 19"),
        (np.ones((30, 2)), {}, "all points are equal"),
        (np.r_[BLOBS[:2], [[0, np.nan]], BLOBS], {}, "row 3, column 2"),
        (BLOBS, {"k": 90}, "k = 90"),
        (BLOBS, {"k": 30, "draw_size": 25}, "too many clusters for draw_size = 25"),
        (BLOBS, {"k": 3, "algorithms": "ward"}, "the only candidate"),
        (BLOBS, {"indices": ["silhouette", "adjusted_rand"]}, "adjusted_rand needs the true classes"),
        (BLOBS, {"indices": "silhuette"}, "silhouette"),
        (BLOBS, {"realizations": 3}, "realizations = 3"),
        (np.c_[BLOBS, BLOBS], {"indices": "det_w"}, "no index is defined on this data; det_w: .*rank"),
    ],
)
def test_bad_input_is_refused_with_its_cause(X, options, message):
    with pytest.raises(ValueError, match=message):
        quick(X, **options)


def test_the_command_prints_the_ranking_and_writes_labels_and_the_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(BLOBS, pd.Index([f"s{i}" for i in range(90)], name="id"), ["x", "y"]).to_csv("data.csv")

    def command(options):
        small = "calibrate data.csv -k 2:4 --algorithm ward --indices silhouette,dunn "
        return CliRunner().invoke(app, (small + options).split(), catch_exceptions=False).stdout

    assert "ward[k=3]. The clusters hold 30, 30 and 30" in " ".join(command("-o out.csv --report out.html").split())
    labels = pd.read_csv("out.csv", index_col="id")["cluster"]
    assert labels.index[5] == "s5" and adjusted_rand_score(BLOB, labels) == 1
    page = (tmp_path / "out.html").read_text()
    assert "gaussian1" in page and "the best index picks ward[k=3]" in page and "cvicube calibrate FILE" in page
    assert {row["index"] for row in json.loads(command("-f json"))["ranking"]} == {"silhouette", "dunn"}
    assert command("-f csv").startswith("index,regret,low,high,pick\n")
    for options, message in ("-o out.csv", "already exists"), ("--report out.pdf", "must end in .html"):
        with pytest.raises(ValueError, match=message):
            command(options)
