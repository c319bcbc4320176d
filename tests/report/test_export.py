import tracemalloc

import numpy as np
import pandas as pd
import pytest

from cvicube.report.export import export
from synthetic_cubes import DIMS, factorial, tied_cube, unfinished

READERS = {"parquet": pd.read_parquet, "csv": pd.read_csv}


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("block", [45, 10**6])
def test_a_row_for_each_value(suffix, block, tmp_path, monkeypatch):
    monkeypatch.setattr("cvicube.report.export.BLOCK_VALUES", block)
    cube = factorial(unfinished(tied_cube((3, 2, 5, 4, 3)), model=2), d=[2, 8, np.nan], shape=["a,b", "", 'c"d'])
    cube["true_k"] = (cube.status.max(["algorithm", "index"]) > 0) * 3
    path = tmp_path / f"out.{suffix}"
    assert export(cube.chunk(realization=2), path) == 360
    found, expected = READERS[suffix](path), cube.to_dataframe(DIMS).reset_index()
    assert list(found.columns[:6]) == [*DIMS, "score"]
    for name in ("sigma2", "realization", "score", "error", "d"):
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-14)
    for name in ("model", "algorithm", "index", "shape"):
        assert list(found[name].astype(object).fillna("")) == list(expected[name])
    assert list(found.status) == list(expected.status.map({0: "pending", 1: "ok", 4: "one cluster"}))
    assert list(found.true_k.isna()) == list(expected.model == "model2")


def test_a_name_is_no_formula_in_csv(tmp_path):
    export(tied_cube((1, 1, 1, 1, 1)).assign_coords(index=["=1+1"]), tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["index"].item() == "'=1+1"


def test_memory_does_not_grow_with_the_cube(tmp_path, monkeypatch):
    monkeypatch.setattr("cvicube.report.export.BLOCK_VALUES", 2**14)
    cube = tied_cube((1, 1, 1000, 20, 20))
    tracemalloc.start()
    export(cube, tmp_path / "out.parquet")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cube.score.nbytes  # the whole table would take ten times that


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def damaged(block, block_id):
        if block_id[0]:
            raise ValueError("damaged")
        return block

    monkeypatch.setattr("cvicube.report.export.BLOCK_VALUES", 720)
    cube = tied_cube().chunk(model=1)
    cube["score"].data = cube.score.data.map_blocks(damaged, meta=cube.score.data)
    (path := tmp_path / "out.csv").write_text("kept")
    with pytest.raises(ValueError, match="damaged"):
        export(cube, path)
    assert path.read_text() == "kept" and list(tmp_path.iterdir()) == [path]
