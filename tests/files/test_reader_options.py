import subprocess
import sys

import typer
from typer.testing import CliRunner

from cvicube.cli.data import Reader, reads_table

app = typer.Typer()


@app.command()
@reads_table
def show(read: Reader, labels: str | None = None) -> None:
    """Print the points."""
    table = read(labels=[labels])
    print(table.data.to_numpy().tolist(), [series.tolist() for series in table.labels.values()])


def test_options_reach_the_reader_and_notes_reach_stderr(tmp_path):
    (tmp_path / "data.csv").write_text("x,y,z,[b]\n0,5,1,u\n1,NA,1,u\n3,6,1,v\n")
    options = ["--labels", "[b]", "--ignore", "z", "--missing", "drop-rows", "--log2", "--top-variable", "1"]
    result = CliRunner().invoke(app, [str(tmp_path / "data.csv"), *options])
    assert result.stdout == "[[0.0], [2.0]] [['u', 'v']]\n"
    assert "2 rows and 1 feature (x)" in result.stderr


def test_only_what_is_needed_is_imported(tmp_path):
    (tmp_path / "data.csv").write_text("x,y\n1,2\n3,5\n")
    script = """
import sys, cvicube.cli.data
assert "numpy" not in sys.modules
cvicube.read_table("data.csv")
assert not {"scipy", "sklearn", "numba", "openpyxl", "anndata"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
