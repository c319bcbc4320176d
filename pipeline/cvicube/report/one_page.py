"""The report on one data set: one HTML page that needs nothing else."""

import json
import platform
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from cvicube.report import plain, style, web

_SIZE = (9.4, 5.6)
_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "numba": "Numba", "scikit-learn": "scikit-learn"}


def write(
    path: str | Path,
    record: Mapping[str, Any],
    figures: Mapping[str, Callable[[Axes], object]],
    tables: Mapping[str, pd.DataFrame],
    method: str,
    references: list[str],
) -> None:
    """Write the page of a result, given its `to_dict()`. The first figure stands beside the verdict."""
    web.check_page_name(path)
    values = dict(
        record,
        pictures=[_picture(caption, draw) for caption, draw in figures.items()],
        tables=[(title, plain.cells(table), plain.are_numbers(table)) for title, table in tables.items()],
        methods=f"{method} {_software(record)}",
        settings={name: json.dumps(value) for name, value in record["options"].items() if value is not None},
        references=references,
    )
    Path(path).write_text(web.render("one_page.html", **values), encoding="utf-8")


def _picture(caption: str, draw: Callable[[Axes], object]) -> dict[str, str]:
    """Return the figure in each format, as an address that holds it."""
    ax = style.offscreen(_SIZE)
    figure = ax.get_figure(root=True)
    assert figure is not None
    draw(ax)
    return {"caption": caption} | {format: web.embedded(figure, format) for format in ("svg", "pdf")}


def _software(record: Mapping[str, Any]) -> str:
    libraries = plain.in_words(f"{name} {version(package)}" for package, name in _LIBRARIES.items())
    return (
        f"The analysis used {record['tool']} of cvicube {record['version']} with the seed {record['seed']}, under "
        f"Python {platform.python_version()} with {libraries}."
    )
