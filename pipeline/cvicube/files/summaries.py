"""Rows that sum up the others, such as a total, a mean or a standard deviation, and so are not points."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from cvicube.files import cells
from cvicube.files.matrix import Matrix
from cvicube.files.names import may_name_a_summary, names_a_summary
from cvicube.files.sheet import Sheet, some

MOST = 8  # summaries below a table, and columns that are checked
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
    columns = (column for _, column in front.items() if column.dtype.kind in "iuf")
    found = _find(titles, (column.to_numpy(float, na_value=np.nan) for column in columns), len(frame))
    if found.any():
        names = f" ({some(titles[found].dropna())})" if titles is not None and titles[found].any() else ""
        sheet.notes.append(f"Left out as summaries of the others: {sheet.unit} {some(frame.index[found])}{names}.")
        sheet.frame = frame[~found]
    return np.flatnonzero(~found)


def drop_summary_columns(sheet: Sheet, points: Matrix) -> Matrix:
    """Return the points of a transposed sheet without those that were its columns of summaries."""
    if sheet.axes or sheet.matrix or len(points.ids) < 3:
        return points
    found = _find(points.ids.to_series(), points.values.T, len(points.ids))
    if found.any():
        sheet.notes.append(f"Left out as summaries of the others: column {some(points.ids[found])}.")
    return points.rows(~found)


def _find(titles: pd.Series | None, columns: Iterable[np.ndarray], n: int) -> np.ndarray:
    """Mark the summaries among n rows, by their titles or by their values in the columns."""
    found, tail = np.zeros(n, bool), min(MOST, n - 2)
    last = [] if titles is None else [cells.name(title) for title in titles.iloc[n - tail :]]
    if titles is not None and titles.dtype.kind == "O":
        found |= titles.isin(_SUBTOTALS).to_numpy()
        found[0] |= names_a_summary(cells.name(titles.iloc[0]))
        found[n - _titled(last) :] = True
    found[n - _computed(columns, last, min(tail, n - 5)) :] = True
    return found & (found.sum() < n / 2)


def _titled(last: Sequence[str]) -> int:
    """Count the last rows that are titled as summaries. "SD" is one only beside another such as "Mean"."""
    run = next((i for i, title in enumerate(reversed(last)) if not may_name_a_summary(title)), len(last))
    return run if any(map(names_a_summary, last[len(last) - run :])) else 0


def _computed(columns: Iterable[np.ndarray], last: Sequence[str], most: int) -> int:
    """Count the last rows that each hold the sum, mean or standard deviation of all above, whatever their titles."""
    # For each count of last rows: which of the three each of them could still be.
    possible = {size: np.ones((size, 3), bool) for size in range(1, most + 1)}
    for size, kinds in possible.items():  # a point may lie at the mean, so there the title must stand out too
        kinds[:, 1:] = [[not re.search(r"\d", title)] for title in last[-size:]] if last else False
    checked = dict.fromkeys(possible, 0)
    for column, _ in zip(columns, range(MOST), strict=False):
        if not possible:
            break
        body = column[:-most][np.isfinite(column[:-most])] if np.isnan(column.sum()) else column[:-most]
        count, total, squares = len(body), body.sum(), body @ body
        for size in range(most, 0, -1):
            rows, sd = column[-size:, None], np.sqrt(max(squares - total**2 / max(count, 1), 0) / max(count - 1, 1))
            if size in possible and sd > 0 and np.isfinite(rows).all():
                tolerance = [1e-3 * abs(total) if abs(total - total / count) > 3 * sd else -1, 0.005 * sd, 0.005 * sd]
                possible[size] &= np.abs(rows - [total, total / count, sd]) <= tolerance
                checked[size] += 1
                if not possible[size].any(axis=1).all():
                    del possible[size]
            if np.isfinite(value := column[-size]):
                count, total, squares = count + 1, total + value, squares + value**2
    return max((size for size in possible if checked[size] >= 2), default=0)
