"""`list`: the models, algorithms, indices and presets."""

import shutil
from enum import StrEnum
from typing import Annotated

import typer

app = typer.Typer()
Section = StrEnum("Section", ["models", "algorithms", "indices", "presets"])
Format = StrEnum("Format", ["text", "markdown"])


@app.command("list", rich_help_panel="Studies")
def list_(
    section: Annotated[Section | None, typer.Argument(case_sensitive=False, help="By default, all four.")] = None,
    format: Annotated[Format, typer.Option("--format", "-f", case_sensitive=False)] = Format.text,
) -> None:
    """Print the models, algorithms, indices and presets, with their parameters."""
    from cvicube.report import listing

    width, parts = min(shutil.get_terminal_size((120, 0)).columns, 120), []
    for name in [section] if section else Section:
        entries = listing.SECTIONS[name]()
        body = listing.as_text(entries, width) if format == Format.text else listing.as_markdown(entries)
        parts.append(body if section else f"## {name.capitalize()}\n\n{body}")
    typer.echo("\n\n".join(parts))
