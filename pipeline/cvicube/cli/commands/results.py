"""Reading a study's results: `tables`, `report`, `export` and `compare`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cvicube.cli.arguments import FIGURE_SUFFIXES, PAGE_SUFFIXES, Overwrite, Plot, check_output, names_in, option
from cvicube.cli.tool import save

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from cvicube.report.formats import TextTable

app = typer.Typer()
_MEASURES = ["k", "regret", "choice", "level", "pooled"]
Measure = StrEnum("Measure", _MEASURES)  # type: ignore[misc]
Question = StrEnum("Question", [*_MEASURES, "ranks", "pairs", "error"])  # type: ignore[misc]
Method = StrEnum("Method", ["kendall", "spearman", "pearson"])
Unit = StrEnum("Unit", ["model", "realization"])
Format = StrEnum("Format", ["text", "csv", "markdown", "latex"])

Store = Annotated[Path, typer.Argument(metavar="OUT.zarr", help="The store that `cvicube run` wrote.")]
FormatOption = Annotated[Format, option("--format", "-f", help="CSV has one row for each value.")]
Models = Annotated[str | None, option(metavar="A,B", help="Only these models, or families of a sweep.")]
Algorithms = Annotated[str | None, option(metavar="A,B", help="Only these algorithms, or families of a sweep.")]
Indices = Annotated[str | None, option(metavar="A,B", help="Only these indices, or families of a sweep.")]
Levels = Annotated[str | None, option(metavar="A,B", help="Only these noise levels.")]
Target = Annotated[str | None, option(metavar="INDEX", help="An external index of the study, in place of the error.")]
_QUESTION = (
    "**k**: how often an index finds the true k. **regret**: the error that its pick adds. "
    "**ranks**: mean ranks over the data sets, with Friedman's test. **pairs**: post-hoc tests of each pair. "
    "**choice**, **level**, **pooled**: correlation with error over the algorithms, at one noise level, or across "
    "levels. **error**: each algorithm's mean error. By default, the most telling one that the study can answer."
)
_BY = "Keep apart a swept factor, `model`, `algorithm` or `sigma2`. Of several, the last gives the columns."


@app.command(rich_help_panel="Studies")
def tables(
    store: Store,
    question: Annotated[Question | None, option("--question", "-q", metavar="NAME", help=_QUESTION)] = None,
    by: Annotated[list[str] | None, option(metavar="FACTOR", help=_BY)] = None,
    target: Target = None,
    format: FormatOption = Format.text,
    plot: Plot = None,
    of: Annotated[Measure | None, option(help="What `ranks` and `pairs` compare; by default regret.")] = None,
    method: Annotated[Method, option(help="The correlation of `choice`, `level` and `pooled`.")] = Method.kendall,
    unit: Annotated[Unit | None, option(help="What intervals and tests take as one data set.")] = None,
    models: Models = None,
    algorithms: Algorithms = None,
    indices: Indices = None,
    sigma2: Levels = None,
    everything: Annotated[bool, typer.Option("--all", help="On the paper's study, go beyond tables 8-13.")] = False,
    oriented: Annotated[bool, typer.Option("--oriented", help="Sign pooled tau: positive means useful.")] = False,
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95% bootstrap intervals.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Print how well each index finds k, picks a clustering or tracks the true error."""
    check_output(plot, overwrite, suffixes=FIGURE_SUFFIXES)
    if of and question not in ("ranks", "pairs"):
        raise ValueError("--of says what to rank, so it needs --question ranks or pairs")
    from cvicube.analysis import paper
    from cvicube.analysis.cubes import select
    from cvicube.report import tables as layout

    cube, apart = _open(store, models, algorithms, indices, sigma2, target), names_in(",".join(by) if by else None)
    if question in ("ranks", "pairs"):
        return _ranks(cube, question == "pairs", of, apart or [], method, unit, format, plot)
    asked = question or ("pooled" if paper.is_the_papers(cube) else None)
    as_in_paper = paper.is_the_papers(cube) and asked == "pooled" and not everything
    if as_in_paper:
        part = paper.published_part(cube)
        cube = select(
            cube, algorithm=None if algorithms else part["algorithm"], index=None if indices else part["index"]
        )
    if format == Format.csv and not apart and asked in _MEASURES[1:]:
        apart = layout.finest(asked)
    result = layout.results(cube, asked, oriented, by=apart, method=method, unit=unit)
    numbered = as_in_paper and method == Method.kendall and "target" not in cube.attrs
    _print(layout.tables(result, intervals, numbered), layout.rows(result), format)
    if asked == "pooled" and cube.sizes["sigma2"] > 1:
        typer.echo("\nPooling noise levels flatters every index: see also --question level and regret.", err=True)
    save(plot, partial(_draw, result))


@app.command(rich_help_panel="Studies")
def report(
    store: Store,
    output: Annotated[Path, option("--output", "-o", help="The HTML file to write.")] = Path("report.html"),
    question: Annotated[Measure | None, option("--question", "-q", help="What ranks the indices.")] = None,
    target: Target = None,
    models: Models = None,
    algorithms: Algorithms = None,
    indices: Indices = None,
    sigma2: Levels = None,
    source: Annotated[bool, typer.Option("--source", help="Add the source of the study's plug-ins.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write one HTML page that ranks the indices, with the figures and tables behind it."""
    check_output(output, overwrite, suffixes=PAGE_SUFFIXES)
    from cvicube.report.page import write_report

    cube = _open(store, models, algorithms, indices, sigma2, target)
    save(output, partial(write_report, cube, question=question, source=source))


@app.command(rich_help_panel="Studies")
def export(
    store: Store,
    output: Annotated[Path, option("--output", "-o", metavar="FILE", help="A .parquet or .csv file.")],
    models: Models = None,
    algorithms: Algorithms = None,
    indices: Indices = None,
    sigma2: Levels = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a tidy table with a row for each value, for R, pandas or a database."""
    check_output(output, overwrite, suffixes=(".parquet", ".csv"))
    from cvicube.report.export import export as write

    rows = write(_select(store, models, algorithms, indices, sigma2), output)
    typer.echo(f"Wrote {rows:,} rows to {output}", err=True)


@app.command(rich_help_panel="Studies")
def compare(
    store: Store,
    format: FormatOption = Format.text,
    details: Annotated[bool, typer.Option("--details", help="Print every value beside the published one.")] = False,
) -> None:
    """Print how far a run of one of the paper's presets is from its published tables."""
    from cvicube.analysis import paper
    from cvicube.analysis.paper_examples import compare_example, is_example
    from cvicube.report.paper_tables import comparison_tables, example_table

    cube = _open(store)
    if is_example(cube):
        comparison = compare_example(cube)
        return _print([example_table(comparison)], comparison.reset_index(), format)
    comparison = paper.compare(cube)
    _print(comparison_tables(comparison, paper.pearson(cube), details), comparison, format)
    if format == Format.csv:
        typer.echo(paper.CAVEAT, err=True)


def _ranks(
    cube: "xr.Dataset",
    each_pair: bool,
    of: str | None,
    by: list[str],
    method: str,
    unit: str | None,
    format: Format,
    plot: Path | None,
) -> None:
    from cvicube.analysis.friedman import compare_pairs, rank_over_data_sets
    from cvicube.analysis.questions import answerable, performance
    from cvicube.report.rank_tables import pair_table, rank_tables
    from cvicube.report.tables import rows

    answers = performance(cube, of, method, by=by) if of else next(answerable(cube, method, by, skip="k"), None)
    if answers is None:
        raise ValueError("there is nothing to rank the indices by: that takes several algorithms or realizations")
    ranks = rank_over_data_sets(answers, by, unit)
    if each_pair:
        pairs = compare_pairs(answers, by, unit)
        _print([pair_table(pairs, ranks)], pairs.reset_index(), format)
    else:
        against_best = None if by or format == Format.csv else compare_pairs(answers, by, unit)
        _print(rank_tables(ranks, against_best), rows(ranks), format)
    save(plot, partial(_draw, ranks))


def _select(
    store: Path,
    models: str | None,
    algorithms: str | None,
    indices: str | None,
    sigma2: str | None,
    target: str | None = None,
) -> "xr.Dataset":
    from cvicube.analysis.cubes import select, select_indices, with_target
    from cvicube.store import open_cube

    cube = select(open_cube(store), model=names_in(models), algorithm=names_in(algorithms), sigma2=names_in(sigma2))
    return select_indices(with_target(cube, target), names_in(indices))


def _open(
    store: Path,
    models: str | None = None,
    algorithms: str | None = None,
    indices: str | None = None,
    sigma2: str | None = None,
    target: str | None = None,
) -> "xr.Dataset":
    from cvicube.analysis.chunks import in_memory_if_small
    from cvicube.core.status import Status
    from cvicube.study.blocks import LABELS, TIMES

    cube = _select(store, models, algorithms, indices, sigma2, target)
    cube = in_memory_if_small(cube.drop_vars([*LABELS, *TIMES], errors="ignore"))
    fates = {Status.PENDING: "are left out, for every index alike", Status.FAILED: "count as undefined"}
    for state, fate in fates.items():
        if count := int((cube["status"] == state.value).sum()):
            typer.echo(
                f"{state.name.capitalize()}: {count:,} of {cube['status'].size:,} values, which {fate}.", err=True
            )
    return cube


def _print(laid_out: "list[TextTable]", rows: "pd.DataFrame", format: Format) -> None:
    from cvicube.files import csv_text
    from cvicube.report.formats import as_markdown, as_text
    from cvicube.report.latex import as_latex

    match format:
        case Format.csv:
            typer.echo(csv_text(rows, index=False), nl=False)
        case Format.latex:
            typer.echo(as_latex(laid_out))
        case Format.markdown:
            typer.echo("\n\n".join(map(as_markdown, laid_out)))
        case Format.text:  # `echo` takes the bold off where the output is no terminal
            typer.echo("\n\n".join(as_text(table, lambda cell: typer.style(cell, bold=True)) for table in laid_out))


def _draw(result: "xr.Dataset", path: Path) -> None:
    from cvicube.report import style
    from cvicube.report.figures.of_tables import figure_of

    style.save(figure_of(result), path)
