"""Two workers against one on the paper's study, and ten times the study against once. Needs two idle cores.

    python benchmarks/scaling.py [--realizations 100]

Each time covers a whole run into a new Zarr store, on a cluster that has started and loaded its kernels.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import cvicube
from cvicube.study import Block, evaluate


def warm_up(study):
    for model in range(len(study.models)):
        evaluate(study, Block(model, 0, [0], range(len(study.algorithms)), range(len(study.indices))))


def seconds(study, client):
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        cvicube.run(study, Path(folder) / "out.zarr", client)
        return time.perf_counter() - started


def main(realizations):
    study = cvicube.Study.preset("brun2007").replace(realizations=realizations)
    tenth = study.replace(realizations=realizations // 10)
    warm_up(study)
    seconds(study.replace(realizations=1), None)
    times = {}
    for workers in (1, 2):
        with cvicube.local_cluster(workers) as client:
            client.run(partial(warm_up, study))
            times[workers] = seconds(study, client)
            if workers == 2:
                small = seconds(tenth, client)
    print(f"{'run':36}{'cells':>10}{'seconds':>10}")
    print(f"{'one worker':36}{study.cells:>10,}{times[1]:>10.2f}")
    print(f"{'two workers':36}{study.cells:>10,}{times[2]:>10.2f}")
    print(f"{'two workers, a tenth of the study':36}{tenth.cells:>10,}{small:>10.2f}")
    print(
        f"Two workers are {times[1] / times[2]:.2f}x one. Ten times the study takes {times[2] / small:.1f}x the time."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--realizations", type=int, default=100)
    main(**vars(parser.parse_args()))
