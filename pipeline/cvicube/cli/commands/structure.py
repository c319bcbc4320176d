"""Questions to ask before any clustering is trusted: `test` and `choose-k`."""

import json
import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from cvicube.cli.arguments import must_be_new, values_of_k
from cvicube.cli.data import Reader, reads_table
from cvicube.cli.workers import Workers, optional_client

app = typer.Typer()
Null = StrEnum("Null", ["gaussian", "position", "graph", "label"])
Box = StrEnum("Box", ["features", "principal"])
Format = StrEnum("Format", ["text", "json"])


def _option(*names: str, help: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, case_sensitive=False, **settings)


AlgorithmName = Annotated[
    str | None,
    _option("--algorithm", "-a", metavar="NAME", help="By default kmeans, or average if the metric is not Euclidean."),
]
Params = Annotated[
    list[str] | None, _option("--param", metavar="NAME=VALUE", help="A parameter of the algorithm. Repeat for more.")
]
Metric = Annotated[str, _option(help="A SciPy metric, or `precomputed` if FILE holds distances.")]
BoxOption = Annotated[Box, _option(help="Whether the uniform box follows the features or the principal axes.")]
Seed = Annotated[int, _option(help="The same seed gives the same result, whatever the workers.")]
Plot = Annotated[Path | None, _option(metavar="FILE", help="Save the figure as PNG, PDF or SVG.")]
FormatOption = Annotated[Format, _option("--format", "-f", help="JSON holds every value.")]


@app.command("test", rich_help_panel="Your own data")
@reads_table
def test(
    read: Reader,
    null: Annotated[Null, _option(help="The hypothesis of randomness.")] = Null.gaussian,
    algorithm: AlgorithmName = None,
    k: Annotated[int | None, _option("--k", "-k", help="The number of clusters. By default 2.")] = None,
    param: Params = None,
    labels: Annotated[
        str | None, _option(metavar="COLUMN_OR_FILE", help="Classes that were known beforehand, not fitted to FILE.")
    ] = None,
    statistic: Annotated[str | None, _option(metavar="NAME", help="Any index, or `hopkins`.")] = None,
    alternative: Annotated[
        str | None, _option(metavar="SIDE", help="`less`, `greater` or `two-sided`. By default, the better side.")
    ] = None,
    draws: Annotated[int, _option(help="How many data sets to draw from the null.")] = 199,
    box: BoxOption = Box.features,
    metric: Metric = "euclidean",
    max_points: Annotated[int | None, _option(help="Sample this many points. By default 5,000; graph, 1,000.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    plot: Plot = None,
    format: FormatOption = Format.text,
) -> None:
    """Test whether the data has more structure than chance gives."""
    from cvicube.tools.structure import null_test

    _check_plot(plot)
    table = read(labels=[labels], distances=metric.lower() == "precomputed")
    with optional_client(workers) as client:
        result = null_test(
            *(table.data, _algorithm(algorithm, param), k, null.value, draws, seed),
            labels=table.labels[labels] if labels else None,
            statistic=statistic,
            alternative=alternative,
            box=box.value,
            metric=metric,
            max_points=max_points,
            client=client,
        )
    _report(result, format, plot)


@app.command("choose-k", rich_help_panel="Your own data")
@reads_table
def choose_k(
    read: Reader,
    algorithm: AlgorithmName = None,
    k: Annotated[
        str | None,
        _option("--k", "-k", metavar="RANGE", help="Such as `2:8`, `2,4,8`, or `15` for 1:15. By default 1:10."),
    ] = None,
    param: Params = None,
    sweep: Annotated[
        str | None, _option(metavar="NAME=LOW:HIGH:STEP", help="For an algorithm that takes no k, such as dbscan.")
    ] = None,
    indices: Annotated[str | None, _option(metavar="A,B", help="Only these indices, beside the headline.")] = None,
    headline: Annotated[
        str | None, _option(metavar="NAME", help="The index that decides. By default gap_flat.")
    ] = None,
    starts: Annotated[int | None, _option(help="Keep the tightest of this many runs at each k.")] = None,
    references: Annotated[int, _option(help="How many uniform data sets the gap draws.")] = 50,
    box: BoxOption = Box.features,
    metric: Metric = "euclidean",
    max_points: Annotated[int, _option(help="The gap and other slow indices sample this many points.")] = 2_000,
    seed: Seed = 0,
    workers: Workers = None,
    output: Annotated[Path | None, _option("--output", "-o", metavar="FILE", help="A new CSV for the labels.")] = None,
    labels_at: Annotated[
        int | None, _option(metavar="K", help="Save the labels at this k, not the headline's.")
    ] = None,
    plot: Plot = None,
    format: FormatOption = Format.text,
) -> None:
    """Choose the number of clusters, which may be one."""
    import pandas as pd

    from cvicube import algorithms
    from cvicube.files import write_csv
    from cvicube.tools import choosing

    _check_plot(plot)
    if output:
        must_be_new(output)
    ks = values_of_k(k or "1:10")
    if labels_at is not None and output is None:
        raise ValueError("--labels-at needs --output, the file to save them in")
    clusterer = _algorithm(algorithm, param)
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
                indices=[name.strip() for name in indices.split(",") if name.strip()] if indices else None,
                headline=headline,
                starts=starts,
                references=references,
                box=box.value,
                metric=metric,
                max_points=max_points,
                client=client,
            )
    _report(result, format, plot)
    if output:
        labels = result.labels if labels_at is None else result.labels_at(labels_at)
        write_csv(pd.Series(labels, data.index, name="cluster"), output)
        typer.echo(f"Wrote {output}", err=True)


def _algorithm(name: str | None, params: list[str] | None) -> Any:
    from cvicube.algorithms import algorithm

    if params and not name:
        raise ValueError("--param needs --algorithm, whose parameter it is")
    return name and algorithm(name, **dict(map(_setting, params or ())))


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ValueError(f"--param {text}: write NAME=VALUE, such as covariance=full")
    try:
        return name, tomllib.loads(f"value = {value.lower()}")["value"]
    except tomllib.TOMLDecodeError:
        return name, value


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


def _check_plot(plot: Path | None) -> None:
    """Refuse before the work what could not be saved after it."""
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"--plot {plot}: the name must end in .png, .pdf or .svg")
    if plot and not plot.parent.is_dir():
        raise ValueError(f"cannot write {plot}: there is no folder {plot.parent}")


def _report(result: Any, format: Format, plot: Path | None) -> None:
    typer.echo(json.dumps(result.to_dict(), indent=2) if format == Format.json else repr(result))
    if plot:
        import matplotlib

        matplotlib.use("agg")
        from cvicube.report.style import save

        save(result.plot(), plot)
        typer.echo(f"Wrote {plot}", err=True)
