"""`choose-k` with nothing named: one answer with `test` and `advise`, on tables as people have them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

from cvicube import advise, choose_k, null_test, read_table
from cvicube.cli import app
from cvicube.report.style import offscreen
from point_sets import blobs

TABLES = Path(__file__).parents[1] / "data" / "tables"
ONE_POPULATION = {
    "uneven quality": lambda rng: rng.normal(size=(60, 1000)) * rng.lognormal(0, 0.1, (60, 1)),
    "lognormal": lambda rng: rng.lognormal(size=(200, 4)),
    "curved": lambda rng: np.c_[(t := rng.normal(size=200)), t**2 / 2] + rng.normal(0, 0.3, (200, 2)),
    "binary": lambda rng: rng.integers(2, size=(200, 8)),
    "ratings": lambda rng: rng.binomial(4, 0.5, (200, 2)),
    "poisson": lambda rng: rng.poisson(3, (200, 3)),
    "triplicates": lambda rng: rng.normal(size=(100, 3)).repeat(3, axis=0),
}


def command(name, *options):
    arguments = ["choose-k", str(TABLES / name), "--format", "json", *map(str, options)]
    return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


@pytest.mark.parametrize(
    "X", [make_moons(150, noise=0.04, random_state=0)[0], np.random.default_rng(0).random((99, 2))]
)
def test_the_answer_is_that_of_advise_and_leads_a_short_text_and_one_plot(X):
    choice, advice = choose_k(X, random_state=3), advise(X, random_state=3)
    assert (choice.headline, choice.k, choice.undecided) == ("advise", advice.k, advice.undecided)
    assert np.array_equal(choice.labels, advice.labels)
    assert (choice.k > 1) == (null_test(X).pvalue <= 0.05)
    assert [choice.labels_at(k).max() + 1 for k in (1, 3, 40)] == [1, 3, 40]
    assert {"gap_flat", "gap", "silhouette", "bic", "prediction_strength"} < set(choice.by_index)
    assert f"k = {advice.k}" in repr(choice).splitlines()[0] and len(repr(choice).splitlines()) < 18
    assert len(choice.plot(ax=offscreen()).axes) == 2


def test_a_range_of_k_binds_the_answer():
    assert choose_k(blobs(k=5, spread=20.0)[0], k=[2, 3], indices=[]).k in (2, 3)


def test_the_indices_see_a_sample_and_the_labels_cover_every_row():
    X, classes = blobs(2_100, 2, spread=20.0)
    choice = choose_k(X, k=4)
    assert adjusted_rand_score(classes, choice.labels) == 1
    assert len(choice.labels_at(2)) == len(X)
    assert "The indices used a random 2,000 of the 2,100 points." in choice.notes


@pytest.mark.parametrize("draw", ONE_POPULATION.values(), ids=ONE_POPULATION)
def test_one_population_is_one_cluster(draw):
    assert sum(choose_k(draw(np.random.default_rng(seed)), k=3, indices=[]).k > 1 for seed in range(3)) <= 1


@pytest.mark.parametrize(
    ("name", "options", "k"),
    [
        ("participants.csv", [], 3),
        ("total_row.csv", [], 3),
        ("four_plus_four.csv", ["--transpose"], 2),
        ("five_plus_five.csv", ["--transpose"], 2),
        ("four_plus_four.csv", ["--transpose", "--headline", "pac"], 2),
    ],
)
def test_a_table_gives_its_number_of_groups(name, options, k):
    assert command(name, *options)["k"] == k


def test_a_column_in_large_units_hides_no_clusters_and_is_named():
    result = command("income.csv")
    assert result["k"] == 3
    assert "'income'" in " ".join([result["verdict"], *result["notes"]])


def test_repeated_patterns_are_each_a_cluster():
    result = command("four_patterns.csv")
    assert result["k"] == result["by_index"]["calinski_harabasz"] == result["by_index"]["dunn"] == 4


def test_a_clinical_table_keeps_every_patient_and_gives_three_groups(tmp_path):
    assert command("clinical.csv", "--metric", "gower", "--ignore", "MRN,site", "-o", tmp_path / "out.csv")["k"] == 3
    given, found = (
        pd.read_csv(path, index_col="patient_id") for path in (TABLES / "clinical.csv", tmp_path / "out.csv")
    )
    assert found.index.equals(given.index)
    assert adjusted_rand_score(given["truth"], found["cluster"]) > 0.8


def test_subtypes_are_found_in_logged_counts_of_very_unequal_depth():
    rng, subtypes = np.random.default_rng(0), np.arange(60) % 2
    levels = rng.normal(3, 1.5, 1000) + (rng.normal(0, 1, (2, 1000)) * (rng.random((2, 1000)) < 0.1))[subtypes]
    counts = rng.poisson(rng.lognormal(0, 1, (60, 1)) * np.exp(levels) * rng.gamma(10, 0.1, levels.shape))
    choice = choose_k(read_table(pd.DataFrame(counts).add_prefix("gene"), log2=True), indices=[])
    assert adjusted_rand_score(subtypes, choice.labels) == 1
