import subprocess
import sys

import pytest


def loaded_by(folder, *arguments):
    command = [sys.executable, "-X", "importtime", "-m", "cvicube", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["score", "--help"]])
def test_help_loads_no_heavy_library(tmp_path, arguments):
    loaded = loaded_by(tmp_path, *arguments)
    assert "typer" in loaded
    assert not loaded & {"dask", "distributed", "numba", "numpy", "pandas"}


def test_scoring_loads_only_what_it_needs(tmp_path):
    (tmp_path / "a.csv").write_text("x,cluster\n0,a\n1,a\n10,b\n11,b\n")
    loaded = loaded_by(tmp_path, "score", "a.csv", "--labels", "cluster")
    assert "numba" in loaded
    assert not loaded & {"dask", "matplotlib", "scipy.stats", "sklearn", "xarray", "zarr"}


@pytest.mark.parametrize("arguments", [["test", "--workers", "2"], ["advise"], ["diagnose", "--labels", "cluster"]])
def test_the_tools_load_nothing_that_only_studies_need(tmp_path, arguments):
    (tmp_path / "a.csv").write_text("x,cluster\n" + "".join(f"{i**0.5 + 9 * (i % 2)},{i % 2}\n" for i in range(20)))
    loaded = loaded_by(tmp_path, *arguments, "a.csv")
    assert "numba" in loaded
    assert not loaded & {"dask", "distributed", "matplotlib", "scipy.stats", "sklearn", "xarray", "zarr"}
