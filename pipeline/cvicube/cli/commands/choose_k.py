"""`choose-k`: how many clusters the data in a file has."""

from typing import Annotated, Any

import typer

import cvicube
from cvicube.cli.arguments import Box, BoxOption, Indices, Params, configured, names_in, option, value_of, values_of_k
from cvicube.cli.tool import Run, tool_command

app = typer.Typer()


@tool_command(app)
def choose_k(
    run: Run,
    algorithm: Annotated[
        str | None, option("--algorithm", "-a", metavar="NAME", help="By default many are tried, as in `advise`.")
    ] = None,
    k: Annotated[
        str | None,
        option("--k", "-k", metavar="RANGE", help="Such as `2:8`, `2,4,8`, or `15` for 1:15."),
    ] = None,
    param: Params = None,
    sweep: Annotated[
        str | None,
        option(metavar="NAME=LOW:HIGH:STEP", help="Sweep another parameter than k. Or list values: NAME=A,B,C."),
    ] = None,
    indices: Indices = None,
    headline: Annotated[
        str | None, option(metavar="NAME", help="The index that decides. With --algorithm, gap_flat by default.")
    ] = None,
    starts: Annotated[int | None, option(help="Keep the tightest of this many runs at each k.")] = None,
    references: Annotated[int, option(help="How many uniform data sets the gap draws.")] = 50,
    box: BoxOption = Box.features,
    max_points: Annotated[int | None, option(help="The gap and other slow indices sample this many points.")] = None,
    labels_at: Annotated[str | None, option(metavar="K", help="Save the labels at this k, or swept value.")] = None,
) -> None:
    """Choose the number of clusters, which may be one, or a resolution."""
    ks, clusterer = None if k is None else values_of_k(k), configured(algorithm, param)
    if labels_at is not None and run.output is None:
        raise ValueError("--labels-at needs --output, the file to save them in")
    options: dict[str, Any] = {"indices": names_in(indices), "headline": headline}
    options |= {} if max_points is None else {"max_points": max_points}
    if sweep or (clusterer and not clusterer.takes_k):
        if starts is not None or (ks and not (clusterer and clusterer.takes_k and len(ks) == 1)):
            raise ValueError("--k and --starts need an algorithm that takes k; beside --sweep, --k is one number")
        clusterer = cvicube.algorithm(clusterer or "morphology", k=ks[0] if ks else None)
        values = _sweep(sweep) if sweep else None
        result = run.call(cvicube.stable_range, run.read(), clusterer, values, **options)
    else:
        options |= {"starts": starts, "references": references, "box": box.value}
        result = run.call(cvicube.choose_k, run.read(), clusterer, ks[0] if ks and len(ks) == 1 else ks, **options)
    run.show(result, None if labels_at is None else result.to_frame(value_of(labels_at)))


def _sweep(text: str) -> dict[str, list[Any]]:
    from decimal import Decimal  # so that steps of 0.1 land on the upper end

    name, _, span = text.partition("=")
    if "," in span:
        return {name.strip(): [value_of(value.strip()) for value in span.split(",")]}
    try:
        low, high, step = map(Decimal, span.split(":"))
        count = int((high - low) / step) + 1
    except (ValueError, ArithmeticError):
        raise ValueError(f"--sweep {text}: write NAME=LOW:HIGH:STEP, such as eps=0.1:2:0.05, or NAME=A,B,C") from None
    if not 2 <= count <= 10_000:
        raise ValueError(f"--sweep {text}: a sweep takes from 2 to 10,000 values, not {max(count, 0):,}")
    kind = float if low % 1 or step % 1 else int
    return {name.strip(): [kind(low + i * step) for i in range(count)]}
