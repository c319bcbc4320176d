"""`test`: whether the data in a file has any structure."""

from enum import StrEnum
from typing import Annotated

import typer

import cvicube
from cvicube.cli.arguments import AlgorithmName, Box, BoxOption, Params, configured, option
from cvicube.cli.tool import Run, tool_command

app = typer.Typer()
Null = StrEnum("Null", ["population", "gaussian", "position", "graph", "label"])


@tool_command(app, omit=["output", "report"])
def test(
    run: Run,
    null: Annotated[
        Null | None, option(help="By default `population`; `gaussian` once an algorithm, k or statistic is named.")
    ] = None,
    algorithm: AlgorithmName = None,
    k: Annotated[int | None, option("--k", "-k", help="Test a clustering into so many clusters.")] = None,
    param: Params = None,
    labels: Annotated[
        str | None, option(metavar="COLUMN_OR_FILE", help="Classes that were known beforehand, not fitted to FILE.")
    ] = None,
    statistic: Annotated[str | None, option(metavar="NAME", help="Any index, or `hopkins`.")] = None,
    alternative: Annotated[
        str | None, option(metavar="SIDE", help="`less`, `greater` or `two-sided`. By default, the better side.")
    ] = None,
    draws: Annotated[int, option(help="How many data sets a Monte Carlo test draws.")] = 199,
    box: BoxOption = Box.features,
    max_points: Annotated[
        int | None, option(help="Sample this many points. By default 2,000; 5,000 under a named null; graph, 1,000.")
    ] = None,
) -> None:
    """Test whether the data holds more than one population."""
    from cvicube.tools.structure.testing import POPULATION, null_for

    table, name = run.read([labels]), null and null.value
    named = {"algorithm": configured(algorithm, param), "k": k, "statistic": statistic, "alternative": alternative}
    named["labels"] = table.labels[labels] if labels else None
    if null_for(name, **named) == POPULATION:
        run = run.without_workers("only a Monte Carlo test has draws to share")
    run.show(run.call(cvicube.null_test, table, null=name, draws=draws, box=box.value, max_points=max_points, **named))
