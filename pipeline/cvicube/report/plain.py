"""Results as plain text and JSON types. Nothing here loads a library that `score` does without."""

import math
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Ints

WIDTH = 100
EXPECTED_ARI = "expected ARI"


def paragraph(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_on_hyphens=False)


def cells(table: pd.DataFrame, number: str = "{:.3f}", missing: str = "-") -> pd.DataFrame:
    """Return the table as text, with its row names as the first columns."""

    def text(value: Any) -> str:
        return missing if pd.isna(value) is True else number.format(value) if isinstance(value, float) else str(value)

    named = table.rename_axis([name or "" for name in table.index.names]).reset_index(allow_duplicates=True)
    return named.astype(object).map(text).rename(columns=str)


def are_numbers(table: pd.DataFrame) -> list[bool]:
    """Return whether each column of `cells(table)` holds numbers."""
    return [False] * table.index.nlevels + [dtype.kind in "iuf" for dtype in table.dtypes]


def aligned(table: pd.DataFrame, number: str = "{:.3f}", missing: str = "-") -> str:
    """Return the table in columns, with numbers to the right and text to the left."""
    text, columns = cells(table, number, missing), []
    for (name, values), to_right in zip(text.items(), are_numbers(table), strict=True):
        width = max(map(len, column := [name, *values]))
        columns.append([cell.rjust(width) if to_right else cell.ljust(width) for cell in column])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def json_types(value: Any) -> Any:
    """Return nested values as JSON types. A DataFrame becomes its rows, and a number that is not finite, None."""
    match value:
        case pd.DataFrame():
            return json_types(value.reset_index().to_dict("records"))
        case Mapping() | pd.Series():
            return {key if type(key) is int else str(key): json_types(item) for key, item in value.items()}
        case np.ndarray() | np.generic() | pd.Index():
            return value.tolist() if value.dtype.kind in "biu" else json_types(value.tolist())
        case list() | tuple():
            return [json_types(item) for item in value]
        case float():
            return value if math.isfinite(value) else None
        case None | str() | int():
            return value
    return None if pd.isna(value) is True else str(value)


def in_words(items: Iterable[object], joint: str = "and") -> str:
    """Return "a, b and c"."""
    *first, last = map(str, items)
    return f"{', '.join(first)} {joint} {last}" if first else last


def left_out(reasons: Mapping[str, str]) -> list[str]:
    """Return a sentence for each reason why indices were left out."""
    names = {why: [name for name in reasons if reasons[name] == why] for why in reasons.values()}
    return [f"Left out, as {why}: {', '.join(its)}." for why, its in names.items()]


def sizes_of(labels: Ints) -> list[int]:
    """Return the clusters' sizes, largest first."""
    return sorted(np.bincount(labels).tolist(), reverse=True)


def is_lopsided(labels: Ints) -> bool:
    """Whether one cluster holds over 90% of the points, or one holds under 2% of them or fewer than 3."""
    sizes, n = sizes_of(labels), len(labels)
    small = sizes[-1] < max(0.02 * n, 3) and sizes[0] >= 3 * sizes[-1]  # many clusters of one size are not lopsided
    return len(sizes) > 1 and (sizes[0] > 0.9 * n or small)


def describe_sizes(labels: Ints) -> str:
    sizes = [f"{size:,}" for size in sizes_of(labels)]
    held = in_words(sizes) if len(sizes) <= 12 else f"from {sizes[-1]} to {sizes[0]}"
    warning = " The split is lopsided: the smallest may be outliers and not a class."
    return f"The clusters hold {held} points." + warning * is_lopsided(labels)
