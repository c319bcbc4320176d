"""`consensus`: the clusters that resamples of a file agree on."""

from typing import Annotated

import typer

import cvicube
from cvicube.cli.arguments import AlgorithmName, Params, configured, option, values_of_k
from cvicube.cli.tool import Run, tool_command

app = typer.Typer()


@tool_command(app)
def consensus(
    run: Run,
    algorithm: AlgorithmName = None,
    k: Annotated[str | None, option("--k", "-k", metavar="2:8", help="A range of k, a list, or one number.")] = None,
    param: Params = None,
    resamples: Annotated[int, option(help="How many resamples are clustered at each k.")] = 100,
    share: Annotated[float, option(help="The share of the rows in a resample.")] = 0.8,
    feature_share: Annotated[float, option(help="The share of the features in a resample.")] = 1.0,
    references: Annotated[int, option(help="How many single populations judge k. With 0, k is never 1.")] = 20,
    max_points: Annotated[int, option(help="Pairs are counted among at most this many points.")] = 3_000,
) -> None:
    """Find the clusters that resamples agree on, and how many there are."""
    ks, clusterer = None if k is None else values_of_k(k), configured(algorithm, param)
    options = {"resamples": resamples, "share": share, "feature_share": feature_share, "references": references}
    run.show(run.call(cvicube.consensus, run.read(), clusterer, ks, max_points=max_points, **options))
