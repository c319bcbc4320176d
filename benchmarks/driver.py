"""How busy one driver would be with 1,000 workers.

    python benchmarks/driver.py [--workers 1000]

The driver is real: client, scheduler, TLS and Zarr store. So are the Dask workers, but they share one process and
return random numbers at once instead of computing. The driver's CPU time is measured while they only send heartbeats,
and then for blocks of the size that it would choose for studies with the paper's 12 algorithms and its indices.
"""

import argparse
import asyncio
import logging
import resource
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from distributed import Worker

import cvicube
from cvicube.execution import fill
from cvicube.execution.evaluator import Evaluator
from cvicube.execution.pace import task_seconds
from cvicube.execution.plan import MAX_BLOCK_VALUES
from cvicube.store import open_store
from cvicube.study import Block, Results, evaluate


async def add_workers(count, dask_worker):
    options = {"security": dask_worker.security, "host": "127.0.0.1", "protocol": "tls", "memory_limit": 0}
    dask_worker.others = []
    for _ in range(count):
        worker = await Worker(dask_worker.scheduler.address, nthreads=1, dashboard_address="127.0.0.1:0", **options)
        for name, callback in worker.periodic_callbacks.items():
            if name not in ("heartbeat", "keep-alive"):  # the rest never reach the driver
                callback.stop()
        dask_worker.others.append(worker)
        await asyncio.sleep(0)


class RandomResults(Evaluator):
    def __call__(self, task):
        results = Results(task[0])
        for values in (results.score, results.error):
            np.random.default_rng().random(out=values)
        return results, False


def realization_seconds(study):
    """Return the mean CPU time of one realization of a study, over its models."""
    everything = range(len(study.algorithms)), range(len(study.indices))
    for _ in range(2):  # the first pass loads the kernels
        started = time.process_time()
        for model in range(len(study.models)):
            evaluate(study, Block(model, 0, range(5), *everything))
    return (time.process_time() - started) / (5 * len(study.models))


def idle_share(seconds=12):
    started = time.process_time()
    time.sleep(seconds)
    return (time.process_time() - started) / seconds


def seconds_per_block(paper, client, realizations, blocks, idle):
    study = paper.replace(models=paper.models[:1], sigma2=1.0, realizations=realizations * blocks)
    with (
        tempfile.TemporaryDirectory() as folder,
        open_store(Path(folder) / "out.zarr", study) as store,
        patch("cvicube.execution.driver.Evaluator", RandomResults),
        patch("cvicube.execution.pace.Pace.size", lambda *_: realizations * len(study.algorithms)),
    ):
        wall, cpu = time.perf_counter(), time.process_time()
        fill(store, nullcontext(client))
        return (time.process_time() - cpu - idle * (time.perf_counter() - wall)) / blocks


def main(workers):
    paper = cvicube.Study.preset("brun2007")
    values, seconds = len(paper.algorithms) * len(paper.indices), realization_seconds(paper)
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    rows = []
    with cvicube.local_cluster(1) as client:
        client.run(logging.disable)  # the workers would each report the scheduler's closing
        client.run(add_workers, workers - 1)
        idle = idle_share()
        for label, cost in [
            ("1 s", 1.0),
            ("100 ms", 0.1),
            ("30 ms", 0.03),
            (f"{seconds * 1e3:.1f} ms (paper)", seconds),
        ]:
            size = min(int(task_seconds(workers) / cost), MAX_BLOCK_VALUES // values)
            driver = seconds_per_block(paper, client, size, max(20, min(300, 100_000 // size)), idle)
            each = driver / (size * cost)
            block = f"{size * cost:>9.0f}{size * values * 9e-6:>10.1f}{driver * 1e3:>11.1f}"
            rows.append(f"{label:17}{block}{idle + workers * each:>13.0%}{0.5 / (each + idle / workers):>22,.0f}")
    print(f"With {workers:,} workers connected and idle, the driver is {idle:.0%} busy.")
    print("one realization    block s  block MB  driver ms  driver busy  workers at half busy")
    print("\n".join(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=1000)
    main(**vars(parser.parse_args()))
