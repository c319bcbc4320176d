import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy.stats import kendalltau
from typer.testing import CliRunner

import cvicube
from cvicube.analysis import paper
from cvicube.cli import app
from cvicube.report.formats import as_markdown
from cvicube.report.tables import results, tables
from synthetic_cubes import factorial, real_sets, telling_cube


def cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def csv(*arguments):
    return pd.read_csv(io.StringIO(cli(*arguments, "--format", "csv").stdout))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    study = cvicube.Study.preset("brun2007")
    path = tmp_path_factory.mktemp("results") / "brun2007.zarr"
    cvicube.run(study.replace(models=study.models[:1], sigma2=[81, 289], realizations=10), store=path)
    return path


def test_the_papers_study_prints_the_papers_table(store):
    lines = cli("tables", store).stdout.splitlines()
    published = paper.published()
    assert lines[0].startswith("Table 8. model1")
    assert lines[1].split() == ["index", *published.algorithm.unique(), "mean"]
    assert [line.split()[0] for line in lines[2:22] if not line.startswith("--")] == list(published["index"].unique())

    cube = cvicube.open_cube(store).sel(model="model1", algorithm="km")
    tau = kendalltau(cube.score.sel(index="silhouette"), cube.error).statistic
    assert tau < 0
    assert next(line for line in lines if line.startswith("silhouette")).split()[1] == f"{-tau:.2f}"
    assert next(line for line in lines if line.startswith("fom ")).split().count("undefined") == 2
    means = {line.split()[0]: line.split()[1:] for line in lines}
    assert float(means["fom"][-1]) == pytest.approx(
        sum(map(float, filter(lambda v: v[0] == "0", means["fom"][:-1]))) / 8, abs=0.01
    )
    assert float(means["fom"][-1]) < float(means["silhouette"][-1])
    assert any(line.startswith("noise level alone") for line in lines)


def test_the_papers_table_is_one_table_in_latex(store):
    assert cli("tables", store, "--format", "latex").stdout.count(r"\begin{table}") == 1


def test_options_choose_what_is_shown(store):
    assert csv("tables", store, "--all").algorithm.nunique() == 12
    rows = csv("tables", store, "-q", "level", "--algorithms", "HI[eu,co], km", "--indices", "dunn", "--sigma2", "81.0")
    assert list(zip(rows.algorithm, rows["index"], rows.cells, strict=True)) == [
        ("hi[eu,co]", "dunn", 10),
        ("km", "dunn", 10),
    ]
    with pytest.raises(ValueError, match="did you mean 'silhouette'"):
        cli("tables", store, "--indices", "silouette")


@pytest.mark.parametrize("question", ["pooled", "level", "choice", "regret", "error"])
def test_text_and_csv_agree(store, question):
    arguments = "tables", store, "--question", question, "--indices", "silhouette", "--by", "model"
    first, digits = csv(*arguments).iloc[0], 3 if question in ("regret", "error") else 2
    shown = "{:.{d}f} [{:.{d}f}, {:.{d}f}]".format(first.value, first.low, first.high, d=digits)
    assert shown in cli(*arguments, "--intervals").stdout


def test_compare_gives_the_stability_rows_apart(store):
    rows, text = csv("compare", store), cli("compare", store, "--details").stdout
    stability = rows[rows.paper_row.str.startswith("stab")]
    assert (len(rows), len(stability), rows.gap.isna().sum()) == (152, 32, 4)
    np.testing.assert_allclose(rows.reproduced, csv("tables", store).merge(rows, "right", ["algorithm", "index"]).value)
    assert re.search(rf"stability rows +32 +32 +{(stability.reproduced - stability.published).abs().mean():.3f}", text)
    assert "geometry was fitted" in text
    assert re.search(r"gives as 0.98, is 0.9\d+ for rand and 0.9\d+ for hubert_normalized", " ".join(text.split()))


def test_compare_reads_five_rows_as_printed(store):
    printed = cvicube.open_cube(store).assign_attrs(study=json.dumps({"name": "brun2007-printed"}))
    rows = paper.compare(printed).set_index("paper_row")["index"].to_dict()
    expected = ["trace_w", "det_w", "invariant", "hubert_within", "silhouette_clusters"]
    assert [rows[row] for row in ("j1", "j2", "j3", "hubbd[eu]", "silh[eu]")] == expected


def test_table_1_agrees_within_sampling_error(tmp_path):
    cvicube.run("brun2007-table1", store=tmp_path / "table1.zarr")
    rows = csv("compare", tmp_path / "table1.zarr")
    assert len(rows) == 10
    assert (rows.z.abs() < 3.5).all() and (rows["standard error"] < 3).all()


def test_table_6_agrees_but_for_the_scale_of_dunn_and_fom(tmp_path):
    cvicube.run(cvicube.Study.preset("brun2007-table6").replace(realizations=100), store=tmp_path / "table6.zarr")
    z = csv("compare", tmp_path / "table6.zarr").set_index("value").z
    assert (z[["error in %", "silhouette", "rand", "rand: absolute tau"]].abs() < 3.5).all()
    assert (z[["dunn_mean_cen", "fom"]] > 10).all()


def test_table_6_agrees_in_full_when_two_of_its_indices_are_reread(tmp_path):
    study = cvicube.Study.preset("brun2007-table6-reread").replace(realizations=200)
    cvicube.run(study, store=tmp_path / "table6.zarr")
    z = csv("compare", tmp_path / "table6.zarr").z
    assert len(z) == 9 and (z.abs() < 3.5).all()


def test_a_study_with_failures_and_formulas_for_names(tmp_path):
    def broken(X, k):
        raise RuntimeError("no luck")

    algorithms = [{"use": "kmeans", "name": "=1+1", "k": [2, 3]}, broken]
    with pytest.warns(UserWarning, match="no luck"):
        cvicube.run(cvicube.Study("process1", algorithms, "silhouette", realizations=10), store=tmp_path / "s.zarr")
    assert list(csv("tables", tmp_path / "s.zarr", "-q", "level", "--algorithms", "=1+1").algorithm) == [
        "'=1+1[k=2]",
        "'=1+1[k=3]",
    ]
    assert "Failed: 10 of 30 values" in cli("tables", tmp_path / "s.zarr").stderr
    cli("report", tmp_path / "s.zarr", "-o", tmp_path / "report.html")
    assert "RuntimeError: no luck" in (tmp_path / "report.html").read_text()


def test_compare_refuses_another_study():
    with pytest.raises(ValueError, match="run the preset brun2007"):
        paper.compare(telling_cube())


def test_report_of_the_papers_study(store, tmp_path):
    cli("report", store, "-o", tmp_path / "report.html", "--indices", "fom,stability_knn")
    page = (tmp_path / "report.html").read_text()
    with pytest.raises(ValueError, match="already exists"):
        cli("report", store, "-o", tmp_path / "report.html")
    assert "geometry was fitted" in page
    assert "undefined: zero distance" in page
    assert "sigma2 = [81.0, 289.0]" in page and "extends" not in page  # the study is not the preset as it ships


@pytest.mark.parametrize("command", ["tables", "compare", "report"])
def test_a_folder_that_is_no_store_is_named(command, tmp_path):
    with pytest.raises(ValueError, match="is not a cvicube store"):
        cli(command, tmp_path)


NAMES = ["a|b *c* _d_", "<i>[x](y) `z`", r"50% & $x^2$ \end{table}", "hi[eu,co]"]


def table_with_odd_names():
    return tables(results(telling_cube().assign_coords(algorithm=NAMES), "level", by="algorithm"))[0]


def test_names_stay_text_in_markdown():
    tokens = MarkdownIt().enable("table").parse(as_markdown(table_with_odd_names()))
    header = [tokens[i + 1].children for i, token in enumerate(tokens) if token.type == "th_open"]
    assert [[(part.type, part.content) for part in cell] for cell in header[1:-1]] == [[("text", n)] for n in NAMES]


def test_the_best_of_each_column_is_bold_and_so_is_a_tie():
    cube = telling_cube().sel(index=["oracle", "wrong_way", "good", "good"]).assign_coords(index=list("obAa"))
    (table,) = tables(results(cube, by="model"))
    bold = {row[0]: sum(cell.startswith("**") for cell in row) for row in table.rows(bold="**{}".format)}
    assert list(bold.items()) == [("A", 3), ("a", 3), ("b", 0), ("o", 0), ("random pick", 0)]


@pytest.mark.parametrize(
    ("part", "measure"),
    [
        ({}, "regret"),
        ({"algorithm": 1}, "tau at one level"),
        ({"algorithm": 1, "realization": 1}, "pooled tau"),
        ({"algorithm": 1, "realization": 1, "sigma2": 1}, "mean error"),
    ],
)
def test_the_default_question_is_one_that_the_study_can_answer(part, measure):
    result = results(telling_cube().head(part))
    (table,) = tables(result)
    assert result.measure == measure and table.values.notna().all(axis=None)


def test_the_mean_beside_a_factors_columns_leaves_out_the_models_that_lack_it():
    cube = factorial(real_sets(6, realizations=2), d=[2, 2, 8, 8, np.nan, np.nan])
    values = tables(results(cube, "regret", by="d"))[0].values
    np.testing.assert_allclose(values["mean"], values[["d=2", "d=8"]].mean(axis=1))
