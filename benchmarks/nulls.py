"""How often each test rejects a true null at the 5% level, and its p-value on blobs: python benchmarks/nulls.py"""

import argparse
from contextlib import redirect_stderr
from io import StringIO

import numpy as np
from scipy.spatial.distance import squareform

import cvicube
from timing import header, row


def box(rng):
    return {"X": rng.random((100, 3)) * [1, 2, 5]}


def correlated(rng, n, d):
    return {"X": rng.normal(size=(n, 3)) @ rng.normal(size=(3, d)) + rng.normal(size=(n, d))}


def random_distances(rng):
    return {"X": squareform(rng.random(40 * 39 // 2)), "metric": "precomputed"}


def labelled(rng):
    return box(rng) | {"labels": rng.integers(3, size=100)}


CASES = [
    ("uniform box, 100 x 3", box, {"null": "position", "k": 3}),
    ("uniform box, 100 x 3", box, {"null": "position", "k": 3, "alternative": "two-sided"}),
    ("uniform box, 100 x 3", box, {"null": "position", "statistic": "hopkins"}),
    ("uniform box, random classes", labelled, {"null": "position", "k": 3, "statistic": "adjusted_rand"}),
    ("random distances, 40 points", random_distances, {"null": "graph"}),
    ("uniform box, random classes", labelled, {"null": "label"}),
    ("round Gaussian, 100 x 2", lambda rng: {"X": rng.normal(size=(100, 2))}, {"null": "gaussian", "k": 3}),
    ("correlated Gaussian, 100 x 5", lambda rng: correlated(rng, 100, 5), {"null": "gaussian", "k": 3}),
    ("correlated Gaussian, 40 x 200", lambda rng: correlated(rng, 40, 200), {"null": "gaussian", "k": 2}),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    classes = np.arange(150) % 3
    blobs = rng.normal(size=(150, 2)) + np.array([[0, 0], [10, 0], [5, 9]])[classes]

    header("test", "data under its null", f"rejected, of {options.sets}", "p on three blobs")
    for name, draw, test in CASES:
        with redirect_stderr(StringIO()):
            p = [cvicube.null_test(**draw(rng), **test, draws=99, random_state=rng).pvalue for _ in range(options.sets)]
            clear = cvicube.null_test(blobs, labels=classes if draw is labelled else None, **test).pvalue
        described = ", ".join(f"k = {value}" if key == "k" else value for key, value in test.items())
        row(described, name, f"{np.mean(np.less_equal(p, 0.05)):.1%}", f"{clear:.3f}")


if __name__ == "__main__":
    main()
