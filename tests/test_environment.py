import tomllib
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]


def test_conda_has_the_same_floors_as_pip():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    on_conda = [one.replace("dask[array]", "dask-core").replace("matplotlib", "matplotlib-base") for one in required]
    listed = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    assert [one for one in on_conda if one not in listed] == []
