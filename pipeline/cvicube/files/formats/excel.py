"""Workbooks. People lay out a worksheet as they do a text file, but its cells have types."""

import re
from functools import partial
from typing import IO

import numpy as np
import pandas as pd

from cvicube.core.names import one_of, some
from cvicube.files import cells
from cvicube.files.lines import Lines
from cvicube.files.sheet import Hints, Sheet
from cvicube.files.text import read_rows, read_text

_GLANCE = 200  # rows of each worksheet, to choose among them


def read_excel(source: str, file: IO[bytes], hints: Hints) -> Sheet:
    with pd.ExcelFile(file) as book:
        names = book.sheet_names
        cells_of = partial(book.parse, header=None, dtype=object, na_filter=False)
        if hints.sheet:
            name = one_of("sheet", hints.sheet, names)
        elif len(shown := _visible(book)) == 1:
            name = shown[0]
        else:
            name = _data_sheet(source, {name: cells_of(name, nrows=_GLANCE) for name in shown}, hints)
        grid = cells_of(name)
    source = f"{source}, sheet {name!r}" if len(names) > 1 else source
    text = grid.to_csv(sep="\t", header=False, index=False, lineterminator="\0")
    lines = Lines.of(source, text.replace("\r", " ").replace("\n", " ").replace("\0", "\n").encode())
    has_types = grid.head(_GLANCE).map(_is_number).any(axis=None)
    sheet = read_text(lines, hints, "\t", partial(_typed_rows, grid) if has_types else read_rows)
    if len(names) > 1:
        sheet.notes.insert(0, f"`sheet=` chooses among the worksheets {some(names)}.")
    return sheet


def _visible(book: pd.ExcelFile) -> list[str]:
    if book.engine == "xlrd":
        return [sheet.name for sheet in book.book.sheets() if not sheet.visibility]
    return [sheet.title for sheet in book.book.worksheets if sheet.sheet_state == "visible"]


def _data_sheet(source: str, tops: dict[str, pd.DataFrame], hints: Hints) -> str:
    """Return the first worksheet of data, past covers and codebooks, unless a later one may as well be meant."""
    asked = {name.lower() for name in hints.text if name}
    naming = {
        name: top for name, top in tops.items() if asked & {str(cell).lower() for cell in top.head(20).values.flat}
    }
    rows, numbers, wordy = {}, {}, set()
    for name, top in (naming or tops).items():
        filled = (top != "").to_numpy()
        values = filled if hints.labels_only else top.map(lambda cell: cells.number_like(str(cell))).to_numpy()
        if values.any(axis=1).sum() > 1 and not _is_codebook(name, tops):
            rows[name], numbers[name] = values.any(axis=1).sum(), values.sum()
            wordy |= {name} if 2 * values.sum() < filled.sum() else set()
    if named := [name for name in rows if name.strip().lower() == "data" and not hints.labels_only]:
        return named[0]
    tables = [name for name, n in rows.items() if name not in wordy or 2 * n >= max(rows.values())]
    if tables and any(2 * sizes[tables[0]] <= max(sizes.values()) for sizes in (rows, numbers)):
        fix = "name the labels' column, as FILE:COLUMN" if hints.labels_only else "choose one with `sheet=`"
        raise ValueError(f"{source} has several worksheets that could hold the data ({some(rows)}); {fix}")
    return next(iter(tables or naming or tops))


def _is_codebook(name: str, tops: dict[str, pd.DataFrame]) -> bool:
    """Whether its name says so, or one of its columns lists the header of another sheet."""
    headers = (set(top.iloc[0]) - {""} for other, top in tops.items() if other != name and len(top))
    listed = [set(column) for _, column in tops[name].iloc[1:, :3].items()]
    is_list = any(len(header) > 1 and header <= column for header in headers for column in listed)
    return is_list or bool(re.search(r"(?i)code ?book|dictionary|read ?me|legend|variables", name))


def _typed_rows(grid: pd.DataFrame, rows: Lines, names: list[str], separator: str, hints: Hints, least: int) -> Sheet:
    """Take the cells of these rows from the worksheet itself."""
    if not rows:
        raise ValueError(f"{rows.source} has a header but no rows of data")
    frame = grid.iloc[rows.numbers - 1, : len(names)].set_axis(rows.numbers)
    frame = frame.reindex(columns=range(len(names))).set_axis(names, axis=1)
    columns, spelt = {}, []
    for name, column in frame.items():
        columns[name] = column.where(column != "", np.nan).infer_objects()
        if columns[name].dtype == object and column.map(_is_number).any():
            columns[name] = column.mask(column.isin(cells.MISSING)).infer_objects()
        if columns[name].dtype.kind == "O":
            spelt += [cell.strip() for cell in column.head(_GLANCE) if isinstance(cell, str)]
    return Sheet(rows.source, pd.DataFrame(columns), typed=True, decimal=hints.decimal or cells.decimal_mark(spelt))


def _is_number(cell: object) -> bool:
    return isinstance(cell, int | float) and cell == cell
