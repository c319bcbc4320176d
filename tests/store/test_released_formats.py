"""What a release wrote must open in every later one, so these files are never written again."""

import shutil
from pathlib import Path

import xarray as xr

import cvicube

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1"


def test_format_1_opens_whole_and_extends(tmp_path):
    shutil.unpack_archive(FORMAT_1 / "store.zip", tmp_path / "store.zarr")
    study = cvicube.Study.from_file(FORMAT_1 / "study.toml")
    xr.testing.assert_allclose(cvicube.open_cube(tmp_path / "store.zarr").load(), cvicube.run(study))
    longer = study.replace(realizations=4)
    xr.testing.assert_allclose(cvicube.run(longer, tmp_path / "store.zarr").load(), cvicube.run(longer))
