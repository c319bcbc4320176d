"""`diagnose`: which of the clusters in a file are real."""

from contextlib import suppress
from typing import Annotated

import typer

import cvicube
from cvicube.cli.arguments import NoiseLabel, Params, configured, label_of, option
from cvicube.cli.tool import Run, tool_command

app = typer.Typer()
_WHERE = "COLUMN_OR_FILE"


@tool_command(app)
def diagnose(
    run: Run,
    labels: Annotated[str, option(metavar=_WHERE, help="The clustering.")],
    algorithm: Annotated[
        str | None,
        option("--algorithm", "-a", metavar="NAME", help="What made the labels. By default, the closest built-in one."),
    ] = None,
    param: Params = None,
    covariates: Annotated[
        list[str] | None,
        option("--covariate", metavar=_WHERE, help="What the clusters should not follow, as the batch. Repeatable."),
    ] = None,
    resamples: Annotated[int, option(help="How many bootstrap samples give the stability. 0 leaves it out.")] = 100,
    noise_label: NoiseLabel = "-1",
    max_points: Annotated[int, option(help="Clusters are compared and resampled on about this many points.")] = 5_000,
) -> None:
    """Say which clusters hold, which to merge or split, and what marks each."""
    clusterer, names = configured(algorithm, param), list(dict.fromkeys(covariates or ()))
    marker = label_of(noise_label)
    options = {"covariates": names, "resamples": resamples, "noise_label": marker, "max_points": max_points}
    table, genes = run.read([labels], covariates=names), None
    if table.is_embedding:  # whose axes mark nothing
        with suppress(ValueError):
            genes = run.reader(use="X", columns=None, ignore=None)
    elif run.reader.options["pca"] and run.metric.lower() != "gower":  # markers must be numbers
        genes = run.read([labels], covariates=names, pca=None)
    run.show(run.call(cvicube.diagnose, table, labels, clusterer, markers=genes, **options))
