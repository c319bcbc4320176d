import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cvicube.files import csv_text, read_table, write_csv


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", '=HYPERLINK("x","y")', "-1+1"])
def test_names_stay_text_wherever_they_stand(name):
    frame = pd.DataFrame({name: [name], "category": pd.Categorical([name])}, pd.Index([name], name=name))
    assert list(csv.reader(io.StringIO(csv_text(frame)))) == [[f"'{name}"] * 2 + ["category"], [f"'{name}"] * 3]


def test_numbers_stay_numbers():
    frame = pd.DataFrame({"value": [-0.5, np.nan], "label": [-1, 2], "mixed": ["-1", -2.5]})
    assert csv_text(frame) == "value,label,mixed\n-0.5,-1,-1\n,2,-2.5\n"
    assert csv_text(frame.iloc[:0]) == "value,label,mixed\n"


NAMES = st.text("ab=+-@',;#\" é", min_size=1, max_size=5).map(lambda text: f"{text}z".strip())


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(NAMES, NAMES, min_size=3, max_size=8))
def test_written_labels_are_joined_back_by_id(tmp_path_factory, labels):
    data, found = (tmp_path_factory.getbasetemp() / name for name in ["data.csv", "found.csv"])
    series = pd.Series(labels, name="cluster").rename_axis("id")
    write_csv(pd.DataFrame({"x": 0.5, "y": 1.5}, series.index), data)
    write_csv(series[::-1], found)
    assert read_table(data, labels=[found]).labels[str(found)].to_dict() == labels
