"""Rows that sum up the others, such as a total, a mean or a standard deviation, and so are not points."""

import re
from typing import TypeAlias

import numpy as np
import pandas as pd

from cvicube.core.names import some
from cvicube.files import cells
from cvicube.files.matrix import Matrix
from cvicube.files.names import may_name_a_summary, names_a_summary
from cvicube.files.sheet import Omission, Sheet

Rows: TypeAlias = np.ndarray | pd.DataFrame  # a frame becomes an array only if a row looks like a summary

_MOST_ROWS, _COLUMNS = 12, 8  # summaries at either end of a table, and the columns that are checked
_SUBTOTALS = [spell(name) for name in ("total", "subtotal", "sub-total") for spell in (str.lower, str.title, str.upper)]


def drop_summary_rows(sheet: Sheet) -> np.ndarray:
    """Take them out of the sheet, and return the positions of the rows that stay."""
    frame = sheet.frame
    if sheet.axes or sheet.matrix or len(frame) < 3:
        return np.arange(len(frame))
    front = frame.iloc[:, :50]
    text = [sheet.id_column] if sheet.id_column else []
    text += [name for name, dtype in front.dtypes.items() if dtype.kind == "O"]
    titles = next((frame[name] for name in text if frame[name].head(20).dropna().is_unique), None)
    measured = [name for name, dtype in front.dtypes.items() if dtype.kind in "iuf" and name != sheet.id_column]
    found = _find(titles, front[measured[:_COLUMNS]].astype(float))
    if found.any():
        names = f" ({some(titles[found].dropna())})" if titles is not None and titles[found].any() else ""
        sheet.notes.append(_note(f"{sheet.unit} {some(frame.index[found])}{names}"))
        sheet.frame = frame[~found]
    return np.flatnonzero(~found)


def has_summaries(ids: pd.Index, values: np.ndarray) -> bool:
    titles = ids.to_series() if ids.dtype.kind == "O" else None
    return len(values) > 2 and bool(_find(titles, values[:, :_COLUMNS]).any())


def drop_summary_columns(sheet: Sheet, points: Matrix) -> Matrix:
    """Return the points of a transposed sheet without those that were its columns of summaries."""
    if sheet.axes or sheet.matrix or len(points.ids) < 3:
        return points
    found = _find(points.ids.to_series(), points.values[:, :_COLUMNS])
    if found.any():
        sheet.notes.append(_note(f"column {some(points.ids[found])}"))
    return points.rows(~found) if found.any() else points


def _note(which: str) -> Omission:
    return Omission(f"Left out as summaries of the others: {which}.")


@np.errstate(invalid="ignore")  # an infinite value is refused later
def _find(titles: pd.Series | None, values: Rows) -> np.ndarray:
    """Mark the summaries among the rows, by their titles or by their values."""
    n = len(values)
    found, most = np.zeros(n, bool), min(_MOST_ROWS, n - 2)
    last = first = ["0"]  # rows with no titles are as good as numbered
    if titles is not None and titles.dtype.kind == "O":
        found |= titles.isin(_SUBTOTALS).to_numpy()
        last, first = (list(cells.names(end.fillna(""))) for end in (titles.iloc[-most:], titles.iloc[:most]))
    below = _count_at_end(last, values)
    found[n - below :] = True
    found[: _count_at_end(first[::-1], values[: n - below][::-1])] = True
    return found & (found.sum() < n / 2)


def _count_at_end(titles: list[str], values: Rows) -> int:
    """Count the last rows that sum up all before them. Beyond one titled "Mean", the title "SD" is enough."""
    for size in range(len(titles), 0, -1):
        run, body = titles[-size:], values[:-size]
        if size > 1 and not all(map(_stands_out, run)):
            continue
        evident = np.logical_or.accumulate([names_a_summary(title) for title in run])
        rows = zip(run, np.asarray(values[-size:]), evident, strict=False)
        if all((sure and may_name_a_summary(title)) or _is_statistic(title, row, body) for title, row, sure in rows):
            return size
    return 0


def _stands_out(title: str) -> bool:
    return not re.search(r"\d", title) or any(map(may_name_a_summary, [title, *title.split()]))


def _is_statistic(title: str, row: np.ndarray, body: Rows) -> bool:
    """A sum needs no title. A point may lie at the mean, so that needs one that stands out, and the rest their own."""
    if len(body) < 5:
        return False
    sample = np.asarray(body[:: len(body) // 1000 + 1])
    low, high = np.fmin.reduce(sample), np.fmax.reduce(sample)
    varies, far = np.isfinite(row) & (high > low), (row < low) | (row > high)
    if varies.sum() < 2 or not (_stands_out(title) or far.sum() > 1):
        return False
    row, body = row[varies], np.asarray(body)[:, varies]
    sums, counts, sd = np.nansum(body, axis=0), np.isfinite(body).sum(axis=0), np.nanstd(body, axis=0, ddof=1)
    if far.any() and np.allclose(row, sums, rtol=1e-3, atol=0.005 * sd):
        return True
    statistics = [sums / counts, sd] if _stands_out(title) else []
    if is_titled := may_name_a_summary(title):
        statistics += [counts, sd**2, sd / np.sqrt(counts), *np.nanpercentile(body, [0, 25, 50, 75, 100], axis=0)]
    return any(np.allclose(row, one, rtol=0, atol=(0.05 if is_titled else 0.005) * sd) for one in statistics)
