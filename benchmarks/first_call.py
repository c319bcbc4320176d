"""CPU time of a whole process with no kernel compiled, and of the next: python benchmarks/first_call.py [PIPELINE]

PIPELINE is the folder `pipeline` of another version, which then runs at the same time.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import header, row

SCRIPT = """
import time, numpy as np, cvicube
labels = np.arange(300) % 3
X = np.random.default_rng(0).normal(size=(300, 5)) + 4 * labels[:, None]
{}
print(time.process_time())
"""
CALLS = {
    "`score`": "cvicube.score(X, labels)",
    "`advise`": "cvicube.advise(X)",
    "`brun2007`, one realization": "cvicube.run(cvicube.Study.preset('brun2007').replace(realizations=1))",
}


def first_and_second(call, pipeline):
    with TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(pipeline), "OMP_NUM_THREADS": "1"}
        command = [sys.executable, "-c", SCRIPT.format(call)]
        return [float(subprocess.run(command, env=environment, capture_output=True, check=True).stdout) for _ in "12"]


def main(*other):
    pipelines = [Path(__file__).parents[1] / "pipeline", *other]
    header("CPU seconds", "first call", "second call", *["the other version's first", "its second"] * len(other))
    with ThreadPoolExecutor() as pool:
        for name, call in CALLS.items():
            versions = pool.map(partial(first_and_second, call), pipelines)
            row(name, *(f"{seconds:.1f}" for version in versions for seconds in version))


if __name__ == "__main__":
    main(*sys.argv[1:2])
