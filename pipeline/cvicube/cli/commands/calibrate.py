"""`calibrate`: which index to trust on the data in a file."""

from typing import Annotated

import typer

import cvicube
from cvicube.cli.arguments import Algorithms, Indices, ValuesOfK, names_in, option, values_of_k
from cvicube.cli.tool import Run, tool_command

app = typer.Typer()


@tool_command(app)
def calibrate(
    run: Run,
    k: ValuesOfK = "2:16",
    algorithm: Algorithms = None,
    indices: Indices = None,
    realizations: Annotated[int, option(help="Draws from each model. More make the intervals narrower.")] = 10,
    draw_size: Annotated[int, option(help="The most points in a draw.")] = 300,
) -> None:
    """Rank the validity indices on simulations of your data, and estimate each algorithm's error."""
    ks, options = values_of_k(k), {"algorithms": algorithm or None, "indices": names_in(indices)}
    run.show(run.call(cvicube.calibrate, run.read(), ks, realizations=realizations, draw_size=draw_size, **options))
