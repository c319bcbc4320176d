"""A Dask cluster of SLURM jobs, which recovers or says why it cannot."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cvicube.execution import slurm_commands as slurm
from cvicube.execution.clusters import ANY_LOOPBACK_PORT, SILENT, client_of, dask_settings
from cvicube.execution.pool import WorkersDying
from cvicube.execution.progress import note

if TYPE_CHECKING:
    from distributed import Client, Security

    from cvicube.execution.profile import Profile

MAX_JOBS = 10_000
RETRY_SECONDS = (2, 4, 8, 15, 30, 60)


@contextmanager
def slurm_cluster(
    profile: "str | Path | Mapping[str, Any] | Profile", jobs: int = 1, dashboard: bool = False
) -> Iterator["Client"]:
    """Keep SLURM jobs of workers running, and yield their client at once, while they may still be queued.

    Jobs that end or are held are replaced, and there are never more than `jobs`. If they never can run, the client is
    closed and the block raises the cause. No job outlives the block, or this process.

    Parameters
    ----------
    profile : path or dict
        One job, in dask-jobqueue's keys. ``cvicube init --slurm`` writes a YAML file that explains them.
    jobs : int, default 1
        How many jobs to keep in the queue.
    dashboard : bool, default False
        Whether to serve Dask's dashboard, on loopback.

    Yields
    ------
    distributed.Client
        To pass as ``client=`` to `run` or any tool.

    Examples
    --------
    >>> import cvicube
    >>> with cvicube.slurm_cluster({"cores": 8, "memory": "16GB"}, jobs=10) as client:  # doctest: +SKIP
    ...     cube = cvicube.run("brun2007", store="results.zarr", client=client)
    """
    from cvicube.execution.address import scheduler_address
    from cvicube.execution.jobqueue import SLURMCluster
    from cvicube.execution.profile import Profile
    from cvicube.execution.supervisor import Supervisor

    if not 1 <= jobs <= MAX_JOBS:
        raise ValueError(f"jobs = {jobs}: it must be from 1 to {MAX_JOBS:,}")
    profile = Profile.load(profile)
    _check(profile)
    options = scheduler_address(profile) | {"dashboard": dashboard, "dashboard_address": ANY_LOOPBACK_PORT}
    _allow_many_connections()
    with ExitStack() as stack:
        folder = stack.enter_context(_run_folder(profile))
        stack.enter_context(dask_settings(dashboard))
        try:
            cluster = SLURMCluster(
                security=_throwaway_security(folder), scheduler_options=options, silence_logs=SILENT, **profile.job
            )
        except RuntimeError as error:
            raise ValueError(f"the scheduler could not start: {error.__cause__}") from error
        client = stack.enter_context(client_of(stack.enter_context(cluster), dashboard))
        script = profile.script(cluster.scheduler.contact_address or cluster.scheduler.address, folder)
        (folder / slurm.SCRIPT).write_text(script)
        supervisor = stack.enter_context(Supervisor(profile, jobs, client, folder))
        try:
            yield client
        except Exception as error:
            if supervisor.failure:
                raise supervisor.failure from None
            if isinstance(error, WorkersDying):
                raise WorkersDying(f"{error}. {supervisor.latest_log()}") from None
            raise


def _check(profile: "Profile") -> None:
    """Ask SLURM whether it would take the profile's job."""
    if not shutil.which("sbatch"):
        raise ValueError("there is no sbatch on the PATH; run this on a machine that can submit SLURM jobs")
    for pause in (*RETRY_SECONDS, None):
        try:
            slurm.test_submission(profile.preview())
            break
        except slurm.NoAnswer as error:
            if pause is None:
                raise ConnectionError(f"SLURM does not answer: {error}") from None
            note(f"SLURM: {error}. Trying again.")
            time.sleep(pause)
        except slurm.SlurmError as error:
            raise ValueError(f"SLURM refuses {profile}: {error}") from None
    if variables := sorted(name for name in os.environ if name.startswith("SBATCH_")):
        note(f"{', '.join(variables)} from the environment will apply only where the job script is silent.")


@contextmanager
def _run_folder(profile: "Profile") -> Iterator[Path]:
    """Make a private folder for the run's key and job script. Its name marks the run's jobs in the queue."""
    for folder in (profile.logs, profile.shared):
        folder.mkdir(parents=True, exist_ok=True)
    job, restarts = os.environ.get("SLURM_JOB_ID", "0"), int(os.environ.get("SLURM_RESTART_COUNT", "0"))
    for earlier in range(restarts):  # this job was requeued, and if its node died, nothing has cleaned up
        for folder in profile.shared.glob(f".run-{job}-{earlier}-*"):
            slurm.clean_up(folder, set(), set(profile.clusters or [""]))
    with tempfile.TemporaryDirectory(prefix=f".run-{job}-{restarts}-", dir=profile.shared) as made:
        yield Path(made)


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
