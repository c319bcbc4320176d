"""What the benchmarks share: fresh inputs, and timing contenders in turn so that drift hits them alike."""

import os
import sys
import time

import numpy as np

# These would keep peers from their best BLAS kernel. OpenBLAS reads them as it loads, so the script starts again.
if [os.environ.pop(name) for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE") if name in os.environ]:
    os.execv(sys.executable, sys.orig_argv)


def blobs(n, d, k, seed=None):
    """Return overlapping Gaussian blobs of unequal size. Without a seed they differ in every run."""
    rng = np.random.default_rng(seed)
    labels = np.concatenate([np.arange(k), rng.choice(k, n - k, p=rng.dirichlet(np.full(k, 8)))])
    return rng.normal(size=(n, d)) + rng.normal(0, 6 * k ** (1 / d) / d**0.5, (k, d))[labels] / 2, labels


def best_seconds(contenders, budget=1.0, clock=time.perf_counter, pause=0):
    """Return each contender's least time. All run at least twice, as the first call may load or compile."""
    best, deadline = dict.fromkeys(contenders, np.inf), np.inf
    for turn in range(200):
        for name, function in contenders.items():
            if pause:
                time.sleep(pause)
                function()  # a core that slept is slow at first
            start = clock()
            function()
            best[name] = min(best[name], clock() - start)
        if time.perf_counter() > deadline:
            break
        if not turn:
            deadline = time.perf_counter() + budget
    return best


def children_seconds():
    """A clock for commands: the CPU time of the child processes that have ended."""
    return sum(os.times()[2:4])


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
