"""What the text in one cell means."""

import re
from collections.abc import Iterable
from contextlib import suppress
from math import nan
from unicodedata import normalize

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Excel writes errors and truth values in its own language: English, German, French, Spanish, Italian or Dutch.
_SPREADSHEET_ERRORS = (
    "#N/A #DIV/0! #VALUE! #REF! #NUM! #NAME? #NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOMBRE! #NOM? #N/D #¡DIV/0! #¡VALOR! "
    "#¡REF! #¡NUM! #VALORE! #RIF! #N/B #DEEL/0! #WAARDE! #VERW! #GETAL!"
)
_TRUE, _FALSE = "true wahr vrai verdadero vero waar", "false falsch faux falso onwaar"
TRUTH_VALUES = dict.fromkeys(_TRUE.split(), 1.0) | dict.fromkeys(_FALSE.split(), 0.0)
MISSING = {"", "?", ".", "NA", "na", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "-nan", "null", "NULL"}
MISSING |= set(_SPREADSHEET_ERRORS.split())
FORMULA = re.compile(r"['\s]*[=+\-@]")


def _spelling(point: str, thousands: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}' \xa0\u202f]\d{{3}})+"
    return rf"[-+\u2212]?(?:(?:{whole})(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+\u2212]?\d+)?|[-+]?(?i:inf|infinity)"


PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+\.?[0-9]*([eE][-+]?[0-9]+)?")
_NUMBER = {".": re.compile(_spelling(".", ",")), ",": re.compile(_spelling(",", "."))}
_DIGITS = {
    point: str.maketrans({point: ".", "\u2212": "-"} | dict.fromkeys(f"{thousands}' \xa0\u202f"))
    for point, thousands in (".,", ",.")
}
_NUMBER_LIKE = re.compile(rf"[<>~($€£ ]*(?:{_spelling('.', ',')}|{_spelling(',', '.')})[-)%*$€£ \xa0]*")


def number(cell: object, decimal: str | None) -> float | None:
    """Return the cell's value: NaN if it is missing, and None if it is not a number with this decimal mark."""
    text = str(cell).strip()
    if text in MISSING or cell is None:
        return nan
    if isinstance(cell, int | float):
        return float(cell)
    if text.lower() in TRUTH_VALUES:
        return TRUTH_VALUES[text.lower()]
    if decimal is None:  # then a comma could mark decimals or thousands
        return None if "," in text else number(text, ".")
    return float(text.translate(_DIGITS[decimal])) if _NUMBER[decimal].fullmatch(text) else None


def plain_numbers(column: pd.Series) -> pd.Series:
    """Return the cells as numbers, with NaN for any that is not plainly one."""
    if isinstance(column.dtype, pd.StringDtype) and not column.hasnans:
        with suppress(pa.ArrowInvalid):  # for whole numbers, such as ids, this is fifty times as quick
            return pd.Series(pa.array(column).cast(pa.int64()).to_numpy(), column.index, name=column.name)
    return pd.to_numeric(column, errors="coerce")


def number_like(cell: str) -> bool:
    """Whether a quantity was meant, even one such as `<0.1` or `5%` that cannot be used as it stands."""
    return _NUMBER_LIKE.fullmatch(cell) is not None


def mostly_numbers(cells: Iterable[str]) -> bool:
    filled = [number_like(cell) for cell in cells if cell not in MISSING]
    return 2 * sum(filled) >= len(filled) > 0


def are_measured(cells: Iterable[str]) -> bool:
    """Whether a column is one of numbers, even with many an `ND`, and not of words or of bands such as `25-29`."""
    cells = list(cells)
    distinct = set(cells)
    return (mostly_numbers(cells) or mostly_numbers(distinct)) and 4 * sum(map(_is_band, distinct)) < len(distinct)


def _is_band(cell: str) -> bool:
    return bool(re.fullmatch(r"\d[\d.]* ?[-\u2013] ?\d[\d.]*", cell))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that these cells use, or None if none of them shows it, as `12` and `1,234` do not."""
    readings = [(number(cell, ".") is None, number(cell, ",") is None) for cell in cells if "," in cell or "." in cell]
    points, commas = readings.count((False, True)), readings.count((True, False))
    return "," if commas > points else "." if points else None


def name(cell: object) -> str:
    """Return an id, label or column name as it was before any spreadsheet guard, with 7.0 as 7."""
    if isinstance(cell, str) and _is_plain(cell):
        return cell.strip()
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    text = normalize("NFC", text).replace("\xa0", " ")  # what looks the same is the same
    return text[1:].strip() if text.startswith("'") and FORMULA.match(text) else text


def names(column: pd.Series) -> pd.Index:
    """Return the name in each cell."""
    if column.dtype.kind in "iu" and not column.hasnans:
        return pd.Index(pa.array(column).cast(pa.large_string()).to_pandas(), name=column.name)
    if isinstance(column.dtype, pd.StringDtype) and not column.hasnans:
        text = pc.ascii_trim_whitespace(pa.array(column))
        if pc.all(pc.and_not(pc.string_is_ascii(text), pc.starts_with(text, "'"))).as_py():
            return pd.Index(pd.array(text, column.dtype), name=column.name)
    return pd.Index([name(cell) for cell in column.tolist()], name=column.name, dtype=str)


def _is_plain(text: str) -> bool:
    return text.isascii() and "'" not in text
