"""Ten million trivial cells: the driver's memory, the wait for the first result, and the time of `cvicube status`.

python benchmarks/many_cells.py [--cells 10000000] [--workers 2]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from cvicube.store import summarize

ALGORITHMS, LEVELS = 50, 10
PARTS = """
import numpy as np
import cvicube

LABELS = np.array([0, 0, 1, 1])

def points(sigma2, rng):
    return rng.random((4, 1)), LABELS

def halves(X, k):
    return LABELS

def first(X, labels):
    return X[0, 0]

first_value = cvicube.index(first, greater_is_better=True)
"""


def write_study(folder, cells):
    algorithms = ", ".join(f'{{ use = "parts.py:halves", name = "a{i}" }}' for i in range(ALGORITHMS))
    (folder / "parts.py").write_text(PARTS)
    (folder / "study.toml").write_text(
        f'models = ["parts.py:points"]\nindices = ["parts.py:first_value"]\nalgorithms = [{algorithms}]\n'
        f"sigma2 = {list(range(1, LEVELS + 1))}\nrealizations = {cells // (ALGORITHMS * LEVELS)}\n"
    )
    return folder / "study.toml"


def main(cells, workers, folder):
    store, cvicube = folder / "out.zarr", [sys.executable, "-m", "cvicube"]
    started, first_result, peak = time.perf_counter(), None, 0
    driver = psutil.Popen([*cvicube, "run", write_study(folder, cells), "-o", store, "--workers", str(workers)])
    while driver.poll() is None:
        peak, cpu = max(peak, driver.memory_info().rss), sum(driver.cpu_times()[:2])
        if first_result is None and any(store.glob("status/c.*[0-9]")):
            first_result = time.perf_counter() - started
        time.sleep(0.1)
    whole = time.perf_counter() - started
    subprocess.run([*cvicube, "status", store], check=True)
    status = time.perf_counter() - started - whole
    print(f"\n{'cells done':24}{summarize(store).done:,}")
    print(f"{'whole run':24}{whole:.0f} s, with {cpu:.0f} s of CPU in the driver")
    print(f"{'first result':24}{first_result:.1f} s")
    print(f"{'driver memory, peak':24}{peak / 1e6:.0f} MB")
    print(f"{'cvicube status':24}{status:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=10**7)
    parser.add_argument("--workers", type=int, default=2)
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), folder=Path(folder))
