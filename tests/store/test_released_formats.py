"""What a release wrote must open in every later one, so these files are never written again."""

import shutil
from pathlib import Path

import xarray as xr

import cvicube
from toy_studies import untimed

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1"


def test_format_1_opens_whole_and_extends(tmp_path):
    shutil.unpack_archive(FORMAT_1 / "store.zip", tmp_path / "store.zarr")
    study = cvicube.Study.from_file(FORMAT_1 / "study.toml")
    released, names = cvicube.open_cube(tmp_path / "store.zarr").load(), ["score", "error", "status"]
    xr.testing.assert_allclose(released[names], cvicube.run(study)[names])
    assert not released["true_k"].any() and not released["found_k"].any()
    longer = study.replace(realizations=4)
    xr.testing.assert_allclose(
        untimed(cvicube.run(longer, tmp_path / "store.zarr").load()), untimed(cvicube.run(longer))
    )
