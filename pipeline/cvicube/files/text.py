"""Tables in plain text."""

import csv
import re
import warnings
from collections.abc import Callable
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cvicube.core.names import some
from cvicube.files import cells
from cvicube.files.layout import SPACES, RowPattern, declared_separator, find_separator, is_word, split, spread
from cvicube.files.lines import Lines
from cvicube.files.names import names_ids_or_labels
from cvicube.files.sheet import Hints, Sheet, column_names, count

_TEXT = pd.ArrowDtype(pa.large_string())  # pandas reads it without making a Python string of each cell


def read_text(
    lines: Lines, hints: Hints, separator: str | None = None, read: Callable[..., Sheet] | None = None
) -> Sheet:
    """Read a table that may have a title above it, totals below it, and any common separator and decimal mark."""
    lines, declared = declared_separator(lines)
    separator = declared or separator or find_separator(lines, hints)
    layout = RowPattern.of(lines.where(~lines.start_with("# ")) or lines, separator)
    header, start = layout.top(lines, hints.header)
    end = max(start, layout.end(lines))
    names = [str(j + 1) for j in range(layout.width)]
    if header is not None:
        names = layout.cells(lines[header].removeprefix("# "))
        names = [""] * layout.lacks_corner(names) + names
        if len(names) < layout.filled:
            cause = f"the header has {count(len(names), 'name')}, but the rows below have {layout.filled} cells"
            raise lines.error(header, f"{cause}; if this line is a title, give `header=False`")
        names += [""] * (layout.width - len(names))

    body = lines[start:end]
    comments = body.start_with("#")
    comments[comments] = [len(split(line, separator)) != layout.width for line in body.where(comments)]
    body = body.where(~comments)
    sheet = (read or read_rows)(body, column_names(names), separator, hints, min(layout.width, layout.filled))
    sheet.has_header = header is not None
    spare = [
        name for name, given in zip(sheet.frame.columns.tolist(), names, strict=True) if not given or header is None
    ]
    spare = [name for name in spare[:50] + spare[50:][-50:] if _is_empty(sheet.frame[name])]
    if spare and len(spare) < len(names):
        sheet.frame = sheet.frame.drop(columns=spare)

    if skipped := [lines.numbers[i] for i in [*range(start), *range(end, len(lines))] if i != header]:
        sheet.notes.append(f"Skipped as titles, units, totals or remarks: line {some(skipped)}.")
    if header is None:
        sheet.notes.append("There is no header, so the columns are numbered from 1.")
    elif cells.mostly_numbers(names[:50]):
        sheet.notes.append(f"Line {lines.numbers[header]} is the header (if it is data, give `header=False`).")
    return sheet


def read_rows(
    rows: Lines, names: list[str], separator: str, hints: Hints, least: int = 0, quoted: bool = True
) -> Sheet:
    """Read rows of data under known names. A row must have from `least` cells to one for each name."""
    if not rows:
        raise ValueError(f"{rows.source} has a header but no rows of data")
    asked = {name.strip().lower() for name in hints.text}
    spelt = [
        j for j, name in enumerate(names) if hints.labels_only or name.lower() in asked or names_ids_or_labels(name)
    ]
    decimal = hints.decimal or ("." if hints.labels_only else _decimal_mark(rows, separator, spelt))
    try:
        frame = _parsed(rows, len(names), spelt, separator, decimal, quoted)
    except pd.errors.ParserError as error:
        raise _malformed(rows, len(names), separator, error) from None
    frame.columns = names
    if len(frame) == len(rows):
        frame.index = rows.numbers
        for row in np.flatnonzero(_blank(frame.iloc[:, least - 1])).tolist() if least else ():
            if (found := len(split(rows[row], separator))) < least:
                raise rows.error(row, f"{count(found, 'cell')} where other rows have {least}")
    else:  # some quoted cell runs over several lines
        inside = np.cumsum([0] + [line.count('"') for line in rows[:-1]]) % 2 == 1
        if len(frame) != (~inside).sum():
            raise rows.error(int(inside.argmax()) - 1, "a quotation mark is not closed")
        frame.index = rows.numbers[~inside]
    notes = ["Commas are decimal marks."] * (decimal == ",")
    return Sheet(rows.source, frame, decimal=decimal, notes=notes)


def _parsed(rows: Lines, width: int, spelt: list[int], separator: str, decimal: str, quoted: bool) -> pd.DataFrame:
    """Return the cells, with the columns `spelt` as text."""
    # This row goes first, so that pandas neither cuts a long row to fit nor makes an index of it. Its words keep their
    # columns as text at less cost than `dtype`. Its spare cell shows a long row at the start of one of pandas' pieces.
    model = np.where(np.isin(np.arange(width + 1), spelt), "text", "0").tolist()

    def parse(**options: Any) -> pd.DataFrame:
        return pd.read_csv(
            rows.stream(separator.join(model), padding=separator + " \t"),
            sep=r"\s+" if separator == SPACES else separator,
            header=None,
            decimal=decimal,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=rows.utf8.find(b" ", rows.starts[0]) >= 0,  # pandas is quicker without it
            na_values=cells.MISSING,
            keep_default_na=False,
            **options,
        )

    is_tall = len(rows) > width  # then pieces are quicker, but the words of the first row reach only the first piece
    first = dict(enumerate(split(rows[0], separator))) if is_tall else {}
    numbered = [j for j in spelt if is_tall and not is_word(first.get(j, "").strip())]
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning):
            frame = parse(low_memory=is_tall, dtype=dict.fromkeys(numbered, _TEXT) or None)
    except pd.errors.DtypeWarning:  # only the whole column can settle its type
        frame = parse(low_memory=False)
    if len(rows) < 5_000:  # a copy joins the columns of one type, which spares later steps a loop over them
        frame = frame.copy()
    frame = frame.iloc[1:]
    if frame[width].notna().any():
        raise pd.errors.ParserError("a row is too long")
    if lacking := [j for j in spelt if frame[j].hasnans]:  # NA may be a name, such as Namibia's
        frame[lacking] = parse(usecols=lacking, na_filter=False, low_memory=False).iloc[1:].fillna("")
    for j in numbered:
        frame[j] = frame[j].astype(str)
    return frame.iloc[:, :width]


def _blank(column: pd.Series) -> pd.Series:
    return column.isna() if column.dtype.kind in "iuf" else column.isin(["", np.nan])


def _is_empty(column: pd.Series) -> bool:
    return _blank(column.head()).all() and _blank(column).all()  # the top settles most


def _decimal_mark(rows: Lines, separator: str, spelt: list[int]) -> str:
    """Return the mark that the numbers show or, if they leave it open, the usual one for this separator."""
    lines = spread(rows, 100)
    if separator == "," and not any('"' in line for line in lines):
        return "."
    sample = [split(line[:2000], separator)[:50] for line in lines]
    sample = [[cell.strip() for j, cell in enumerate(row) if j not in spelt] for row in sample]
    if mark := cells.decimal_mark(chain(*sample)):
        return mark
    usual = "," if separator == ";" else "."
    marked = False
    for column in zip_longest(*sample, fillvalue=""):
        grouped = next((cell for cell in column if re.fullmatch(r"-?\d+[.,]\d{3}", cell)), "")
        beside_hundreds = any(re.fullmatch(r"-?\d{3}", cell) for cell in column)
        if grouped and (beside_hundreds or ("," in grouped and usual == ".")):
            row = next(i for i, line in enumerate(rows) if grouped in line)
            raise rows.error(
                row, f"{grouped!r} could have decimals or thousands; give the decimal mark with `decimal=`"
            )
        marked |= "," in grouped
    return "," if marked else "."


def _malformed(rows: Lines, width: int, separator: str, error: Exception) -> ValueError:
    for position, line in enumerate(rows):
        if line.count('"') % 2 and "EOF" in str(error):
            return rows.error(position, "a quotation mark is not closed")
        if len(found := split(line.rstrip(separator + " \t"), separator)) > width:
            cause = f"{len(found)} cells where other rows have {width}; column {width + 1} holds {found[width]!r}"
            return rows.error(position, cause)
    return ValueError(f"{rows.source} is not a table: {error}")
