"""Reading a study's results: `tables`, `compare` and `report`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from cvicube.report.tables import Table

app = typer.Typer()
Question = StrEnum("Question", ["pooled", "level", "choice", "regret", "error"])
Format = StrEnum("Format", ["text", "csv", "markdown", "latex"])

Store = Annotated[Path, typer.Argument(metavar="OUT.zarr", help="The store that `cvicube run` wrote.")]
FormatOption = Annotated[
    Format, typer.Option("--format", "-f", case_sensitive=False, help="CSV has one row for each value.")
]
Models = Annotated[str | None, typer.Option(metavar="A,B", help="Only these models.")]
Algorithms = Annotated[str | None, typer.Option(metavar="A,B", help="Only these algorithms, or families of a sweep.")]
Indices = Annotated[str | None, typer.Option(metavar="A,B", help="Only these indices.")]
Levels = Annotated[str | None, typer.Option(metavar="A,B", help="Only these noise levels.")]
QUESTION_HELP = (
    "**pooled**: tau with error across noise levels, as in the paper. **level**: tau at one noise level. "
    "**choice**: tau over the algorithms on one data set. **regret**: the error that an index's pick adds. "
    "**error**: each algorithm's mean error."
)
QuestionOption = Annotated[
    Question, typer.Option("--question", "-q", metavar="NAME", case_sensitive=False, help=QUESTION_HELP)
]


@app.command(rich_help_panel="Studies")
def tables(
    store: Store,
    question: QuestionOption = Question.pooled,
    format: FormatOption = Format.text,
    models: Models = None,
    algorithms: Algorithms = None,
    indices: Indices = None,
    sigma2: Levels = None,
    everything: Annotated[bool, typer.Option("--all", help="On the paper's study, go beyond tables 8-13.")] = False,
    oriented: Annotated[bool, typer.Option("--oriented", help="Sign pooled tau: positive means useful.")] = False,
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95% bootstrap intervals.")] = False,
) -> None:
    """Print how well each index tracks the true error."""
    from cvicube.analysis import paper
    from cvicube.analysis.selection import select
    from cvicube.report import tables as layout

    cube = _open(store, model=models, algorithm=algorithms, index=indices, sigma2=sigma2)
    as_in_paper = paper.is_the_papers(cube) and question == Question.pooled and not everything
    if as_in_paper:
        part = paper.published_part(cube)
        cube = select(
            cube, algorithm=None if algorithms else part["algorithm"], index=None if indices else part["index"]
        )
    result = layout.results(cube, question, oriented)
    _print(layout.tables(result, intervals, as_in_paper), layout.rows(result), format)
    if question == Question.pooled and cube.sizes["sigma2"] > 1:
        typer.echo("\nPooling noise levels flatters every index: see also --question level and regret.", err=True)


@app.command(rich_help_panel="Studies")
def compare(
    store: Store,
    format: FormatOption = Format.text,
    details: Annotated[bool, typer.Option("--details", help="Print every value beside the published one.")] = False,
) -> None:
    """Print how far a run of one of the paper's presets is from its published tables."""
    from cvicube.analysis import paper
    from cvicube.analysis.paper_examples import compare_example, is_example
    from cvicube.report.tables import comparison_tables, example_table

    cube = _open(store)
    if is_example(cube):
        comparison = compare_example(cube)
        return _print([example_table(comparison)], comparison.reset_index(), format)
    comparison = paper.compare(cube)
    _print(comparison_tables(comparison, details), comparison, format)
    if format == Format.csv:
        typer.echo(paper.CAVEAT, err=True)


@app.command(rich_help_panel="Studies")
def report(
    store: Store,
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")] = Path("report.html"),
    models: Models = None,
    algorithms: Algorithms = None,
    indices: Indices = None,
    sigma2: Levels = None,
) -> None:
    """Write one HTML page that says which indices to trust, with the figures and tables behind it."""
    from cvicube.report.page import write_report

    write_report(_open(store, model=models, algorithm=algorithms, index=indices, sigma2=sigma2), output)
    typer.echo(f"Wrote {output}", err=True)


def _open(store: Path, **wanted: str | None) -> "xr.Dataset":
    from cvicube.analysis.chunks import in_memory_if_small
    from cvicube.analysis.selection import select
    from cvicube.core.status import Status
    from cvicube.store import open_cube

    cube = in_memory_if_small(select(open_cube(store), **{dim: _names(text) for dim, text in wanted.items()}))
    for state in (Status.PENDING, Status.FAILED):
        if count := int((cube["status"] == state.value).sum()):
            typer.echo(f"Left out as {state.name.lower()}: {count:,} of {cube['status'].size:,} values.", err=True)
    return cube


def _names(text: str | None) -> list[str] | None:
    """Split at the commas that are outside brackets, as the one in `hi[eu,co]` is not."""
    return [name.strip() for name in re.findall(r"(?:\[[^]]*]|\([^)]*\)|[^,])+", text or "") if name.strip()] or None


def _print(laid_out: "list[Table]", rows: "pd.DataFrame", format: Format) -> None:
    from cvicube.files import csv_text
    from cvicube.report.formats import FORMATS

    if format == Format.csv:
        typer.echo(csv_text(rows, index=False), nl=False)
    else:
        typer.echo("\n\n".join(map(FORMATS[format], laid_out)))
