"""Files that put genes, or any other rows, in functional classes."""

from pathlib import Path

import pandas as pd

from cvicube.files import cells
from cvicube.files.cells import MISSING, TRUTH_VALUES
from cvicube.files.formats import EXCEL
from cvicube.files.formats.opening import opened, suffix_of, through_library
from cvicube.files.layout import SPACES, declared_separator, split
from cvicube.files.lines import Lines

Pairs = list[tuple[str, str]]

_FLAGS = TRUTH_VALUES | dict.fromkeys(["1", "1.0", "t", "yes"], 1.0) | dict.fromkeys(["0", "0.0", "f", "no", ""], 0.0)
_MISSING = MISSING | {"None"}
_HEADINGS = {"category", "class", "gene", "id", "name", "pathway", "set", "symbol", "term"}


def read_annotation(path: Path, encoding: str | None = None) -> list[list[str]]:
    """Return the rows of a text file, a GMT file or an Excel sheet. They need not be equally long."""
    path, suffix = path.expanduser(), suffix_of(path)
    with opened(path) as file, through_library(path):
        if suffix in EXCEL:
            return pd.read_excel(file, header=None, dtype=str, na_filter=False).to_numpy().tolist()
        lines = Lines.decoded(str(path), file.read(), encoding)
    lines, separator = declared_separator(lines.where(~lines.start_with("# ")))
    marks = [mark for mark in "\t,;" if any(mark in line for line in lines)]
    separator = separator or max(marks, key=lambda mark: all(mark in line for line in lines[:5]), default=SPACES)
    rows = [split(line, separator) for line in lines]
    return [row[:1] + row[2:] for row in rows] if suffix == ".gmt" else rows  # GMT's second cell is a description


def pairs_in(rows: list[list[str]]) -> tuple[Pairs, int]:
    """Pair each row's first cell with its others, or in a table of true and false with the names of its true columns.

    Also return how many of the first pairs come from a line that may be a header.
    """
    rows = [[cells.name(cell).strip('"') for cell in row] for row in rows if any(map(str.strip, row))]
    if not rows:
        raise ValueError("the annotation is empty")
    top, *body = rows
    if body and len(body[0]) > 2 and all(cell.lower() in _FLAGS for row in body for cell in row[1:]):
        names = top[1 - len(body[0]) :]  # R writes no name for the ids
        ticked = [
            (row[0], name) for row in body for name, cell in zip(names, row[1:], strict=False) if _FLAGS[cell.lower()]
        ]
        return ticked + [("", name) for name in names], 0
    pairs = [[(row[0], cell) for cell in row[1:] if cell not in _MISSING] for row in rows]
    may_be_header = top[0].lower() in _HEADINGS or all(len(row) <= 2 for row in rows)
    return [pair for row in pairs for pair in row], len(pairs[0]) * may_be_header
