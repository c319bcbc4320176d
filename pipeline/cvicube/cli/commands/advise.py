"""`advise`: which clustering to trust on the data in a file."""

from pathlib import Path
from typing import Annotated

import typer

import cvicube
from cvicube.cli.arguments import Algorithms, Overwrite, Seed, ValuesOfK, check_output, option, values_of_k
from cvicube.cli.tool import Run, save, tool_command
from cvicube.cli.workers import Workers, optional_client

app = typer.Typer()


@tool_command(app, omit=["metric", "workers", "slurm", "jobs", "scheduler_file", "report"])
def advise(
    run: Run,
    k: ValuesOfK = "2:16",
    labels: Annotated[
        list[str] | None, option(metavar="COLUMN_OR_FILE", help="A clustering of your own, to rank too. Repeatable.")
    ] = None,
    algorithm: Algorithms = None,
) -> None:
    """Recommend a clustering, and say how well it is likely to match the truth."""
    ks, table = values_of_k(k), run.read(labels or [])
    run.show(run.call(cvicube.advise, table, ks, {name: name for name in algorithm or []} | table.labels))


@app.command(hidden=True)
def train_ranker(
    output: Annotated[Path, typer.Argument(metavar="OUT.npz", help="The new file for the trained arrays.")],
    realizations: Annotated[int | None, typer.Option(min=1, help="Draws from each family, if not the usual.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Train the ranker of `advise` again, from simulations alone."""
    from cvicube.analysis.ranker.training import REALIZATIONS, train

    check_output(output, overwrite)
    with optional_client(workers) as client:
        save(output, train(realizations or REALIZATIONS, seed, client).save)
