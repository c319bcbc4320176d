"""CSV in which a name is never run as a spreadsheet formula."""

import re
from pathlib import Path

import pandas as pd

from cvicube.files.cells import FORMULA, PLAIN_NUMBER


def csv_text(frame: pd.DataFrame | pd.Series, index: bool | None = None) -> str:
    """Return the frame as CSV. Text that starts like a formula gains an apostrophe, which `read_table` takes off.

    The index is written unless it is pandas' unnamed default, or `index` says otherwise.
    """
    frame = pd.DataFrame(frame)
    if index is None:
        index = frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex)
    frame = frame.apply(lambda column: column if column.dtype.kind in "biuf" else column.astype(object).map(inert))
    frame = frame.rename(index=inert, columns=inert).rename_axis(index=inert, columns=inert)
    return frame.to_csv(index=index, lineterminator="\n")


def write_csv(frame: pd.DataFrame | pd.Series, path: str | Path, index: bool | None = None) -> None:
    """Write `csv_text(frame)` to a file."""
    Path(path).write_text(csv_text(frame, index), encoding="utf-8")


def inert(value: object) -> object:
    if not isinstance(value, str) or PLAIN_NUMBER.fullmatch(value):
        return value
    text = re.sub(r"\r\n?", "\n", value)  # a bare carriage return is not quoted, and would start a new row
    return f"'{text}" if FORMULA.match(text) else text
