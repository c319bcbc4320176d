"""From a plug-in and a study file to a paper's tables, by the commands alone."""

import io
import re
import shutil
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import friedmanchisquare
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, davies_bouldin_score, silhouette_score
from typer.testing import CliRunner

import cvicube
from cvicube.cli import app

pytestmark = pytest.mark.usefixtures("no_pictures")

KS = [2, 3, 4, 5]
SETS = 12
PLUG_IN = """
import cvicube
from sklearn.metrics import silhouette_score

@cvicube.internal(greater_is_better=True)
def twin(X, labels):
    unpublished = silhouette_score(X, labels)
    return unpublished
"""
STUDY = f"""
models = [{{ use = "labelled", path = "sets/*.csv", labels = "label" }}]
algorithms = [{{ use = "ward", k = {KS} }}]
indices = ["silhouette", "calinski_harabasz", "davies_bouldin", "mine.py:twin", "adjusted_rand"]
"""
SCORERS = {
    "silhouette": silhouette_score,
    "calinski_harabasz": calinski_harabasz_score,
    "davies_bouldin": lambda X, labels: -davies_bouldin_score(X, labels),
}


def cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def csv(*arguments):
    return pd.read_csv(io.StringIO(cli(*arguments, "--format", "csv")))


def data_set(number):
    X, classes = make_blobs(50, centers=2 + number % 4, cluster_std=2, random_state=number)
    return X, classes, {k: AgglomerativeClustering(k).fit_predict(X) for k in KS}


def report(store, *options):
    cli("report", store, "-o", page := store.with_suffix(".html"), "--overwrite", *options)
    return page.read_text()


def study_in(page):
    return unescape(re.search('<pre id="study">(.*?)</pre>', page, re.DOTALL)[1])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "sets").mkdir()
    for number in range(SETS):
        X, classes, partitions = data_set(number)
        table = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "label": classes})
        table.to_csv(folder / "sets" / f"set{number:02}.csv", index=False)
        table.assign(**{f"cut{k}": partitions[k] for k in KS}).to_csv(folder / f"cut{number:02}.csv", index=False)
    (folder / "mine.py").write_text(PLUG_IN)
    (folder / "study.toml").write_text(STUDY)
    cvicube.run(cvicube.Study.from_file(folder / "study.toml"), folder / "study.zarr")
    return folder / "study.zarr"


@pytest.fixture(scope="module")
def by_script():
    """By data set and index: whether the pick has the true k, and its shortfall in adjusted Rand index."""
    rows = []
    for number in range(SETS):
        X, classes, partitions = data_set(number)
        agreement = {k: adjusted_rand_score(classes, labels) for k, labels in partitions.items()}
        for name, scorer in SCORERS.items():
            pick = KS[np.argmax([scorer(X, labels) for labels in partitions.values()])]
            rows.append((number, name, pick == classes.max() + 1, max(agreement.values()) - agreement[pick]))
    return pd.DataFrame(rows, columns=["set", "index", "found", "regret"]).pivot(index="set", columns="index")


def test_success_and_ranks_on_files_equal_a_script(store, by_script):
    success = csv("tables", store).set_index("index").value[list(SCORERS)]
    np.testing.assert_allclose(success, by_script["found"].mean()[list(SCORERS)])
    ranks = csv("tables", store, "-q", "ranks", "--target", "adjusted_rand", "--indices", ",".join(SCORERS))
    regrets = by_script["regret"][ranks["index"]].round(12)
    np.testing.assert_allclose(ranks.mean_rank, regrets.rank(axis=1).mean())
    np.testing.assert_allclose(ranks.pvalue, friedmanchisquare(*regrets.to_numpy().T).pvalue)
    assert set(ranks.data_sets) == {SETS}


def test_partitions_from_elsewhere_are_candidates_for_k(store, by_script):
    models = {"use": "labelled", "path": f"{store.parent}/cut*.csv", "labels": "label"}
    study = cvicube.Study(models | {"partitions": [f"cut{k}" for k in KS]}, [], list(SCORERS))
    success = cvicube.analysis.summary(cvicube.run(study), "k").value
    np.testing.assert_allclose(success, by_script["found"].mean()[list(SCORERS)])


def test_latex_and_the_diagram_come_from_one_command(store, tmp_path):
    arguments = "tables", store, "-q", "ranks", "--by", "algorithm", "-f", "latex", "--plot", tmp_path / "ranks.pdf"
    assert re.search(r"index & ward \\\\.*\\textbf.*data sets & 12", cli(*arguments), re.DOTALL)
    assert (tmp_path / "ranks.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(ValueError, match="already exists"):
        cli(*arguments)


def test_an_index_and_its_twin_tie_whichever_is_listed_first(store):
    for names in ("silhouette,twin", "twin,silhouette"):
        assert f"{names.replace(',', ' and ')} tie for the best success" in report(store, "--indices", names)


def test_the_reports_study_file_runs_the_study_again_and_holds_no_source(store):
    page = report(store)
    assert "unpublished" not in page and str(store.parent) not in page
    assert "unpublished" in report(store, "--source")
    (again := store.parent / "again.toml").write_text(study_in(page))
    values = ["score", "error", "status"]
    xr.testing.assert_equal(cvicube.run(cvicube.Study.from_file(again))[values], cvicube.open_cube(store)[values])


def test_a_preset_is_run_again_by_its_name(tmp_path):
    study = cvicube.Study.preset("brun2007-table6-reread").replace(realizations=2, seed=7)
    cvicube.run(study, tmp_path / "preset.zarr")
    (tmp_path / "again.toml").write_text(study_in(report(tmp_path / "preset.zarr")))
    assert cvicube.Study.from_file(tmp_path / "again.toml").definition() == study.definition()


def test_a_store_of_format_1_answers_all_but_k_until_it_is_run_again(tmp_path):
    released, store = Path(__file__).parents[1] / "data" / "format-1", tmp_path / "old.zarr"
    shutil.unpack_archive(released / "store.zip", store)
    assert cli("tables", store).startswith("Regret")
    assert len(csv("tables", store, "-q", "pairs", "--target", "rand")) == 3
    cli("export", store, "-o", tmp_path / "values.parquet")
    assert pd.read_parquet(tmp_path / "values.parquet").true_k.isna().sum() == 144
    with pytest.raises(ValueError, match="run the study again on its store"):
        cli("tables", store, "-q", "k")
    (tmp_path / "again.toml").write_text(study_in(report(store)))
    cvicube.run(cvicube.Study.from_file(tmp_path / "again.toml"), store)
    assert cli("tables", store).startswith("Success at finding k")
