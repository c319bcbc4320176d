"""What is no feature and no point is left out; a measurement is kept, or else the reader stops and names it."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, ward

from cvicube.files import read_table

N, RNG = 90, np.random.default_rng(0)
GROUPS = RNG.permutation(np.arange(N) % 3)
POINTS = pd.DataFrame(RNG.normal(size=(N, 2)) + 8 * np.array([[1, 1], [2, 1], [1, 2]])[GROUPS], columns=["a", "b"])
TREE = ward(POINTS)


def features(name, values, **options):
    frame = pd.concat([pd.DataFrame({name: values}), POINTS], axis=1).assign(mine=GROUPS)
    return list(read_table(frame, labels="mine", **options).features)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("tag", np.arange(N) + 1001),
        ("tag", np.sort(RNG.choice(2 * N, N, replace=False)) + 500),
        ("id", np.arange(N) / 10 + 1.01),
        ("respondent", RNG.choice(10**5, N, replace=False)),
        ("Pat.-Nr.", RNG.choice(9_000, N, replace=False)),
        ("Fallnummer", RNG.choice(9_000, N, replace=False)),
        ("participant", [f"{number:,}" for number in range(1001, 1001 + N)]),
        ("pam5", fcluster(TREE, 5, "maxclust")),
        ("kmeans_4", 10 * fcluster(TREE, 4, "maxclust")),
        ("dbscan", np.where(RNG.random(N) < 0.2, -1, GROUPS)),
    ],
)
def test_ids_and_other_clusterings_are_left_out(name, values, tmp_path):
    pd.concat([pd.DataFrame({name: values}), POINTS], axis=1).to_csv(tmp_path / "data.csv", index=False)
    assert list(read_table(tmp_path / "data.csv").features) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("smoker", 1 * (GROUPS == 0)),
        ("sex", 1 + (GROUPS == 0)),
        ("carrier", GROUPS == 0),
        ("cylinders", 4 + 2 * GROUPS),
        ("dose", 10 + 10 * GROUPS),
        ("setting", 10 * RNG.integers(1, 4, N)),
        ("children", RNG.poisson(1 + GROUPS)),
        ("income", RNG.choice(70_000, N, replace=False) + 20_000),
        ("class_rank", RNG.integers(1, 30, N)),
        ("ward_beds", RNG.integers(5, 30, N)),
        ("id_score", RNG.integers(1, 30, N)),
    ],
)
def test_measurements_stay(name, values):
    assert features(name, values) == [name, "a", "b"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("carrier", 1 * (GROUPS == 0)),
        ("stage", GROUPS + 1),
        ("other", fcluster(TREE, 8, "maxclust")),
        ("other", 10 + 10 * GROUPS),
        ("other", 101 + GROUPS),
        ("pam5", 10 * fcluster(TREE, 5, "maxclust")),
        ("tag", np.sort(RNG.choice(9_000, N, replace=False)) + 1_000),
        ("age_group", RNG.integers(1, 5, N)),
        ("setting", 20 * np.arange(N)),
        ("year", np.arange(N) + 1930),
        ("tag", RNG.choice(9 * 10**6, N, replace=False) + 10**6),
    ],
)
def test_what_cannot_be_told_is_named_and_columns_decides(name, values):
    with pytest.raises(ValueError, match=f"column '{name}' could be a measurement"):
        features(name, values)
    assert features(name, values, columns=f"{name},a") == [name, "a"]


def test_gowers_distance_takes_traits_but_not_clusterings_or_slips():
    def pick(*levels):
        return np.array(levels)[GROUPS]

    assert features("blood_group", pick("A", "B", "O"), metric="gower")[0] == "blood_group"
    assert features("age", pick("<25", "25-29", "30-35"), metric="gower")[0] == "age"
    assert features("other", pick("cluster 1", "cluster 2", "cluster 3"), metric="gower") == ["a", "b"]
    with pytest.raises(ValueError, match=r"row 1, column 'diet': 'Vegan' \(1 point\) and 'vegan'"):
        features("diet", ["Vegan", *pick("vegan", "fish", "meat")[1:]], metric="gower")


SUMMARIES = {
    "mean and SD": {"Mean": POINTS.mean(), "SD": POINTS.std()},
    "a total in German": {"Summe": POINTS.sum()},
    "a mean in German": {"Mittelwert": POINTS.mean()},
    "no title": {"": POINTS.sum()},
    "extremes": {"Min": POINTS.min(), "Max": POINTS.max()},
    "pandas' describe": dict(POINTS.describe().T),
}


@pytest.mark.parametrize("summaries", SUMMARIES.values(), ids=SUMMARIES)
@pytest.mark.parametrize("place", ["below", "above", "right"])
def test_summaries_are_not_points(tmp_path, summaries, place):
    parts = [POINTS.add_prefix("s", axis=0), pd.DataFrame(summaries).T.round(2)]
    frame = pd.concat(parts[::-1] if place == "above" else parts).rename_axis("id")
    (frame.T if place == "right" else frame).to_csv(tmp_path / "data.csv")
    np.testing.assert_allclose(read_table(tmp_path / "data.csv", transpose=place == "right").data, POINTS)


@pytest.mark.parametrize("name", ["Max", "SD", "All"])
def test_a_point_with_the_name_of_a_summary_stays(name):
    assert len(read_table(POINTS.set_axis([*(f"s{i}" for i in range(N - 1)), name])).ids) == N


@pytest.mark.parametrize("name", ["width", "entrez", "GC_content", "baseMean"])
def test_what_describes_a_gene_is_no_sample(name):
    counts = pd.DataFrame(RNG.poisson(RNG.lognormal(4, 2, (N, 1)), (N, 3)), columns=["s1", "s2", "s3"])
    counts = counts.add_prefix("g", axis=0).assign(**{name: RNG.integers(200, 90_000, N)})
    assert list(read_table(counts, transpose=True).ids) == ["s1", "s2", "s3"]
    assert list(read_table(POINTS.rename(columns={"a": "width"}), transpose=True).ids) == ["width", "b"]
