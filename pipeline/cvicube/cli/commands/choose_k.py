"""`choose-k`: how many clusters the data in a file has."""

from typing import Annotated, Any

import typer

import cvicube
from cvicube.cli.arguments import (
    AlgorithmName,
    Box,
    BoxOption,
    Indices,
    Params,
    configured,
    names_in,
    option,
    values_of_k,
)
from cvicube.cli.tool import Run, tool_command

app = typer.Typer()


@tool_command(app)
def choose_k(
    run: Run,
    algorithm: AlgorithmName = None,
    k: Annotated[
        str | None,
        option("--k", "-k", metavar="RANGE", help="Such as `2:8`, `2,4,8`, or `15` for 1:15. By default 1:10."),
    ] = None,
    param: Params = None,
    sweep: Annotated[
        str | None, option(metavar="NAME=LOW:HIGH:STEP", help="For an algorithm that takes no k, such as dbscan.")
    ] = None,
    indices: Indices = None,
    headline: Annotated[str | None, option(metavar="NAME", help="The index that decides. By default gap_flat.")] = None,
    starts: Annotated[int | None, option(help="Keep the tightest of this many runs at each k.")] = None,
    references: Annotated[int, option(help="How many uniform data sets the gap draws.")] = 50,
    box: BoxOption = Box.features,
    max_points: Annotated[int, option(help="The gap and other slow indices sample this many points.")] = 2_000,
    labels_at: Annotated[int | None, option(metavar="K", help="Save the labels at this k, not the headline's.")] = None,
) -> None:
    """Choose the number of clusters, which may be one."""
    ks, clusterer = values_of_k(k or "1:10"), configured(algorithm, param)
    if labels_at is not None and run.output is None:
        raise ValueError("--labels-at needs --output, the file to save them in")
    if sweep or (clusterer and not clusterer.takes_k):
        if any(given is not None for given in (k, indices, headline, starts, labels_at)):
            raise ValueError("--k, --indices, --headline, --starts and --labels-at need an algorithm that takes k")
        values = _sweep(sweep) if sweep else None
        return run.show(run.call(cvicube.stable_range, run.read(), clusterer or "morphology", values))
    options = {"headline": headline, "starts": starts, "references": references, "max_points": max_points}
    arguments = run.read(), clusterer, ks[0] if len(ks) == 1 else ks
    choice = run.call(cvicube.choose_k, *arguments, indices=names_in(indices), box=box.value, **options)
    run.show(choice, None if labels_at is None else choice.to_frame(labels_at))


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
