import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from cvicube.analysis import mean_ranks, post_hoc
from cvicube.report.latex import as_latex, escape
from cvicube.report.rank_tables import pair_table, rank_tables
from cvicube.report.tables import results, tables
from synthetic_cubes import factorial, real_sets, silenced, telling_cube

ODD = ["[a]|b *c* _d_ #1", '<i>"x" ~ région λ² 中', r"50% & $x^2$ \end{table}", "W" * 90]


def test_names_stay_text():
    assert escape(ODD[2]) == r"50\% \& \$x\textasciicircum{}2\$ \textbackslash{}end\{table\}"
    assert escape("é λ 中") == r"\'{e} $\lambda$ (U+4E2D)"


def test_every_kind_of_table_compiles_and_fits_the_page(tmp_path):
    if shutil.which("pdflatex") is None and os.environ.get("CI") != "true":
        pytest.skip("pdflatex is not on PATH")
    odd = telling_cube(10).assign_coords(algorithm=ODD, index=ODD, model=ODD[:2])
    many = silenced(factorial(real_sets(20, 70, 2), overlap=np.linspace(0, 1, 4).repeat(5)), model=0, index=0)
    many = many.assign_coords(model=[f"blobs[k={i},d=8,overlap=0.25,noise=0.1]" for i in range(20)])
    few = many.head(index=12)
    laid_out = [
        *tables(results(odd, "level", by=["model", "algorithm"]), intervals=True),
        *tables(results(odd, "error")),
        *tables(results(many), intervals=True),
        *tables(results(many, by="model")),
        *tables(results(many, by="overlap"), intervals=True),
        *rank_tables(mean_ranks(few), post_hoc(few)),
        *rank_tables(mean_ranks(many, by="overlap")),
        pair_table(post_hoc(few), mean_ranks(few)),
    ]
    latex = as_latex(laid_out)
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{latex}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=100)
    assert log.returncode == 0, log.stdout
    assert re.findall(r"Overfull.*|Float too large.*", log.stdout) == []
    assert latex.count(r"\textbf") == sum(table.best.sum() for table in laid_out if table.best is not None)
