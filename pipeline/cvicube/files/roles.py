"""Which columns name the points, which classify them, and which measure them. Each is judged by itself here."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from cvicube.files import cells, names
from cvicube.files.sheet import Sheet

ENOUGH_ROWS = 10  # in fewer, a measurement may well run 1, 2, 3
MOST_CATEGORIES = 100
_FEW = 12  # whole numbers that may be codes, whatever their values

# Roles that the table leaves open, so that the user must say.
SERIAL_OR_MEASURED = "a measurement, or serial numbers"
TEXT_OR_MEASURED = "a measurement stored as text, or codes"
LABELS_OR_MEASURED = "a measurement, or the labels of a clustering"
OPEN = (SERIAL_OR_MEASURED, TEXT_OR_MEASURED, LABELS_OR_MEASURED)

# Text formats that a header gives away: the columns that it has, and those that are annotations.
_KNOWN_HEADERS = {
    "geneid length": "chr start end strand length",  # featureCounts
    "fid iid pat mat": "fid pat mat sex phenotype",  # PLINK
    "label group numotus": "label numotus",  # mothur
}
# What is said of a gene is a measurement of the gene, but never a sample. Length and place may describe other things.
_ABOUT_GENES = re.compile(
    r"(?i)#?chr(om(osome)?)?|seqnames|entrez\w*|gc([\W_]?content)?|(gene|tx|eff(ective)?)[\W_]?length"
    r"|chrom(start|end)|basemean|log2foldchange|lfcse|p[\W_]?value|padj|logfc|logcpm|fdr"
)
_PERHAPS_ABOUT_GENES = re.compile(r"(?i)length|width|start|end|strand|copies|stat")


def not_features(sheet: Sheet, labels: Collection[str], transpose: bool = False) -> dict[str, str]:
    """Return the columns that are not evidently measurements, each with what it is instead."""
    frame = sheet.frame
    reasons = dict.fromkeys(sheet.annotations, "annotation") | dict.fromkeys(labels, "labels")
    if sheet.axes or sheet.matrix:  # the format leaves nothing to guess
        return reasons
    reasons = dict.fromkeys(_annotations(frame, transpose), "annotation") | reasons
    numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
    top = frame.iloc[: 2 * ENOUGH_ROWS].loc[:, numeric].to_numpy(float, na_value=np.nan)
    whole_and_distinct = (top == np.round(top)).all(axis=0) & (np.diff(np.sort(top, axis=0), axis=0) > 0).all(axis=0)
    suspects = ~numeric
    suspects[numeric] = np.isnan(top).all(axis=0) | whole_and_distinct
    suspects[[0, -1]] = True
    beside_numbers = bool(numeric.any())
    for name, suspect in zip(frame.columns.tolist(), suspects, strict=True):
        if name not in reasons and (suspect or name == "y" or names.suggests_a_role(name)):
            reasons[name] = _reason(sheet, name, sheet.typed and beside_numbers)
    return {name: reason for name, reason in reasons.items() if reason}


def find_ids(sheet: Sheet, reasons: dict[str, str], taken: Collection[str]) -> str | None:
    """Return the column that best names the rows."""
    ranks = {}
    for name, reason in reasons.items():
        could = reason in ("ids", "text", "row numbers") or (reason == "annotation" and names.names_ids(name))
        if could and name not in taken and not names.names_labels(name) and is_distinct(sheet.frame[name]):
            automatic = reason == "row numbers" and not names.is_id_name(name)
            ranks[name] = (automatic, not names.names_ids(name))
    return min(ranks, key=ranks.__getitem__, default=None)


def is_distinct(column: pd.Series) -> bool:
    """Whether the values could name the rows. A few repeats are allowed, as among gene symbols."""
    top = column.iloc[:20_000]
    return top.nunique() > 0.8 * len(top)


def is_category(column: pd.Series) -> bool:
    """Whether text sorts the rows into a few groups, unlike names, dates and remarks."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    groups = column.iloc[:20_000].dropna().unique()
    is_date = len(groups) and re.match(r"\d{1,4}([-/.])\d\d?\1\d", str(groups[0]))
    return column.dtype.kind == "O" and not is_date and len(groups) <= min(0.8 * len(column), MOST_CATEGORIES)


def are_row_numbers(values: np.ndarray) -> bool:
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def are_codes(distinct: np.ndarray) -> bool:
    """Whether sorted distinct numbers run from -1, 0 or 1 as the labels of clusters do. One may be absent."""
    return -1 <= distinct[0] <= 1 and np.ptp(distinct) <= len(distinct) and (distinct == np.round(distinct)).all()


def are_groups(distinct: np.ndarray, n: int) -> bool:
    """Whether these sorted numbers could label n rows: many codes, or a few whole numbers of any kind."""
    if not len(distinct) or (distinct != np.round(distinct)).any():
        return False
    return len(distinct) <= (max(2, 0.8 * n) if are_codes(distinct) else min(max(2, n / 2), _FEW))


def are_text_codes(column: pd.Series) -> bool:
    """Whether text that looks like numbers has no fraction or NA to show that it was meant as numbers."""
    text = column.dropna()
    is_text = pd.api.types.infer_dtype(text) == "string"
    return is_text and not (text.isin(cells.MISSING) | text.str.contains("[.,]")).any()


def are_text_categories(column: pd.Series) -> bool:
    """Whether such text has so few values, or such as 007, that it is no measurement."""
    return are_text_codes(column) and (column.nunique() <= _FEW or column.dropna().str.match(r"0\d").any())


def _annotations(frame: pd.DataFrame, transpose: bool) -> list[str]:
    ends = list(dict.fromkeys([*frame.columns[:12], *frame.columns[-8:]]))
    spelt = {name.lower(): name for name in ends}
    known = (about.split() for required, about in _KNOWN_HEADERS.items() if set(required.split()) <= set(spelt))
    found = [spelt[name] for about in known for name in about if name in spelt]
    if transpose:
        found += filter(_ABOUT_GENES.fullmatch, ends)
        doubted = list(filter(_PERHAPS_ABOUT_GENES.fullmatch, ends))
        are_genes = found or re.match(r"(?i)gene|transcript|target_id", ends[0])
        found += doubted if doubted and (are_genes or _are_counts(frame.iloc[:200].drop(columns=doubted))) else []
    return found


def _are_counts(frame: pd.DataFrame) -> bool:
    """Whether the numbers are whole and as unequal as reads are, unlike heights and widths."""
    values = frame.select_dtypes("number").to_numpy(float, na_value=0)
    return values.size > 0 and (values == np.round(values)).all() and values.max() > 100 * (values.min() + 1) > 0


def _reason(sheet: Sheet, name: str, text_is_typed: bool) -> str:
    column = sheet.frame[name]
    if column.dtype.kind in "mM":
        return "dates"
    is_text = column.dtype.kind not in "biuf"
    if is_text:
        spellings = column.iloc[:: len(column) // 1000 + 1].dropna().astype(str).str.strip()
        filled = spellings[~spellings.isin(cells.MISSING)]
        if len(filled) and filled.str.lower().isin(list(cells.TRUTH_VALUES)).all():
            return "labels" if names.names_labels(name) else ""
        if isinstance(column.dtype, pd.CategoricalDtype) or (len(filled) and not cells.are_measured(filled)):
            numbered = len(filled) and filled.str.fullmatch(r"(?i)clust(er)?[\W_]?-?\d+").all()
            return "labels" if numbered or names.names_labels(name) else "text"
    numbers = cells.plain_numbers(column)
    values, may_be_grouped = numbers.dropna().to_numpy(float), sheet.decimal == "," and numbers.dtype.kind == "f"
    if is_text and (may_be_grouped or len(values) < column.count()):  # they may have thousands marks
        values = pd.Series([cells.number(cell, sheet.decimal) for cell in column], dtype=float).dropna().to_numpy()
    if not len(values) and (column.isna() | column.isin(cells.MISSING)).all():
        return "empty"
    if not len(values) and not column.dropna().astype(str).map(cells.number_like).any():
        return "text"
    if names.is_label_name(name) and column.nunique() <= len(column) / 2:
        return "labels"
    if (names.is_id_name(name) or (name == "unnamed 1" and sheet.has_header)) and values.size:
        if len(values) == len(column) and are_row_numbers(values):
            return "row numbers"
        if (len(values) == len(column) and np.diff(np.sort(values)).all()) or column.is_unique:  # numbers are quicker
            return "ids"
    reason = _of_whole_numbers(sheet, name, values) if len(values) and (values == np.round(values)).all() else ""
    if not reason and is_text and text_is_typed and are_text_codes(column):
        return "text" if spellings.str.fullmatch(r"0\d+").any() else TEXT_OR_MEASURED
    return reason


def _of_whole_numbers(sheet: Sheet, name: str, values: np.ndarray) -> str:
    n, distinct = len(sheet.frame), np.unique(values)
    if names.is_label_name(name) or (names.names_labels(name) and are_groups(distinct, n)):
        return "labels"
    if names.names_a_grouping(name) and are_groups(distinct, n) and not names.names_ids(name):
        return LABELS_OR_MEASURED
    counted, all_differ = len(values) == n and are_row_numbers(values), len(distinct) == len(values) > 0.8 * n
    of_people = names.names_people(name) and len(distinct) >= ENOUGH_ROWS  # each may have several rows
    if names.names_ids(name) and (names.is_id_name(name) or all_differ or counted or of_people):
        return "row numbers" if counted else "ids"
    if n < ENOUGH_ROWS or sheet.frame.shape[1] == 1:
        return ""
    if counted and (names.is_automatic(name) or not names.names_a_measurement(name)):
        return "row numbers"
    if all_differ:
        return _of_distinct_numbers(name, values, distinct, is_first=name == sheet.frame.columns[0])
    return _unnamed_classes(sheet, name, distinct)


def _of_distinct_numbers(name: str, values: np.ndarray, distinct: np.ndarray, is_first: bool) -> str:
    """Serial numbers run in even steps, or lie so close that measurements would have repeated."""
    n, span, steps = len(values), np.ptp(distinct) + 1, np.unique(np.diff(distinct))
    is_crowded = n * (n - 1) / 2 / span > 12  # the repeats to be expected
    if not (is_crowded or span == n or np.ptp(np.diff(values)) == 0):
        digits = np.floor(np.log10(np.maximum(distinct[[0, -1]], 1))) + 1
        are_long = digits[0] == digits[1] >= (6 if is_first else 9) and (distinct % 10).any()
        are_rising = is_first and (span < 4 * n or (digits[0] >= 4 and n >= 20)) and (np.diff(values) > 0).all()
        return SERIAL_OR_MEASURED if (are_long or are_rising) and not names.names_a_measurement(name) else ""
    could_be_ranks, is_grid = are_row_numbers(distinct) and not is_first, len(steps) == 1 and steps[0] > 1
    is_evident = is_crowded or (distinct[0] % 100 <= 1 and is_first)
    return (
        "ids"
        if is_evident and not (could_be_ranks or is_grid or names.names_a_measurement(name))
        else SERIAL_OR_MEASURED
    )


def _unnamed_classes(sheet: Sheet, name: str, distinct: np.ndarray) -> str:
    """Judge codes 1, 2, 3 beside finer measurements, in `y` or last in a table with no header."""
    columns = sheet.frame.columns
    placed = name == columns[-1] if not sheet.has_header else name == "y" and "x" not in columns
    if not (placed and are_codes(distinct) and 2 <= len(distinct) <= len(sheet.frame) / 3):
        return ""
    if sheet.frame.iloc[:1000, :50].drop(columns=name, errors="ignore").nunique().median() <= 2 * len(distinct):
        return ""
    return LABELS_OR_MEASURED if name != "y" and distinct.tolist() == [0, 1] else "labels"
