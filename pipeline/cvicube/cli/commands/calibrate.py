"""`calibrate`: which index to trust on the data in a file."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cvicube.cli.arguments import ValuesOfK, must_be_new, names_in, values_of_k
from cvicube.cli.data import Reader, reads_table
from cvicube.cli.output import save_table, show
from cvicube.cli.workers import Workers, optional_client

app = typer.Typer()
Format = StrEnum("Format", ["text", "json", "csv"])


@app.command(rich_help_panel="Your own data")
@reads_table
def calibrate(
    read: Reader,
    k: ValuesOfK = "2:16",
    algorithm: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name or `file.py:name`, in place of the usual ones. Repeatable."),
    ] = None,
    indices: Annotated[
        str | None, typer.Option(metavar="A,B", help="Names, or `file.py:name`, in place of the usual ones.")
    ] = None,
    realizations: Annotated[int, typer.Option(help="Draws from each model. More make the intervals narrower.")] = 10,
    draw_size: Annotated[int, typer.Option(help="The most points in a draw.")] = 300,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.csv", help="Write the best index's pick to this new file."),
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Write the report to this new file.")] = None,
    seed: Annotated[int, typer.Option(help="For the draws, and the sample of a large file.")] = 0,
    workers: Workers = None,
    format: Annotated[Format, typer.Option("--format", "-f", case_sensitive=False)] = Format.text,
) -> None:
    """Rank the validity indices on simulations of your data, and estimate each algorithm's error."""
    from cvicube.files import csv_text
    from cvicube.tools import calibration as tool

    for path in filter(None, (output, report)):
        must_be_new(path)
    if report:
        from cvicube.report.page import check_page_name

        check_page_name(report, "--report ")
    ks, table = values_of_k(k), read()
    with optional_client(workers) as client:
        result = tool.calibrate(
            table.data,
            ks,
            seed,
            algorithms=algorithm or None,
            indices=names_in(indices),
            realizations=realizations,
            draw_size=draw_size,
            client=client,
        )
    if format == Format.csv:
        typer.echo(csv_text(result.ranking), nl=False)
        typer.echo("\n".join([result.verdict, *result.notes]), err=True)
    else:
        show(result, format)
    if output:
        save_table(result.to_frame(), output)
    if report:
        result.write_report(report)
        typer.echo(f"Wrote {report}", err=True)
