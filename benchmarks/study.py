"""CPU time per cell of the paper's study, beside library_script.py: in this process, and on a real Dask worker.

Both sides get the six models at the middle noise level, on one thread. cvicube computes the preset's 39 indices, the
script the tables' 19. The rounds alternate between the sides, and each side's best counts.
"""

import secrets
import time
from collections import defaultdict

from threadpoolctl import threadpool_limits

import cvicube
import library_script
from timing import header, row

SEVEN = tuple(name for name in library_script.ALGORITHMS if not name.startswith("so"))
GROUPS = [*((name,) for name in library_script.ALGORITHMS), SEVEN]
ROUNDS, REALIZATIONS = 2, 500  # as many for each model as the study has over its five levels


def seconds_per_realization(names, client=None):
    """On a worker, this counts its CPU time and the driver's."""
    study = cvicube.Study.preset("brun2007")
    study = study.replace(algorithms=names, sigma2=81, realizations=REALIZATIONS, seed=secrets.randbits(32))

    def clock():
        return time.process_time() + (sum(client.run(time.process_time).values()) if client else 0)

    start = clock()
    cvicube.run(study, client=client)
    return (clock() - start) / (REALIZATIONS * len(study.models))


def main():
    script, here, worker = defaultdict(list), defaultdict(list), defaultdict(list)
    with threadpool_limits(1):
        for _ in range(ROUNDS):
            for name in library_script.ALGORITHMS:
                if not (name.startswith("so") and script[name]):  # one round of the SOM takes half a minute
                    script[name].append(library_script.cpu_seconds_per_cell(name, 6 if name.startswith("so") else 24))
            for group in GROUPS:
                here[group].append(seconds_per_realization(group))
            with cvicube.local_cluster(1) as client:
                seconds_per_realization(library_script.ALGORITHMS, client)
                for group in GROUPS:
                    worker[group].append(seconds_per_realization(group, client))
    header("algorithm", "script, ms", "cvicube, ms", "in one process", "on a Dask worker")
    for group in GROUPS:
        theirs, ours = sum(min(script[name]) for name in group), min(here[group])
        label = f"`{group[0]}`" if len(group) == 1 else "the seven other than the SOM, together"
        row(
            label,
            f"{1e3 * theirs:.0f}",
            f"{1e3 * ours:.2f}",
            f"{theirs / ours:.0f}x",
            f"{theirs / min(worker[group]):.0f}x",
        )


if __name__ == "__main__":
    main()
