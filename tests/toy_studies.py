"""Studies of plain functions, which need no compiled kernel, and ways to run them as a user would."""

import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext

import cloudpickle
import numpy as np
import xarray as xr

import cvicube
from cvicube.execution import fill
from cvicube.store import open_store, summarize
from cvicube.study import Study

cloudpickle.register_pickle_by_value(sys.modules[__name__])


def blobs(sigma2, rng):
    truth = np.arange(12) % 2
    return 2 * truth[:, None] + rng.normal(scale=sigma2**0.5, size=(12, 2)), truth


def stripes(sigma2, rng):
    X, truth = blobs(sigma2, rng)
    return X * [1, 5], truth


def by_x(X, k):
    return X[:, 0].argsort().argsort() * k // len(X)


def by_y(X, k):
    return by_x(X[:, ::-1], k)


def by_sum(X, k):
    return by_x(X.sum(axis=1, keepdims=True), k)


def fragile(X, k):
    if X[0, 0] > 0 and not os.environ.get("TOY_MENDED"):
        raise RuntimeError("no luck")
    return by_x(X, k)


def width(X, labels):
    return X[labels == 0].std()


def height(X, labels):
    return X[labels == 0].max()


def patchy(X, labels):
    if X[0, 1] > 0:
        raise cvicube.Undefined("not here")
    return X[0, 1]


def as_index(function):
    return cvicube.index(function, greater_is_better=True)


def toy(**changes):
    fields = {"models": [blobs], "algorithms": [by_x, by_y], "indices": [as_index(width), as_index(patchy)]}
    return Study(**fields | {"sigma2": [1.0, 2.0], "realizations": 5, "name": "toy"} | changes)


def compute(study, path, **options):
    """Run a study into a store and return how many cells that took."""
    with open_store(path, study, **options) as store:
        return fill(store, nullcontext())


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def untimed(cube):
    return cube.drop_vars(["fit_seconds", "index_seconds"])


def assert_identical(cube, expected):
    xr.testing.assert_identical(untimed(cube), untimed(expected))


def assert_same(cube, expected):
    """Assert equal coordinates, and values that are equal bit for bit. Only times may differ."""
    xr.testing.assert_equal(untimed(cube), untimed(expected))
    for name in ("score", "error", "status"):
        assert np.nan_to_num(cube[name].values).tobytes() == np.nan_to_num(expected[name].values).tobytes()


def study_file(folder, body="pass", realizations=5, name="toy"):
    """Write a study whose algorithm `odd` first runs one line of Python."""
    (folder / "parts.py").write_text(
        "import ctypes, os, time\n"
        "import numpy as np\n"
        "def blobs(sigma2, rng):\n"
        "    return rng.normal(size=(12, 2)), np.arange(12) % 2\n"
        "def plain(X, k):\n"
        "    return X[:, 0].argsort().argsort() % k\n"
        "def odd(X, k):\n"
        f"    {body}\n"
        "    return X[:, 1].argsort().argsort() % k\n"
    )
    (folder / "study.toml").write_text(
        f"name = '''{name}'''\nrealizations = {realizations}\nsigma2 = [1.0]\nmodels = ['parts.py:blobs']\n"
        "algorithms = ['parts.py:plain', 'parts.py:odd']\nindices = ['rand']\n"
    )
    return folder / "study.toml"


def start(*arguments, cwd, where=(), **options):
    command = [*where, sys.executable, "-m", "cvicube", *map(str, arguments)]
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's `&` has it ignored
    return subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(process, timeout=240):
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def command(*arguments, cwd, **options):
    return finish(start(*arguments, cwd=cwd, **options))


def until(condition, timeout=180):
    deadline = time.monotonic() + timeout
    while not (answer := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return answer


def cells_done(path):
    return summarize(path).done if path.exists() else 0
