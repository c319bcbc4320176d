"""`advise`: which clustering to trust on the data in a file."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cvicube.cli.arguments import must_be_new, values_of_k
from cvicube.cli.data import Reader, reads_table
from cvicube.cli.workers import Workers, optional_client

app = typer.Typer()
Format = StrEnum("Format", ["text", "json"])


@app.command(rich_help_panel="Your own data")
@reads_table
def advise(
    read: Reader,
    k: Annotated[str, typer.Option("--k", "-k", metavar="2:16", help="A range of k, a list, or one number.")] = "2:16",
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
    plot: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Draw the advice, as PNG, PDF or SVG.")] = None,
    seed: Annotated[int, typer.Option(help="For the sample of a large file, and your own algorithms.")] = 0,
    format: Annotated[Format, typer.Option("--format", "-f", case_sensitive=False)] = Format.text,
) -> None:
    """Recommend a clustering, and say how well it is likely to match the truth."""
    from cvicube.files import write_csv
    from cvicube.tools import advice as tool

    for path in filter(None, (output, plot)):
        must_be_new(path)
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"--plot {plot}: the name must end as that of a PNG, PDF or SVG file does")
    ks = values_of_k(k)
    table = read(labels=labels or [])
    own = {name: name for name in algorithm or []} | table.labels
    advice = tool.advise(table.data, ks, own, seed)
    typer.echo(json.dumps(advice.to_dict()) if format == Format.json else repr(advice))
    if output:
        write_csv(advice.to_frame(), output, index=True)
        typer.echo(f"Wrote {output}", err=True)
    if plot:
        from matplotlib.figure import Figure

        from cvicube.report import style
        from cvicube.report.figures.advice import SIZE

        style.save(advice.plot(Figure(SIZE, layout="constrained")), plot)
        typer.echo(f"Wrote {plot}", err=True)


@app.command(hidden=True)
def train_ranker(
    output: Annotated[Path, typer.Argument(metavar="OUT.npz", help="The new file for the trained arrays.")],
    realizations: Annotated[int | None, typer.Option(min=1, help="Draws from each family, if not the usual.")] = None,
    seed: int = 0,
    workers: Workers = None,
) -> None:
    """Train the ranker of `advise` again, from simulations alone."""
    from cvicube.tools.advice.training import REALIZATIONS, train

    must_be_new(output)
    with optional_client(workers) as client:
        train(realizations or REALIZATIONS, seed, client).save(output)
    typer.echo(f"Wrote {output}", err=True)
