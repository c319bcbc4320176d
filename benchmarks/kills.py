"""Kill the driver at random moments, repeat the same command, and compare the cube with an uninterrupted run's.

    python benchmarks/kills.py [--kills 50] [--seed 0]

The study has many small blocks, so that the driver is often writing when it dies. Each store starts with a part of
the study and is then extended, so that kills also land on its creation and its growth.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import cvicube
from cvicube.core.status import Status
from cvicube.store import open_cube, summarize

PART = (
    'name = "kills"\nmodels = ["model1"]\nsigma2 = {}\nrealizations = 10\nalgorithms = ["kmeans"]\nindices = ["dunn"]\n'
)
PART = PART.format([level / 10 for level in range(1, 101)])
WHOLE = PART.replace("= 10\n", "= 20\n").replace('"kmeans"', '"ward", "kmeans"').replace('"dunn"', '"dunn", "rand"')


def start(study, store):
    command = [sys.executable, "-m", "cvicube", "run", study, "-o", store, "--workers", "1"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def cells_done(store):
    return summarize(store).done if store.exists() else 0


def wait_for_a_random_moment(driver, store, rng):
    """Aim a third of the kills at the laying out of the store, and the rest at the writing of results."""
    watched, within = (store.parent, 0.3) if rng.random() < 1 / 3 else (store / "status", 2.0)
    begun = time.time()
    while driver.poll() is None and not (watched.exists() and watched.stat().st_mtime > begun):
        time.sleep(0.005)
    time.sleep(rng.uniform(0, within))


def check_finished_values(store, expected):
    cube = open_cube(store).load()
    reference = expected.sel({dim: cube[dim] for dim in cube.dims})
    finished = cube.status.values != Status.PENDING
    for name in ("score", "status"):
        np.testing.assert_array_equal(cube[name].values[finished], reference[name].values[finished])
    np.testing.assert_array_equal(cube.error.values[finished.any(-1)], reference.error.values[finished.any(-1)])


def main(kills, seed, folder):
    rng, studies = random.Random(seed), [folder / "part.toml", folder / "whole.toml"]
    for file, text in zip(studies, [PART, WHOLE], strict=True):
        file.write_text(text)
    expected = cvicube.run(studies[1])
    killed = stores = amid_results = 0
    while killed < kills:
        stores += 1
        store = folder / f"{stores}.zarr"
        for study in studies:
            while True:
                before, driver = cells_done(store), start(study, store)
                if killed < kills:
                    wait_for_a_random_moment(driver, store, rng)
                    driver.kill()
                if driver.wait() == 0:
                    break
                assert driver.returncode == -9, f"the driver failed by itself, with code {driver.returncode}"
                killed += 1
                amid_results += cells_done(store) > before
                if store.exists():
                    check_finished_values(store, expected)
        assert summarize(store).done == expected.error.size
        check_finished_values(store, expected)
    print(f"{killed} kills, {amid_results} of them after results had begun, over {stores} stores")
    print("After every kill each finished value was right, and every store ended equal to the uninterrupted run.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), folder=Path(folder))
