"""The models draw what they say."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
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
        ("blobs", {"k": 9, "n": 10, "noise": 0.5}, "5 points for k = 9"),
        ("blobs", {"overlap": 0.7}, "less than or equal to 0.5"),
        ("blobs", {"metric": "cosin"}, "did you mean 'cosine'"),
        ("rings", {"sizes": [1, 2, 3]}, "3 entries for 2 classes"),
        ("gaussians", {"means": [[0, 0], [1, 1]], "covariance": [[1, 2], [2, 1]]}, "positive semi-definite"),
    ],
)
def test_bad_parameters_are_named(use, params, message):
    with pytest.raises(ValueError, match=message):
        cvicube.model(use, **params)


@pytest.mark.parametrize(("k", "d", "overlap", "spread"), [(2, 1, 0.1, 1), (2, 5, 0.02, 4), (6, 3, 0.05, 3)])
def test_each_blob_overlaps_its_nearest_neighbour_by_the_share_asked_for(k, d, overlap, spread):
    X, classes = draw("blobs", k=k, d=d, n=20_000 * k, overlap=overlap, spread=spread)
    means = np.array([X[classes == c].mean(axis=0) for c in range(k)])
    deviations = np.array([X[classes == c].std(axis=0).mean() for c in range(k)])
    assert deviations.max() / deviations.min() == pytest.approx(spread, rel=0.03)
    for c in range(k):
        shares = []
        for other in set(range(k)) - {c}:
            line, border = means[other] - means[c], deviations[c] / (deviations[c] + deviations[other])
            shares.append(np.mean((X[classes == c] - means[c]) @ line / (line @ line) > border))
        assert max(shares) == pytest.approx(overlap, abs=0.007)


@given(st.integers(1, 12), st.integers(1, 5), st.integers(30, 300), st.floats(1, 1000), st.floats(0, 0.5))
def test_blobs_have_their_points_classes_and_noise(k, d, n, imbalance, noise):
    X, classes = draw("blobs", k=k, d=d, n=n, imbalance=imbalance, noise=noise)
    assert X.shape == (n, d)
    assert np.sum(classes == -1) == round(noise * n)
    assert set(classes) - {-1} == set(range(k))


def test_imbalance_is_the_ratio_of_the_extreme_sizes():
    assert sorted(np.bincount(draw("blobs", k=3, n=700, imbalance=4)[1])) == [100, 200, 400]


def test_the_preset_that_sweeps_k_finds_five_blobs():
    study = cvicube.Study.preset("choose-k")
    cube = cvicube.run(study.replace(models=study.models[0], sigma2=1, realizations=3))
    assert not cube.attrs["failures"]
    assert set(cube["swept"].values) == set(range(2, 9))
    assert ranking(cube, "regret")["value"].sel(index="silhouette") < 0.01


@pytest.mark.parametrize("name", [name for name in MODELS if name not in ("gaussians", "arc")])
def test_every_named_model_obeys_the_laws(name):
    assert cvicube.check(name)
