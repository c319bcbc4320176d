"""`advise`: which clustering to trust on the data in a file."""

from pathlib import Path
from typing import Annotated

import typer

import cvicube
from cvicube.cli.arguments import Algorithms, Overwrite, Seed, check_output, option, values_of_k
from cvicube.cli.tool import Run, save, tool_command
from cvicube.cli.workers import Workers, optional_client

app = typer.Typer()


@tool_command(app)
def advise(
    run: Run,
    k: Annotated[str | None, option("--k", "-k", metavar="2:16", help="A range of k, a list, or one number.")] = None,
    labels: Annotated[
        list[str] | None, option(metavar="COLUMN_OR_FILE", help="A clustering of your own, to rank too. Repeatable.")
    ] = None,
    algorithm: Algorithms = None,
    ranker: Annotated[Path | None, option(metavar="FILE.npz", help="A ranker that you have trained.")] = None,
) -> None:
    """Recommend a clustering, and say how well it is likely to match the truth."""
    ks, table = None if k is None else values_of_k(k), run.read(labelings=labels or [])
    own = {name: name for name in algorithm or []} | table.labelings
    run = run if algorithm else run.without_workers("they only run the algorithms that --algorithm adds")
    run.show(run.call(cvicube.advise, table, ks, own, ranker=ranker))


@app.command(hidden=True)
def train_ranker(
    output: Annotated[Path, typer.Argument(metavar="OUT.npz", help="The new file for the trained arrays.")],
    real: Annotated[Path | None, option(metavar="FOLDER", help="Labelled sets to learn from as well.")] = None,
    realizations: Annotated[int | None, typer.Option(min=1, help="Draws from each family, if not the usual.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Train the ranker of `advise` again, from simulations and labelled sets."""
    from cvicube.analysis.ranker.training import REALIZATIONS, train

    check_output(output, overwrite)
    with optional_client(workers) as client:
        save(output, train(real, realizations or REALIZATIONS, seed, client).ranker.save)
