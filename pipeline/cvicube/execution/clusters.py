"""Dask clusters with safe settings: this machine's cores, or a scheduler that is already running."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cvicube.execution.progress import note

if TYPE_CHECKING:
    from distributed import Client

LOOPBACK = "127.0.0.1"
ANY_LOOPBACK_PORT = f"{LOOPBACK}:0"
SILENT = logging.CRITICAL + 1  # Dask logs tracebacks for losses that the driver recovers from, or reports itself

WORKER_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    # Dask's own setting returns every freed array to the system, which costs several times a cell's work.
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}
WORKER_SETTINGS: dict[str, Any] = {
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.worker.memory.pause": False,  # a paused worker holds no results to spill, and would never resume
    "distributed.worker.memory.monitor-interval": "500ms",
    "distributed.admin.tick.interval": "500ms",
}
_LEAVE_CTRL_C_TO_THE_DRIVER = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"


@contextmanager
def local_cluster(workers: int | None = None, dashboard: bool = False) -> Iterator["Client"]:
    """Start worker processes on this machine, by default one for each usable core, and yield their client.

    They listen on loopback only, and accept only this process's throwaway TLS key. They import the script that
    starts them, so a script does so under ``if __name__ == "__main__":``.

    Parameters
    ----------
    workers : int, optional
        How many processes to start, each with one thread.
    dashboard : bool, default False
        Whether to serve Dask's dashboard, on loopback.

    Yields
    ------
    distributed.Client
        To pass as ``client=`` to `run` or any tool.

    Examples
    --------
    >>> import cvicube
    >>> with cvicube.local_cluster(1) as client:
    ...     client.submit(sum, [1, 2]).result()
    3
    """
    from dask.system import CPU_COUNT
    from distributed import LocalCluster

    most = max(64, 4 * CPU_COUNT)
    if workers is not None and not 1 <= workers <= most:
        raise ValueError(f"workers = {workers}: with {CPU_COUNT} cores, it must be from 1 to {most}")
    with dask_settings(dashboard), _environment_restored():
        with _environment_restored():
            os.environ.update(WORKER_ENVIRONMENT)
            cluster = LocalCluster(
                n_workers=workers or CPU_COUNT,
                threads_per_worker=1,
                host=LOOPBACK,
                protocol="tls://",
                security=True,
                dashboard_address=ANY_LOOPBACK_PORT,
                scheduler_kwargs={"dashboard": dashboard},
                silence_logs=SILENT,
                preload=[_LEAVE_CTRL_C_TO_THE_DRIVER],
            )
        with cluster, client_of(cluster, dashboard) as client:
            yield client


@contextmanager
def attach(scheduler_file: str | Path) -> Iterator["Client"]:
    """Yield a client of the running cluster that wrote this file. Dask's own configuration supplies any TLS keys."""
    from distributed import Client

    try:
        address = json.loads(Path(scheduler_file).read_text())["address"]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{scheduler_file} is not a Dask scheduler file") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, TypeError, RuntimeError) as error:
        raise ConnectionError(f"cannot connect to {address}, the scheduler in {scheduler_file}: {error}") from error
    with client:
        yield client


def dask_settings(dashboard: bool) -> Any:
    """Return a context with the settings of every cluster that cvicube starts."""
    import dask
    import distributed  # noqa: F401 (it loads the defaults that these replace)

    settings = WORKER_SETTINGS | {
        "distributed.nanny.pre-spawn-environ": WORKER_ENVIRONMENT,
        "distributed.scheduler.allowed-failures": 0,  # the driver retries, so that one crash costs one worker
        "distributed.deploy.lost-worker-timeout": "1h",  # or a worker that is slow to restart is closed for good
    }
    # Dask always serves HTTP. Without routes it shows the node's other users nothing.
    return dask.config.set(settings if dashboard else settings | {"distributed.scheduler.http.routes": []})


def client_of(cluster: Any, dashboard: bool) -> "Client":
    from distributed import Client

    if dashboard:
        note(f"Dashboard: http://{LOOPBACK}:{cluster.scheduler.http_server.port}/status")
    return Client(cluster, security=cluster.security, set_as_default=False, direct_to_workers=True)


@contextmanager
def _environment_restored() -> Iterator[None]:
    """Dask sets the workers' variables in this process whenever it starts one, and leaves them set."""
    before = {name: os.environ[name] for name in WORKER_ENVIRONMENT if name in os.environ}
    try:
        yield
    finally:
        for name in WORKER_ENVIRONMENT:
            os.environ.pop(name, None)
        os.environ.update(before)
