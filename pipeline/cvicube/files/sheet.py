"""A file's cells, before any column has been given a role."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from cvicube.core.names import look_up
from cvicube.files import cells


@dataclass(frozen=True)
class Hints:
    """What the user has said about a file's form. None means that the file itself must show it."""

    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None
    text: Sequence[str] = ()  # columns to keep as they are spelt, so that 007 is not 7, nor 1.10 the same as 1.1
    labels_only: bool = False


@dataclass
class Sheet:
    source: str
    frame: pd.DataFrame  # the index counts `unit`s from 1
    unit: str = "line"
    has_header: bool = True
    decimal: str = "."
    id_column: str | None = None
    annotations: list[str] = field(default_factory=list)  # columns that the format says are not measurements
    column_labels: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row for each column of measurements
    axes: tuple[str, str] | None = None  # what the rows and the columns are, where the format says
    notes: list[str] = field(default_factory=list)

    def column(self, name: str) -> str:
        """Return the column of that name, in any letter case, or at that position from 1."""
        columns = self.frame.columns
        if name in columns:
            return name
        if name.isdecimal() and 1 <= int(name) <= len(columns):
            return columns[int(name) - 1]
        return look_up("column", name, dict(zip(columns, columns, strict=True)))

    def columns(self, names: str | Sequence[str]) -> list[str]:
        """Return the columns in a list such as `a,b,x1:x9`."""
        if isinstance(names, str):
            names = [names] if names in self.frame else [name for name in names.split(",") if name.strip()]
        found = []
        for name in (str(name).strip() for name in names):
            ends = [name] if name in self.frame else name.split(":", 1)
            places = [self.frame.columns.get_loc(self.column(end.strip())) for end in ends]
            found += list(self.frame.columns[min(places) : max(places) + 1])
        return list(dict.fromkeys(found))

    def place(self, row: int, column: str) -> str:
        """Say where a cell is, given its row's position."""
        details = [f"row {row + 1}"] * (self.unit == "line")
        if self.id_column not in (None, column):
            details.append(f"id {cells.name(self.frame[self.id_column].iloc[row])!r}")
        aside = f" ({', '.join(details)})" if details else ""
        return f"{self.source}, {self.unit} {self.frame.index[row]}{aside}, column {column!r}"


def column_names(header: Iterable[object]) -> list[str]:
    """Return distinct names: a second `x` becomes `x.1`, and an empty one `unnamed 3`."""
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(header, 1):
        name = base = cells.name(cell) or f"unnamed {position}"
        while name in seen:
            name = f"{base}.{seen[base]}"
            seen[base] += 1
        seen[name] = 1
        names.append(name)
    return names


def some(items: Iterable[object], most: int = 8) -> str:
    """List the first few items."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"
