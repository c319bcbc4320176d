"""`cvicube test` and `cvicube choose-k`, as a user types them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from typer.testing import CliRunner

from cvicube import choose_k, null_test
from cvicube.cli import app

CLASSES = np.arange(150) % 3
X = (np.random.default_rng(0).normal(size=(150, 2)) + np.array([[0, 0], [10, 0], [5, 9]])[CLASSES]).round(3)
IDS = pd.Index([f"p{i}" for i in range(150)], name="id")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(X, IDS, ["x", "y"]).assign(tissue=np.array(["a", "b", "c"])[CLASSES]).to_csv("a.csv")


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def as_json(line):
    return json.loads(run(f"{line} --format json").stdout)


def test_test_agrees_with_the_function():
    result, expected = as_json("test a.csv -k 3 --seed 7 --draws 19"), null_test(X, k=3, draws=19, random_state=7)
    assert result | {"steps": []} == expected.to_dict()
    assert "p = 0.005" in run("test a.csv --null LABEL --labels tissue --plot null.png").stdout
    assert Path("null.png").read_bytes().startswith(b"\x89PNG")


def test_choose_k_agrees_with_the_function_and_saves_labels_by_id():
    result = as_json("choose-k a.csv -k 2-5 --indices gap,silhouette --seed 7 -o labels.csv --plot k.svg")
    expected = choose_k(X, k=range(2, 6), indices=["gap", "silhouette"], random_state=7)
    assert result | {"steps": []} == json.loads(json.dumps(expected.to_dict()))
    assert pd.read_csv("labels.csv", index_col="id")["cluster"].equals(pd.Series(CLASSES, IDS))
    assert "<svg" in Path("k.svg").read_text()


def test_parameters_and_labels_at_another_k():
    printed = run("choose-k a.csv -a em --param covariance=full --param starts=2 -k 4 -o l.csv --labels-at 2").stdout
    assert printed.startswith("k = 3, by gap_flat with em.")
    assert pd.read_csv("l.csv")["cluster"].nunique() == 2


def test_a_file_of_distances():
    pd.DataFrame(cdist(X, X), IDS, IDS).to_csv("d.csv")
    assert as_json("choose-k d.csv --metric precomputed")["k"] == 3
    assert as_json("test d.csv --metric precomputed --null graph --draws 19")["pvalue"] == 0.05


def test_a_resolution_is_picked_and_another_saved():
    result = as_json("choose-k a.csv -a leiden --sweep resolution=.1,1,5 --headline silhouette -o l.csv --labels-at 5")
    assert (result["k"], result["values"]) == (3, [0.1, 1, 5])
    assert pd.read_csv("l.csv")["cluster"].nunique() == result["counts"][-1] > 3


def test_an_algorithm_without_k_is_swept_by_its_parameter():
    result = as_json("choose-k a.csv -a dbscan --sweep eps=0.5:3:0.1")
    assert (result["k"], result["values"][-1]) == (3, 3.0)
    assert run("choose-k a.csv -a morphology").stdout.startswith("k = 3: morphology")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("test a.csv --null label", "needs labels"),
        ("test a.csv --plot a.xyz", "must end in"),
        ("test a.csv --param starts=2", "needs --algorithm"),
        ("choose-k a.csv -a em --param full", "NAME=VALUE"),
        ("choose-k a.csv -k two", "give a range"),
        ("choose-k a.csv -o a.csv", "already exists"),
        ("choose-k a.csv -o nowhere/l.csv", "no folder"),
        ("choose-k a.csv --labels-at 2", "needs --output"),
        ("choose-k a.csv -a dbscan -k 3", "takes k"),
        ("choose-k a.csv -a dbscan --sweep eps=1:2", "LOW:HIGH:STEP"),
        ("choose-k a.csv -a dbscan --sweep eps=1:2:0", "LOW:HIGH:STEP"),
    ],
)
def test_bad_arguments_name_their_cause(line, message):
    with pytest.raises(ValueError, match=message):
        run(line)
