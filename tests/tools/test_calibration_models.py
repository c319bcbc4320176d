"""The models that `calibrate` fits, and its measure of their resemblance to the data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.datasets import make_circles
from sklearn.neighbors import NearestNeighbors

from cvicube.geometry import Points, encode
from cvicube.models.fitted import Frame, gaussian_classes, smoothed_classes
from cvicube.models.resemblance import neighbour_mixing, resemblance

SHAPES = [gaussian_classes, smoothed_classes]


def two_clouds(n, d, seed=0):
    rng = np.random.default_rng(seed)
    classes = (np.arange(n) >= n // 4).astype(np.int64)
    return rng.normal(size=(n, d)) * np.linspace(0.5, 2, d) + 8 * classes[:, None] + 100, classes


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("d", [1, 3, 30])
def test_draws_keep_each_class_share_mean_and_spread(shape, d):
    X, classes = two_clouds(1200, d)
    drawn, found = shape(Frame.of(Points(X)), classes, 20_000).draw(1.0, np.random.default_rng(0))
    upper = np.array([drawn[found == c].mean() > 104 for c in (0, 1)])[found]
    assert upper.mean() == pytest.approx(0.75, abs=0.02)
    for own, theirs in (X[classes == 1], drawn[upper]), (X[classes == 0], drawn[~upper]):
        assert theirs.mean(axis=0) == pytest.approx(own.mean(axis=0), abs=0.4)
        assert theirs.std(axis=0) == pytest.approx(own.std(axis=0), rel=0.25)


@pytest.mark.parametrize("shape", SHAPES)
def test_draws_on_few_axes_keep_the_distances_of_wide_data(shape):
    X, classes = two_clouds(60, 3000)
    X -= 7.5 * classes[:, None]
    drawn, _ = shape(Frame.of(Points(X), most_axes=40), classes, 60).draw(1.0, np.random.default_rng(0))
    assert drawn.shape == (60, 40)
    assert np.median(pdist(drawn)) == pytest.approx(np.median(pdist(X)), rel=0.1)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_cut_through_one_cloud_becomes_classes_that_overlap(shape):
    X = np.random.default_rng(0).normal(size=(200, 5))
    drawn, found = shape(Frame.of(Points(X)), encode(X[:, 0] > 0), 5000).draw(1.0, np.random.default_rng(0))
    wrong = np.mean(found != (drawn[:, 0] > 0))
    assert 0.02 < min(wrong, 1 - wrong) < 0.2


@given(st.sampled_from(SHAPES), st.integers(20, 60), st.integers(1, 80), st.integers(2, 15), st.integers(0, 99))
def test_any_grouping_gives_finite_draws_even_with_repeats_and_singletons(shape, n, d, k, seed):
    rng = np.random.default_rng(seed)
    X = np.r_[np.full((1, d), 3.0), rng.integers(3, size=(n - 1, d))]
    drawn, found = shape(Frame.of(Points(X)), encode(rng.integers(k, size=n)), n).draw(1.0, rng)
    assert drawn.shape == X.shape and np.isfinite(drawn).all() and found.max() < k


def test_neighbour_mixing_counts_neighbours_as_scikit_learn_does():
    first, second = np.random.default_rng(0).normal([[[0]], [[0.7]]], size=(2, 150, 3))
    sample = np.repeat([0, 1], 150)
    neighbours = NearestNeighbors(n_neighbors=5).fit(np.r_[first, second]).kneighbors(return_distance=False)
    assert neighbour_mixing(first, second) == pytest.approx(
        np.mean(sample[neighbours] != sample[:, None]) / (150 / 299)
    )
    assert neighbour_mixing(first, second + 50) == 0


def test_resemblance_tells_the_right_shape_from_the_wrong_one():
    rng = np.random.default_rng(0)
    rings = make_circles(600, noise=0.03, factor=0.4, random_state=0)
    assert resemblance(gaussian_classes, *two_clouds(600, 3), rng) > 0.9
    assert resemblance(gaussian_classes, *rings, rng) < 0.6
    assert resemblance(smoothed_classes, *rings, rng) > 0.9
