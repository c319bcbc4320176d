"""Each format, written by its own library where it has one."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import arff

from cvicube.files import read_table

VALUES = [[0.5, 2.0], [1.5, -3.0], [10.0, 4.25]]
FRAME = pd.DataFrame(VALUES, ["g1", "g2", "g3"], ["s1", "s2"])
ROWS = "g1\t{0}0.5\t2\ng2\t{0}1.5\t-3\ng3\t{0}10\t4.25\n"
GCT = "#1.2\n3\t2\nName\tDescription\ts1\ts2\n" + ROWS.format("kinase, type 1\t")
GCT_13 = "#1.3\n3\t2\t1\t1\nid\tentrez\ts1\ts2\ntissue\tna\tliver\tlung\n" + ROWS.format("7157\t")
CDT = "GID\tORF\tNAME\tGWEIGHT\ts1\ts2\nAID\t\t\t\tARRY0X\tARRY1X\nEWEIGHT\t\t\t\t1\t1\n" + "".join(
    f"GENE{i}X\t{row}\n" for i, row in enumerate(ROWS.format("a name\t1.0\t").splitlines())
)
GEO = (
    '!Series_title\t"A study"\n\n!Sample_characteristics_ch1\t"tissue: liver"\t"tissue: lung"\n'
    f'!series_matrix_table_begin\n"ID_REF"\t"s1"\t"s2"\n{ROWS.format("")}!series_matrix_table_end\n'
)
ARFF = """% Three points
@RELATION points
@ATTRIBUTE 'petal width' REAL
@attribute y numeric
@attribute kind {1,2}
@DATA
0.5,2,1
% halfway
1.5,-3,1
10,4.25,2
"""


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.mark.parametrize(("name", "text"), [("a.gct", GCT), ("b.GCT", GCT_13), ("c.cdt", CDT), ("d.txt", GEO)])
def test_expression_formats(saved, name, text):
    genes, samples = read_table(saved(name, text)), read_table(saved(name, text), transpose=True)
    assert genes.data.to_dict() == FRAME.to_dict() == samples.data.T.to_dict()
    assert "The points are the genes; for the samples, give `transpose=True`." in genes.notes
    assert "The points are the samples; for the genes, leave out `transpose=True`." in samples.notes


@pytest.mark.parametrize("text", [GCT_13, GEO])
def test_sample_annotations_are_labels(saved, text):
    path = saved("data.txt", text)
    assert read_table(path, transpose=True, labels=["tissue"]).labels["tissue"].to_dict() == {
        "s1": "liver",
        "s2": "lung",
    }
    with pytest.raises(ValueError, match="give `transpose=True`"):
        read_table(path, labels=["tissue"])


def test_a_sample_may_have_any_name(saved):
    assert read_table(saved("a.gct", GCT.replace("s2", "target").replace("4.25", "4"))).data.shape == (3, 2)


def test_integer_probe_ids_are_not_a_feature(saved):
    assert read_table(saved("geo.txt", GEO.replace("\ng", "\n10"))).data.shape == (3, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GCT.replace("3\t2", "4\t2"), "line 2: 4 genes and 2 samples are declared, but the file holds 3 and 2"),
        (GEO.removesuffix("!series_matrix_table_end\n"), "cut short"),
        (GEO.replace("-3", "null"), "line 7.*column 's2': the value is missing"),
        (ARFF.replace("-3", "?"), "line 9.*column 'y': the value is missing"),
        (ARFF.replace("0.5,2,1", "{3 0.5}"), "line 7: a sparse row must pair"),
    ],
)
def test_damaged_text_formats(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved("data.txt", text))


def test_arff_agrees_with_scipy(saved):
    path = saved("points.arff", ARFF)
    expected = pd.DataFrame(arff.loadarff(path)[0])
    assert read_table(path).data.to_dict("list") == expected[["petal width", "y"]].to_dict("list")
    assert read_table(path, labels=["kind"]).labels["kind"].tolist() == [1, 1, 2]


def test_excel_with_a_title_and_other_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Our counts"]}).to_excel(book, sheet_name="Cover", index=False)
        FRAME.to_excel(book, sheet_name="Counts", startrow=2, startcol=1)
        book.sheets["Counts"]["A1"] = "Counts in May"
        FRAME.replace(-3, np.nan).to_excel(book, sheet_name="Draft", startrow=2)
    assert read_table(path).data.to_dict() == FRAME.to_dict()
    with pytest.raises(ValueError, match=r"line 5.*column 's2': the value is missing"):
        read_table(path, sheet="draft")


@pytest.mark.parametrize("first", ["codebook", "list of the header", "hidden", "rival"])
def test_the_worksheet_of_data_is_found_or_asked_for(tmp_path, first):
    path, other = tmp_path / "book.xlsx", pd.DataFrame({"name": ["s1", "s2", "s3"], "least": [0.5, 1.5, 2.5]})
    with pd.ExcelWriter(path) as book:
        (other if first == "list of the header" else other[["least"]]).to_excel(book, sheet_name=first, index=False)
        FRAME.to_excel(book, sheet_name="counts")
        book.book.active, book.sheets[first].sheet_state = 1, "hidden" if first == "hidden" else "visible"
    if first == "rival":
        with pytest.raises(ValueError, match=r"several worksheets .* \(rival, counts\)"):
            read_table(path)
    else:
        assert read_table(path).data.to_dict() == FRAME.to_dict()


def test_a_format_settles_its_decimal_mark_and_its_gaps(saved):
    assert read_table(saved("a.gct", GCT.replace("0.5", "1.234").replace("\t10\t", "\t100\t"))).values[0, 0] == 1.234
    table = read_table(saved("a.arff", ARFF.replace("4.25,2", "4.25,?")), metric="gower")
    assert table.data["kind"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(("name", "text", "format"), [("a.rds", "1,2", "R data"), ("a.txt", '{"x": [1, 2]}', "JSON")])
def test_another_format_is_refused_by_name(saved, name, text, format):
    with pytest.raises(ValueError, match=f"format that is not read: {format}"):
        read_table(saved(name, text))


def test_numpy(tmp_path):
    np.save(tmp_path / "x.npy", np.float32(VALUES))
    np.save(tmp_path / "y.npy", [0, 0, 1])
    np.savez(tmp_path / "both.npz", X=VALUES, y=[0, 0, 1])
    for data, labels in [("x.npy", str(tmp_path / "y.npy")), ("both.npz", "y")]:
        table = read_table(tmp_path / data, labels=[labels])
        assert table.data.to_numpy().tolist() == VALUES
        assert table.labels[labels].tolist() == [0, 0, 1]


def test_numpy_refuses_pickles_and_sparse_graphs(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, {}]))
    with pytest.raises(ValueError, match=r"cannot read .*objects\.npy"):
        read_table(tmp_path / "objects.npy")
    sparse.save_npz(tmp_path / "graph.npz", sparse.csr_array(1 - np.eye(3)))
    with pytest.raises(ValueError, match="sparse matrix"):
        read_table(tmp_path / "graph.npz", distances=True)


def test_parquet(tmp_path):
    FRAME.assign(site=pd.Categorical(["4", "4", "5"])).astype({"s1": "Float64"}).to_parquet(tmp_path / "data.parquet")
    assert read_table(tmp_path / "data.parquet").data.to_dict() == FRAME.to_dict()
    assert read_table(tmp_path / "data.parquet", labels=["site"]).labels["site"].tolist() == [4, 4, 5]


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.npy", "a.parquet", "a.h5ad", "a.csv.gz"])
def test_a_file_that_is_not_what_its_name_says(saved, name):
    with pytest.raises(ValueError, match=name):
        read_table(saved(name, "x,y\n1,2\n"))


def test_numbers_that_excel_keeps_as_text_are_not_categories(tmp_path):
    ages, path = np.arange(30) * 7 % 20 + 40, tmp_path / "book.xlsx"
    typed = pd.DataFrame({"mass": ages / 8, "age": ages, "dose": ages + 0.5, "site": ages % 3})
    typed.astype({"age": str, "site": str}).assign(dose=[f"{age},5" for age in ages]).to_excel(path, index=False)
    with pytest.raises(ValueError, match="column 'age' could be a measurement stored as text"):
        read_table(path, metric="gower")
    data = read_table(path, metric="gower", columns="mass:site").data
    assert data.select_dtypes("number").to_dict("list") == typed.drop(columns="site").to_dict("list")
