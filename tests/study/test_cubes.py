"""What a study's cube knows: factors, k, noise, labels and times, under any metric."""

import time

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score, silhouette_score

import cvicube
from cvicube.analysis import picked_k
from cvicube.core.status import Status
from cvicube.study import Study, draw
from cvicube.study.writing import as_toml
from toy_studies import as_index, assert_same, blobs, by_x, compute, toy, width


def test_swept_parameters_become_coordinates():
    models = [{"use": "blobs", "n": 30, "sweep": {"k": [2, 3], "d": [1, 4]}}, "moons"]
    cube = cvicube.run(Study(models, "ward", {"use": "davies_bouldin", "sweep": {"q": [1, 2]}}, realizations=1))
    assert cube["model"].values[1] == "blobs[k=2,d=4]"
    np.testing.assert_array_equal(cube["d"], [1, 4, 1, 4, np.nan])
    assert cube["true_k"].values.ravel().tolist() == [2, 2, 3, 3, 2]
    assert (cube["q"].dims, cube["q"].values.tolist()) == (("index",), [1, 2])
    model = cvicube.model("blobs", "blobs[k=3,d=4]", n=30, k=3, d=4)
    alone = cvicube.run(Study(model, "ward", {"use": "davies_bouldin", "q": 2}, realizations=1))
    assert alone["score"].item() == cube["score"].values[3, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"sweep": {"k": 3}}, "needs a list"),
        ({"sweep": {"k": []}}, "needs a list"),
        ({"sweep": [2, 3]}, "give parameters and their values"),
        ({"k": 2, "sweep": {"k": [3]}}, "both set and swept"),
        ({"sweep": {"kk": [3]}}, "did you mean 'k'"),
        ({"sweep": {"k": [2, 2]}}, "twice"),
        ({"sweep": {"k": range(1, 200), "d": range(1, 200)}}, "the limit is 10,000"),
    ],
)
def test_a_bad_sweep_is_named(entry, message):
    with pytest.raises(ValueError, match=message):
        Study({"use": "blobs"} | entry, "ward", "dunn")


def test_noise_is_clustered_and_scored_but_is_no_class():
    def noisy(sigma2, rng):
        truth = np.repeat([-1, 0, 1, 2], 20)
        return rng.normal(size=(80, 2)) * np.where(truth < 0, 3, 1)[:, None] + 20 * truth.clip(0)[:, None], truth

    study = Study(noisy, "ward", ["silhouette", "adjusted_rand"], realizations=1, keep_labels=True)
    cube = cvicube.run(study).squeeze()
    assert (cube["true_k"], cube["found_k"], cube["error"]) == (3, 3, 0)
    assert cube["truth"].values.tolist() == np.repeat([-1, 0, 1, 2], 20).tolist()
    X = draw(study, 0, 0, 0)[0].points.X
    assert cube["score"].values == pytest.approx([silhouette_score(X, cube["labels"]), 1])


def test_kept_labels_may_differ_in_length_and_may_be_asked_for_later(tmp_path):
    def growing(sigma2, rng):
        n = rng.integers(10, 2000)
        return rng.normal(size=(n, 2)), np.arange(n) % 2

    study = toy(models=[blobs, growing], indices="adjusted_rand", sigma2=1)
    compute(study, tmp_path)
    cube = cvicube.run(study := study.replace(keep_labels=True), tmp_path).load()
    assert_same(cube, cvicube.run(study))
    cell = cube.isel(model=1, sigma2=0, realization=3, algorithm=1, index=0)
    truth, labels = (cell[name].values[cell["labels"].values >= 0] for name in ("truth", "labels"))
    assert np.array_equal(truth, draw(study, 1, 0, 3)[1])
    assert cell["score"] == pytest.approx(adjusted_rand_score(truth, labels))


def test_the_first_realizations_are_timed(tmp_path):
    def slow_algorithm(X, k):
        time.sleep(0.01)
        return by_x(X, k)

    def slow_index(X, labels):
        time.sleep(0.02)
        return 1.0

    study = toy(algorithms=slow_algorithm, indices=[as_index(width), as_index(slow_index)], sigma2=1, realizations=11)
    cube = cvicube.run(study, tmp_path).squeeze().load()
    assert (cube["fit_seconds"][:10] >= 0.01).all()
    assert (cube["index_seconds"][:10, 1] >= 0.02).all()
    assert cube["index_seconds"][10].isnull().all()


def test_one_cluster_needs_no_algorithm_unless_it_finds_its_own_k():
    def two_or_more(X, k):
        assert k > 1

    cube = cvicube.run(Study({"use": "blobs", "k": 1}, [two_or_more, DBSCAN(0.2)], "trace_w", realizations=1))
    assert cube["found_k"].values.ravel()[0] == 1 < cube["found_k"].values.ravel()[1]


def test_the_gap_and_stability_find_k_in_a_study():
    models = {"use": "blobs", "n": 60, "overlap": 0, "sweep": {"k": [1, 3]}}
    indices = [{"use": "gap", "references": 10}, "stability_normalized"]
    cube = cvicube.run(Study(models, {"use": "ward", "k": [1, 2, 3, 4, 5]}, indices, realizations=1))
    assert cube["index"].values.tolist() == ["gap", "stability_normalized", "gap_se"]
    picks = picked_k(cube).squeeze()
    assert picks.sel(index="gap").values.tolist() == [1, 3]
    assert picks.sel(index="stability_normalized").values[1] == 3


@pytest.mark.parametrize(
    ("metric", "form", "scipys"),
    [
        ("cosine", np.asarray, "cosine"),
        ("euclidean", sparse.csr_array, "euclidean"),
        ("precomputed", lambda X: cdist(X, X, "chebyshev"), "chebyshev"),
        ("gower", lambda X: pd.DataFrame(np.where(X > 0, "high", "low")), "hamming"),
    ],
)
def test_a_model_may_draw_any_form_of_data(metric, form, scipys):
    X = np.random.default_rng(0).normal(size=(30, 6))
    model = cvicube.model(lambda sigma2, rng: (form(X), np.arange(30) % 2), metric=metric)
    cube = cvicube.run(Study(model, ["pam", "kmeans"], ["silhouette", "trace_w"], 1, 1, keep_labels=True)).squeeze()
    rows = X > 0 if metric == "gower" else X
    assert cube["score"][0, 0] == pytest.approx(silhouette_score(rows, cube["labels"][0], metric=scipys))
    assert cube["status"][0, 1] == (Status.OK if metric == "euclidean" else Status.SKIPPED)
    assert not cube.attrs["failures"]


def test_a_metric_is_part_of_a_models_definition_unless_it_is_a_plug_ins_own():
    def with_its_own(sigma2, rng, metric="mine"):
        return blobs(sigma2, rng)

    assert cvicube.model("moons", metric="l1").definition()["metric"] == "cityblock"
    assert cvicube.model(with_its_own, metric="other").params == {"metric": "other"}


def test_a_cube_gives_a_study_file_that_runs_it_again(tmp_path):
    models = [{"use": "blobs", "n": 20, "sweep": {"k": [2, 3]}}, cvicube.model("moons", sizes=10, metric="l1")]
    algorithms = [{"use": "ward", "k": [2, 3]}, cvicube.algorithm("kmeans", "quick", starts=1)]
    study = Study(models, algorithms, ["dunn", {"use": "gap", "references": 2}], [1, 2], 2)
    cube = cvicube.run(study.replace(seed=5))
    assert '{ use = "ward", k = [2, 3] }' in as_toml(cube.attrs)
    (tmp_path / "again.toml").write_text(as_toml(cube.attrs))
    assert_same(cvicube.run(tmp_path / "again.toml"), cube)
