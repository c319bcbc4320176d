"""The peak memory of one worker on the paper's study, as it compiles and once it need not. Linux only.

python benchmarks/worker_memory.py
"""

import os
import re
import tempfile
from pathlib import Path

import cvicube


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        for kernels in ("compiled", "loaded"):
            with cvicube.local_cluster(1) as client:
                cvicube.run(cvicube.Study.load("brun2007").replace(realizations=5), client=client)
                [peak] = client.run(peak_megabytes).values()
            print(f"kernels {kernels}: {peak:.0f} MB")
