"""The command line: arguments and printing, nothing else."""

import atexit
import gc
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from cvicube import __version__
from cvicube.cli import commands
from cvicube.cli.data import as_flags

app = typer.Typer(
    help="Cluster validation: score a clustering, choose k, and learn which validity index to trust.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for module in iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        typer.echo(f"cvicube {__version__}")
        raise typer.Exit


def main() -> None:
    """Run a command. Bad input and failures of the system end in one message, not a traceback."""
    # Searching the libraries' objects for cycles, as they load and again at exit, is a fifth of a short command.
    gc.set_threshold(*gc.get_threshold()[:2], 300)
    atexit.register(gc.freeze)
    try:
        app(prog_name="cvicube")
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {as_flags(str(error))}")
