"""Files that put genes, or any other rows, in functional classes."""

import csv
import gzip
import io
from pathlib import Path

import pandas as pd

Pairs = list[tuple[str, str]]

_FLAGS = {"true": True, "1": True, "1.0": True, "t": True, "yes": True}
_FLAGS |= dict.fromkeys(["false", "0", "0.0", "f", "no", ""], False)
_MISSING = {"", "NA", "nan", "None", "<NA>"}
_HEADINGS = {"category", "class", "gene", "id", "name", "pathway", "set", "symbol", "term"}


def read_annotation(path: Path) -> list[list[str]]:
    """Return the rows of a text file, a GMT file or an Excel sheet. They need not be equally long."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if suffix in (".xlsx", ".xls"):
            return pd.read_excel(path, header=None, dtype=str).fillna("").to_numpy().tolist()
        data = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
        text = data.decode("utf-8-sig")
        lines = [line for line in text.splitlines() if line.strip() and not line.startswith("# ")]
        separator = next((mark for mark in "\t,;" if all(mark in line for line in lines[:5])), None)
        separator = separator or next((mark for mark in "\t,;" if mark in text), " ")
        rows = list(csv.reader(io.StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=separator == " "))
    except (OSError, EOFError, UnicodeError, csv.Error) as error:
        raise ValueError(f"cannot read the annotation {path}: {getattr(error, 'strerror', None) or error}") from error
    return [row[:1] + row[2:] for row in rows] if suffix == ".gmt" else rows  # GMT's second cell is a description


def pairs_in(rows: list[list[str]]) -> tuple[Pairs, int]:
    """Pair each row's first cell with its others, or in a table of true and false with the names of its true columns.

    Also return how many of the first pairs come from a line that may be a header.
    """
    rows = [[cell.strip().strip('"') for cell in row] for row in rows if any(map(str.strip, row))]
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
