"""A file's cells, before any column has been given a role."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from cvicube.core.names import look_up
from cvicube.files import cells
from cvicube.files.matrix import Matrix

Names = str | Sequence[str]


class Omission(str):
    """A note that tells of columns or rows that were left out."""


@dataclass(frozen=True)
class Hints:
    """What the user has said about a file's form. None means that the file itself must show it."""

    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    use: str | None = None
    text: Sequence[str] = ()  # columns to keep as they are spelt, so that 007 is not 7, nor 1.10 the same as 1.1
    labels_only: bool = False
    genes_wanted: bool = False  # an option is for the genes, so an embedding will not do


@dataclass
class Sheet:
    source: str
    frame: pd.DataFrame  # the index counts `unit`s from 1
    unit: str = "line"
    has_header: bool = True
    decimal: str | None = "."  # None if the file does not show it
    typed: bool = False  # the format tells numbers from text
    in_memory: bool = False  # the tools' keywords apply, and not those of `read_table`
    id_column: str | None = None
    annotations: list[str] = field(default_factory=list)  # columns that the format says are not measurements
    column_labels: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row for each column of measurements
    axes: tuple[str, str] | None = None  # what the rows and the columns are, where the format says
    matrix: Matrix | None = None  # the measurements, where the format keeps them apart from `frame`
    is_embedding: bool = False  # `matrix` is one of an AnnData's `obsm`
    graph: Any = None  # the rows' neighbours, where the file brings its own
    steps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, source: str, frame: pd.DataFrame, **fields: Any) -> "Sheet":
        """Take typed columns. An index other than pandas' default becomes the column of ids."""
        index, names = frame.index, list(frame.columns)
        has_ids = index.name is not None or not index.equals(pd.RangeIndex(len(index)))
        frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
        if has_ids:
            frame = pd.concat([frame, pd.Series(index.to_flat_index(), frame.index)], axis=1)
            names.append(index.name or "unnamed 0")
        frame.columns = names = column_names(names)
        return cls(source, frame, "row", typed=True, id_column=names[-1] if has_ids else None, **fields)

    @property
    def names_columns(self) -> bool:
        return self.has_header and (self.matrix is None or self.matrix.features[0] != "1")

    def column(self, name: str) -> str:
        """Return the column of that name, in any letter case, or at that position from 1."""
        return self.frame.columns[_position(self.frame.columns, name)]

    def place(self, row: int, column: str) -> str:
        """Say where a cell is, given its row's position."""
        details = [f"row {row + 1}"] * (self.unit == "line")
        if self.id_column not in (None, column):
            details.append(f"id {cells.name(self.frame[self.id_column].iloc[row])!r}")
        aside = f" ({', '.join(details)})" if details else ""
        return f"{self.source}, {self.unit} {self.frame.index[row]}{aside}, column {column!r}"

    @property
    def drop_rows(self) -> str:
        """How rows that lack a value or a label are left out."""
        return "drop such rows" if self.in_memory else 'give `missing="drop-rows"`'

    def leave_out(self, name: str) -> str:
        """Say how a column is left out."""
        return "drop the column" if self.in_memory else f'give `ignore="{name}"`'


def listed(names: Names | None, columns: pd.Index) -> list[str]:
    """Return the columns in a list such as `a,b,x1:x9`."""
    if isinstance(names, str):
        names = [names] if names in columns else [name for name in names.split(",") if name.strip()]
    found = []
    for name in map(cells.name, () if names is None else names):
        ends = [name] if name in columns else name.split(":", 1)
        places = [_position(columns, end.strip()) for end in ends]
        found += list(columns[min(places) : max(places) + 1])
    return list(dict.fromkeys(found))


def _position(columns: pd.Index, name: str) -> int:
    if name in columns:
        return columns.get_loc(name)
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return int(name) - 1
    return look_up("column", cells.name(name), {column: j for j, column in enumerate(columns)})


def column_names(header: Iterable[object]) -> list[str]:
    """Return distinct names: a second `x` becomes `x.1`, and an empty one `unnamed 3`."""
    seen: dict[str, int] = {}
    for position, cell in enumerate(header.tolist() if isinstance(header, pd.Index) else header, 1):
        name = base = cells.name(cell) or f"unnamed {position}"
        while name in seen:
            name = f"{base}.{seen[base]}"
            seen[base] += 1
        seen[name] = 1
    return list(seen)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"
