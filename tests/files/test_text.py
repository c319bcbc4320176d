"""A table gives the same numbers however it was saved, or a message that says where and why not."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cvicube.files import read_table

PIECE = 2**17 - 1  # the rows in the first piece that pandas parses of a table of three columns
CLEAN = "id,x,y,group\na,0.5,1200.25,u\nb,1.5,-3.5,u\nc,10.25,4.75,v\nd,11.5,2500.5,v\n"
VALUES = [[0.5, 1200.25], [1.5, -3.5], [10.25, 4.75], [11.5, 2500.5]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "data.csv", **options)

    return read


SAVED_AGAIN = {
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1200", "1\xa0200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": "  " + CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CRLF without a last end": CLEAN.replace("\n", ",\r\n\r\n").strip(),
    "mixed ends": CLEAN.replace("\n", "\r\n", 2),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "title": "Plots, as measured in 2024\n\n" + CLEAN,
    "padded title": "Plots;;;\n;;;\n" + EUROPEAN,
    "export details": "Exported,2024-01-02\nRows,4\n\n" + CLEAN,
    "comments": "# made by hand\n" + CLEAN.replace("c,", "# the second site\nc,"),
    "separator line": "sep=;\n" + EUROPEAN,
    "units": CLEAN.replace("\n", "\n,mm,kg,\n", 1),
    "two header rows": "Plot,Size,Size,Site\n" + CLEAN,
    "totals and a footnote": CLEAN + "Total,23.75,3702,\nSource: our survey\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "starts in column B": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "R write.table": CLEAN.removeprefix("id,").replace(",", " "),
    "R write.csv": CLEAN.replace("id", '""'),
    "capitals": CLEAN.replace("group", "GROUP"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("text", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
def test_saved_another_way(read, text):
    table = read(text, labels=["group"])
    assert table.data.to_numpy().tolist() == VALUES
    assert list(table.data.columns) == ["x", "y"]
    assert table.labels["group"].to_dict() == {"a": "u", "b": "u", "c": "v", "d": "v"}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0\n1\n10\n11\n", [[0], [1], [10], [11]]),
        ("x\n0,5\n1\n10,25\n", [[0.5], [1], [10.25]]),
        ("1,2\n1.5,1.8\n5.5,8.5\n", [[1, 2], [1.5, 1.8], [5.5, 8.5]]),
        ("0,1\n0.5,1.0\n2.5,3.0\n", [[0.5, 1], [2.5, 3]]),
        (",0,1\n0,5,6\n1,7,9\n", [[5, 6], [7, 9]]),
        ("country,1990,2000,2010\nPeru,1.5,2.5,3.0\nChad,4.0,5.5,6.5\n", [[1.5, 2.5, 3], [4, 5.5, 6.5]]),
        ("spectrum,4.1,4.2,4.3,4.4,4.5,4.6,4.7,4.8\na,1,0,1,0,1,0,1,0\nb,0,1,0,1,0,1,0,1\n", [[1, 0] * 4, [0, 1] * 4]),
        ("gene,0,10\ng1,5,6\ng2,7,9\n", [[5, 6], [7, 9]]),
        ("0,1,2,3\n4,5,6,7\n", [[0, 1, 2, 3], [4, 5, 6, 7]]),
        ("# x y\n1.5 2.5\n3.5\t4.5\n", [[1.5, 2.5], [3.5, 4.5]]),
        ("My data\n1.5 2.5 1.0\n3.5 4.5 2.0\n", [[1.5, 2.5, 1], [3.5, 4.5, 2]]),
        ("1,5 2,5\n3,5 4,5\n", [[1.5, 2.5], [3.5, 4.5]]),
        ("1,5;2,5\n3,5;4,5\n", [[1.5, 2.5], [3.5, 4.5]]),
        ("x;y\n1,234;2,345\n3,456;4,567\n", [[1.234, 2.345], [3.456, 4.567]]),
        ('x,y,note\n1,2,"two\nlines"\n3,4,"a, b"\n5,6,\n', [[1, 2], [3, 4], [5, 6]]),
        ("name,x\ngi|1|2,5\ngi|3|4,6\n", [[5], [6]]),
        ("x\ty\tnote\n1\t2\tok\n3\t4\n5\t6\n", [[1, 2], [3, 4], [5, 6]]),
    ],
)
def test_first_row_and_separator(read, text, values):
    assert read(text).data.to_numpy().tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows of data|no column of measurements"),
        (
            CLEAN.replace("1.5,-", "about 2,-").replace("\n", "\n\n", 1),
            r"line 4 \(row 2, id 'b'\), column 'x': 'about 2'",
        ),
        (CLEAN.replace("0.5,1200.25", "oops,1200.25"), "line 2.*column 'x': 'oops' is not a number"),
        ("1.5,oops\n2.5,3.5\n4.5,5.5\n6.5,7.5\n", "line 1.*column '2': 'oops'"),
        (CLEAN.replace("0.5,1200.25", "NA,NA"), "line 2.*column 'x': the value is missing"),
        (CLEAN.replace("4.75", ""), r"line 4 \(row 3, id 'c'\), column 'y': the value is missing"),
        (CLEAN.replace("4.75", "inf"), "line 4.*column 'y': the value is infinite"),
        (CLEAN.replace("4.75", "4,75"), "line 4: 5 cells where other rows have 4"),
        (CLEAN.replace("0.5,", "0,5,", 1), "line 2: 5 cells"),
        ("x,y,label\n1.5,2.5,1\n3.5,1\n4.5,5.5,2\n6.5,7.5,2\n", "line 3: 2 cells where other rows have 3"),
        (CLEAN.replace("b,", '"b,'), "line 3: a quotation mark is not closed"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 1: the header has 2 names, but the rows below have 4"),
        ("x\ty\n1,234\t2\n3,456\t4\n", "line 2: '1,234' could have decimals or thousands"),
        ("x;y\n816;2\n2.218;4\n", "line 3: '2.218' could have decimals or thousands"),
        ("x\nabout 2.5\n1.5\n3.5\n4.5\n", "line 2.*'about 2.5' is not a number"),
        ('x\n1.5\n""\n3.5\n', "line 3.*the value is missing"),
        ("x,y\n1,0.5\n2,ND\n4,ND\n6,ND\n7,0.7\n", "line 3.*'ND' is not a number"),
        (EUROPEAN.replace("4,75", "4.75"), "line 4.*'4.75' is not a number; the decimal mark was taken to be ','"),
        ("x,y\n1,5%\n2,6%\n", "line 2.*column 'y': '5%' is not a number"),
        (",Main,Gp,c1\ng1,1,0.5,\ng2,2,0.7,\n", "the names seem to sit one column right of their values"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_refusal_names_the_place_and_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_the_user_overrules_what_the_file_suggests(read):
    assert read("x\ty\n1,234\t2\n3,456\t4\n", decimal=".").data["x"].tolist() == [1234, 3456]
    assert read("x\ty\n1,234\t2\n3,456\t4\n", decimal=",").data["x"].tolist() == [1.234, 3.456]
    assert read("1990,2000\n5,6\n7,8\n", header=True).data.shape == (2, 2)
    assert read("0,1\n0.5,1.5\n2.5,3.5\n", header=False).data.shape == (3, 2)
    assert list(read("code,x\n17,1.5\n4,2.5\n", id_column="code").data.index) == ["17", "4"]


@pytest.mark.parametrize(
    ("encoding", "hint"), [("cp1252", "line 1: .*cp1252"), ("utf-16", "utf-16"), ("utf-16-le", "utf-16")]
)
def test_another_encoding_is_named_and_never_garbled(read, tmp_path, encoding, hint):
    text = "id,x,région\nä,1,Océanie\nö,2,Amérique\n".encode(encoding)
    with pytest.raises(ValueError, match=hint):
        read(text)
    (tmp_path / "ours.csv").write_text("id,label\nö,è\nä,é\n", encoding="utf-8")
    labels = read(text, labels=["région", tmp_path / "ours.csv"], encoding=encoding).labels.values()
    assert [one.to_dict() for one in labels] == [{"ä": "Océanie", "ö": "Amérique"}, {"ä": "é", "ö": "è"}]


def test_gzip(tmp_path):
    packed = gzip.compress(CLEAN.encode())
    (tmp_path / "data.csv.gz").write_bytes(packed)
    assert read_table(tmp_path / "data.csv.gz").data.to_numpy().tolist() == VALUES
    (tmp_path / "data.csv.gz").write_bytes(packed[:-12])
    with pytest.raises(ValueError, match=r"cannot read .*data\.csv\.gz"):
        read_table(tmp_path / "data.csv.gz")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    shape=st.tuples(st.integers(4, 70), st.integers(2, 70)),
    style=st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), (" ", "."), ("|", ".")]),
    header=st.booleans(),
    ids=st.booleans(),
    title=st.sampled_from(["", "Results\n", "Results of the second trial in May 2024:\n\n"]),
    scale=st.sampled_from([1e-9, 1, 1e9]),
)
def test_whatever_pandas_writes_is_read_back(tmp_path_factory, shape, style, header, ids, title, scale):
    frame = (
        pd.DataFrame(np.random.default_rng(shape).normal(size=shape) * scale).add_prefix("v").add_prefix("p", axis=0)
    )
    path = tmp_path_factory.getbasetemp() / "written.txt"
    path.write_text(title + frame.to_csv(sep=style[0], decimal=style[1], header=header, index=ids))
    np.testing.assert_allclose(read_table(path).data, frame, rtol=1e-11)


def test_a_tall_table_reads_as_one_whatever_falls_at_a_cut(read):
    def tall(changes):
        rows = [changes.get(i, f"{i}.5,007,ok") for i in range(PIECE + 20)]
        return read("\n".join(["x,code,note", *rows]), id_column="note", columns="x", labels=["2"])

    for changes in [{}, {PIECE - 1: f'{PIECE - 1}.5,007,"two\nlines"'}, {PIECE: f"\n# aside\n{PIECE}.5,007,ok, "}]:
        assert tall(changes).data["x"].tolist() == [i + 0.5 for i in range(PIECE + 20)]
    assert set(tall({PIECE + 5: "1.5,B,ok"}).labels["2"]) == {"007", "B"}
    for long in ["1,5,007,ok", "1,5,007,ok,ok"]:
        with pytest.raises(ValueError, match=f"line {PIECE + 2}: [45] cells where other rows have 3"):
            tall({PIECE: long})
    with pytest.raises(ValueError, match=f"line {PIECE + 7} .*'oops' is not a number"):
        tall({PIECE + 5: "oops,007,ok"})


@pytest.mark.parametrize(("gap", "yes", "no"), [("#NV", "WAHR", "FALSCH"), ("#N/D", "VERO", "FALSO"), (".", "1", "0")])
def test_gaps_and_truth_values_as_other_programs_spell_them(read, gap, yes, no):
    text = f"id;x;smokes\na;0,5;{yes}\nb;{gap};{no}\nc;2,5;{no}\nd;3,5;{yes}\n"
    assert read(text, missing="drop-rows").values.tolist() == [[0.5, 1], [2.5, 0], [3.5, 1]]
