"""`advise`: which clustering to trust on the data in a file."""

from pathlib import Path
from typing import Annotated

import typer

from cvicube.cli.arguments import Format, FormatOption, Plot, ValuesOfK, check_plot, must_be_new, values_of_k
from cvicube.cli.data import Reader, reads_table
from cvicube.cli.output import save_table, show
from cvicube.cli.workers import Workers, optional_client

app = typer.Typer()


@app.command(rich_help_panel="Your own data")
@reads_table
def advise(
    read: Reader,
    k: ValuesOfK = "2:16",
    labels: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN_OR_FILE", help="A clustering of your own, to rank too. Repeatable."),
    ] = None,
    algorithm: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An algorithm, or `file.py:name`, to rank too. Repeatable.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT.csv", help="Write ids and labels to this new file.")
    ] = None,
    plot: Plot = None,
    seed: Annotated[int, typer.Option(help="For the sample of a large file, and your own algorithms.")] = 0,
    format: FormatOption = Format.text,
) -> None:
    """Recommend a clustering, and say how well it is likely to match the truth."""
    from cvicube.tools import advice as tool

    check_plot(plot)
    if output:
        must_be_new(output)
    ks = values_of_k(k)
    table = read(labels=labels or [])
    own = {name: name for name in algorithm or []} | table.labels
    advice = tool.advise(table.data, ks, own, seed)
    show(advice, format, plot)
    if output:
        save_table(advice.to_frame(), output)


@app.command(hidden=True)
def train_ranker(
    output: Annotated[Path, typer.Argument(metavar="OUT.npz", help="The new file for the trained arrays.")],
    realizations: Annotated[int | None, typer.Option(min=1, help="Draws from each family, if not the usual.")] = None,
    seed: int = 0,
    workers: Workers = None,
) -> None:
    """Train the ranker of `advise` again, from simulations alone."""
    from cvicube.analysis.ranker.training import REALIZATIONS, train

    must_be_new(output)
    with optional_client(workers) as client:
        train(realizations or REALIZATIONS, seed, client).save(output)
    typer.echo(f"Wrote {output}", err=True)
