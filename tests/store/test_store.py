"""What a store holds, and what it refuses."""

import json
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st

import cvicube
from cvicube.core.status import Status
from cvicube.store import Reader, Survey, open_cube, open_store, read_failures, summarize
from cvicube.store.blocks import covering
from toy_studies import (
    as_index,
    assert_identical,
    assert_same,
    blobs,
    by_sum,
    by_x,
    by_y,
    compute,
    contents,
    fragile,
    height,
    patchy,
    stripes,
    toy,
    width,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.zarr"


def test_a_stored_cube_is_the_one_in_memory_and_is_lazy(path):
    stored, in_memory = cvicube.run(toy(), path), cvicube.run(toy())
    assert stored.score.chunks is not None
    assert_identical(stored, in_memory)
    assert_identical(open_cube(path), in_memory)
    assert (in_memory.score.isnull() == (in_memory.status != Status.OK)).all()
    assert set(np.unique(in_memory.status)) == {Status.OK, Status.NOT_FINITE}


def test_plain_xarray_opens_it_without_cvicube_or_warnings(path):
    expected = cvicube.run(toy(), path)
    script = "import sys, xarray; print(xarray.open_zarr(sys.argv[1]).score.sel(algorithm='by_y').sum().values)"
    printed = subprocess.check_output([sys.executable, "-W", "error::UserWarning", "-c", script, path])
    assert float(printed) == pytest.approx(float(expected.score.sel(algorithm="by_y").sum()))
    plain = xr.open_zarr(path)
    xr.testing.assert_equal(plain, expected)
    assert (plain.status.dtype, plain.greater_is_better.dtype) == (np.uint8, bool)
    assert json.loads(plain.attrs["study"])["name"] == "toy"


@pytest.mark.parametrize(
    ("change", "cells"),
    [
        ({}, 0),
        ({"realizations": 3}, 0),
        ({"realizations": 8}, 12),
        ({"sigma2": [0.5, 1.0, 2.0]}, 10),
        ({"models": [stripes, blobs]}, 20),
        ({"algorithms": [by_sum, by_y, by_x]}, 10),
        ({"indices": [as_index(height), as_index(width)]}, 20),
    ],
)
def test_only_what_is_missing_is_computed(path, change, cells):
    compute(toy(), path)
    before = contents(path)
    assert sum(len(b.realizations) * len(b.algorithms) for b in Survey(Reader(path), toy(**change)).missing()) == cells
    assert contents(path) == before
    assert compute(toy(**change), path) == cells
    assert_identical(cvicube.run(toy(**change), path), cvicube.run(toy(**change)))
    assert compute(toy(), path) == 0


def some_of(*choices):
    return st.lists(st.sampled_from(choices), min_size=1, unique=True)


STUDIES = st.builds(
    toy,
    models=some_of(blobs, stripes),
    sigma2=some_of(0.5, 1.0),
    realizations=st.integers(1, 9),
    algorithms=some_of(by_x, by_y, by_sum),
    indices=some_of(*map(as_index, [width, height, patchy])),
)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(STUDIES, min_size=2, max_size=3))
def test_a_store_gives_each_study_its_own_cube_whatever_ran_before(tmp_path_factory, studies):
    path = tmp_path_factory.mktemp("history") / "out.zarr"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cvicube.store.creation.chunk_shape", lambda shape: (1, 1, 4, 2, 2))
        for study in studies:
            assert_same(cvicube.run(study, path), cvicube.run(study))
    assert compute(studies[0], path) == 0


@settings(derandomize=True, deadline=None)
@given(st.lists(st.booleans(), min_size=24, max_size=24))
def test_blocks_cover_each_pending_value_once_and_no_other(flags):
    pending, covered = np.reshape(flags, (4, 3, 2)), np.zeros((4, 3, 2), int)
    for block in covering(pending, 0, 0, first=10):
        covered[np.ix_(np.subtract(block.realizations, 10), block.algorithms, block.indices)] += 1
    assert (covered == pending).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"algorithms": [{"use": by_sum, "name": "by_x"}]}, "algorithm 'by_x' has changed"),
        ({"models": [{"use": stripes, "name": "blobs"}]}, "model 'blobs' has changed"),
        ({"indices": [cvicube.index(width, greater_is_better=False)]}, "index 'width' has changed"),
        ({"seed": 1}, "seed 0, not 1"),
        ({"name": "other", "models": [stripes]}, "holds the study 'toy', not 'other'"),
    ],
)
def test_results_of_different_definitions_are_never_mixed(path, change, message):
    compute(toy(), path)
    before = contents(path)
    with pytest.raises(ValueError, match=message):
        cvicube.run(toy(**change), path)
    assert contents(path) == before


@pytest.mark.parametrize("kind", ["file", "folder", "group", "array"])
def test_a_path_that_is_not_a_store_is_left_alone(tmp_path, path, kind):
    if kind == "file":
        path.write_text("precious")
    elif kind == "folder":
        path.mkdir()
        (path / "notes.txt").write_text("precious")
    elif kind == "group":
        zarr.open_group(path).create_array("score", data=np.arange(3))
    else:
        zarr.create_array(path, data=np.arange(3))
    before = contents(tmp_path)
    for action in (lambda: cvicube.run(toy(), path), lambda: open_cube(path)):
        with pytest.raises(ValueError, match="not a cvicube store"):
            action()
    assert contents(tmp_path) == before


def test_an_empty_folder_or_a_new_parent_will_do(tmp_path, path):
    path.mkdir()
    assert compute(toy(), path) == compute(toy(), tmp_path / "new [1]" / "a b#c?.zarr") == 20


def test_a_study_past_the_limits_is_refused_at_once(path):
    with pytest.raises(ValueError, match="at most 100,000,000"):
        cvicube.run(toy(realizations=10**9), path)
    with pytest.raises(ValueError, match="give it a store"):
        cvicube.run(toy(realizations=10**9))
    assert not path.exists()


def test_stores_that_cannot_be_read_say_why(path):
    with pytest.raises(ValueError, match="there is no store"):
        open_cube(path)
    compute(toy(), path)
    root = path / "zarr.json"
    root.write_text(root.read_text().replace('"format_version": 2', '"format_version": 3'))
    with pytest.raises(ValueError, match="newer format 3"):
        open_cube(path)
    root.write_text(root.read_text()[:100])
    with pytest.raises(ValueError, match="damaged"):
        open_cube(path)


def test_failures_are_kept_once_and_retried_on_request(path, monkeypatch):
    study = toy(algorithms=[by_y, fragile])
    with pytest.warns(UserWarning, match="no luck"):
        cube = cvicube.run(study, path).load()
    failed = (cube.status == Status.FAILED).any("index")
    assert 0 < failed.sum() == summarize(path).failed < 10
    assert (cube.error.isnull() == failed).all()
    [row] = read_failures(path).to_dict("records")
    assert cube.attrs["failures"] == [row.pop("message")] == ["algorithm fragile: RuntimeError: no luck"]
    assert failed.sel(row)

    monkeypatch.setenv("TOY_MENDED", "yes")
    assert compute(study, path) == 0
    assert compute(study, path, retry_failed=True) == failed.sum()
    assert read_failures(path).empty
    assert_identical(open_cube(path), cvicube.run(study))


def test_a_store_can_be_read_while_it_is_written_and_extended(path):
    expected = cvicube.run(toy())
    earlier = cvicube.run(toy(), path)
    with open_store(path, toy(realizations=9, algorithms=[by_x, by_y, by_sum])):
        summary = summarize(path)
        assert (summary.done, summary.pending) == (20, 34)
        assert summary.driver
        assert open_cube(path).score.sel(realization=8).isnull().all()
        assert_same(earlier, expected)
    assert summarize(path).driver is None
