import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import zscore
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from cvicube.algorithms.mixed_coordinates import mixed_coordinates
from cvicube.geometry import Points

CLASSES = np.arange(240) % 3


def coordinates(columns):
    return mixed_coordinates(Points(pd.DataFrame(columns), "gower"))


def categories(rng, count, faithful):
    """Return columns that name a row's class with the chance `faithful`, and otherwise any."""
    codes = np.where(rng.random((count, 240)) < faithful, CLASSES, rng.integers(3, size=(count, 240)))
    return {f"c{j}": np.array(["a", "b", "c"])[column] for j, column in enumerate(codes)}


def test_numbers_are_standardised_and_a_gap_takes_the_mean():
    X = np.random.default_rng(0).normal(5, [1, 1000], (50, 2))
    X[3, 1] = np.nan
    assert coordinates(X) == pytest.approx(np.nan_to_num(zscore(X, nan_policy="omit")))


def test_categories_that_share_nothing_make_no_groups():
    rng = np.random.default_rng(1)
    x = rng.normal(size=240)
    found = coordinates({"x": x, "flag": rng.random(240) < 0.5} | categories(rng, 3, 0))
    assert pdist(found) == pytest.approx(pdist(zscore(x)[:, None]))


def test_categories_keep_the_classes_that_they_share():
    table = pd.DataFrame(categories(rng := np.random.default_rng(0), 8, 0.8))
    found = coordinates(table.mask(rng.random(table.shape) < 0.05))
    assert np.linalg.matrix_rank(found) == 2
    assert adjusted_rand_score(CLASSES, KMeans(3, n_init=3, random_state=0).fit_predict(found)) > 0.95


def test_constant_empty_and_all_different_columns_add_nothing():
    table = categories(np.random.default_rng(0), 4, 0.8)
    idle = {"constant": 1.0, "empty": np.nan, "name": [f"row {i}" for i in range(240)]}
    assert pdist(coordinates(table | idle)) == pytest.approx(pdist(coordinates(table)))
