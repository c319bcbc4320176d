"""A Dask cluster of SLURM jobs, which recovers or says why it cannot."""

import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cvicube.execution.clusters import ANY_LOOPBACK_PORT, SILENT, client_of, dask_settings
from cvicube.execution.pool import WorkersDying

if TYPE_CHECKING:
    from distributed import Client, Security

    from cvicube.execution.profile import Profile

MAX_JOBS = 10_000


@contextmanager
def slurm_cluster(
    profile: "str | Path | Mapping[str, Any] | Profile", jobs: int = 1, dashboard: bool = False
) -> Iterator["Client"]:
    """Keep `jobs` SLURM jobs of workers running, and yield their client at once, while they may still be queued.

    `profile` is a YAML file, or a dict, of dask-jobqueue's keys. Jobs that end are replaced. If they never can run,
    the client is closed and the block raises the cause. No job outlives the block, or this process.
    """
    from dask_jobqueue import SLURMCluster

    from cvicube.execution.jobs import Jobs, check
    from cvicube.execution.profile import Profile

    if not 1 <= jobs <= MAX_JOBS:
        raise ValueError(f"jobs = {jobs}: it must be from 1 to {MAX_JOBS:,}")
    profile = Profile.load(profile)
    check(profile)
    _allow_many_connections()
    with ExitStack() as stack:
        for folder in (profile.logs, profile.shared):
            folder.mkdir(parents=True, exist_ok=True)
        keys = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".keys-", dir=profile.shared)))
        stack.enter_context(dask_settings(dashboard))
        try:
            cluster = SLURMCluster(
                security=_throwaway_security(keys),
                scheduler_options=_scheduler_options(profile, dashboard),
                silence_logs=SILENT,
                **profile.job,
            )
        except RuntimeError as error:
            raise ValueError(f"the scheduler could not start: {error.__cause__}") from error
        client = stack.enter_context(client_of(stack.enter_context(cluster), dashboard))
        fleet = stack.enter_context(Jobs(profile, jobs, client, keys))
        try:
            yield client
        except Exception as error:
            if fleet.verdict:
                raise fleet.verdict from None
            if isinstance(error, WorkersDying):
                raise WorkersDying(f"{error}. {fleet.latest_log()}") from None
            raise


def _allow_many_connections() -> None:
    """Each worker holds three of the driver's file descriptors, of which a shell commonly allows 1,024."""
    import resource

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _throwaway_security(folder: Path) -> "Security":
    from distributed import Security

    fresh = Security.temporary()
    files: dict[str, str] = {}
    for kind in ("cert", "key"):
        file = folder / f"{kind}.pem"
        file.touch(mode=0o600)
        file.write_text(getattr(fresh, f"tls_worker_{kind}"))
        files |= {f"tls_{role}_{kind}": str(file) for role in ("client", "scheduler", "worker")}
    return Security(require_encryption=True, tls_ca_file=files["tls_worker_cert"], **files)


def _scheduler_options(profile: "Profile", dashboard: bool) -> dict[str, Any]:
    options = profile.scheduler | {"dashboard": dashboard, "dashboard_address": ANY_LOOPBACK_PORT}
    has_address = "interface" in profile.job or options.keys() & {"host", "interface"}
    return options if has_address else options | {"host": socket.gethostname()}  # not every interface, as Dask would
