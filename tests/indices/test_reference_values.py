"""Values that other packages gave."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cvicube
from point_sets import fit

REFERENCE = Path(__file__).parents[1] / "data" / "reference"


def read(name):
    table = pd.read_csv(REFERENCE / f"{name}.csv")
    return table.filter(like="x"), table["cluster"], table["truth"]


@pytest.mark.parametrize("name", ["iris_species", "iris_hc4", "unbalanced_60x3"])
def test_internal_and_external_indices(name):
    rows = pd.read_csv(REFERENCE / "values.csv").query("input == @name")
    expected = dict(zip(rows["index"], rows["value"], strict=True))
    scores = cvicube.score(*read(name), indices=list(expected)).to_dict()
    if name == "unbalanced_60x3":
        # scikit-learn's dot-product identity puts the cluster of one point 2.4e-7 from its own centroid, which moves
        # this value by 8e-9. The formula's own test holds ours to 1e-9.
        assert scores.pop("davies_bouldin") == pytest.approx(expected.pop("davies_bouldin"), rel=1e-8)
    assert scores == pytest.approx(expected, rel=1e-9, abs=1e-15)


@pytest.mark.parametrize("k", [2, 3, 4, 5])
def test_relative_indices(k):
    rows = pd.read_csv(REFERENCE / "relative_values.csv").query("k == @k")
    X = read("unbalanced_60x3")[0].to_numpy()
    scores = cvicube.score(X, fit("complete", X, k).labels[0], indices=rows["index"], algorithm="complete")
    assert scores.tolist() == pytest.approx(rows["value"].tolist(), rel=1e-9)


@pytest.mark.parametrize(
    ("name", "params", "expected"),
    [
        # clusterCrit 1.3.0; its SD comes as scattering and separation
        ("banfeld_raftery", {}, -90.49600686443607),
        ("ksq_det_w", {}, 211972.4574972358),
        ("sd", {"alpha": 7}, 7 * 0.1084800447465473 + 1.436237396731188),
        ("sd", {}, 1.436237396731188 * 1.1084800447465473),
        # fpc 2.2-13; its CVNN comes as separation and compactness
        ("separation_index", {}, 0.3530075122224628),
        ("cvnn", {}, 0.088 + 0.95859056001395726 / 2.545976362433915),
        # genieclust 1.3.0
        ("wcnn", {}, 0.9088),
        ("dunn_owa", {}, 0.31113816693635676),
        ("dunn_owa", {"between": "mean", "within": "smooth_max"}, 0.3492022996818076),
        ("dunn_owa", {"between": "min", "within": "max"}, 0.12709819325405022),
    ],
)
def test_iris_without_ties(name, params, expected):
    X, _, species = read("iris_species")
    X = X + 0.03 * np.sin(np.arange(600.0) ** 2).reshape(150, 4)
    assert cvicube.score(X, species, indices=cvicube.index(name, **params))[name] == pytest.approx(expected, rel=1e-9)
