"""Options that several commands take, checked before any slow work starts."""

import re
import tomllib
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")
PAGE_SUFFIXES = (".html", ".htm")
Box = StrEnum("Box", ["features", "principal"])


def option(*names: str, help: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, case_sensitive=False, **settings)


AlgorithmName = Annotated[
    str | None,
    option("--algorithm", "-a", metavar="NAME", help="By default kmeans, or average if the metric is not Euclidean."),
]
Algorithms = Annotated[
    list[str] | None,
    option("--algorithm", "-a", metavar="NAME", help="A candidate: a name or `file.py:name`. Repeatable."),
]
Indices = Annotated[str | None, option(metavar="A,B", help="Names, or `file.py:name`, in place of the usual indices.")]
Params = Annotated[
    list[str] | None, option("--param", metavar="NAME=VALUE", help="A parameter of the algorithm. Repeat for more.")
]
Metric = Annotated[str, option(help="A SciPy metric, `spearman`, `gower` for a mixed table, or `precomputed`.")]
BoxOption = Annotated[Box, option(help="Whether the uniform box follows the features or the principal axes.")]
Seed = Annotated[int, option(help="The same seed gives the same result, whatever the workers.")]
Plot = Annotated[Path | None, option(metavar="FILE", help="Save the figure as PNG, PDF or SVG.")]
NoiseLabel = Annotated[str, option(metavar="LABEL", help="The label that marks noise.")]
Overwrite = Annotated[bool, option("--overwrite", help="Replace output files that exist.")]
ValuesOfK = Annotated[str, option("--k", "-k", metavar="2:16", help="A range of k, a list, or one number.")]


def check_output(path: Path | None, overwrite: bool = False, suffixes: Sequence[str] = ()) -> None:
    """Refuse before the work what could not be saved after it. No output replaces a file without --overwrite."""
    if path is None:
        return
    if suffixes and path.suffix.lower() not in suffixes:
        raise ValueError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not overwrite:
        raise ValueError(f"{path} already exists; choose another name, or give --overwrite")


def values_of_k(text: str) -> range | list[int]:
    if ends := re.fullmatch(r"\s*(\d+)\s*(?::|-|\.\.)\s*(\d+)\s*", text):
        return range(int(ends[1]), int(ends[2]) + 1)
    if not re.fullmatch(r"\s*\d+\s*(,\s*\d+\s*)*", text):
        raise ValueError(f"--k {text}: give a range such as 2:16, a list such as 2,3,5, or one number")
    return [int(number) for number in text.split(",")]


def names_in(text: str | None) -> list[str] | None:
    """Split at the commas that are outside brackets, as the one in `hi[eu,co]` is not."""
    names = re.findall(r"(?:\[[^]]*]|\([^)]*\)|[^,])+", text or "")
    return None if text is None else [name.strip() for name in names if name.strip()]


def label_of(text: str) -> int | str:
    return int(text) if text.removeprefix("-").isdecimal() else text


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
    return name, value_of(value)


def value_of(text: str) -> Any:
    """Return a number or a truth value as such, and anything else as text."""
    try:
        return tomllib.loads(f"value = {re.sub(r'^[.]', '0.', text.lower())}")["value"]
    except tomllib.TOMLDecodeError:
        return text
