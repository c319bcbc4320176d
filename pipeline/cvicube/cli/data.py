"""The argument and options that say how to read a data file, declared once for every command."""

import inspect
import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from cvicube.files import Table

_option = partial(typer.Option, rich_help_panel="Reading the file (steps run in this order)", show_default=False)
_form = partial(typer.Option, rich_help_panel="If the file is misread", show_default=False)


@dataclass(frozen=True)
class Reader:
    """A command's FILE, and its options for `read_table`."""

    path: Path
    options: dict[str, Any]

    def __call__(self, labels: Iterable[str | None] = (), **more: Any) -> "Table":
        """Read the file, and tell stderr what was read. None in `labels` is passed over."""
        from cvicube.files import read_table

        ordered = dict(map(_levels, self.options["ordered"] or ()))
        options: dict[str, Any] = {**self.options, "ordered": ordered, **more}
        table = read_table(self.path, labels=[request for request in labels if request is not None], **options)
        typer.echo(as_flags("\n".join(table.notes)), err=True)
        return table


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command FILE and the reader's options, in place of its first parameter, which receives a `Reader`.

    @app.command()
    @reads_table
    def score(read: Reader, labels: str) -> None:
        table = read(labels=[labels])
    """
    file, *options = inspect.signature(_parameters).parameters.values()
    _, *own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (file, *own, *options)]

    @wraps(command)
    def run(**given: Any) -> None:
        path, chosen = given.pop(file.name), {option.name: given.pop(option.name) for option in options}
        command(Reader(path, chosen), **given)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def as_flags(text: str) -> str:
    """Respell the Python keywords in a message, such as `missing="drop-rows"`, as a command's options."""

    def flag(keyword: re.Match[str]) -> str:
        name, value = "id" if keyword[1] == "id_column" else keyword[1].replace("_", "-"), keyword[2].strip('"')
        if value in ("", "True", "False"):
            return f"--{'no-' * (value == 'False')}{name}"
        return f"--{name} {shlex.quote(value)}"

    return re.sub(r"`([a-z][a-z_\d]*)=([^`]*)`", flag, text)


def _levels(text: str) -> tuple[str, list[str]]:
    column, _, levels = text.partition("=")
    if not levels:
        raise ValueError(f"--ordered {text}: write a column and its levels from the lowest, such as stage=I,II,III")
    return column.strip(), levels.split(",")


def _parameters(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A row for each point: CSV, TSV or text (also compressed), Excel, ARFF, NumPy, Parquet, GCT, CDT, "
            "GEO series matrix, h5ad, Matrix Market, or a 10x folder.",
        ),
    ],
    use: Annotated[
        str | None, _option(metavar="NAME", help="An h5ad file's X, raw, layer or embedding. By default X_pca, or X.")
    ] = None,
    columns: Annotated[
        str | None, _option(metavar="A,B,C:F", help="The features. By default, all but text, ids and labels.")
    ] = None,
    ignore: Annotated[str | None, _option(metavar="A,B,C:F", help="Columns to leave out.")] = None,
    categories: Annotated[
        str | None, _option(metavar="A,B", help="With `--metric gower`, columns whose numbers are only codes.")
    ] = None,
    ordered: Annotated[
        list[str] | None, _option(metavar="COLUMN=A,B,C", help="With `--metric gower`, a category's levels in order.")
    ] = None,
    transpose: Annotated[bool, _option("--transpose", help="The file's columns are the points.")] = False,
    missing: Annotated[
        str | None, _option(metavar="HOW", help="`drop-rows` or `drop-columns`. By default a missing value is refused.")
    ] = None,
    normalize: Annotated[bool, _option("--normalize", help="Scale each row to the median library size.")] = False,
    log2: Annotated[bool, _option("--log2", help="Take log2(x + 1).")] = False,
    top_variable: Annotated[int | None, _option(metavar="N", help="Keep the N features of greatest variance.")] = None,
    standardize: Annotated[bool, _option("--standardize", help="Scale features to mean 0 and variance 1.")] = False,
    pca: Annotated[int | None, _option(metavar="N", help="Keep N principal components.")] = None,
    id_column: Annotated[str | None, _form("--id", metavar="COLUMN", help="The column that names the rows.")] = None,
    header: Annotated[bool | None, _form("--header/--no-header", help="Whether the first row holds names.")] = None,
    decimal: Annotated[str | None, _form(metavar="MARK", help="The decimal mark: `.` or `,`.")] = None,
    sheet: Annotated[str | None, _form(metavar="NAME", help="The Excel worksheet to read.")] = None,
    encoding: Annotated[str | None, _form(metavar="NAME", help="Of text that is not UTF-8, such as cp1252.")] = None,
) -> None:
    """Only this signature is used. The options are named as in `read_table`."""
