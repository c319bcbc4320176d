"""Tables that are easy to misread, each with the value that a careful reading gives."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import mmread
from typer.testing import CliRunner

from cvicube import read_table, score
from cvicube.cli import app


@pytest.fixture(autouse=True)
def among_the_tables(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1] / "data" / "tables")


def run(line):
    return json.loads(CliRunner().invoke(app, [*line.split(), "-f", "json"], catch_exceptions=False).stdout)


@pytest.mark.parametrize(
    ("line", "silhouette"),
    [
        ("participants.csv --labels participants_labels.csv", 0.778238),
        ("id_last.csv --labels id_last_labels.csv --ignore id", 0.778238),
        ("two_clusterings.csv --labels ward", -0.079268),
        ("one_empty_sample.csv --labels cluster --metric braycurtis", 0.564244),
        ("windows_excel.csv --labels région --encoding cp1252", 0.957696),
    ],
)
def test_the_command_scores_the_right_table(line, silhouette):
    assert run(f"score {line} --indices silhouette")["scores"]["silhouette"] == pytest.approx(silhouette, abs=1e-6)


@pytest.mark.filterwarnings("ignore:.*Ignored columns")
def test_a_dataframe_gives_what_its_file_gives():
    frame, found = pd.read_csv("participants.csv"), pd.read_csv("participants_labels.csv")
    both = frame.merge(found).rename(columns={"cluster": "mine"})
    for X, labels in [(both, both["mine"]), (both, "mine"), (frame, found), (frame, found.set_index("participant"))]:
        assert np.ravel(score(X, labels, indices="silhouette")) == pytest.approx([0.778238], abs=1e-6)
    two = pd.read_csv("two_clusterings.csv")
    with pytest.warns(UserWarning, match=r"hclust \(labels\)"):
        assert score(two, two["ward"])["silhouette"] == pytest.approx(-0.079268, abs=1e-6)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("shuffled_ids.csv --labels shuffled_ids_labels.csv", "two readings.*in order, or the ids of .* 'id'"),
        ("label_typo.csv --labels label", r"line 5.*'Oak' \(1 point\) and 'oak' \(49 points\)"),
        ("windows_excel.csv --labels région", 'not UTF-8.*encoding="cp1252"'),
        ("clinical.csv --labels truth", 'missing.*`metric="gower"` takes gaps and categories'),
    ],
)
def test_the_command_refuses_what_it_cannot_tell(line, message):
    with pytest.raises(ValueError, match=message):
        run(f"score {line}")


@pytest.mark.parametrize(
    ("name", "options", "rows", "features"),
    [
        ("participants.csv", {}, 150, ["a", "b"]),
        ("total_row.csv", {}, 150, ["a", "b"]),
        ("featurecounts.txt", {"transpose": True}, 6, [f"gene{letter}" for letter in "ABCDEFGH"]),
        ("codebook_first.xlsx", {}, 60, ["spend", "visits"]),
        ("string_and_date.arff", {}, 3, ["x", "y"]),
        ("annotation_rows.cdt", {}, 2, ["a", "b"]),
        ("gene_named_aid.pcl", {}, 3, ["a", "b"]),
        ("commas_in_names.gct", {}, 2, ["liver, day 1, rep 1", "liver, day 2, rep 1"]),
    ],
)
def test_only_points_and_their_features_are_read(name, options, rows, features):
    table = read_table(name, **options)
    assert (len(table.ids), list(table.features)) == (rows, features)


def test_values_and_labels_of_typed_formats():
    assert np.array_equal(read_table("matrix.mtx").data, mmread("matrix.mtx", spmatrix=False).toarray())
    assert read_table("typed_numbers.xlsx", ignore="code").data["x"].tolist()[:2] == [1.234, 2.502]
    assert read_table("trailing_comment.arff", labels="class").labels["class"].tolist() == ["a", "b", "a"]
    table = read_table("two_channel_series_matrix.txt", transpose=True, labels="tissue", missing="drop-columns")
    assert table.labels["tissue"].tolist() == ["tumor", "normal", "tumor"]


def test_a_feature_that_holds_the_variance_is_named():
    assert "Feature 'income' holds 99.9% of the variance" in run("score income.csv --labels label")["notes"][0]


@pytest.mark.parametrize("name", ["participants.csv", "total_row.csv"])
def test_ids_and_totals_do_not_change_k(name):
    assert run(f"choose-k {name} -k 1:5")["k"] == 3


def test_gowers_distance_keeps_every_patient_and_finds_the_groups(tmp_path):
    found = tmp_path / "found.csv"
    assert run(f"choose-k clinical.csv --metric gower --ignore MRN,site -o {found}")["k"] == 3
    scores = run(f"score clinical.csv --metric gower --labels {found} --truth truth --indices adjusted_rand")
    assert sum(scores["sizes"].values()) == 240
    assert scores["scores"]["adjusted_rand"] > 0.8
