"""Which columns are features, where labels come from, and the steps that prepare the numbers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.preprocessing import scale

from cvicube.files import read_table

A = "id,x\na,0\nb,1\nc,10\nd,11\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(data, label_file=None, **options):
    Path("data.csv").write_text(data)
    if label_file is not None:
        Path("found.txt").write_text(label_file)
        options.setdefault("labels", ["found.txt"])
    return read_table("data.csv", **options)


def beside_measurements(name, values, **saving):
    return (
        pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2)), columns=["u", "v"])
        .assign(**{name: values})
        .to_csv(index=False, **saving)
    )


def test_text_and_ids_are_not_features_and_the_notes_say_so():
    table = read("id,x,site\n17,0,north\n4,1,north\n9,10,south\n30,11,south\n")
    assert table.data.to_dict() == {"x": {"17": 0, "4": 1, "9": 10, "30": 11}}
    assert table.notes == [
        "Read data.csv: 4 rows and 1 feature (x).",
        "Rows are named by column 'id'.",
        "Ignored columns: site (text).",
        '`metric="gower"` would also use the categories in site.',
    ]


CODES = [0, 1, 2] * 4


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *[(name, CODES) for name in ["label", "Class", "truth", "cluster_k3", "true_label", "leiden", "y", "batch_id"]],
        ("X", range(1, 13)),
        ("PatientID", range(500, 380, -10)),
        ("sample", range(500, 380, -10)),
    ],
)
def test_labels_and_ids_are_left_out_until_asked_for(name, values):
    text = beside_measurements(name, values)
    assert list(read(text).data.columns) == ["u", "v"]
    assert repr(name) in str(read(text).notes) or f"{name} (" in str(read(text).notes)
    assert read(text, columns=f"u,{name}").data[name].tolist() == list(values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("rooms", CODES),
        ("cluster_size", CODES),
        ("row", CODES),
        ("ID1", CODES),
        ("id_2", CODES),
        ("IDS", CODES),
        ("NO", np.linspace(0, 1, 12)),
    ],
)
def test_measurements_with_suggestive_names_stay(name, values):
    assert list(read(beside_measurements(name, values)).data.columns) == ["u", "v", name]


def test_class_codes_in_a_table_without_a_header():
    text = beside_measurements("any", CODES, header=False)
    assert read(text).data.shape == (12, 2)
    assert read(text, labels=["3"]).labels["3"].tolist() == CODES


def test_columns_by_name_range_and_position():
    text = "a,b,c,d,e\n1,2,3,4,6\n5,7,6,9,8\n"
    assert list(read(text, columns="A, c:e", ignore="4").data.columns) == ["a", "c", "e"]
    assert list(read(text, columns="a:c", labels=["b"]).data.columns) == ["a", "c"]
    with pytest.raises(ValueError, match="unknown column 'z'"):
        read(text, columns="z")


def test_labels_and_ids_keep_their_spelling():
    table = read("id,x,section\n007,1,1.1\n07,2,1.10\nNA,3,None\n", labels=["section"])
    assert table.labels["section"].to_dict() == {"007": "1.1", "07": "1.10", "NA": "None"}


@pytest.mark.parametrize(
    "text",
    [
        "0\n0\n1\n1\n",
        "0.000e+00\n0.000e+00\n1.000e+00\n1.000e+00",
        "0,0,1,1\n",
        "0 0 1 1\n",
        "cluster\n0\n0\n1\n1\n",
        "From k-means\n\nmine\n0\n0\n1\n1\n",
        "id,cluster\na,0\nc,1\nb,0\nd,1\n",
        "a\t0\nc\t1\nb\t0\nd\t1\nz\t2\n",
        "cluster;name\n0;a\n1;c\n0;b\n1;d\n",
        '"x"\n"a" 0\n"c" 1\n"b" 0\n"d" 1\n',
        '"","x"\n"1",0\n"2",0\n"3",1\n"4",1\n',
        ",0\n0,0\n1,0\n2,1\n3,1\n",
        ",sample,age,label\n0,a,31,0\n1,c,45,1\n2,b,28,0\n3,d,50,1\n",
    ],
)
def test_label_files(text):
    assert read(A, text).labels["found.txt"].to_dict() == {"a": 0, "b": 0, "c": 1, "d": 1}


@pytest.mark.parametrize("header", ["", "label\n", "my guess\n", "Sorted in May\n\nlabel\n"])
def test_labels_with_spaces(header):
    labels = ["T cell", "T cell", "B cell", "B cell"]
    assert read(A, header + "\n".join(labels)).labels["found.txt"].tolist() == labels


def test_labels_that_look_the_same_are_the_same():
    assert read(A, "id,label\na,T cell\nb,T\xa0cell\nc,\xe9\nd,e\u0301\n").labels["found.txt"].nunique() == 2


def test_one_of_several_labelings_in_a_file():
    text = "id,ward,pam\nd,1,5\nc,1,6\nb,0,6\na,0,6\n"
    assert read(A, text, labels=["found.txt:pam"]).labels["found.txt:pam"].tolist() == [6, 6, 6, 5]
    with pytest.raises(ValueError, match=r"several columns \(ward, pam\)"):
        read(A, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\n\n1\n1\n", "line 2 is empty, so the label of row 2 is missing"),
        ("0\nNA\n1\n1\n", r"line 2 \(row 2\).*the label is missing"),
        ("NA\n0\n1\n1\n", r"line 1 \(row 1\).*the label is missing"),
        ("id,label\na,0\nb,\nc,1\nd,1\n", "line 3.*id 'b'.*the label is missing"),
        ("id,label\na,0\nc,1\nd,1\n", "no label for 1 row: b"),
        ("id,label\nA,0\nB,0\nC,1\nD,1\n", "no label for 4 rows.*its ids are A, B, C"),
        ("id,label\na,0\nb,0\nb,1\nc,1\nd,1\n", "line 4.*'b' appears twice"),
        ("0\n0\n1\n1\n1\n", "5 labels for 4 rows"),
        ("label\n0\n1\n1\n", "3 labels for 4 rows"),
    ],
)
def test_labels_that_do_not_match(text, message):
    with pytest.raises(ValueError, match=message):
        read(A, text)


def test_missing_label_in_a_column():
    with pytest.raises(ValueError, match=r"line 3 \(row 2\), column 'label': the label is missing"):
        read("x,label\n0,0\n1,\n10,1\n11,1\n", labels=["label"])
    with pytest.raises(ValueError, match="unknown column or file 'lable'; did you mean 'label'"):
        read("x,label\n0,0\n1,0\n", labels=["lable"])


def test_shuffled_row_numbers_are_ambiguous_when_the_data_has_no_ids():
    with pytest.raises(ValueError, match="row numbers out of order"):
        read("x\n0\n1\n10\n11\n", ",label\n2,1\n0,0\n1,0\n3,1\n")


@pytest.mark.parametrize("text", ["0\n7\n1\n1\n", "0\n1\n1\n", "row,label\n4,1\n1,0\n3,1\n"])
def test_labels_follow_the_rows_that_are_kept(text):
    table = read("x,y\n0,5\n1,NA\n10,6\n11,7\n", text, missing="drop-rows")
    assert table.labels["found.txt"].to_dict() == {1: 0, 3: 1, 4: 1}


def test_steps_run_in_the_stated_order():
    counts = np.random.default_rng(0).poisson(np.geomspace(1, 500, 8)[:, None], size=(8, 5)).astype(float)
    counts[2, 3] = np.nan
    text = pd.DataFrame(counts).add_prefix("s").add_prefix("g", axis=0).to_csv()
    table = read(text, transpose=True, missing="drop-columns", log2=True, top_variable=3, standardize=True)
    logs = np.log2(np.delete(counts, 2, axis=0).T + 1)
    np.testing.assert_allclose(table.data, scale(logs[:, np.sort(np.argsort(logs.var(axis=0))[-3:])]), atol=1e-12)
    assert list(table.data.index) == ["s0", "s1", "s2", "s3", "s4"]
    assert table.notes[-1] == (
        "Steps, in order: transposed; dropped 1 feature with missing values (g2); took log2(x + 1); "
        "kept the 3 most variable of 7 features; scaled each feature to mean 0 and variance 1."
    )


def test_a_constant_feature_is_standardized_to_zero():
    assert read("x,y\n0.1,1\n0.1,2\n0.1,4\n", standardize=True).data["x"].tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"missing": "drop-rows", "log2": True}, "row '1', column 'y' is -2"),
        ({"missing": "drop-columns"}, "leaves nothing"),
        ({"missing": "drop"}, "did you mean 'drop-rows'"),
        ({"missing": "drop-rows", "top_variable": 0}, "at least 1"),
        ({"distances": True, "log2": True}, "do not apply to distances"),
    ],
)
def test_steps_that_cannot_run(options, message):
    with pytest.raises(ValueError, match=message):
        read("x,y\n1,-2\n3,NA\nNA,4\n5,6\n", **options)


@pytest.mark.parametrize("classes", ["ALL,ALL,AML", "1,1,2"])
def test_a_row_of_labels_in_a_transposed_table(classes):
    text = f"gene,s1,s2,s3\nclass,{classes}\ng1,1.5,2.5,3.5\ng2,4.5,5.5,6.5\n"
    assert read(text, transpose=True).data.to_numpy().tolist() == [[1.5, 4.5], [2.5, 5.5], [3.5, 6.5]]
    assert read(text, transpose=True, labels=["class"]).labels["class"].astype(str).tolist() == classes.split(",")


@pytest.mark.parametrize("points", [[0, 1, 10, 11], range(12), [0.5, 1.25, 7.125, 3.0, 9.75]])
@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("index", [False, True])
def test_distance_matrix(points, named, header, index):
    points = np.array(points)[:, None]
    frame = pd.DataFrame(cdist(points, points)).astype(points.dtype)
    text = (frame.add_prefix("p").add_prefix("p", axis=0) if named else frame).to_csv(header=header, index=index)
    np.testing.assert_array_equal(read(text, distances=True).data, frame)


def test_distances_with_labels_and_columns_in_another_order():
    table = read(",b,a,c,label\na,1,0,5,0\nb,0,1,4,0\nc,4,5,0,1\n", distances=True, labels=["label"])
    assert table.data.to_numpy().tolist() == [[0, 1, 5], [1, 0, 4], [5, 4, 0]]
    assert table.labels["label"].tolist() == [0, 0, 1]


def test_distances_and_coordinates_are_not_taken_for_each_other():
    with pytest.raises(ValueError, match="not a square matrix of distances: it is 4 by 1"):
        read(A, distances=True)
    with pytest.raises(ValueError, match="looks like a matrix of distances"):
        read("0,1,10,11\n1,0,9,10\n10,9,0,1\n11,10,1,0\n")


@pytest.mark.parametrize("text", ["0\nNA\n1\n1\n", "id,label\nd,1\nb,\na,0\nc,1\n", "id,label\nd,1\na,0\nc,1\n"])
def test_a_row_without_a_label_is_dropped_before_the_steps(text):
    table = read("id,x\na,0\nb,50\nc,3\nd,6\n", text, missing="drop-rows", standardize=True)
    assert table.labels["found.txt"].to_dict() == {"a": 0, "c": 1, "d": 1}
    np.testing.assert_allclose(table.data["x"], scale([0, 3, 6]), atol=1e-12)


def test_scanpys_subclusters_stay_apart():
    assert read(A, "id\tlabel\na\t0\nb\t1\nc\t1,0\nd\t1,0\n").labels["found.txt"].tolist() == ["0", "1", "1,0", "1,0"]
    assert read(A, "id;label\na;0,0\nb;0,0\nc;1,0\nd;1,0\n").labels["found.txt"].tolist() == [0, 0, 1, 1]


def test_a_batch_is_not_taken_for_the_labels_of_a_sample_sheet():
    with pytest.raises(ValueError, match=r"several columns \(tissue, batch\)"):
        read(A, "id,tissue,batch\na,lung,1\nb,lung,2\nc,skin,1\nd,skin,2\n")
