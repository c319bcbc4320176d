"""`export` and `merge` beside plain xarray, on stores of the paper's study: CPU time in Python and as a command."""

import shutil
import subprocess
import sys
import time
import warnings
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cvicube
from timing import best_seconds, children_seconds, header, row

REALIZATIONS = 10, 100
TIDY = """
import xarray as xr
frame = xr.open_zarr("a.zarr")[["score", "status", "error", "true_k", "found_k"]].to_dataframe().reset_index()
"""
EXPORT = "import cvicube; from cvicube.report.export import export; from pathlib import Path\n"
# command: (the same in Python, the script on xarray)
CASES = {
    "export a.zarr -o out.parquet": (
        EXPORT + "export(cvicube.open_cube('a.zarr'), Path('out.parquet'))",
        TIDY + "frame.to_parquet('out.parquet')",
    ),
    "export a.zarr -o out.csv": (
        EXPORT + "export(cvicube.open_cube('a.zarr'), Path('out.csv'))",
        TIDY + "frame.to_csv('out.csv', index=False)",
    ),
    "merge a.zarr b.zarr -o out.zarr": (
        "from cvicube.store import merge; merge(['a.zarr', 'b.zarr'], 'out.zarr')",
        "import xarray as xr\n"
        "cubes = [xr.open_zarr(name).drop_encoding() for name in ('a.zarr', 'b.zarr')]\n"
        "xr.concat(cubes, 'algorithm', 'minimal', compat='override', coords='minimal').load().to_zarr('out.zarr')",
    ),
}


def afresh(work):
    for output in Path().glob("out.*"):
        shutil.rmtree(output) if output.is_dir() else output.unlink()
    work()


def ratio(ours, theirs, clock):
    seconds = best_seconds({"ours": partial(afresh, ours), "theirs": partial(afresh, theirs)}, 1, clock)
    return f"{seconds['ours']:.2f} s, {seconds['theirs'] / seconds['ours']:.1f}x"


def main():
    header("command", "values", "Python", "command")
    paper, run = cvicube.Study.preset("brun2007"), partial(subprocess.run, check=True, capture_output=True)
    for realizations in REALIZATIONS:
        with TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
            for name, algorithms in {"a.zarr": paper.algorithms[:6], "b.zarr": paper.algorithms[6:]}.items():
                cube = cvicube.run(paper.replace(algorithms=algorithms, realizations=realizations), name)
            for command, (call, script) in CASES.items():
                here = ratio(partial(exec, call, {}), partial(exec, script, {}), time.process_time)
                ours, theirs = [sys.executable, "-m", "cvicube", *command.split()], [sys.executable, "-c", script]
                whole = ratio(partial(run, ours), partial(run, theirs), children_seconds)
                row(f"`{command}`", f"{cube['score'].size:,}", here, whole)


if __name__ == "__main__":
    main()
