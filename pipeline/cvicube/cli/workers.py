"""The options that say where a command's work is done: on this machine, on SLURM, or on a running Dask cluster."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

Workers = Annotated[int | None, typer.Option(min=1, help="Spread the work over this many processes.")]
Slurm = Annotated[Path | None, typer.Option(metavar="PROFILE.yaml", help="Run the workers as SLURM jobs.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="How many SLURM jobs to keep running; 1 by default.")]
SchedulerFile = Annotated[Path | None, typer.Option(help="Use the Dask cluster that wrote this file.")]


def chosen_cluster(
    workers: int | None, slurm: Path | None, jobs: int | None, scheduler_file: Path | None, dashboard: bool = False
) -> AbstractContextManager[Any]:
    """Return a context that starts the cluster and gives its client. By default that is one worker for each core."""
    if sum(choice is not None for choice in (workers, slurm, scheduler_file)) > 1:
        raise ValueError("choose one of --workers, --slurm and --scheduler-file")
    if jobs and not slurm:
        raise ValueError("--jobs counts SLURM jobs, so it needs --slurm; on this machine, use --workers")
    from cvicube.execution import attach, local_cluster, slurm_cluster

    if slurm:
        return slurm_cluster(slurm, jobs or 1, dashboard)
    return attach(scheduler_file) if scheduler_file else local_cluster(workers, dashboard)


def optional_client(
    workers: int | None, slurm: Path | None = None, jobs: int | None = None, scheduler_file: Path | None = None
) -> AbstractContextManager[Any]:
    """Return the chosen cluster's context, or by default one that gives None, for this process to do the work."""
    if workers in (None, 1) and not (slurm or jobs or scheduler_file):
        return nullcontext()
    return chosen_cluster(workers, slurm, jobs, scheduler_file)
