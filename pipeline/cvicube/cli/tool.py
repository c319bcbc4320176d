"""What the commands for one data set share: their options, the call of the tool, and printing and saving its result."""

import inspect
import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cvicube.cli.arguments import FIGURE_SUFFIXES, PAGE_SUFFIXES, Metric, Overwrite, Plot, Seed, check_output, option
from cvicube.cli.data import Reader, as_flags, reads_table
from cvicube.cli.workers import Jobs, SchedulerFile, Slurm, Workers, optional_client

if TYPE_CHECKING:
    from cvicube.files import Table
    from cvicube.tools.result import Result

Format = StrEnum("Format", ["text", "json", "csv"])


@dataclass
class Run:
    """One run of a command. The fields after the first are the options that `tool_command` adds."""

    reader: Reader
    metric: Metric = "euclidean"
    seed: Seed = 0
    workers: Workers = None
    slurm: Slurm = None
    jobs: Jobs = None
    scheduler_file: SchedulerFile = None
    output: Annotated[Path | None, option("--output", "-o", metavar="OUT.csv", help="Save each row's label.")] = None
    plot: Plot = None
    report: Annotated[Path | None, option(metavar="OUT.html", help="Save the report, as one page.")] = None
    overwrite: Overwrite = False
    format: Annotated[Format, option("--format", "-f", help="JSON holds every value; CSV, the table.")] = Format.text

    def read(self, labels: Iterable[str | None] = (), **options: Any) -> "Table":
        """Read FILE, once it is clear that the results can be saved."""
        check_output(self.output, self.overwrite)
        check_output(self.plot, self.overwrite, suffixes=FIGURE_SUFFIXES)
        check_output(self.report, self.overwrite, suffixes=PAGE_SUFFIXES)
        return self.reader(labels=labels, metric=self.metric.lower(), **options)

    def without_workers(self, reason: str) -> "Run":
        """Return this run, in which no worker is started and no job is submitted."""
        if self.workers or self.slurm or self.scheduler_file:
            typer.echo(f"No workers are used: {reason}.", err=True)
            return replace(self, workers=None, slurm=None, jobs=None, scheduler_file=None)
        return self

    def compute(self, tool: Callable[..., Any], table: "Table", *arguments: Any, **options: Any) -> Any:
        """Return the tool's result, given those of the shared options that it takes."""
        with optional_client(self.workers, self.slurm, self.jobs, self.scheduler_file) as client:
            shared = {"metric": self.metric, "random_state": self.seed, "client": client}
            taken = {name: value for name, value in shared.items() if name in inspect.signature(tool).parameters}
            return tool(table, *arguments, **taken, **options)

    def call(self, tool: Callable[..., Any], table: "Table", *arguments: Any, **options: Any) -> Any:
        """Return a `Result` whose steps begin with the file that was read."""
        result = self.compute(tool, table, *arguments, **options)
        result.request.steps[:0] = table.notes[:1]
        return result

    def show(self, result: "Result", frame: Any = None) -> None:
        """Print the result and save what was asked for. `frame` takes the place of the result's own labels."""
        from cvicube.files import csv_text, write_csv

        if self.format == Format.csv:
            typer.echo(csv_text(next(iter(result.tables().values())), index=True), nl=False)
            typer.echo(as_flags("\n".join([result.verdict, *result.notes])), err=True)
        else:
            typer.echo(json.dumps(result.to_dict(), indent=2) if self.format == Format.json else as_flags(repr(result)))
        save(self.output, lambda path: write_csv(result.to_frame() if frame is None else frame, path, index=True))
        save(self.plot, lambda path: _draw(result, path))
        save(self.report, result.write_report)


def tool_command(app: typer.Typer, omit: Collection[str] = ()) -> Callable[[Callable[..., None]], Any]:
    """Make a command of a function of a `Run` and its own options. It gains FILE and the options that are shared."""
    reader, *shared = (one for one in inspect.signature(Run).parameters.values() if one.name not in omit)

    def register(command: Callable[..., None]) -> Any:
        @wraps(command)
        def start(reader: Reader, **given: Any) -> None:
            command(Run(reader, **{one.name: given.pop(one.name) for one in shared}), **given)

        _, *own = inspect.signature(command).parameters.values()
        parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (reader, *own, *shared)]
        start.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return app.command(rich_help_panel="Your own data")(reads_table(start))

    return register


def save(path: Path | None, write: Callable[[Path], object]) -> None:
    if path:
        write(path)
        typer.echo(f"Wrote {path}", err=True)


def _draw(result: "Result", path: Path) -> None:
    import matplotlib

    from cvicube.report import style

    matplotlib.use("agg")  # a result draws through pyplot, which would look for a display
    style.save(result.plot(), path)
