"""Which columns name the points, which classify them, and which measure them."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from cvicube.files import cells
from cvicube.files.sheet import Sheet

_ID = re.compile(r"(?i:(.*[\W_])?id|id[\W_]\D*|(row|sample|gene|cell|patient|subject|probe)id)|.*[a-z](ID|Id)")
# These also name measurements (NO is a gas, a grid has rows), so their values must be distinct whole numbers too.
_MAYBE_ID = re.compile(
    r"(?i)unnamed:? [01](\.\d+)?|#|ids|index|idx|obs|case|name|barcode|(no|nr)\.?"
    r"|(row|sample|gene|cell|patient|subject|probe)[\W_]?(names?|number|num|no|nr)?"
)
_LABEL = re.compile(
    r"(?i)(label|cluster|group|target|partition)s?|class(es)?|(ground[\W_]?)?truth|category|species|cultivar|diagnosis"
    r"|outcome|(cell[\W_]?|sub)?type|(y_)?(true|pred)|predicted|prediction|assignment|membership|batch|condition"
)
_MAYBE_LABEL = re.compile(
    r"(?i)(?!.*(size|count))(.*[\W_])?(true|pred)?(labels?|class|cluster(s|ing)?|truth|k-?means|leiden|louvain|group$)"
    r"(id|label)?([\W\d_].*)?"
)
ENOUGH_ROWS = 10  # in fewer, a measurement may well run 1, 2, 3


def names_ids(name: str) -> bool:
    return bool(_ID.fullmatch(name) or _MAYBE_ID.fullmatch(name)) and not names_labels(name)


def names_labels(name: str) -> bool:
    return bool(_LABEL.fullmatch(name) or _MAYBE_LABEL.fullmatch(name))


def is_label_name(name: str) -> bool:
    """Whether the name alone settles it, as `class` does and `cluster_3` does not."""
    return bool(_LABEL.fullmatch(name))


def not_features(sheet: Sheet, labels: Collection[str]) -> dict[str, str]:
    """Return the columns that are evidently not measurements, each with what it is instead."""
    frame = sheet.frame
    reasons = dict.fromkeys(sheet.annotations, "annotation") | dict.fromkeys(labels, "labels")
    if sheet.axes:  # an expression format leaves nothing to guess
        return reasons
    numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
    top = frame.iloc[:ENOUGH_ROWS].loc[:, numeric].to_numpy(float, na_value=np.nan)
    suspects = ~numeric
    suspects[numeric] = np.isnan(top).all(axis=0) | (top[:-1] + 1 == top[1:]).all(axis=0)  # empty, or counting
    suspects[-1] = True
    for name, suspect in zip(frame.columns, suspects, strict=True):
        if name not in reasons and (suspect or name == "y" or names_ids(name) or names_labels(name)):
            reasons[name] = _reason(sheet, name)
    return {name: reason for name, reason in reasons.items() if reason}


def find_ids(sheet: Sheet, reasons: dict[str, str], taken: Collection[str]) -> str | None:
    """Return the column that best names the rows. A few repeats are allowed, as among gene symbols."""
    ranks = {}
    for name, reason in reasons.items():
        if name in taken or reason not in ("ids", "text", "row numbers") or names_labels(name):
            continue
        column = sheet.frame[name]
        if column.nunique() > 0.8 * len(column):
            automatic = reason == "row numbers" and not _ID.fullmatch(name)
            ranks[name] = (automatic, not names_ids(name))
    return min(ranks, key=ranks.__getitem__, default=None)


def are_row_numbers(values: np.ndarray) -> bool:
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _reason(sheet: Sheet, name: str) -> str:
    column = sheet.frame[name]
    if column.dtype.kind not in "iuf":
        spellings = column.iloc[:: len(column) // 1000 + 1].dropna().astype(str).str.strip()
        measured = cells.mostly_numbers(spellings) or cells.mostly_numbers(spellings.unique())  # say, many "ND"
        if not measured and not spellings.isin(cells.MISSING).all():
            return "text"
    values = pd.to_numeric(column, errors="coerce").dropna().to_numpy(float)
    if not len(values) and (column.isna() | column.isin(cells.MISSING)).all():
        return "empty"
    if not len(values) and not column.dropna().astype(str).map(cells.number_like).any():
        return "text"
    if is_label_name(name) and column.nunique() <= len(column) / 2:
        return "labels"
    if not len(values) or (values != np.round(values)).any():
        return ""
    distinct = len(np.unique(values))
    if is_label_name(name) or (names_labels(name) and distinct <= min(max(2, len(column) / 2), 100)):
        return "labels"
    counted = len(values) == len(column) and are_row_numbers(values)
    if names_ids(name) and (_ID.fullmatch(name) or distinct == len(values) > 0.8 * len(column) or counted):
        return "row numbers" if counted else "ids"
    if len(column) < ENOUGH_ROWS or sheet.frame.shape[1] == 1:
        return ""
    if counted:
        return "row numbers"
    return "labels" if _unnamed_classes(sheet, name, values, distinct) else ""


def _unnamed_classes(sheet: Sheet, name: str, values: np.ndarray, distinct: int) -> bool:
    """Whether these are codes 1, 2, 3 beside finer measurements, in `y` or last in a table with no header."""
    columns = sheet.frame.columns
    placed = name == columns[-1] if not sheet.has_header else name == "y" and "x" not in columns
    if not (placed and values.min() <= 1 and np.ptp(values) <= distinct and 2 <= distinct <= len(values) / 3):
        return False
    return sheet.frame.iloc[:, :50].drop(columns=name, errors="ignore").nunique().median() > 2 * distinct
