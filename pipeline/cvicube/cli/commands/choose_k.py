"""`choose-k`: how many clusters the data in a file has."""

from pathlib import Path
from typing import Annotated, Any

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
    must_be_new,
    names_in,
    option,
    values_of_k,
)
from cvicube.cli.data import Reader, reads_table
from cvicube.cli.output import save_table, show
from cvicube.cli.workers import Workers, optional_client

app = typer.Typer()


@app.command("choose-k", rich_help_panel="Your own data")
@reads_table
def choose_k(
    read: Reader,
    algorithm: AlgorithmName = None,
    k: Annotated[
        str | None,
        option("--k", "-k", metavar="RANGE", help="Such as `2:8`, `2,4,8`, or `15` for 1:15. By default 1:10."),
    ] = None,
    param: Params = None,
    sweep: Annotated[
        str | None, option(metavar="NAME=LOW:HIGH:STEP", help="For an algorithm that takes no k, such as dbscan.")
    ] = None,
    indices: Annotated[str | None, option(metavar="A,B", help="Only these indices, beside the headline.")] = None,
    headline: Annotated[str | None, option(metavar="NAME", help="The index that decides. By default gap_flat.")] = None,
    starts: Annotated[int | None, option(help="Keep the tightest of this many runs at each k.")] = None,
    references: Annotated[int, option(help="How many uniform data sets the gap draws.")] = 50,
    box: BoxOption = Box.features,
    metric: Metric = "euclidean",
    max_points: Annotated[int, option(help="The gap and other slow indices sample this many points.")] = 2_000,
    seed: Seed = 0,
    workers: Workers = None,
    output: Annotated[Path | None, option("--output", "-o", metavar="FILE", help="A new CSV for the labels.")] = None,
    labels_at: Annotated[int | None, option(metavar="K", help="Save the labels at this k, not the headline's.")] = None,
    plot: Plot = None,
    format: FormatOption = Format.text,
) -> None:
    """Choose the number of clusters, which may be one."""
    import pandas as pd

    from cvicube import algorithms
    from cvicube.tools import choosing

    check_plot(plot)
    if output:
        must_be_new(output)
    ks = values_of_k(k or "1:10")
    if labels_at is not None and output is None:
        raise ValueError("--labels-at needs --output, the file to save them in")
    clusterer = configured(algorithm, param)
    by_parameter = sweep or (clusterer and not algorithms.algorithm(clusterer).takes_k)
    if by_parameter and any(given is not None for given in (k, indices, headline, starts, labels_at)):
        raise ValueError(
            "--k, --indices, --headline, --starts and --labels-at need an algorithm that takes k, not a sweep"
        )
    data = read(distances=metric.lower() == "precomputed").data
    result: Any
    with optional_client(workers) as client:
        if by_parameter:
            values = _sweep(sweep) if sweep else None
            result = choosing.stable_range(data, clusterer or "morphology", values, seed, metric=metric, client=client)
        else:
            result = choosing.choose_k(
                *(data, clusterer, ks[0] if len(ks) == 1 else ks, seed),
                indices=names_in(indices),
                headline=headline,
                starts=starts,
                references=references,
                box=box.value,
                metric=metric,
                max_points=max_points,
                client=client,
            )
    show(result, format, plot)
    if output:
        labels = result.labels if labels_at is None else result.labels_at(labels_at)
        save_table(pd.Series(labels, data.index, name="cluster"), output)


def _sweep(text: str) -> dict[str, list[Any]]:
    from decimal import Decimal  # so that steps of 0.1 land on the upper end

    name, _, span = text.partition("=")
    try:
        low, high, step = map(Decimal, span.split(":"))
        count = int((high - low) / step) + 1
    except (ValueError, ArithmeticError):
        raise ValueError(f"--sweep {text}: write NAME=LOW:HIGH:STEP, such as eps=0.1:2:0.05") from None
    if not 5 <= count <= 10_000:
        raise ValueError(f"--sweep {text}: a sweep takes from 5 to 10,000 values, not {max(count, 0):,}")
    kind = float if low % 1 or step % 1 else int
    return {name.strip(): [kind(low + i * step) for i in range(count)]}
