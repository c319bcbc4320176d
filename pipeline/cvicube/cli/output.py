"""Printing and saving a tool's result."""

import json
from pathlib import Path
from typing import Any

import typer


def show(result: Any, format: str, plot: Path | None = None) -> None:
    typer.echo(json.dumps(result.to_dict(), indent=2) if format == "json" else repr(result))
    if plot:
        import matplotlib

        matplotlib.use("agg")
        from cvicube.report.style import save

        save(result.plot(), plot)
        typer.echo(f"Wrote {plot}", err=True)


def save_table(table: Any, path: Path) -> None:
    from cvicube.files import write_csv

    write_csv(table, path, index=True)
    typer.echo(f"Wrote {path}", err=True)
