"""Peak memory of `cvicube score` on a sparse h5ad file: python benchmarks/sparse_memory.py [CELLS ...]"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from timing import header, row

GENES, DENSITY, TYPES = 20_000, 0.01, 8
STEPS = [
    "",
    "--normalize --log2 --standardize",
    "--normalize --log2 --pca 50",
    "--normalize --log2 --top-variable 2000 --standardize --pca 50",
]


def write_cells(path, n):
    """Each type of cell has a twentieth of the genes raised."""
    rng = np.random.default_rng()
    counts, types = sparse.random_array((n, GENES), density=DENSITY, format="csr", rng=rng), np.arange(n) % TYPES
    raised = counts.indices % 20 == types.repeat(np.diff(counts.indptr))
    counts.data = 1 + rng.poisson(1 + 20 * raised).astype(np.float32)
    with pd.option_context("future.infer_string", False):  # anndata 0.12 writes no strings of pandas 3's own type
        cells = pd.DataFrame({"leiden": pd.Categorical(types)}, [f"cell{i}" for i in range(n)])
        anndata.AnnData(counts, cells).write_h5ad(path)


def cost(path, steps):
    """Return the command's peak in MB, its CPU seconds, and the number of indices that it printed."""
    command = [sys.executable, "-m", "cvicube", "score", path, "--labels", "leiden", *steps.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        lines = process.stdout.readlines()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return f"{usage.ru_maxrss / 1000:,.0f}", f"{usage.ru_utime + usage.ru_stime:.1f}", len(lines) - 1


def main():
    header("cells", "steps", "peak, MB", "CPU, s", "indices")
    with TemporaryDirectory() as folder:
        for n in map(int, sys.argv[1:] or [2_000, 20_000]):
            write_cells(path := Path(folder) / "cells.h5ad", n)
            for steps in STEPS:
                row(f"{n:,}", steps or "none", *cost(path, steps))


if __name__ == "__main__":
    main()
