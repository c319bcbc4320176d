"""Starting a study, running it, and seeing how far it is."""

import math
import signal
import sys
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cvicube.cli.workers import Jobs, SchedulerFile, Slurm, chosen_cluster

if TYPE_CHECKING:
    from cvicube.execution.estimate import Estimate
    from cvicube.study import Study

app = typer.Typer()

MESSAGES_SHOWN = 5


@app.command(rich_help_panel="Studies")
def init(
    path: Annotated[Path | None, typer.Argument(help="Where to write: study.toml, or slurm.yaml, by default.")] = None,
    slurm: Annotated[bool, typer.Option("--slurm", help="Write a SLURM profile instead of a study.")] = False,
) -> None:
    """Write a commented study file, or SLURM profile, to edit."""
    template, name = ("execution/slurm.yaml", "slurm.yaml") if slurm else ("study/template.toml", "study.toml")
    path = Path(name) if path is None else path / name if path.is_dir() else path
    text = files("cvicube").joinpath(template).read_bytes()
    try:
        with path.open("xb") as file:
            file.write(text)
    except FileExistsError:
        raise ValueError(f"{path} exists already; give another name") from None
    print(f"Wrote {path}")


@app.command(rich_help_panel="Studies")
def run(
    study: Annotated[str, typer.Argument(help="A preset's name, or a TOML study file.")] = "brun2007",
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The Zarr store to write or continue.")] = None,
    realizations: Annotated[int | None, typer.Option(help="Instead of the study's number.")] = None,
    seed: Annotated[int | None, typer.Option(help="Instead of the study's seed.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Local processes; by default one for each core.")] = None,
    slurm: Slurm = None,
    jobs: Jobs = None,
    scheduler_file: SchedulerFile = None,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Compute failed cells again.")] = False,
    recompute: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Erase a model's, algorithm's or index's values and compute them again."),
    ] = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Fail a draw, fit or index that takes longer.")
    ] = None,
    dashboard: Annotated[bool, typer.Option("--dashboard", help="Serve Dask's dashboard, on loopback.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the cost and the job script, and stop.")] = False,
) -> None:
    """Run a study into a Zarr store. The same command continues it, and a larger study extends it."""
    cluster = chosen_cluster(workers, slurm, jobs, scheduler_file, dashboard)

    from cvicube.execution import fill
    from cvicube.execution.driver import check_time_limit
    from cvicube.execution.estimate import estimate, rehearse
    from cvicube.store import open_store
    from cvicube.study import Study

    check_time_limit(time_limit)
    rehearse(Path(study), time_limit)
    changes = {"realizations": realizations, "seed": seed}
    chosen = Study.load(study).replace(**{key: value for key, value in changes.items() if value is not None})
    script = _job_script(slurm) if slurm else None
    if dry_run:
        return _print_cost(chosen, estimate(chosen, output, retry_failed, recompute or (), time_limit), script)
    if output is None:
        raise ValueError("say where the results go, as in: -o results.zarr")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    again = "the same command"
    try:
        with open_store(output, chosen, retry_failed, recompute or ()) as store:
            again += " without --recompute" if recompute else ""  # the old values are gone by now
            computed, summary = fill(store, cluster, time_limit), store.summary()
    except KeyboardInterrupt:
        print(f"Interrupted. Finished cells are kept, and {again} continues.", file=sys.stderr)
        raise typer.Exit(130) from None
    print(f"{output}: {summary.done:,} of {summary.cells:,} cells done, {computed:,} computed in this run")
    if others := store.survey.others:
        shown = ", ".join(others[:MESSAGES_SHOWN]) + ", ..." * (len(others) > MESSAGES_SHOWN)
        print(f"The store also holds {shown}. Tables include them, until `cvicube drop` removes them.", file=sys.stderr)
    if summary.failed:
        count = f"{summary.failed:,} of {summary.cells:,} cells failed; --retry-failed computes them again"
        raise ValueError("\n".join([count, *_failure_lines(summary.failures)]))


@app.command(rich_help_panel="Studies")
def status(
    store: Annotated[Path, typer.Argument(help="A Zarr store, which may still be running.")],
    verify: Annotated[bool, typer.Option("--verify", help="Also read every value, to test its checksum.")] = False,
) -> None:
    """Count a store's done, pending and failed cells."""
    from cvicube.store import summarize
    from cvicube.study import DIMS

    summary = summarize(store, verify)
    idle = "stopped; the same `cvicube run` continues" if summary.pending else "finished"
    _print_rows(
        study=summary.name,
        shape=", ".join(f"{dim}: {length:,}" for dim, length in zip(DIMS, summary.shape, strict=True)),
        state=f"running as {summary.driver}" if summary.driver else idle,
        done=f"{summary.done:,} of {summary.cells:,} cells ({100 * summary.done // summary.cells}%)",
        pending=f"{summary.pending:,} cells",
        failed="\n".join([f"{summary.failed:,} cells", *_failure_lines(summary.failures)]),
        undefined=f"{summary.undefined:,} values",
    )
    if summary.damage:
        raise ValueError("\n".join(summary.damage[:MESSAGES_SHOWN]))


@app.command(rich_help_panel="Studies")
def merge(
    stores: Annotated[list[Path], typer.Argument(help="Zarr stores with the same seed.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The new store.")],
) -> None:
    """Write a new store that holds every value of several others."""
    from cvicube import store

    store.merge(stores, output)
    summary = store.summarize(output)
    rest = "; running the joint study on it computes the rest" if summary.pending else ""
    print(f"{output}: {summary.done:,} of {summary.cells:,} cells done{rest}")


@app.command(rich_help_panel="Studies")
def drop(
    store: Annotated[Path, typer.Argument(help="A Zarr store.")],
    names: Annotated[list[str], typer.Argument(help="Models, algorithms or indices.")],
) -> None:
    """Remove models, algorithms or indices from a store, with their values."""
    from cvicube.store import drop

    print(f"{store}: dropped {', '.join(drop(store, names))}")


def _job_script(profile: Path) -> str:
    from cvicube.execution.profile import Profile

    return Profile.load(profile).preview()


def _print_cost(study: "Study", cost: "Estimate", script: str | None) -> None:
    from rich.filesize import decimal

    hours = f"{cost.cpu_seconds / 3600:,.2f} CPU hours ({math.ceil(cost.cpu_seconds):,} s)"
    rows = {
        "study": study.name,
        "cells": f"{study.cells:,}, of which {cost.cells:,} to compute",
        "time": f"{'more than' if cost.slow else 'about'} {hours}, at this machine's speed",
        "store": f"about {decimal(cost.store_bytes)} in {cost.store_files:,} files and folders",
        "damaged": "; ".join(cost.damage[:MESSAGES_SHOWN]),
        "slow": "; ".join(cost.slow[:MESSAGES_SHOWN]),
    }
    _print_rows(**{label: text for label, text in rows.items() if text})
    if script:
        print(f"\n{script}")
    if cost.failures:
        raise ValueError("\n".join(["cells would fail", *_failure_lines(cost.failures)]))


def _failure_lines(failures: dict[str, list[Any]]) -> list[str]:
    lines = [
        f"  {message} (first at {model}, sigma2 {sigma2:g}, realization {realization}, {algorithm})"
        for message, (model, sigma2, realization, algorithm) in failures.items()
    ]
    hidden = len(lines) - MESSAGES_SHOWN
    return lines[:MESSAGES_SHOWN] + [f"  and {hidden} more, which cvicube.store.read_failures lists"] * (hidden > 0)


def _print_rows(**rows: str) -> None:
    for label, text in rows.items():
        print(f"{label:11}{text}")
