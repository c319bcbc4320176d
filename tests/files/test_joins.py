"""Labels meet their points however the two tables name and order them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cvicube.files import read_table
from cvicube.tools.inputs import labelled_points

N, RNG = 36, np.random.default_rng(0)
POINTS = pd.DataFrame(RNG.normal(size=(N, 2)).round(3), columns=["a", "b"])
LABELS, SHUFFLE = RNG.permutation(np.arange(N) % 3), RNG.permutation(N)
IDS = {
    "serial": np.arange(N) + 1001,
    "random": RNG.choice(9_000, N, replace=False) + 1_000,
    "shuffled row numbers": RNG.permutation(N) + 1,
    "past 2**53": RNG.permutation(N) + 10**17,
    "text": [f"s{i}" for i in RNG.permutation(N)],
}
SAVINGS = {
    "as it is": lambda labels: labels.to_csv(index=False),
    "ids last": lambda labels: labels.iloc[:, ::-1].to_csv(index=False),
    "another name": lambda labels: labels.rename(columns={"tag": "who"}).to_csv(index=False),
    "no header": lambda labels: labels.to_csv(index=False, header=False),
    "pandas' index": lambda labels: labels.to_csv(),
    "in one row": lambda labels: labels.set_index("tag").rename_axis("id").T.rename_axis("id").to_csv(),
    "R's row numbers": lambda labels: labels.set_axis(range(1, N + 1)).to_csv(),
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def joined(data, text, **options):
    data.to_csv("data.csv", index=False)
    Path("found.csv").write_text(text)
    table = read_table("data.csv", labelings="found.csv", **options)
    return list(table.features), [one.tolist() for one in table.labelings.values()]


def shuffled(frame):
    return frame.assign(cluster=LABELS).iloc[SHUFFLE]


RIGHT = ["a", "b"], [LABELS.tolist()]


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
@pytest.mark.parametrize("ids", IDS.values(), ids=IDS)
def test_shared_distinct_values_are_the_key_under_any_name(ids, save):
    data = POINTS.assign(tag=ids)
    assert joined(data, save(shuffled(data[["tag"]]))) == RIGHT


@pytest.mark.parametrize("options", [{"ignore": "tag"}, {"columns": "a,b"}, {"id_column": "tag"}])
def test_a_key_joins_whatever_its_role(options):
    data = POINTS.assign(tag=IDS["random"])
    assert joined(data, shuffled(data[["tag"]]).to_csv(index=False), **options) == RIGHT


WELLS = {"plate": np.arange(N) // 6 + 11, "well": np.tile(list("ABCDEF"), 6)}
GRID = pd.DataFrame({"a": np.arange(N) // 6 / 4, "b": np.arange(N) % 6 / 4})


@pytest.mark.parametrize(
    ("data", "shared"),
    [(POINTS.assign(**WELLS), ["plate", "well"]), (GRID, ["a", "b"]), (POINTS / 7, ["a"])],
    ids=["two columns together", "a copy with ties", "one measurement"],
)
def test_all_shared_columns_join_where_there_are_no_ids(data, shared):
    assert joined(data, shuffled(data[shared]).to_csv(index=False, float_format="%.15g")) == RIGHT
    points, (labels,) = labelled_points(data, [shuffled(data[shared])])
    assert (list(points.features), labels.T.to_numpy().tolist()) == RIGHT


def test_a_series_joins_by_an_index_of_numbers_that_a_column_holds():
    points, (labels,) = labelled_points(POINTS.assign(id=IDS["serial"]), [pd.Series(LABELS, IDS["serial"])[::-1]])
    assert (list(points.features), [labels.tolist()]) == RIGHT


def test_ids_outrank_measurements_that_repeat_by_chance():
    data = POINTS.round(2).assign(a=[0.25, *POINTS["a"][1:-1], 0.25], tag=IDS["text"])
    assert joined(data, shuffled(data).to_csv(index=False)) == RIGHT


def test_a_shared_column_in_another_order_that_cannot_join_is_refused():
    data = POINTS.assign(**WELLS)
    with pytest.raises(ValueError, match="both have 'well', in different orders, and the values repeat"):
        joined(data, shuffled(data[["well"]]).to_csv(index=False))


def test_two_keys_that_differ_are_refused():
    data = POINTS.assign(tag=IDS["text"], serial=IDS["serial"])
    found = shuffled(data[["tag"]]).assign(serial=IDS["serial"]).to_csv(index=False)
    with pytest.raises(ValueError, match="two ways that differ"):
        joined(data, found)
    assert joined(data, found, id_column="tag") == RIGHT


def test_covariates_keep_their_numbers_and_gaps():
    POINTS.assign(age=["31,5", "NA"] * 18, site=["x", "", "y"] * 12).to_csv("data.csv", index=False, sep="\t")
    pd.DataFrame({"dose": [0.5, 1.5] * 18}).to_csv("dose.csv", index=False)
    table = read_table("data.csv", covariates=["site", "dose.csv"], ignore="age", decimal=".")
    assert table.labels["dose.csv"].tolist()[:2] == [0.5, 1.5]
    assert table.labels["site"].isna().sum() == 12
    points, (age,) = labelled_points(POINTS.assign(age=[31.5, np.nan] * 18), ["age"])
    assert (list(points.features), age.mean()) == (["a", "b"], 31.5)


@pytest.mark.parametrize(("spelt", "in_r"), [("TCGA-{}-A", "TCGA.{}.A"), ("{} h", "X{}.h"), ("10{}", "X10{}")])
def test_names_that_r_has_respelt_still_join(spelt, in_r):
    samples = pd.DataFrame({"sample": [spelt.format(i) for i in range(N)]})
    counts = POINTS.rename(in_r.format).T.reset_index(names="gene")
    assert joined(counts, shuffled(samples).to_csv(index=False), transpose=True) == RIGHT


def test_names_that_r_would_merge_stay_apart():
    data = POINTS.assign(id=["s-0", "s.0", *IDS["text"][2:]])
    assert joined(data, shuffled(data[["id"]]).to_csv(index=False)) == RIGHT


def test_labels_on_another_worksheet():
    data = POINTS.assign(tag=IDS["text"])
    with pd.ExcelWriter("book.xlsx") as book:
        data.to_excel(book, sheet_name="lab", index=False)
        shuffled(data[["tag"]]).to_excel(book, sheet_name="groups", index=False)
    table = read_table("book.xlsx", labels="book.xlsx:cluster")
    assert (list(table.features), [one.tolist() for one in table.labels.values()]) == RIGHT
