"""The models draw what they say."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import datasets

import cvicube
from cvicube.analysis import ranking
from cvicube.models import MODELS


def draw(use, sigma2=1.0, seed=0, **params):
    return cvicube.model(use, **params).draw(sigma2, np.random.default_rng(seed))


def test_sigma2_multiplies_each_classes_covariance():
    bases = [[[2.0, -1.0], [-1.0, 1.0]], [0.5, 3.0]]
    X, classes = draw("gaussians", 4.0, means=[[1, 2], 9], sizes=[30_000, 20_000], covariances=bases)
    assert np.bincount(classes).tolist() == [30_000, 20_000]
    assert X[classes == 1].mean(axis=0) == pytest.approx([9, 9], abs=0.1)
    assert np.cov(X[classes == 0].T) == pytest.approx(4 * np.array(bases[0]), abs=0.2)
    assert np.cov(X[classes == 1].T) == pytest.approx(4 * np.diag(bases[1]), abs=0.4)


def test_an_arc_has_a_normal_radius_and_angle():
    X, classes = draw("arc", 4.0, radius=30, angle_sd=0.5, d=3, sizes=20_000)
    arc = X[classes == 1]
    radii, angles = np.hypot(arc[:, 0], arc[:, 1]), np.arctan2(arc[:, 1], arc[:, 0])
    assert [radii.mean(), radii.std(), angles.std(), arc[:, 2].mean()] == pytest.approx([30, 2, 0.5, 30], rel=0.02)


@pytest.mark.parametrize(
    ("name", "theirs"), [("moons", datasets.make_moons(4000)), ("rings", datasets.make_circles(4000, factor=0.5))]
)
def test_shapes_are_scikit_learns(name, theirs):
    (X, classes), (curves, labels) = draw(name, 0.0), theirs
    for c in (0, 1):
        assert cdist(X[classes == c], curves[labels == c]).min(axis=1).max() < 0.002
    assert (draw(name, 4.0)[0] - X).std() == pytest.approx(0.1, rel=0.1)


def test_sheared_blobs_are_scikit_learns():
    theirs, labels = datasets.make_blobs(60_000, random_state=170)
    theirs = theirs @ [[0.6, -0.6], [-0.4, 0.8]]
    X, classes = draw("anisotropic", sizes=20_000)
    for c in range(3):
        assert X[classes == c].mean(axis=0) == pytest.approx(theirs[labels == c].mean(axis=0), abs=0.05)
        assert np.cov(X[classes == c].T) == pytest.approx(np.cov(theirs[labels == c].T), abs=0.05)


@pytest.mark.parametrize(
    ("use", "params", "message"),
    [
        ("mons", {}, "did you mean 'moons'"),
        ("labeled", {}, "did you mean 'labelled'"),
        ("labelled", {}, "'path' is required"),
        ("rings", {"sizes": [1, 2, 3]}, "3 entries for 2 classes"),
        ("gaussians", {"means": [[0, 0], [1, 1]], "covariance": [[1, 2], [2, 1]]}, "positive semi-definite"),
    ],
)
def test_bad_parameters_are_named(use, params, message):
    with pytest.raises(ValueError, match=message):
        cvicube.model(use, **params)


@pytest.fixture
def plants(tmp_path):
    rng = np.random.default_rng(0)
    kinds = rng.permutation(["oak"] * 160 + ["ash"] * 39 + ["yew"])
    table = pd.DataFrame({"height": rng.normal(size=200) + 9 * (kinds == "ash"), "mass": rng.normal(0, 100, 200)})
    table.assign(label=kinds).to_csv(tmp_path / "plants.csv", index=False)
    return tmp_path / "plants.csv"


def test_a_file_gives_subsamples_that_keep_every_class(plants):
    table = pd.read_csv(plants)
    X, classes = draw("labelled", 0.0, path=plants, size=51)
    rows = cdist(X, table[["height", "mass"]]).argmin(axis=1)
    assert len(set(rows)) == 51
    assert pytest.approx(table[["height", "mass"]].to_numpy()[rows]) == X
    assert np.array_equal(classes, pd.factorize(table["label"][rows])[0])
    assert sorted(np.bincount(classes)) == [1, 10, 40]
    assert not np.array_equal(X, draw("labelled", 0.0, seed=1, path=plants, size=51)[0])


def test_a_files_noise_is_a_share_of_each_features_variance(plants):
    noise = draw("labelled", 25.0, path=plants, variance=0.01)[0] - draw("labelled", 25.0, path=plants)[0]
    assert len(noise) == 200
    assert noise.std(axis=0) == pytest.approx(0.5 * pd.read_csv(plants).std(numeric_only=True), rel=0.2)


def test_a_class_can_be_ignored_and_a_size_must_fit(plants):
    assert draw("labelled", path=plants, ignore_class="yew")[1].max() == 1
    for params, message in [({"ignore_class": "elm"}, "no row is of the class"), ({"size": 201}, "to 200")]:
        with pytest.raises(ValueError, match=message):
            cvicube.model("labelled", path=plants, **params)


def test_a_files_model_follows_its_content_and_not_its_path(plants):
    first = cvicube.model("labelled", path=plants)
    moved = plants.rename(plants.with_name("moved.csv"))
    assert cvicube.model("labelled", path=moved).definition() == first.definition()
    moved.write_text(moved.read_text().replace("yew", "oak"))
    assert cvicube.model("labelled", path=moved).definition() != first.definition()


def test_a_study_file_finds_its_data_and_then_needs_it_no_more(plants):
    entry = '{ use = "labelled", path = "plants.csv", labels = "kinds.txt", ignore_class = "yew", columns = "height" }'
    plants.with_name("kinds.txt").write_text("\n".join(pd.read_csv(plants)["label"]))
    plants.with_name("s.toml").write_text(
        f'models = [{entry}]\nalgorithms = "ward"\nindices = "rand"\nrealizations = 3'
    )
    study = cvicube.Study.from_file(plants.with_name("s.toml"))
    plants.unlink()
    cube = cvicube.run(study)
    assert cube["model"].values.tolist() == ["plants"]
    assert (cube["error"] == 0).all()


def test_the_preset_that_sweeps_k_finds_five_blobs():
    study = cvicube.Study.preset("choose-k")
    cube = cvicube.run(study.replace(models=study.models[0], sigma2=1, realizations=3))
    assert not cube.attrs["failures"]
    assert set(cube["swept"].values) == set(range(2, 9))
    assert ranking(cube, "regret")["value"].sel(index="silhouette") < 0.01


@pytest.mark.parametrize("name", [name for name in MODELS if name not in ("gaussians", "arc")])
def test_every_named_model_obeys_the_laws(name):
    assert cvicube.check(name)
