"""Options that several commands take, checked before any slow work starts."""

import re
import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

Box = StrEnum("Box", ["features", "principal"])
Format = StrEnum("Format", ["text", "json"])


def option(*names: str, help: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, case_sensitive=False, **settings)


AlgorithmName = Annotated[
    str | None,
    option("--algorithm", "-a", metavar="NAME", help="By default kmeans, or average if the metric is not Euclidean."),
]
Params = Annotated[
    list[str] | None, option("--param", metavar="NAME=VALUE", help="A parameter of the algorithm. Repeat for more.")
]
Metric = Annotated[str, option(help="A SciPy metric, or `precomputed` if FILE holds distances.")]
BoxOption = Annotated[Box, option(help="Whether the uniform box follows the features or the principal axes.")]
Seed = Annotated[int, option(help="The same seed gives the same result, whatever the workers.")]
Plot = Annotated[Path | None, option(metavar="FILE", help="Save the figure as PNG, PDF or SVG.")]
FormatOption = Annotated[Format, option("--format", "-f", help="JSON holds every value.")]
ValuesOfK = Annotated[str, option("--k", "-k", metavar="2:16", help="A range of k, a list, or one number.")]


def must_be_new(path: Path) -> None:
    if path.exists():
        raise ValueError(f"{path} already exists; choose another name")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")


def values_of_k(text: str) -> range | list[int]:
    if ends := re.fullmatch(r"\s*(\d+)\s*(?::|-|\.\.)\s*(\d+)\s*", text):
        return range(int(ends[1]), int(ends[2]) + 1)
    if not re.fullmatch(r"\s*\d+\s*(,\s*\d+\s*)*", text):
        raise ValueError(f"--k {text}: give a range such as 2:16, a list such as 2,3,5, or one number")
    return [int(number) for number in text.split(",")]


def names_in(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def configured(name: str | None, params: list[str] | None) -> Any:
    """Return the algorithm of --algorithm and --param, or None for the tool's default."""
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


def check_plot(plot: Path | None) -> None:
    """Refuse before the work what could not be saved after it."""
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"--plot {plot}: the name must end in .png, .pdf or .svg")
    if plot and not plot.parent.is_dir():
        raise ValueError(f"cannot write {plot}: there is no folder {plot.parent}")
