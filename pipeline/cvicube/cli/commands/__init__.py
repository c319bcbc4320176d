"""Each module holds a Typer `app`, and imports libraries inside its commands to keep `--help` quick."""
