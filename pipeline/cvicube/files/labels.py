"""Labels from a column or a file of their own, matched to the points."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from cvicube.files import cells, roles
from cvicube.files.formats import read_sheet
from cvicube.files.sheet import Hints, Sheet, count, some

ROW = "row"  # the name of the index when the points have no ids


def label_file(request: str) -> tuple[Path, str | None] | None:
    """Return the file and column that `FILE` or `FILE:COLUMN` names, if there is such a file."""
    for path, column in [(request, None), request.rpartition(":")[::2]]:
        if (file := Path(path).expanduser()).exists() and not file.is_dir():
            return file, column
    return None


def tidy(labels: pd.Series, place: Callable[[int], str]) -> pd.Series:
    """Return the labels as integers if they all are, or else as text. `place` says where a missing one is."""
    codes, spellings = pd.factorize(labels)
    names = pd.Series([cells.name(spelling) for spelling in spellings], dtype=object)
    lacking = np.append(names.isin(cells.MISSING), True)[codes]  # pandas codes a missing value as -1
    if lacking.any():
        raise ValueError(f"{place(int(lacking.argmax()))}: the label is missing")
    numbers = pd.to_numeric(names.str.replace("\u2212", "-").str.replace(r",0$", "", regex=True), errors="coerce")
    if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all():
        names = numbers.astype(np.int64)
    return pd.Series(names.to_numpy()[codes], labels.index, name=labels.name)


def read_labels(path: Path, column: str | None, whole: pd.DataFrame, kept: np.ndarray) -> tuple[pd.Series, str]:
    """Return a file's labels for the rows of `whole` at the positions `kept`, and how they were matched."""
    sheet = read_sheet(path, Hints(labels_only=True))
    if len(sheet.frame) == 1 and sheet.frame.shape[1] > 2:  # all on one line
        sheet = Sheet(sheet.source, pd.DataFrame({"1": sheet.frame.iloc[0].to_numpy()}), "row", has_header=False)
        sheet.frame.index += 1
    column = column and sheet.column(column)
    sheet.id_column = sheet.id_column or _id_column(sheet, column, whole.index)
    name = column or _label_column(sheet)
    rows = _by_id(sheet, whole.index, kept)
    how = "joined by id" if rows is not None else "matched in order"
    rows = rows if rows is not None else _in_order(sheet, name, whole, kept)
    labels = tidy(sheet.frame[name].iloc[rows], lambda row: sheet.place(rows[row], name))
    return labels.set_axis(whole.index[kept]), f"column {name!r}, {how}" if sheet.frame.shape[1] > 1 else how


def _id_column(sheet: Sheet, labels: str | None, points: pd.Index) -> str | None:
    """Return the column that holds most of the points' ids or, failing that, the one that looks like ids."""
    if sheet.frame.shape[1] == 1:
        return None
    others = [name for name in sheet.frame if name != labels and not roles.names_labels(name)]
    if points.name in others:
        return points.name
    distinct = [name for name in others if sheet.frame[name].nunique() > 0.8 * len(sheet.frame)]
    shared = {name: points.isin(sheet.frame[name].map(cells.name)).sum() for name in others[:50]}
    best = max(distinct[:50], key=lambda name: (shared.get(name, 0), roles.names_ids(name)), default=None)
    return best or next(
        (name for name in others if roles.names_ids(name) or shared.get(name, 0) > len(points) / 2), None
    )


def _label_column(sheet: Sheet) -> str:
    others = [name for name in sheet.frame if name != sheet.id_column]
    for choice in (others, [n for n in others if not roles.names_ids(n)], list(filter(roles.names_labels, others))):
        if len(choice) == 1:
            return choice[0]
    raise ValueError(f"{sheet.source} has several columns ({some(others)}); choose one, as {sheet.source}:COLUMN")


def _by_id(sheet: Sheet, points: pd.Index, kept: np.ndarray) -> np.ndarray | None:
    """Return each kept point's row in the sheet, or None if there are no ids to join by."""
    if sheet.id_column is None:
        return None
    ids = pd.Index(sheet.frame[sheet.id_column].map(cells.name))
    numbers = pd.to_numeric(ids, errors="coerce").to_numpy(float)
    if isinstance(points, pd.RangeIndex) and sheet.id_column != ROW:
        if roles.are_row_numbers(np.sort(numbers)) and not roles.are_row_numbers(numbers):
            cause = f"column {sheet.id_column!r} holds row numbers out of order, and the data has no ids"
            raise ValueError(f"{sheet.source}: {cause}; name it {ROW!r} to join by it (from 1), or remove it")
        return None
    names = points.astype(str)
    if ids.equals(names[kept]):
        return np.arange(len(kept))
    if ids.equals(names):
        return kept
    if roles.are_row_numbers(numbers) and not names.isin(ids).any():
        return None  # R and pandas number the rows of what they save
    used = np.flatnonzero(ids.isin(names[kept]))
    if ids[used].has_duplicates:
        row = used[ids[used].duplicated().argmax()]
        raise ValueError(f"{sheet.place(row, sheet.id_column)}: the id {ids[row]!r} appears twice")
    rows = ids[used].get_indexer(names[kept])
    if len(absent := names[kept][rows < 0]):
        hint = "" if len(used) else f"; its ids are {some(ids, 3)} (--transpose or --id changes the data's)"
        raise ValueError(f"{sheet.source} has no label for {count(len(absent), 'row')}: {some(absent)}{hint}")
    return used[rows]


def _in_order(sheet: Sheet, column: str, whole: pd.DataFrame, kept: np.ndarray) -> np.ndarray:
    labels = sheet.frame[column]
    first = labels.iloc[0]
    one_over = not sheet.has_header and len(labels) == len(whole) + 1
    if one_over and not cells.number_like(str(first)) and (labels == first).sum() == 1:
        return kept + 1  # a word that occurs once, on one line too many, is a header
    if len(labels) == len(whole):
        return kept
    if len(labels) == len(kept):
        return np.arange(len(kept))
    hint = ""
    if len(gaps := np.flatnonzero(np.diff(labels.index) > 1)) and len(labels) < len(whole):
        hint = f"; line {labels.index[gaps[0]] + 1} is empty, so the label of row {gaps[0] + 2} is missing"
    elif len(labels) == whole.shape[1]:
        hint = "; that is one for each column, so --transpose may be what you want"
    elif one_over:
        hint = f"; if the first, {str(first)!r}, is a header, change it to 'label'"
    raise ValueError(f"{sheet.source} has {count(len(labels), 'label')} for {count(len(whole), 'row')}{hint}")
