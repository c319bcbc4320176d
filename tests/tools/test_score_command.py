"""`cvicube score`, as a user types it."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from cvicube.cli import app

CLEAN = "id,x,note,cluster,other\na,0.5,u,0,0\nb,1.5,v,0,0\nc,10.5,w,1,0\nd,11.5,z,1,-1\n"
SILHOUETTE = pytest.approx(0.899749373433584)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text(CLEAN)


def run(line):
    return CliRunner().invoke(app, ["score", *line.split()], catch_exceptions=False)


def as_json(line):
    return json.loads(run(f"{line} --format json").stdout)


def test_text_shows_directions_reasons_and_what_was_left_out():
    result = run("a.csv --labels cluster --ignore other")
    lines = {line.split()[0]: line.split(maxsplit=3)[1:] for line in result.stdout.splitlines()}
    assert lines["silhouette"] == ["0.899749", "greater"]
    assert lines["davies_bouldin"] == ["0.1", "smaller"]
    assert lines["wcnn"] == ["undefined", "greater", "a cluster has size 2, and each must exceed neighbours=25"]
    for note in ("4 rows and 1 feature (x)", "named by column 'id'", "note (text)", "it needs the true classes"):
        assert note in result.stderr


def test_json_holds_numbers_and_nulls():
    result = as_json("a.csv --labels cluster --truth other --indices silhouette,wcnn,rand")
    assert result["scores"] == {"silhouette": SILHOUETTE, "wcnn": None, "rand": 0.5}
    assert (list(result["undefined"]), result["noise"]) == (["wcnn"], 0)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n"),
        "Measurements of May\n" + CLEAN,
    ],
)
def test_a_file_saved_another_way_gives_the_same_scores(saved):
    Path("b.csv").write_bytes(saved.encode())
    assert as_json("b.csv --labels cluster") == as_json("a.csv --labels cluster")


def test_a_label_file_is_joined_by_id():
    Path("found.csv").write_text("id,label\na,p\nc,q\nb,p\nd,q\n")
    assert as_json("a.csv --labels found.csv --columns x")["scores"]["silhouette"] == SILHOUETTE


def test_several_labelings_report_their_noise():
    result = run("a.csv --labels cluster --labels other --indices dunn --noise omit --format csv")
    table = pd.read_csv(io.StringIO(result.stdout), index_col=0)
    assert table.loc["dunn", ["cluster", "better", "undefined"]].tolist() == [
        9,
        "greater",
        "other: there is only one cluster",
    ]
    assert "In other, 25% of the points are noise" in result.stderr
    assert as_json("a.csv --labels cluster --labels other --noise-label 1")["noise"] == {"cluster": 0.5, "other": 0}


def test_a_file_of_several_labelings_gives_a_column_and_the_sizes_of_each():
    Path("found.csv").write_text("id,ward,pam\nd,2,7\nc,2,5\nb,1,5\na,1,5\n")
    result = run("a.csv --labels found.csv --columns x --indices silhouette")
    assert result.stdout.split()[:6] == ["index", "ward", "pam", "better", "silhouette", "0.899749"]
    assert "pam: 2 clusters, with sizes: 5 (3), 7 (1)." in result.stderr


def test_memberships_are_joined_by_id_and_give_the_labels():
    Path("shares.csv").write_text("id,p,q\nd,0.1,0.9\nb,0.8,0.2\nc,0.3,0.7\na,0.6,0.4\n")
    scores = as_json("a.csv --memberships shares.csv --columns x")["scores"]
    assert (scores["silhouette"], scores["partition_coefficient"]) == (SILHOUETTE, pytest.approx(0.65))


def test_names_stay_text_in_a_spreadsheet():
    Path("a.csv").write_text(CLEAN.replace("other", "=1+1").replace("\na,", "\n@a,"))
    assert run("a.csv --labels cluster --labels =1+1 -f csv").stdout.startswith("index,cluster,'=1+1,better")
    run("a.csv --labels cluster --columns x --widths widths.csv")
    assert Path("widths.csv").read_text().startswith("id,silhouette\n'@a,0.90476")


@pytest.mark.parametrize("noise", ["omit", "nearest", "cluster"])
def test_widths_are_those_of_the_scores(noise):
    Path("a.csv").write_text(CLEAN + "e,12.5,z,1,1\nf,14.5,z,1,1\n")
    scores = as_json(f"a.csv --labels other --columns x --noise {noise} --widths widths.csv")["scores"]
    widths = pd.read_csv("widths.csv", index_col="id")["silhouette"]
    assert (widths.mean(), widths.hasnans) == (pytest.approx(scores["silhouette"]), noise == "omit")


def test_an_annotation_is_decoded_as_the_data_is():
    Path("a.csv").write_text(CLEAN.replace("\na,", "\nä,"), "utf-8")
    Path("sets.csv").write_text("sep=;\nKinase;ä;b\nHülle;c;d\n", "cp1252")
    line = "a.csv --labels cluster --columns x --annotation sets.csv --indices bhi"
    with pytest.raises(ValueError, match=r"sets\.csv, line 2: the text is not UTF-8"):
        run(line)
    assert as_json(f"{line} --encoding cp1252")["scores"] == {"bhi": 1}


def test_widths_overwrite_nothing():
    with pytest.raises(ValueError, match="already exists"):
        run("a.csv --labels cluster --widths a.csv")
    assert Path("a.csv").read_text() == CLEAN


def test_distances_an_algorithm_and_a_plug_in():
    Path("d.txt").write_text("0 1 10 11\n1 0 9 10\n10 9 0 1\n11 10 1 0\n")
    Path("labels.txt").write_text("a\na\nb\nb\n")
    Path("mine.py").write_text("def widest(distances, labels):\n    return distances[labels == labels[:, None]].max()")
    options = "--metric Precomputed --algorithm single --indices silhouette,pac,mine.py:widest"
    scores = as_json(f"d.txt --labels labels.txt {options}")["scores"]
    assert (scores["silhouette"], scores["widest"]) == (SILHOUETTE, 1)
    assert scores["pac"] == 0


def test_a_mistake_is_one_line_and_a_non_zero_exit():
    command = [sys.executable, "-m", "cvicube", "score", "a.csv", "--labels", "cluster", "--indices", "dun"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines()[-1].startswith("Error: unknown index 'dun'; did you mean 'dunn'")


def test_a_small_file_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "cvicube", "score", "a.csv", "--labels", "cluster"]
    log = subprocess.run([*command, "--truth", "other"], capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numba" in loaded
    assert not loaded & {"sklearn", "scipy.stats", "scipy.optimize", "xarray", "dask", "matplotlib"}
