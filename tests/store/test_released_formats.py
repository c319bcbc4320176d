"""What a release wrote must open in every later one, so these files are never written again."""

import re
import shutil
from pathlib import Path

import pytest
import xarray as xr

import cvicube
from cvicube.store import drop, merge
from toy_studies import compute, contents, untimed

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1"
RELEASED = ["score", "error", "status"]


def unpacked(folder, path):
    shutil.unpack_archive(folder / "store.zip", path)
    return path


def test_format_1_opens_whole_and_extends(tmp_path):
    store, study = unpacked(FORMAT_1, tmp_path / "store.zarr"), cvicube.Study.from_file(FORMAT_1 / "study.toml")
    before, released = contents(store), cvicube.open_cube(store).load()
    assert contents(store) == before
    xr.testing.assert_allclose(released[RELEASED], cvicube.run(study)[RELEASED])
    assert not released["true_k"].any() and not released["found_k"].any()
    longer = study.replace(realizations=4)
    xr.testing.assert_allclose(untimed(cvicube.run(longer, store).load()), untimed(cvicube.run(longer)))


def test_format_1_can_be_merged_and_dropped_from(tmp_path):
    store, study = unpacked(FORMAT_1, tmp_path / "store.zarr"), cvicube.Study.from_file(FORMAT_1 / "study.toml")
    released = cvicube.open_cube(store)[RELEASED].load()
    compute(study.replace(algorithms="single"), tmp_path / "new.zarr")
    merge([store, tmp_path / "new.zarr"], tmp_path / "both.zarr")
    xr.testing.assert_equal(cvicube.open_cube(tmp_path / "both.zarr")[RELEASED].drop_sel(algorithm="single"), released)
    drop(store, "fom")
    xr.testing.assert_equal(cvicube.open_cube(store)[RELEASED], released.drop_sel(index="fom"))


def test_format_1_keeps_its_plug_ins_and_refuses_only_what_now_means_something_else(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "plug-ins", tmp_path / "plug-ins")
    store, file = unpacked(folder, tmp_path / "store.zarr"), folder / "study.toml"
    assert cvicube.open_cube(store)["status"].all()
    with pytest.raises(ValueError) as refusal:
        cvicube.run(file, store)
    assert re.findall(r"'(\w+)' has changed \((.*?)\)", str(refusal.value)) == [
        ("strays", "its class -1 is now noise"),
        ("plants", "size was 16 and is unset"),
        ("dbcv", "cvicube has corrected it"),
    ]
    file.write_text(file.read_text().replace('"plants.csv"', '"plants.csv", size = 16, variance = 0.01'))
    study = cvicube.Study.from_file(file).replace(realizations=3)
    extended = cvicube.run(study, store, recompute=["strays", "dbcv"]).load()
    xr.testing.assert_allclose(untimed(extended), untimed(cvicube.run(study)))
