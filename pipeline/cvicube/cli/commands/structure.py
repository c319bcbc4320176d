"""`test`: whether the data in a file has any structure."""

from enum import StrEnum
from typing import Annotated

import typer

from cvicube.cli.arguments import (
    AlgorithmName,
    Box,
    BoxOption,
    Format,
    FormatOption,
    Metric,
    Params,
    Plot,
    Seed,
    check_plot,
    configured,
    option,
)
from cvicube.cli.data import Reader, reads_table
from cvicube.cli.output import show
from cvicube.cli.workers import Workers, optional_client

app = typer.Typer()
Null = StrEnum("Null", ["gaussian", "position", "graph", "label"])


@app.command("test", rich_help_panel="Your own data")
@reads_table
def test(
    read: Reader,
    null: Annotated[Null, option(help="The hypothesis of randomness.")] = Null.gaussian,
    algorithm: AlgorithmName = None,
    k: Annotated[int | None, option("--k", "-k", help="The number of clusters. By default 2.")] = None,
    param: Params = None,
    labels: Annotated[
        str | None, option(metavar="COLUMN_OR_FILE", help="Classes that were known beforehand, not fitted to FILE.")
    ] = None,
    statistic: Annotated[str | None, option(metavar="NAME", help="Any index, or `hopkins`.")] = None,
    alternative: Annotated[
        str | None, option(metavar="SIDE", help="`less`, `greater` or `two-sided`. By default, the better side.")
    ] = None,
    draws: Annotated[int, option(help="How many data sets to draw from the null.")] = 199,
    box: BoxOption = Box.features,
    metric: Metric = "euclidean",
    max_points: Annotated[int | None, option(help="Sample this many points. By default 5,000; graph, 1,000.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    plot: Plot = None,
    format: FormatOption = Format.text,
) -> None:
    """Test whether the data has more structure than chance gives."""
    from cvicube.tools.structure import null_test

    check_plot(plot)
    table = read(labels=[labels], distances=metric.lower() == "precomputed")
    with optional_client(workers) as client:
        result = null_test(
            *(table.data, configured(algorithm, param), k, null.value, draws, seed),
            labels=table.labels[labels] if labels else None,
            statistic=statistic,
            alternative=alternative,
            box=box.value,
            metric=metric,
            max_points=max_points,
            client=client,
        )
    show(result, format, plot)
